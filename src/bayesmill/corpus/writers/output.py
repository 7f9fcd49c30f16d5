"""Writing records, in the format that the output's name asks for."""

import gzip
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from typing import BinaryIO, TypeAlias, cast

import numpy as np

from bayesmill.corpus.records.batch import SUGGESTED_LABEL, Batch, Cells, Coded, Strings
from bayesmill.corpus.records.cells import as_text
from bayesmill.corpus.records.lists import Lists
from bayesmill.corpus.records.strings import join, numerals
from bayesmill.corpus.storage import write_aside
from bayesmill.corpus.suffixes import COMPRESSED, suffix_of
from bayesmill.errors import BayesmillError
from bayesmill.kernel import Array

Column: TypeAlias = Strings | Coded | Lists | Array
_TABLE_WRITERS = {
    ".csv": "CsvWriter",
    ".jsonl": "JsonLinesWriter",
    ".ndjson": "JsonLinesWriter",
    ".json": "JsonWriter",
    ".parquet": "ParquetWriter",
    ".xlsx": "ExcelWriter",
}
KNOWN_SHARE = "known_share"  # like SUGGESTED_LABEL, a column that is written only with its name
_PREDICTED = re.compile(rf"(predicted_labels?|(predicted_)?(probabilit(y|ies)|{KNOWN_SHARE}|{SUGGESTED_LABEL}))(_\d+)?")
_NOT_WRITTEN = (".xls", ".xlsm", ".xlsb", ".ods", ".orc", ".zip")


class Writer:
    """Takes batches in order. Before the given columns come the table's own, if they are kept, or else the id.

    The records that a filter has selected are written whole: with their table's columns, or else with the text last.
    """

    is_json_lines = False

    def __init__(self, file: BinaryIO, ids: bool = True, keep_tables: bool = False) -> None:
        self.file = file
        self.records = 0
        self.names: list[str] = []
        self.class_names: Mapping[str, Sequence[str]] = {}  # of the columns that number their classes
        self._ids, self._keep_tables, self._is_table = ids, keep_tables, False
        self._read = 0  # records, with those that a filter left out
        self._empty: dict[str, Cells] | None = None

    def write(self, batch: Batch, columns: Mapping[str, Column]) -> None:
        rows, among = batch.selection or (np.arange(len(batch)), len(batch))
        if batch.table and (batch.selection or (self._ids and self._keep_tables)):
            self.write_table(_extended(batch.table(), columns), len(batch))
        elif among:
            ids = {"id": rows + self._read + 1 if batch.ids is None else batch.ids} if self._ids else {}
            self._write({**ids, **columns, **({"text": batch.texts} if batch.selection else {})}, len(batch))
        self._read += among

    def write_table(self, table: dict[str, Cells], rows: int) -> None:
        """Rows of a user's table, which has a header in every format."""
        self._is_table = True
        self._write(table, rows)

    def _write(self, table: dict[str, Cells], rows: int) -> None:
        if rows:
            self.add(table, rows)
            self.records += rows
        elif self._empty is None:  # it waits, since columns with no values cannot show their types
            self._empty = table

    def finish(self) -> None:
        """An output with no rows still names its columns."""
        if not self.records and self._empty is not None:
            self.add(self._empty, 0)

    def add(self, table: dict[str, Cells], rows: int) -> None:
        if not self.names:
            self.names = list(table)
            self.begin(table)
        known = set(self.names)
        if extra := [name for name in table if name not in known]:
            raise BayesmillError(
                f"the column {extra[0]} appears only from record {self.records + 1} on: "
                "write each input to a file of its own, or all to a .jsonl file"
            )
        self.append([table[name] if name in table else [None] * rows for name in self.names])

    def begin(self, table: dict[str, Cells]) -> None:
        """Called with the first batch, before it is appended."""

    def append(self, columns: list[Cells]) -> None:
        raise NotImplementedError

    def close(self, complete: bool) -> None:
        """Let go of all resources, and finish the file if it is `complete`."""


