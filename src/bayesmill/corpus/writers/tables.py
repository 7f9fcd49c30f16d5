"""Writers of CSV, JSON, Parquet and Excel."""

import codecs
import csv
import datetime
import io
import json
import math
import tempfile
from typing import Any

import numpy as np

from bayesmill.corpus.records.batch import Cells, Coded, Strings
from bayesmill.corpus.records.cells import as_text
from bayesmill.corpus.records.formulas import guarded_text
from bayesmill.corpus.records.lists import Lists
from bayesmill.corpus.records.strings import DECIMALS
from bayesmill.corpus.writers.output import Writer, as_strings
from bayesmill.errors import BayesmillError

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1 << 20, 1 << 14, 32_767
_DATE_FORMATS = {datetime.datetime: "yyyy-mm-dd hh:mm:ss", datetime.date: "yyyy-mm-dd", datetime.time: "hh:mm:ss"}


class CsvWriter(Writer):
    """As Excel wants it: a byte order mark, and an apostrophe before text that it would run as a formula."""

    def begin(self, table: dict[str, Cells]) -> None:
        self.file.write(codecs.BOM_UTF8)
        self.append([[name] for name in table])

    def append(self, columns: list[Cells]) -> None:
        cells = [map(guarded_text, as_strings(column).tolist()) for column in columns]
        text = io.StringIO()
        csv.writer(text).writerows(zip(*cells, strict=True))
        self.file.write(text.getvalue().encode())


class JsonLinesWriter(Writer):
    is_json_lines = True

    def add(self, table: dict[str, Cells], rows: int) -> None:
        self.file.write("".join(f"{line}\n" for line in _objects(table)).encode(errors="replace"))


class JsonWriter(Writer):
    def add(self, table: dict[str, Cells], rows: int) -> None:
        if rows:
            self.file.write(((",\n" if self.records else "[\n") + ",\n".join(_objects(table))).encode(errors="replace"))

    def close(self, complete: bool) -> None:
        if complete:
            self.file.write(b"\n]\n" if self.records else b"[]\n")


class ParquetWriter(Writer):
    _writer: Any = None

    def begin(self, table: dict[str, Cells]) -> None:
        import pyarrow.parquet

        schema = pyarrow.schema([(_encodable(name), _as_arrow(column).type) for name, column in table.items()])
        if self.class_names:  # where Hugging Face keeps them
            features = {name: {"names": names, "_type": "ClassLabel"} for name, names in self.class_names.items()}
            schema = schema.with_metadata({"huggingface": json.dumps({"info": {"features": features}})})
        self._writer = pyarrow.parquet.ParquetWriter(self.file, schema)

    def append(self, columns: list[Cells]) -> None:
        import pyarrow

        arrays = []
        for column, field in zip(columns, self._writer.schema, strict=True):
            try:
                must_be_text = field.type == pyarrow.large_string() and _is_mixed(column)
                arrays.append(_as_arrow(as_strings(column) if must_be_text else column).cast(field.type))
            except pyarrow.ArrowException:
                raise BayesmillError(
                    f"the column {field.name} changes its type after record {self.records}: write .jsonl or .csv"
                ) from None
        self._writer.write_batch(pyarrow.record_batch(arrays, schema=self._writer.schema))

    def close(self, complete: bool) -> None:
        if complete and not self._writer:
            self.begin({})
        if self._writer:
            self._writer.close()


class ExcelWriter(Writer):
    _workbook: Any = None

    def begin(self, table: dict[str, Cells]) -> None:
        import xlsxwriter

        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        settings = {"constant_memory": True, "tmpdir": self._scratch.name, "remove_timezone": True, "use_zip64": True}
        self._workbook = xlsxwriter.Workbook(self.file, settings)
        self._sheet, self._row = self._workbook.add_worksheet(), 0
        self._formats = {kind: self._workbook.add_format({"num_format": code}) for kind, code in _DATE_FORMATS.items()}
        self._sheet.freeze_panes(1, 0)
        self._sheet.set_column(0, len(table), 20)
        self.append([[name] for name in table])

    def append(self, columns: list[Cells]) -> None:
        flat = (column.strings() if isinstance(column, Lists) else column for column in columns)
        for values in zip(*map(_as_values, flat), strict=True):
            if self._row == _SHEET_ROWS or len(values) > _SHEET_COLUMNS:
                raise BayesmillError("the output has more rows or columns than a sheet holds: write .csv or .parquet")
            for at, value in enumerate(values):
                self._write_cell(at, value)
            self._row += 1

    def _write_cell(self, at: int, value: Any) -> None:
        if type(value) is bool:
            self._sheet.write_boolean(self._row, at, value)
        elif type(value) in (int, float) and abs(value) < 1e15:  # Excel keeps 15 digits
            self._sheet.write_number(self._row, at, value)
        elif type(value) in self._formats:
            self._sheet.write_datetime(self._row, at, value, self._formats[type(value)])
        elif len(text := _encodable(as_text(value))) > _CELL_CHARACTERS:
            raise BayesmillError(
                f"record {self._row} has more than the {_CELL_CHARACTERS:,} characters that a cell of Excel holds: "
                "write .csv or .parquet"
            )
        elif text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter 3.2 would take this for its own markup, and not escape it.
            self._sheet.write_rich_string(self._row, at, text[0], text[1], text[2:])
        elif text:
            self._sheet.write_string(self._row, at, text)

    def close(self, complete: bool) -> None:
        from xlsxwriter.exceptions import FileCreateError

        if not self._workbook:
            self.begin({})
        with self._scratch:
            try:
                if complete:
                    self._workbook.close()
            except FileCreateError as error:
                raise error.args[0] from None
            finally:
                self._sheet.row_data_fh.close()


def _encodable(text: str) -> str:
    """JSON can spell half of an emoji, and UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _as_values(column: Cells) -> list[Any]:
    if isinstance(column, np.ndarray) and column.dtype.kind == "f":
        column = column.astype(np.float64).round(DECIMALS)
    return column if isinstance(column, list) else list(column.tolist())


def _objects(table: dict[str, Cells]) -> list[str]:
    """Put together column by column, since the encoder is slow to start on anything but a string."""
    encode = json.JSONEncoder(ensure_ascii=False, default=as_text).encode

    def spell(value: Any) -> str:
        if type(value) in (int, float):
            return repr(value) if type(value) is int or math.isfinite(value) else "null"
        return encode(value)

    members = [map(f"{encode(name)}: ".__add__, map(spell, _as_values(column))) for name, column in table.items()]
    return [f"{{{', '.join(row)}}}" for row in zip(*members, strict=True)]


def _is_mixed(column: Cells) -> bool:
    return isinstance(column, list) and not all(value is None or isinstance(value, str) for value in column)


def _as_arrow(column: Cells) -> Any:
    import pyarrow

    from bayesmill.corpus.records.arrow import to_arrow

    if isinstance(column, Strings | Coded):
        return to_arrow(as_strings(column))
    if isinstance(column, Lists):
        return pyarrow.LargeListArray.from_arrays(column.starts, _as_arrow(column.items))
    if not isinstance(column, list | np.ndarray):
        return column
    try:
        array = pyarrow.array(column, from_pandas=True)
    except (pyarrow.ArrowException, OverflowError, UnicodeError):
        return to_arrow(as_strings(column))
    if array.type == pyarrow.list_(pyarrow.null()):  # so far the lists are empty
        return array.cast(pyarrow.list_(pyarrow.string()))
    return array.cast(pyarrow.large_string()) if array.type in (pyarrow.null(), pyarrow.string()) else array
