import csv
import datetime
import gzip
import json
import stat

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet
import pytest

from bayesmill.corpus import Batch, Coded, Strings, open_writer, write_aside
from bayesmill.errors import BayesmillError


def predict(batches, output, label="体育"):
    with open_writer(output) as writer:
        for batch in batches:
            writer.write(batch, {"label": Coded.of([label] * len(batch)), "probability": np.full(len(batch), 0.25)})
    return output


def rows_in(path):
    """As other people's readers see the file."""
    if path.suffix == ".xlsx":
        cells = list(openpyxl.load_workbook(path).active)
        assert not any(cell.data_type == "f" for row in cells for cell in row)
        return [[cell.value for cell in row] for row in cells]
    if path.suffix == ".csv":
        assert path.read_bytes().startswith(b"\xef\xbb\xbf")
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))
    if path.suffix == ".tsv":
        return [line.split("\t") for line in path.read_text("utf-8").splitlines()]
    if path.suffix == ".parquet":
        objects = pa.parquet.read_table(path).to_pylist()
    else:
        text = path.read_text("utf-8")
        assert "\\u" not in text
        objects = json.loads(text) if path.suffix == ".json" else list(map(json.loads, text.splitlines()))
    return [list(objects[0]), *(list(row.values()) for row in objects)]


@pytest.mark.parametrize("output", ["tsv", "csv", "jsonl", "json", "parquet", "xlsx"])
@pytest.mark.parametrize("source", ["tsv", "csv", "jsonl", "parquet", "xlsx"])
def test_a_table_comes_back_with_its_own_columns(tmp_path, save, workbook, batches, source, output):
    rows = [["ticket", "text", "label"], ["007", "进球了", "a"], ["8", "two", ""]]
    objects = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
    pa.parquet.write_table(pa.Table.from_pylist(objects), tmp_path / "in.parquet")
    save("in.tsv", "\n".join(map("\t".join, rows)))
    save("in.csv", "\n".join(map(",".join, rows)))
    save("in.jsonl", "\n".join(map(json.dumps, objects)))
    workbook(only=rows)
    written = rows_in(predict(batches(tmp_path / f"in.{source}", labelled=False), tmp_path / f"out.{output}"))
    added = [["predicted_label", "probability"], ["体育", "0.25"], ["体育", "0.25"]]
    found = [[str(cell or "").replace("250000", "25") for cell in row] for row in written]
    assert found == [row + more for row, more in zip(rows, added, strict=True)]


def test_a_sheet_keeps_its_numbers_and_dates(tmp_path, workbook, batches):
    row = [7, 1.5, datetime.datetime(2024, 3, 1, 9, 30), True, "words"]
    path = workbook(only=[["n", "x", "when", "done", "text"], row])
    assert rows_in(predict(batches(path, labelled=False), tmp_path / "out.xlsx"))[1] == [*row, "体育", 0.25]


def test_no_cell_becomes_a_formula(tmp_path, save, batches):
    texts = ["=1+1", "@SUM(A1)", "-2+3", " +cmd", "<r><t>x</t></r>", "-1"]
    found = batches(save("in.jsonl", "\n".join(json.dumps({"text": t, "=key": 1}) for t in texts)), labelled=False)
    header, *rows = rows_in(predict(found, tmp_path / "out.csv", "=A1"))
    assert [row[0] for row in rows] == ["'=1+1", "'@SUM(A1)", "'-2+3", "' +cmd", "<r><t>x</t></r>", "-1"]
    assert (header[1], rows[0][2]) == ("'=key", "'=A1")
    assert [row[0] for row in rows_in(predict(found, tmp_path / "out.xlsx", "=A1"))[1:]] == texts
    assert rows_in(predict(found, tmp_path / "out.tsv", "=A1"))[1][2] == "=A1"


def test_records_without_ids_are_numbered_across_batches(tmp_path, capfd):
    found = [Batch(Strings.of(["x", "y"])), Batch(Strings.of([])), Batch(Strings.of(["z"]))]
    expected = "".join(f"{number}\t体育\t0.250000\n" for number in (1, 2, 3))
    predict(found, None)
    assert capfd.readouterr().out == expected
    assert gzip.decompress(predict(found, tmp_path / "out.tsv.gz").read_bytes()).decode() == expected


@pytest.mark.parametrize("suffix", ["tsv", "csv", "json", "parquet", "xlsx"])
def test_a_failed_run_leaves_the_old_output(save, tmp_path, suffix):
    def interrupted():
        yield Batch(Strings.of(["x"]))
        raise KeyboardInterrupt

    path = save(f"out.{suffix}", "old")
    with pytest.raises(KeyboardInterrupt):
        predict(interrupted(), path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
    assert predict([], path).read_bytes() != b"old"


@pytest.mark.linux
def test_writing_keeps_links_and_modes(save, tmp_path):
    (target := save("target", "old")).chmod(0o600)
    (link := tmp_path / "link").symlink_to(target)
    with write_aside(link) as file:
        file.write(b"new")
    assert (link.is_symlink(), target.read_text(), stat.S_IMODE(target.stat().st_mode)) == (True, "new", 0o600)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("no/out.tsv", "there is no folder"),
        (".", "it is a folder"),
        ("a.xls", "end its name"),
        pytest.param("/dev/full", "space", marks=pytest.mark.linux),
    ],
)
def test_outputs_that_cannot_be_written(tmp_path, name, message):
    with pytest.raises(BayesmillError, match=message):
        predict([Batch(Strings.of(["x"]))], tmp_path / name)
