"""A table's columns and class names: what a model remembers, and what comes back."""

import csv
import json
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from bayesmill import Classifier
from bayesmill.api import prediction
from bayesmill.api.preparation import split
from bayesmill.corpus import ReadOptions, open_corpus

QUICK = "--method multinomial --updatable"
TICKETS = pd.DataFrame(
    {
        "number": range(8),
        "text": ["blue", "red"] * 4,
        "body": [f"{word} item{at}" for at, word in enumerate(["red", "blue"] * 4)],
        "label": ["x", "y"] * 4,
        "team": ["sales", "support"] * 4,
    }
)
READERS = {
    "csv": pd.read_csv,
    "tsv": lambda path: pd.read_csv(path, sep="\t"),
    "jsonl": lambda path: pd.read_json(path, lines=True),
    "parquet": pd.read_parquet,
    "xlsx": lambda path: pd.read_excel(path, engine="calamine"),
}


@pytest.fixture
def tickets(bayesmill):
    TICKETS.to_csv("a.csv", index=False)
    bayesmill(f"train a.csv -o m --text-column body --label-column team {QUICK}")


def test_a_model_remembers_its_columns(bayesmill, tickets):
    TICKETS[["team", "label", "body", "text"]].to_parquet("moved.parquet")
    bayesmill("update m moved.parquet -o m")
    bayesmill("merge m m -o m")
    assert Classifier.load("m").inspect()["class_documents"] == {"sales": 16, "support": 16}
    bayesmill("compact m -o m")
    assert bayesmill("predict m moved.parquet").out.split()[1::3] == TICKETS.team.tolist()
    printed = bayesmill("evaluate m a.csv --json")
    assert (json.loads(printed.out)["accuracy"], "The model learnt" in printed.err) == (1, False)


@pytest.mark.parametrize("command", ["predict m a.csv", "evaluate m a.csv", "update m a.csv -o m"])
def test_other_columns_are_remarked_on(bayesmill, tickets, command):
    assert "its text from 'body', and this run read 'text'" in bayesmill(f"{command} --text-column text").err
    assert Classifier.load("m").inspect()["text_columns"] == ["body"]


def test_the_prediction_in_a_table_is_never_called_label(bayesmill, tickets):
    TICKETS[["body"]].to_csv("new.csv", index=False)
    bayesmill("predict m new.csv -o once.csv --top-k 2")
    added = ["predicted_label", "probability", "predicted_label_2", "probability_2", "known_share"]
    assert list(pd.read_csv("once.csv")) == ["body", *added]
    bayesmill("train once.csv -o guesses --text-column body", 2)
    bayesmill("predict m once.csv -o twice.csv")
    earlier = [f"previous_{name}" for name in added]
    assert list(pd.read_csv("twice.csv")) == ["body", *earlier, *added[:2], "known_share"]


def test_a_column_of_the_users_keeps_its_name(bayesmill, tickets):
    TICKETS[["body"]].assign(Probability=7).to_csv("new.csv", index=False)
    bayesmill("predict m new.csv -o out.csv")
    assert list(pd.read_csv("out.csv"))[:4] == ["body", "Probability", "predicted_label", "predicted_probability"]
    bayesmill("predict m out.csv -o again.csv")
    names = [name for name in pd.read_csv("again.csv") if "probability" in name.lower()]
    assert names == ["Probability", "previous_predicted_probability", "predicted_probability"]


@pytest.mark.parametrize("output", ["out.tsv", "out.jsonl"])
def test_many_ranks_are_written_in_slices(bayesmill, tickets, monkeypatch, output):
    bayesmill(f"predict m a.csv -o {output} --top-k 1000000000")
    whole, printed = Path(output).read_bytes(), bayesmill("predict m a.csv --top-k 2").out
    sizes, call = [], prediction.Predict.__call__
    monkeypatch.setattr(prediction, "_RANKS_AT_ONCE", 6)
    monkeypatch.setattr(prediction.Predict, "__call__", lambda task, b: sizes.append(len(b)) or call(task, b))
    bayesmill(f"predict m a.csv -o {output} --top-k 1000000000")
    assert (Path(output).read_bytes(), sizes) == (whole, [3, 3, 2])
    assert bayesmill("predict m a.csv --top-k 2").out == printed


