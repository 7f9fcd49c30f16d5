"""Several labels for a text, in every form that files give them."""

import csv
import io
import json

import pandas as pd
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayesmill import BayesmillError
from bayesmill.corpus.readers.label_columns import Items, labels_in_cells
from bayesmill.corpus.readers.labels import Reading, labels_of
from bayesmill.corpus.records.batch import Strings

LISTS = [["a", "体育"], [], ["b c"], ["a", "b c", "体育"], ["a"]]
NAMES = ["a", "b c", "体育"]
TEXTS = [f"some words, number {number}" for number in range(len(LISTS))]


@pytest.fixture
def lists(batches):
    def read(path, **options):
        return [sorted(own) for batch in batches(path, **options) for own in batch.labels.lists()]

    return read


def as_csv(header, cells):
    text = io.StringIO()
    csv.writer(text).writerows([header, *([*own, line] for own, line in zip(cells, TEXTS, strict=True))])
    return text.getvalue()


def as_json_lines(cells):
    return "".join(json.dumps({"labels": own, "text": "x"}) + "\n" for own in cells)


@pytest.mark.parametrize("labels", [None, "exact"])
def test_lists_in_json(lists, save, labels):
    assert lists(save("a.jsonl", as_json_lines(LISTS)), labels=labels) == LISTS
    assert lists(save("a.json", json.dumps([{"labels": own, "text": "x"} for own in LISTS])), labels=labels) == LISTS
    mixed = [["a", "a", " b "], "c", [1, 2.0], []]
    assert lists(save("a.jsonl", as_json_lines(mixed)), labels=labels) == [["a", "b"], ["c"], ["1", "2"], []]
    assert lists(save("a.jsonl", as_json_lines([[]] * 300 + [[7, 3]]))) == [[]] * 300 + [["3", "7"]]


@pytest.mark.parametrize("write", [pa.parquet.write_table, pa.orc.write_table])
@pytest.mark.parametrize("kind", [pa.list_(pa.string()), pa.large_list(pa.large_string()), pa.list_(pa.binary())])
def test_lists_in_parquet_and_orc(lists, tmp_path, write, kind):
    write(pa.table({"labels": pa.array(LISTS * 9000, kind), "text": TEXTS * 9000}), path := tmp_path / "table")
    assert lists(path) == LISTS * 9000


@pytest.mark.parametrize("cell", [None, [None], ["a", ""], [[0, 5, "PER"]], ["a\tb", "c"]])
def test_a_null_is_no_empty_list_and_a_bad_item_spoils_its_row(lists, save, tmp_path, cell):
    paths = [save("a.jsonl", as_json_lines([["a", "b"], cell, []]))]
    if cell != [[0, 5, "PER"]]:
        pa.parquet.write_table(pa.table({"labels": [["a", "b"], cell, []], "text": [*"xyz"]}), tmp_path / "a.parquet")
        paths.append(tmp_path / "a.parquet")
    for path in paths:
        with pytest.raises(BayesmillError, match=r"(line|row) 2: .*--skip-bad-rows"):
            lists(path)
        assert lists(path, skip_bad_rows=True) == [["a", "b"], []]


def test_lists_that_pandas_wrote_as_text(lists, tmp_path):
    frame = pd.DataFrame({"labels": LISTS, "text": TEXTS})
    for own in frame, pa.table(frame).to_pandas():  # the second holds NumPy arrays, which print with no commas
        own.to_csv(tmp_path / "a.csv", index=False)
        assert lists(tmp_path / "a.csv") == LISTS
    assert labels_of("[ 3 17]").names == ["3", "17"]
    assert labels_of(str(["it's", 'a "b" c\'s'])).names == ["it's", 'a "b" c\'s']


@pytest.mark.parametrize("kind", [int, float, bool])
def test_a_list_of_0s_and_1s_stands_for_its_positions(lists, save, kind):
    vectors = [list(map(kind, own)) for own in ([0, 1, 1], [0, 0, 0], [1, 0, 0])]
    assert lists(save("a.jsonl", as_json_lines(vectors))) == [["1", "2"], [], ["0"]]
    assert lists(save("a.jsonl", as_json_lines([[0, 1], [0, 1, 2], [1]]))) == [["0", "1"], ["0", "1", "2"], ["1"]]


@pytest.mark.parametrize("between", [" ", ",", ", ", "\t", ""])
def test_fasttexts_labels(lists, save, between):
    run = between.join(["__label__a", "__label__体育"])
    assert lists(save("a.txt", f"{run} x\ny {run}\n__label__a z\n")) == [["a", "体育"], ["a", "体育"], ["a"]]


@pytest.mark.parametrize("separator", ["|", ",", "；", "::", "\x02"])
def test_a_separator_within_a_cell(lists, save, separator):
    cells = [[f" {separator}".join(own) + separator * (len(own) == 1)] for own in LISTS]
    assert lists(save("a.csv", as_csv(["label", "text"], cells)), label_separator=separator) == LISTS
    assert lists(save("a.jsonl", as_json_lines(cells)), label_separator=separator) == LISTS


def test_the_separator_none_keeps_cells_whole(lists, save):
    assert lists(save("a.tsv", "anoneb|c\tx\n"), label_separator="none") == [["anoneb|c"]]


def test_a_separator_within_a_folders_name(lists, save, tmp_path):
    save("a,b/1.txt", "one"), save("c/2.txt", "two")
    assert sorted(lists(tmp_path, label_separator=",")) == [["a", "b"], ["c"]]


@given(st.lists(st.lists(st.sampled_from(["a", "体", "||", "|", " ", "[", "]", '"', "2.0"])).map("".join), min_size=1))
def test_splitting_a_column_is_splitting_each_cell(cells):
    reading = Reading(lists=False, separator="||")
    found = labels_in_cells(Items(Strings.of(cells)), reading).labels.lists()
    assert list(map(sorted, found)) == [sorted(set(labels_of(cell, reading).names)) for cell in cells]


@pytest.mark.parametrize("bits", [("0", "1"), ("0.0", "1.0"), ("False", "TRUE"), ("否", "1E+00")])
def test_columns_of_0s_and_1s(lists, save, batches, bits):
    content = as_csv([*NAMES, "words"], [[bits[name in own] for name in NAMES] for own in LISTS])
    assert lists(save("a.csv", content * 2), label_column=NAMES) == LISTS * 2  # with the header twice
    assert batches(save("a.csv", content), label_column=[1, 2, 3], header="yes")[0].texts.tolist() == TEXTS
    pd.read_csv(io.StringIO(content)).to_parquet(path := save("a.parquet", ""))
    assert lists(path, label_column=NAMES) == LISTS


def test_columns_of_0s_and_1s_without_a_header(lists, save):
    path = save("a.tsv", "some words\t1\t1\nmore words\t0\t1\n")
    assert lists(path, label_column=[2, 3]) == [["column 2 of 3", "column 3 of 3"], ["column 3 of 3"]]


@pytest.mark.parametrize("cell", ["-1", "", "nan"])
def test_another_value_in_such_a_column_is_named(lists, save, cell):
    path = save("a.csv", f"text,a,b\nx,1,1\ny,0,{cell}\n")
    with pytest.raises(BayesmillError, match=f"line 3: each --label-column must hold 0 or 1, but 'b' has '{cell}'"):
        lists(path, label_column=["a", "b"])
    assert lists(path, label_column=["a", "b"], skip_bad_rows=True) == [["a", "b"]]