def _extended(table: dict[str, Cells], columns: Mapping[str, Column]) -> dict[str, Cells]:
    """A predicted label is never called `label`, or training on the table would learn the model's own guesses.

    The user's columns keep their names. Those of an earlier prediction make way for the new one.
    """
    taken = {name.casefold() for name in table}
    if taken & {"predicted_label", "predicted_labels"}:
        earlier = {name for name in taken if _PREDICTED.fullmatch(name) and f"predicted_{name}" not in taken}
        table = {
            _unused(name, "previous_", taken) if name.casefold() in earlier else name: table[name] for name in table
        }
        taken = {name.casefold() for name in table}
    names = (f"predicted_{name}" if name.startswith("label") else name for name in columns)
    return table | {
        _unused(name, "predicted_", taken): cells for name, cells in zip(names, columns.values(), strict=True)
    }


def _unused(name: str, prefix: str, taken: set[str]) -> str:
    while name.casefold() in taken:
        name = prefix + name
    return name


class TsvWriter(Writer):
    """Nothing is quoted: tabs and line breaks within a field become spaces. Only a user's table gets a header."""

    def add(self, table: dict[str, Cells], rows: int) -> None:
        if not self._is_table and KNOWN_SHARE in table:
            table = {name: cells for name, cells in table.items() if name not in (KNOWN_SHARE, SUGGESTED_LABEL)}
        super().add(table, rows)

    def begin(self, table: dict[str, Cells]) -> None:
        if self._is_table:
            self.append([[name] for name in table])

    def append(self, columns: list[Cells]) -> None:
        self.file.write(join([as_strings(column) for column in columns], b"\t", one_line=True).data.data)
        self.file.flush()


def as_strings(column: Cells) -> Strings:
    if isinstance(column, Strings):
        return column
    if isinstance(column, Coded):
        return Strings.of(column.names).take(column.codes)
    if isinstance(column, Lists):
        return column.strings()
    if isinstance(column, np.ndarray):
        return numerals(column)
    if isinstance(column, list):
        return Strings.of(map(as_text, column))
    from bayesmill.corpus.records.arrow import from_arrow

    return from_arrow(column)


def names_format(path: str) -> bool:
    """Whether the name of an output asks for one of the formats."""
    return suffix_of(path) in (".tsv", *_TABLE_WRITERS)


@contextmanager
def open_writer(path: str | os.PathLike[str] | None, ids: bool = True) -> Iterator[Writer]:
    """Write to standard output, or to a file that appears once it is complete."""
    with open_writers(["-" if path is None else os.fspath(path)], ids) as (writer,):
        yield writer


@contextmanager
def open_writers(paths: Sequence[str], ids: bool = True) -> Iterator[list[Writer]]:
    """No file appears until all are complete."""
    kinds = [_writer_for(path) for path in paths]
    with ExitStack() as renaming, ExitStack() as finishing:
        writers = []
        for path, kind in zip(paths, kinds, strict=True):
            file = finishing.enter_context(_encoded(renaming.enter_context(write_aside(path)), path))
            writers.append(finishing.enter_context(_closed(kind(file, ids, keep_tables=names_format(path)))))
        yield writers


@contextmanager
def open_output(path: str) -> Iterator[BinaryIO]:
    """Like `write_aside`, but a name that ends in .gz is compressed."""
    with write_aside(path) as raw, _encoded(raw, path) as file:
        yield file


def _writer_for(path: str) -> type[Writer]:
    suffix = suffix_of(path)
    if suffix in _NOT_WRITTEN or (suffix in (".parquet", ".xlsx") and path.lower().endswith(COMPRESSED)):
        raise BayesmillError(f"cannot write {path}: end its name in .tsv, .csv, .jsonl (and .gz), .parquet or .xlsx")
    if suffix not in _TABLE_WRITERS:
        return TsvWriter
    from bayesmill.corpus.writers import tables

    return cast(type[Writer], getattr(tables, _TABLE_WRITERS[suffix]))


@contextmanager
def _encoded(file: BinaryIO, path: str) -> Iterator[BinaryIO]:
    is_gzip = path.lower().endswith(".gz")
    if path.lower().endswith(COMPRESSED) and not is_gzip:
        raise BayesmillError(f"cannot write {path}: to compress it, end its name in .gz")
    with gzip.GzipFile("", "wb", 3, file, mtime=0) if is_gzip else nullcontext(file) as out:
        yield cast(BinaryIO, out)
    file.flush()


@contextmanager
def _closed(writer: Writer) -> Iterator[Writer]:
    try:
        yield writer
        writer.finish()
    except BaseException:
        writer.close(complete=False)
        raise
    writer.close(complete=True)