def test_too_many_ranks_are_refused(bayesmill):
    Classifier(method="multinomial").fit([f"w{at}" for at in range(10_001)], range(10_001)).save("m")
    assert "at most 10,000" in bayesmill("predict m --text a --top-k 99999", 2).err


@pytest.mark.parametrize("suffix", READERS)
def test_split_keeps_all_columns(bayesmill, suffix):
    TICKETS.to_parquet("a.parquet")
    bayesmill(f"split a.parquet --train 1.{suffix} --test 2.{suffix} --text-column body --label-column team")
    sides = [READERS[suffix](f"{side}.{suffix}") for side in (1, 2)]
    assert list(map(len, sides)) == [6, 2]
    assert pd.concat(sides).sort_values("number").to_dict("list") == TICKETS.to_dict("list")


def test_split_keeps_the_columns_of_a_file_without_a_header(bayesmill):
    TICKETS[["number", "team", "body"]].to_csv("a.tsv", sep="\t", index=False, header=False)
    bayesmill("split a.tsv --train 1.tsv --test 2.tsv --label-column 2 --text-column 3")
    both = pd.concat(map(READERS["tsv"], ["1.tsv", "2.tsv"])).sort_values("column 1")
    assert both.to_dict("list") == {"column 1": [*range(8)], "label": [*TICKETS.team], "text": [*TICKETS.body]}


def test_split_of_inputs_that_name_their_columns_differently(bayesmill):
    Path("a.csv").write_text("类别,内容,来源\na,one,web\nb,two,app\n", "utf-8")
    Path("b.tsv").write_text("a\tthree\nb\tfour\n")
    bayesmill("split a.csv b.tsv --train 1.csv --test 2.csv")
    both = pd.concat(map(pd.read_csv, ["1.csv", "2.csv"])).fillna("")
    rows = {("a", "one", "web"), ("b", "two", "app"), ("a", "three", ""), ("b", "four", "")}
    assert set(both[["label", "text", "来源"]].itertuples(index=False)) == rows


def test_half_an_emoji_goes_into_every_format(bayesmill, tickets):
    Path("cut.jsonl").write_text('{"body": "red \\ud83d", "\\udc00": ["\\ud83d"]}\n{"body": "blue"}\n')
    for suffix, read in READERS.items():
        bayesmill(f"predict m cut.jsonl -o out.{suffix}")
        assert read(f"out.{suffix}").predicted_label.tolist() == ["sales", "support"]


PIECES = [*"'+-=@\",;1a好 \t\n\r\\", "\r\n", "_x000D_", "<r>", "\x01", "\ufeff"]
LABELS = st.sampled_from(["+", "-", "'+", "''-", "=A1", "@", "-1", "+1", "01", "1e5", "NA", "'a", "a,b", '"', "TRUE"])


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "jsonl", "json", "parquet", "xlsx"])
@settings(max_examples=40)
@example(rows=[("+", "<r> \r&_x000D_"), ("@", "<r>&</r>"), ("-", "'=1")])
@given(rows=st.lists(st.tuples(LABELS, st.lists(st.sampled_from(PIECES), max_size=6).map("".join)), min_size=1))
def test_what_split_writes_is_read_back_unchanged(tmp_path, suffix, rows):
    source, *sides = (str(tmp_path / name) for name in ("in.jsonl", f"1.{suffix}", f"2.{suffix}"))
    Path(source).write_text("".join(json.dumps({"label": label, "text": text}) + "\n" for label, text in rows))
    split([source], *sides)
    batches = list(open_corpus(sides, ReadOptions(), labelled=True).batches())
    assert sorted(row for b in batches for row in zip(b.labels.tolist(), b.texts.tolist(), strict=True)) == sorted(rows)
    if suffix == "csv":
        with Path(sides[0]).open(encoding="utf-8-sig", newline="") as file:
            for cell in (cell for row in csv.reader(file) for cell in row):
                assert not cell.lstrip().startswith(tuple("+-=@")) or float(cell)


def save_numbered(path, names):
    table = pa.table({"text": [f"{word} item{at}" for at, word in enumerate(["bad", "good"] * 4)], "label": [0, 1] * 4})
    features = {"label": {"names": names, "_type": "ClassLabel"}}
    pq.write_table(table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})}), path)


