"""`predict --keep`, against the whole prediction filtered by pandas."""

import json
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bayesmill import Classifier
from bayesmill.api.prediction import predict
from bayesmill.demo import REVIEWS, TEST

SPORT, MONEY = "球队赢得了比赛", "央行下调贷款利率"
READERS = {
    "tsv": partial(pd.read_csv, sep="\t"),
    "csv": pd.read_csv,
    "csv.gz": pd.read_csv,
    "jsonl": partial(pd.read_json, lines=True),
    "json": pd.read_json,
    "parquet": pd.read_parquet,
    "xlsx": partial(pd.read_excel, engine="calamine"),
}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    frame = pd.read_csv(TEST, sep="\t", names=["topic", "text"]).assign(views=range(100), note="a, b")
    frame.to_parquet(path := tmp_path_factory.mktemp("keep") / "table.parquet")
    return path


def fields(printed):
    return [line.split("\t") for line in printed.out.splitlines()]


@pytest.mark.parametrize("suffix", READERS)
def test_every_format_gets_the_labels_rows_with_all_their_columns(bayesmill, model, table, suffix):
    bayesmill(f"predict {model} {table} -o all.{suffix}")
    said = bayesmill(f"predict {model} {table} --keep 体育 --keep 财经 -o kept.{suffix}").err
    whole, kept = READERS[suffix](f"all.{suffix}"), READERS[suffix](f"kept.{suffix}")
    assert kept.equals(whole[whole.predicted_label.isin(["体育", "财经"])].reset_index(drop=True))
    assert list(kept)[:5] == ["topic", "text", "views", "note", "predicted_label"]
    assert f"Kept {len(kept)} of 100." in said
    assert 20 < len(kept) < 60


@pytest.mark.parametrize("suffix", ["tsv", "csv", "parquet", "xlsx", "json"])
def test_keeping_nothing_still_writes_the_columns(bayesmill, model, suffix):
    Path("in.csv").write_text(f"views,text\n1,{MONEY}\n", "utf-8")
    bayesmill(f"predict {model} in.csv --keep 体育 -o kept.{suffix}")
    kept = READERS[suffix](f"kept.{suffix}")
    assert len(kept) == 0
    assert suffix == "json" or list(kept)[:3] == ["views", "text", "predicted_label"]


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("{money}\n{sport}\n", "", ["2 体育 P {sport}"]),
        ("a\t{money}\nb\t{sport}\n", "", ["b 体育 P {sport}"]),
        ("key\ttext\na\t{money}\nb\t{sport}\n", "", ["key text {new}", "b {sport} 体育 P P"]),
        ("a\t{money}\tx\nb\t{sport}\ty\n", "", ["column 1 column 2 column 3 {new}", "b {sport} y 体育 P P"]),
        ("{money}\tx\n{sport}\ty\n", "--text-column 1", ["column 1 column 2 {new}", "{sport} y 体育 P P"]),
        ("__label__a __label__b {sport}\n", "", ["label text {new}", "__label__a __label__b {sport} 体育 P P"]),
    ],
)
def test_standard_output_loses_no_field(bayesmill, model, content, options, expected):
    names = {"money": MONEY, "sport": SPORT, "new": "predicted_label probability known_share"}
    Path("in.txt").write_text(content.format(**names), "utf-8")
    rows = fields(bayesmill(f"predict {model} in.txt --keep 体育 {options}"))
    assert [" ".join("P" if "." in cell else cell for cell in row) for row in rows] == [
        line.format(**names) for line in expected
    ]
    assert len(set(map(len, rows))) == 1


def test_records_keep_their_numbers_and_types_past_batches_with_none_kept(bayesmill, model):
    Path("many.txt").write_text(f"{MONEY}\n" * 400_000 + f"{SPORT}\n", "utf-8")
    assert [row[0] for row in fields(bayesmill(f"predict {model} many.txt --keep 体育"))] == ["400001"]
    for name, text in ("a", MONEY), ("b", SPORT):
        Path(f"{name}.jsonl").write_text(json.dumps({"text": text, "views": 7}) + "\n" * (5 << 20))
    bayesmill(f"predict {model} a.jsonl b.jsonl --keep 体育 -o kept.parquet")
    assert pd.read_parquet("kept.parquet").views.tolist() == [7]


def test_parquet_keeps_its_types(bayesmill, model):
    own = pa.table({"text": pa.array([MONEY, SPORT], pa.string_view()), "tags": [[1], [2, 3]], "none": [None, None]})
    pq.write_table(own, "in.parquet")
    bayesmill(f"predict {model} in.parquet --keep 体育 -o kept.parquet")
    assert pq.read_table("kept.parquet", columns=own.column_names).equals(own.slice(1))


def test_a_threshold_holds_and_runners_up_do_not_count(bayesmill, model, table):
    frame, classifier = pd.read_parquet(table), Classifier.load(model)
    predict(str(model), [str(table)], "kept.parquet", top_k=3, min_probability=0.99, keep="体育")
    sure = frame.views[classifier.predict(frame.text, 0.99) == "体育"].tolist()
    assert pd.read_parquet("kept.parquet").views.tolist() == sure
    assert 0 < len(sure) < (classifier.predict(frame.text) == "体育").sum()


@pytest.mark.parametrize("options", ["", "--min-probability 0.1", "--top-k 2"])
def test_any_of_several_labels_keeps_a_row(bayesmill, options):
    bayesmill(f"train {REVIEWS} -o reviews.model --method multinomial")
    bayesmill(f"predict reviews.model {REVIEWS} {options} -o all.jsonl")
    bayesmill(f"predict reviews.model {REVIEWS} {options} --keep 价格 -o kept.jsonl")
    whole, kept = (Path(f"{name}.jsonl").read_text("utf-8").splitlines() for name in ("all", "kept"))
    assert kept == [line for line in whole if "价格" in json.loads(line)["predicted_labels"]]
    assert 0 < len(kept) < len(whole)


def test_given_texts_are_filtered_and_an_unknown_label_is_refused(bayesmill, model):
    (row,) = fields(bayesmill(f"predict {model} --text {MONEY} --text {SPORT} --keep 体育"))
    assert (row[0], row[-1]) == ("2", SPORT)
    assert "no label 'sport'" in bayesmill(f"predict {model} --text {SPORT} --keep sport", status=2).err
