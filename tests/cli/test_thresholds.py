import json
import random
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bayesmill import Classifier
from bayesmill.api.training import train
from bayesmill.training_options import TrainOptions


def invented(count, seed):
    """Three classes, of which the first is the largest. A word tells the class only now and then."""
    draw = random.Random(seed)
    labels = draw.choices("abc", [4, 1, 1], k=count)
    stems = ([label if draw.random() < 0.4 else draw.choice("abc") for _ in range(8)] for label in labels)
    return [" ".join(chr(0x4E00 + 60 * "abc".index(s) + draw.randrange(60)) for s in own) for own in stems], labels


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("thresholds")
    for seed, name in enumerate(["train", "test"]):
        texts, labels = invented(3000, seed)
        pd.DataFrame({"label": labels, "text": texts}).to_csv(folder / f"{name}.csv", index=False)
    train([str(folder / "train.csv")], str(folder / "m"), TrainOptions(precision=0.95, updatable=True))
    return folder


def test_every_door_keeps_the_promise(bayesmill, files):
    classifier, (texts, labels) = Classifier.load(files / "m"), invented(3000, 1)
    given = classifier.predict(texts)
    answered = pd.notna(given)
    precision = (given == labels)[answered].mean()
    assert classifier.score(texts, labels) < 0.9 < 0.95 <= precision < 0.985
    assert answered.mean() == pytest.approx(classifier.inspect()["findings"]["estimated_coverage"], abs=0.05)
    assert [classifier.classify(text).label for text in texts] == given.tolist()

    printed = bayesmill(f"predict {files}/m {files}/test.csv")
    assert [line.split("\t")[1:-1] for line in printed.out.splitlines()] == [[label or ""] for label in given]
    assert f"Left {(~answered).sum():,} of 3,000" in printed.err
    assert "unlike" not in printed.err
    assert "\t\t" not in bayesmill(f"predict {files}/m {files}/test.csv --min-probability 0").out

    found = json.loads(bayesmill(f"evaluate {files}/m {files}/test.csv --json").out)
    assert found["accuracy"] == pytest.approx(classifier.score(texts, labels))
    assert found["answered"] == pytest.approx({"coverage": answered.mean(), "precision": precision})


def test_evaluate_gives_the_lowest_thresholds_that_predict_then_bears_out(bayesmill, files):
    texts, labels = invented(1000, 2)
    texts, labels = texts + ["unknown words"] * 100, np.array(labels + ["b"] * 100)
    pd.DataFrame({"label": labels, "text": texts}).to_csv("test.csv", index=False)
    classifier = Classifier.load(files / "m")
    for target in json.loads(bayesmill(f"evaluate {files}/m test.csv --json").out)["precision_targets"][:2]:
        at, under = (classifier.predict(texts, target["min_probability"] - less) for less in (0, 0.01))
        assert (under == labels)[pd.notna(under)].mean() < target["precision"] <= (at == labels)[pd.notna(at)].mean()
        assert target["coverage"] == pytest.approx(pd.notna(at).mean())
    pd.DataFrame({"label": np.roll(labels, 1), "text": texts}).to_csv("wrong.csv", index=False)
    assert re.search(r"99% +not reached", bayesmill(f"evaluate {files}/m wrong.csv --html r.html").out)
    assert "<td>99%</td><td>not reached</td>" in Path("r.html").read_text("utf-8")


def test_a_table_keeps_the_candidates_of_a_text_that_is_not_answered(bayesmill, files):
    bayesmill(f"predict {files}/m {files}/test.csv --top-k 2 -o out.tsv")
    table, classifier = pd.read_csv("out.tsv", sep="\t"), Classifier.load(files / "m")
    assert table["predicted_label"].isna().any()
    assert (table[["suggested_label", "predicted_label_2"]] == classifier.predict_top(table["text"], 2)[0]).all(
        axis=None
    )
    assert table["known_share"].tolist() == pytest.approx(classifier.known_share(table["text"]), abs=1e-6)
    bayesmill(f"predict {files}/m --text 一 --top-k 2 -o plain.tsv")
    assert Path("plain.tsv").read_text().count("\t") == 4


def test_update_and_merge_choose_again_and_compact_lets_it_lapse(bayesmill, files):
    assert "For --precision 0.95" in bayesmill(f"update {files}/m {files}/test.csv -o updated").err
    bayesmill(f"train {files}/test.csv -o other --precision 0.95 --updatable")
    assert "For --precision 0.95" in bayesmill(f"merge {files}/m other -o merged").err
    old, updated, merged = (Classifier.load(path).model_.threshold() for path in (files / "m", "updated", "merged"))
    assert old != updated == merged
    assert "For --precision 0.95" in bayesmill("compact merged -o whole").err
    assert "--precision 0.95 lapsed" in bayesmill("compact merged -o small --size 0.05").err
    assert (Classifier.load("whole").model_.threshold(), Classifier.load("small").model_.threshold()) == (merged, 0)


def test_a_target_that_cannot_be_met_answers_nothing_and_its_advice_works(bayesmill, sample):
    said = bayesmill(f"train {sample} -o m --precision 0.999").err
    assert "cannot be met" in said
    assert bayesmill("predict m --text 央行下调贷款利率").out.split("\t")[1] == ""
    assert "财经" in bayesmill("predict m --text 央行下调贷款利率 --min-probability 0.5").out
    lower = re.search(r"ask for ([\d.]+) or less", said)[1]
    assert "it answers from" in bayesmill(f"train {sample} -o m --precision {lower}").err
    with pytest.warns(UserWarning, match="cannot be met"):
        assert Classifier(precision=0.9).fit(["a", "b"], [1, 2]).predict(["a"]).tolist() == [None]


def test_what_cannot_honour_a_precision_refuses(bayesmill, sample):
    assert "--method auto" in bayesmill(f"train {sample} -o m --precision 0.9 --method complement", 2).err
    assert "such as 0.95" in bayesmill(f"train {sample} -o m --precision 95", 2).err
    assert "--precision is for" in bayesmill(f"train {sample.with_name('reviews.jsonl')} -o m --precision 0.9", 2).err


@pytest.mark.parametrize("method", ["auto", "multinomial"])
def test_unknown_text_is_rejected_and_warned_of(bayesmill, files, method):
    bayesmill(f"train {files}/train.csv -o m --method {method}")
    Path("new.txt").write_text("Привет, мир!\n" * 30, "utf-8")
    plain, rejected = (bayesmill(f"predict m new.txt {options}") for options in ("", "--min-probability 0.5"))
    assert float(plain.out.split()[2]) > 0.5
    assert rejected.out == plain.out.replace("\ta\t", "\t\t")
    assert "unlike the training text" in plain.err


@pytest.mark.parametrize("options", [{}, {"min_count": 3}, {"max_features": 500}])
@pytest.mark.parametrize("copies", [1, 4])
def test_the_usual_share_is_that_of_new_texts(options, copies):
    texts, labels = invented(2000, 0)
    texts, new = ([text.replace(" ", "") for text in own] for own in (texts, invented(1000, 1)[0]))
    classifier = Classifier(method="multinomial", **options).fit(texts * copies, labels * copies)
    usual = classifier.inspect()["findings"]["usual_known_share"]
    assert usual == pytest.approx(classifier.known_share(new).mean(), abs=0.05)