def test_numbered_classes_match_by_number_and_name_and_are_shown_by_name(bayesmill):
    save_numbered("a.parquet", ["awful", "great"])
    bayesmill("split a.parquet --train 1.parquet --test 2.parquet")
    bayesmill(f"train 1.parquet -o m {QUICK}")
    Path("b.tsv").write_text("0\tbad\n1\tgood\nawful\tbad one\ngreat\tgood one\n")
    report = json.loads(bayesmill("evaluate m b.tsv --json --html report.html").out)
    assert (report["labels"], report["accuracy"]) == (["0", "1"], 1)
    assert "1 = great" in Path("report.html").read_text("utf-8")
    for command in "evaluate m b.tsv", "cv a.parquet --folds 2", "inspect m", "explain m --text good --against awful":
        assert "1 = great" in bayesmill(command).out
    printed = bayesmill("predict m --text good")
    assert (printed.out.split()[1], "0 = awful, 1 = great" in printed.err) == ("1", True)


def test_classes_that_are_numbered_otherwise_are_refused(bayesmill):
    for name, names in ("a", ["awful", "great"]), ("b", ["great", "awful"]):
        save_numbered(f"{name}.parquet", names)
        bayesmill(f"train {name}.parquet -o {name} {QUICK}")
    for command in "evaluate a b.parquet", "update a b.parquet -o m", "merge a b -o m":
        assert "'great' has the number 1 in one input and 0 in another" in bayesmill(command, 2).err


def test_a_model_remembers_positions_and_says_that_it_uses_them(bayesmill):
    TICKETS[["text", "team", "body"]].to_csv("a.tsv", sep="\t", index=False, header=False)
    bayesmill(f"train a.tsv -o m --label-column 2 --text-column 3 {QUICK}")
    assert json.loads(bayesmill("evaluate m a.tsv --json").out)["accuracy"] == 1
    printed = bayesmill("predict m a.tsv")
    assert [line.split("\t")[1] for line in printed.out.splitlines()] == TICKETS.team.tolist()
    assert "'column 3 of 3', as in training" in printed.err


@pytest.mark.parametrize("option", ["", "--labels fold"])
def test_split_of_json_lines_keeps_every_key_and_chooses_as_for_other_formats(bayesmill, option):
    rows = [{"label": "abB"[at % (3 if option else 2)], "text": f"word{at}"} for at in range(400)]
    rows[-1]["late"] = [1.5, {"deep": None}]
    lines = [json.dumps(row) for row in rows]
    Path("a.jsonl").write_text("\r\n\r\n".join([*lines[:9], '{"text": "no label"}', *lines[9:]]))
    for suffix in "jsonl", "csv":
        bayesmill(f"split a.jsonl --train train.{suffix} --test test.{suffix} --skip-bad-rows {option}")
    written = []
    for side in "train", "test":
        own = list(map(json.loads, Path(f"{side}.jsonl").read_text().splitlines()))
        assert [[row["label"], row["text"]] for row in own] == pd.read_csv(f"{side}.csv").to_numpy()[:, :2].tolist()
        written += own
    assert len(written) == len(rows)
    assert [row["late"] for row in written if row.get("late")] == [rows[-1]["late"]]


@pytest.mark.parametrize("suffix", ["tsv", "csv", "xlsx", "jsonl", "parquet"])
def test_a_row_that_equals_the_header_is_counted_or_else_read(bayesmill, suffix):
    frame = pd.DataFrame({"label": ["a", "b", "label", "label"], "text": ["one", "two", "text", "four"]})
    {
        "tsv": lambda path: frame.to_csv(path, sep="\t", index=False),
        "csv": lambda path: frame.to_csv(path, index=False),
        "xlsx": lambda path: frame.to_excel(path, index=False),
        "jsonl": lambda path: frame.to_json(path, orient="records", lines=True),
        "parquet": frame.to_parquet,
    }[suffix](f"a.{suffix}")
    said, has_header = bayesmill(f"train a.{suffix} -o model {QUICK}").err, suffix in ("tsv", "csv", "xlsx")
    assert f"{4 - has_header} documents" in said
    assert ("Skipped 1 row that repeated the header" in said) == has_header
