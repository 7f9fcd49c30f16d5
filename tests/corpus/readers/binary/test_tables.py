import json
import subprocess
import sys

import openpyxl
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet
import pytest

from bayesmill.corpus import ReadOptions, open_corpus
from bayesmill.corpus.readers.binary.parquet_pages import pages
from bayesmill.corpus.records.batch import RECORD_LIMIT
from bayesmill.errors import BayesmillError


def test_a_sheet_with_a_title_blank_rows_and_numbers(workbook, read):
    rows = [["Tickets"], [], [None, "Label", "Text"], [None, 1, "one"], [], [None, "01", 2], [None, 2.5, None]]
    path = workbook(notes=[["Exported today"]], tickets=rows, more=[["a", "x"], [None, "y"]])
    assert read(path) == read(path, sheet="2") == [("1", "one"), ("01", "2"), ("2.5", "")]
    with pytest.raises(BayesmillError, match=r"\(sheet more\), row 2: the label is missing"):
        read(path, sheet="more")
    with pytest.raises(BayesmillError, match="the sheets are notes, tickets, more"):
        read(path, sheet="other")


@pytest.mark.parametrize("write", [pa.parquet.write_table, pa.orc.write_table])
@pytest.mark.parametrize("labels", [[1, 2, None], [1.0, 2.0, float("nan")], ["1", "2", None], [b"1", b"2", b""]])
def test_typed_columns(tmp_path, read, write, labels):
    write(pa.table({"Label": labels, "text": ["一", None, "three"]}), path := tmp_path / "000000_0")
    assert read(path, skip_bad_rows=True) == [("1", "一"), ("2", "")]
    with pytest.raises(BayesmillError, match="row 3: the label is missing"):
        read(path)


def test_row_groups_dictionaries_and_undecodable_bytes(tmp_path, read):
    texts = [b"%d" % number * 400 for number in range(6000)]
    table = pa.table({"label": pa.array(["a", "b"] * 3000).dictionary_encode(), "text": [*texts[1:], b"\xff"]})
    pa.parquet.write_table(table, path := tmp_path / "a.parquet", row_group_size=1000)
    with pytest.raises(BayesmillError, match="row 6000: the bytes ff"):
        read(path)
    assert read(path, encoding_errors="replace")[-2:] == [("a", texts[-1].decode()), ("b", "\ufffd")]


@pytest.mark.parametrize("write", [pa.parquet.write_table, pa.orc.write_table])
def test_a_list_of_one_label_is_that_label(tmp_path, read, write):
    write(pa.table({"labels": [[3], [4]], "text": ["x", "z"]}), path := tmp_path / "table")
    assert read(path) == read(path, labels="exact") == [("3", "x"), ("4", "z")]


def test_hugging_faces_class_names_are_passed_on(tmp_path, read):
    features = {"info": {"features": {"label": {"names": ["ham", "spam"], "_type": "ClassLabel"}}}}
    table = pa.table({"text": ["x", "y"], "label": [1, 0]}, metadata={"huggingface": json.dumps(features)})
    pa.parquet.write_table(table, path := tmp_path / "a.parquet")
    assert read(path) == [("1", "x"), ("0", "y")]
    assert open_corpus([str(path)], ReadOptions(), labelled=True).describe().class_names == (
        ("0", "ham"),
        ("1", "spam"),
    )


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_page_headers_agree_with_the_footer(tmp_path, version):
    texts = [f"{number} " * 50 for number in range(20_000)]
    pa.parquet.write_table(pa.table({"text": texts}), tmp_path / "a", data_page_version=version, data_page_size=10_000)
    chunk = pa.parquet.read_metadata(tmp_path / "a").row_group(0).column(0)
    with (tmp_path / "a").open("rb") as file:
        found = list(pages(file, chunk))
    assert found[0].size == sum(4 + len(text) for text in texts[: found[0].entries])
    assert 0.9 < sum(page.size for page in found) / chunk.total_uncompressed_size < 1


def outcome_and_megabytes(path):
    """In a process of its own, whose peak is the reader's."""
    script = """
import re, sys
from pathlib import Path
from bayesmill.corpus import ReadOptions, open_corpus
try:
    print(sum(map(len, open_corpus(sys.argv[1:], ReadOptions(), labelled=True).batches())))
except ValueError as error:
    print(error)
print(int(re.search(r"VmHWM:\\s+(\\d+)", Path("/proc/self/status").read_text())[1]) >> 10)
"""
    outcome, peak = subprocess.check_output([sys.executable, "-c", script, path], encoding="utf-8").splitlines()
    return outcome, int(peak)


@pytest.mark.linux
@pytest.mark.parametrize("cell", ["Z1048576", "XFD5000", "XFD1048576"])
def test_a_cell_far_from_the_table_is_named_before_memory_runs_out(workbook, read, cell):
    path = workbook(first=[["label", "text"], *[["a", "some words"]] * 250], second=[["label", "text"], ["b", "x"]])
    book = openpyxl.load_workbook(path)
    book["first"][cell], book["second"][cell].number_format = "oops", "0.00"
    book.save(path)
    outcome, megabytes = outcome_and_megabytes(path)
    assert f"the cell {cell} of the sheet first" in outcome
    assert megabytes < 500
    assert read(path, sheet="second") == [("b", "x")]


@pytest.mark.linux
@pytest.mark.parametrize(("rows", "dictionary"), [(1, True), (9, True), (9, False)])
def test_a_small_parquet_file_that_expands_past_the_limit(tmp_path, rows, dictionary):
    table = pa.table({"label": ["a"] * rows, "text": [b"x" * (2 * RECORD_LIMIT + 1), *[b"y"] * (rows - 1)]})
    pa.parquet.write_table(table, tmp_path / "a", compression="zstd", use_dictionary=dictionary, write_statistics=False)
    outcome, megabytes = outcome_and_megabytes(tmp_path / "a")
    assert "limit of" in outcome
    assert megabytes < 500


@pytest.mark.linux
def test_a_long_text_that_many_rows_repeat_is_read_a_few_rows_at_a_time(tmp_path):
    texts = pa.DictionaryArray.from_arrays([0] * 2000, ["x" * 500_000])
    pa.parquet.write_table(pa.table({"label": ["a"] * 2000, "text": texts}), tmp_path / "a", store_schema=False)
    outcome, megabytes = outcome_and_megabytes(tmp_path / "a")
    assert outcome == "2000"
    assert megabytes < 500


@pytest.mark.linux
def test_a_small_json_file_that_expands_past_the_limit(tmp_path):
    with pa.output_stream(path := tmp_path / "a.json.zst") as file:
        file.write(b'[{"label": "a", "text": "')
        for _ in range(1024):
            file.write(b"x" * (1 << 20))
    outcome, megabytes = outcome_and_megabytes(path)
    assert "limit of 128 MiB" in outcome
    assert megabytes < 800
