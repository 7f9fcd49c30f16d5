"""Several labels for a text, through every command."""

import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bayesmill import Classifier
from bayesmill.demo import REVIEWS

QUICK = "--method multinomial"
ROWS = [json.loads(line) for line in REVIEWS.read_text("utf-8").splitlines()]
TEXTS, LISTS = [row["text"] for row in ROWS], [row["labels"] for row in ROWS]
NAMES = sorted({label for own in LISTS for label in own})


@pytest.fixture
def trained(bayesmill):
    shutil.copy(REVIEWS, "a.jsonl")
    said = bayesmill(f"train a.jsonl -o m --updatable {QUICK}").err
    assert f"{len(ROWS)} documents, 5 labels" in said
    return Classifier.load("m")


def save_joined(name, separator, lists=LISTS):
    Path(name).write_text("".join(f"{separator.join(own)}\t{text}\n" for own, text in zip(lists, TEXTS)), "utf-8")  # noqa: B905


def save_columns(name):
    bits = {label: [int(label in own) for own in LISTS] for label in NAMES}
    pd.DataFrame({"id": range(len(ROWS)), "words": TEXTS, **bits}).to_csv(name, index=False)
    return " ".join(f"--label-column {label}" for label in NAMES)


def test_every_form_of_input_gives_one_model_that_reads_that_form_again(bayesmill, trained):
    save_joined("a.tsv", "|")
    pd.DataFrame(ROWS).to_parquet("a.parquet")
    expected = bayesmill("evaluate m a.jsonl --json").out
    for name, options in ("a.tsv", "--label-separator '|'"), ("a.parquet", ""), ("a.csv", save_columns("a.csv")):
        bayesmill(f"train {name} {options} -o other {QUICK}")
        assert np.array_equal(Classifier.load("other").predict_proba(TEXTS), trained.predict_proba(TEXTS))
        assert bayesmill(f"evaluate other {name} --json").out == expected
        assert bayesmill(f"predict other {name}").out.count("\n") == len(ROWS)


@pytest.mark.parametrize("separator", [*",|;、", ", "])
def test_labels_that_look_joined_stop_the_run_with_advice_that_works(bayesmill, separator):
    save_joined("a.tsv", separator, [own or ["其他"] for own in LISTS])
    advice = f"--label-separator '{separator.strip()}'"
    for command in f"train a.tsv -o m {QUICK}", f"cv a.tsv {QUICK}", "split a.tsv --train 1.tsv --test 2.tsv":
        assert advice in bayesmill(command, status=2).err
        bayesmill(f"{command} {advice}")
    assert len(Classifier.load("m").classes_) == 6
    bayesmill(f"train a.tsv -o m {QUICK} --label-separator none")
    assert json.loads(bayesmill("evaluate m a.tsv --json").out)["unseen_labels"] == []
    assert len(Classifier.load("m").classes_) > 15


@pytest.mark.parametrize(
    "labels",
    [
        ["Food, Drink", "Arts, Crafts", "Toys"],
        ["news|sport", "news|money", "blog|sport", "blog|money"],
        ["a", "b", "a,b", *"cdefghij"],
    ],
)
def test_names_with_commas_and_hierarchies_are_not_questioned(bayesmill, labels):
    save_joined("a.tsv", "", [[label] for label in labels * 3])
    bayesmill(f"train a.tsv -o m {QUICK}")
    assert set(Classifier.load("m").classes_) == set(labels)


def test_predictions_in_every_format(bayesmill, trained):
    Path("new.txt").write_text("\n".join(TEXTS), "utf-8")
    answers = list(map(trained.classify, TEXTS))
    assert {len(answer.labels) for answer in answers} >= {0, 1, 2}
    cells = [["|".join(labels), "|".join(f"{p:.6f}" for p in shares)] for labels, shares in answers]
    assert [line.split("\t")[1:] for line in bayesmill("predict m new.txt").out.splitlines()] == cells
    for suffix, read in ("csv", pd.read_csv), ("xlsx", partial(pd.read_excel, engine="calamine")):
        bayesmill(f"predict m new.txt -o out.{suffix}")
        assert read(f"out.{suffix}", dtype=str).fillna("")[["labels", "probabilities"]].to_numpy().tolist() == cells
    readers = {"parquet": pd.read_parquet, "json": pd.read_json, "jsonl": lambda path: pd.read_json(path, lines=True)}
    for suffix, read in readers.items():
        bayesmill(f"predict m new.txt -o out.{suffix}")
        table = read(f"out.{suffix}")
        assert list(map(list, table.labels)) == [answer.labels for answer in answers]
        assert list(map(list, table.probabilities)) == [pytest.approx(a.probabilities, abs=1e-6) for a in answers]
        bayesmill(f"predict m a.jsonl -o out.{suffix}")
        table = read(f"out.{suffix}")
        assert list(table) == ["labels", "text", "predicted_labels", "probabilities", "known_share"]
        assert list(map(list, table.labels)) == LISTS


@pytest.mark.parametrize(("top_k", "least"), [(2, None), (9, None), (None, 0), (None, 0.02), (None, 0.99), (1, 0.5)])
def test_top_k_and_min_probability_replace_the_cutoffs(bayesmill, trained, top_k, least):
    options = (f" --top-k {top_k}" if top_k else "") + (f" --min-probability {least}" if least is not None else "")
    found = [line.split("\t")[1] for line in bayesmill(f"predict m a.jsonl {options}").out.splitlines()]
    ranked = (sorted(zip(-row, NAMES, strict=True)) for row in trained.predict_log_proba(TEXTS))
    assert found == ["|".join([name for loss, name in row if np.exp(-loss) >= (least or 0)][:top_k]) for row in ranked]


def test_a_label_that_holds_the_separator_is_written_only_where_there_are_lists(bayesmill):
    Classifier(method="multinomial").fit(["x", "y"], [["a|b", "c"], []]).save("m")
    assert ".jsonl" in bayesmill("predict m --text x", status=2).err
    bayesmill("predict m --text x -o out.jsonl")
    assert json.loads(Path("out.jsonl").read_text())["labels"] == ["a|b", "c"]


def test_explain_adds_up_to_a_chosen_labels_log_odds(bayesmill, trained):
    text = "味道很好，就是价格太贵"
    for label, probability in zip(NAMES, trained.predict_proba([text])[0], strict=True):
        found = json.loads(bayesmill(f"explain m --text {text} --label {label} --json").out)
        assert (found["label"], found["rival"], found["probability"]) == (label, None, pytest.approx(probability))
        total = found["baseline"] + sum(part["weight"] for part in found["contributions"])
        assert (
            total == pytest.approx(found["score"]) == pytest.approx(np.log(probability / (1 - probability)), rel=1e-4)
        )
    assert "is not given" in bayesmill(f"explain m --text {text} --label 配送").out
    assert "--label" in bayesmill(f"explain m --text {text} --against 配送", status=2).err


def test_update_and_merge_give_the_file_of_one_training_even_from_a_single_label_model(bayesmill, trained):
    for name, several in ("one", False), ("two", True):
        rows = [row for row in ROWS if (len(row["labels"]) > 1) == several]
        Path(f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        said = bayesmill(f"train {name}.jsonl -o {name} --updatable {QUICK}").err
        assert ("Skipped 8 rows with no label" in said) != several == Classifier.load(name).model_.is_multi_label
    bayesmill("update one two.jsonl -o updated")
    bayesmill("merge two one -o merged")
    assert Path("updated").read_bytes() == Path("merged").read_bytes() == Path("m").read_bytes()

    assert "Skipped 8 rows with no label" in bayesmill("evaluate one one.jsonl").out
    assert "Skipped 8 rows with no label" in bayesmill(f"cv one.jsonl {QUICK}").out
    assert "a text has several labels" in bayesmill("evaluate one two.jsonl", status=2).err


def test_inspect_compact_and_export(bayesmill, trained):
    facts = json.loads(bayesmill("inspect m --json").out)
    assert (facts["documents"], facts["multi_label"], list(facts["cutoffs"])) == (len(ROWS), True, NAMES)
    assert "贵" in facts["telling_features"]["价格"]
    assert "cut-off" in bayesmill("inspect m").out
    bayesmill("compact m -o small --size 0.015")
    assert Classifier.load("small").classify("太贵了").labels == ["价格"]
    assert "multi-label" in bayesmill("export m -o m.txt", status=2).err


@pytest.mark.parametrize("suffix", ["tsv", "csv", "jsonl", "parquet", "xlsx"])
def test_split_and_prepare_write_what_reads_back(bayesmill, trained, suffix):
    save_joined("a.tsv", "|")
    lines = (f"{''.join(f'__label__{label} ' for label in own)}{text}\n" for own, text in zip(LISTS, TEXTS) if own)  # noqa: B905
    Path("a.txt").write_text("".join(lines), "utf-8")
    expected = trained.inspect()["class_documents"]
    inputs = {"a.jsonl": "", "a.txt": "", "a.tsv": "--label-separator '|'", "a.csv": save_columns("a.csv")}
    for name, options in inputs.items():
        bayesmill(f"split {name} {options} --train 1.{suffix} --test 2.{suffix}")
        bayesmill(f"train 1.{suffix} 2.{suffix} {options} -o other {QUICK}")
        assert Classifier.load("other").inspect()["class_documents"] == expected
        tested = json.loads(bayesmill(f"evaluate other 2.{suffix} --json").out)["per_class"]
        assert all(abs(tested[label]["support"] - 0.3 * expected[label]) <= 2 for label in NAMES)
    bayesmill(f"prepare a.jsonl -o words.{suffix}")
    bayesmill(f"train words.{suffix} -o other {QUICK}")
    assert Classifier.load("other").inspect()["class_documents"] == expected
    assert "--max-ratio" in bayesmill("split a.jsonl --train 1.tsv --test 2.tsv --max-ratio 2", status=2).err


def test_spellings_that_are_folded_count_once_in_a_text(bayesmill):
    Path("a.txt").write_text("__label__A __label__a __label__b x\n__label__a y\n")
    bayesmill(f"train a.txt -o m --labels fold {QUICK}")
    assert Classifier.load("m").inspect()["class_documents"] == {"a": 2, "b": 1}
