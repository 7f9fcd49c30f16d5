"""From the rows that any format parses to a batch: labels are cleaned, texts joined, and bad rows dealt with."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from bayesmill.corpus.readers.description import ColumnNames, Description
from bayesmill.corpus.readers.labels import are_plain, label_of
from bayesmill.corpus.readers.layout.columns import Columns
from bayesmill.corpus.readers.layout.samples import clean
from bayesmill.corpus.readers.source import RECORD_LIMIT, TOO_LONG, Source
from bayesmill.corpus.readers.streams import BadLine
from bayesmill.corpus.records.batch import Batch, Cells, Coded, Strings
from bayesmill.corpus.records.scanner import is_blank
from bayesmill.corpus.records.strings import coded, join, numerals, repeated
from bayesmill.kernel import BoolArray, Int64Array, IntArray

_FORMATS_WITH_LISTS = ("json", "jsonl", "parquet", "orc")
_FORMATS_WITHOUT_COLUMNS = ("lines", "fasttext", "sequencefile")


@dataclass(frozen=True)
class Rows:
    """The rows of a block that are neither blank nor malformed."""

    format: str  # as --format names it
    fields: Mapping[int, Strings]  # the columns in use, by position
    lines: Int64Array  # where in the block each row starts
    table: Callable[[], dict[str, Cells]] | None = None
    malformed: int = 0
    first_malformed: BadLine | None = None


def to_batch(
    rows: Rows, columns: Columns, source: Source, place_of: Callable[[Int64Array], Int64Array] | None = None
) -> Batch:
    """With `place_of`, which maps lines of the block to places in the file, all records get ids."""
    count, partitions = len(rows.lines), source.partitions

    def field(at: int) -> Strings:
        return rows.fields[at] if at < columns.width else repeated([*partitions.values()][at - columns.width], count)

    def table(kept: BoolArray | None = None) -> dict[str, Cells]:
        own = rows.table() if rows.table else {}
        own |= {key: repeated(value, count) for key, value in partitions.items() if source.label or key not in own}
        return own if kept is None else {name: _taken(cells, kept) for name, cells in own.items()}

    texts = field(columns.text[0]) if len(columns.text) == 1 else join([field(at) for at in columns.text], b" ")
    if (too_long := texts.ends - texts.starts > RECORD_LIMIT).any():
        raise BadLine(rows.lines[too_long.argmax()], TOO_LONG)
    ids = None if columns.id is None else field(columns.id)
    if ids is None and place_of:
        ids = join([repeated(source.name, count), numerals(place_of(rows.lines))], b":")
    if columns.label is None:
        _refuse([rows.first_malformed], source)
        batch = Batch(texts, ids=ids, skipped_rows=rows.malformed, table=table if rows.table else None)
    else:
        labels, kept, skipped = _labels(coded(field(columns.label)), texts, rows, columns, source)
        if kept is not None:
            texts, ids = texts.take(kept), None if ids is None else ids.take(kept)
        is_table = source.whole_rows and rows.table and (columns.names or columns.width > 2)
        batch = Batch(texts, labels, ids, skipped_rows=skipped, table=(lambda: table(kept)) if is_table else None)
    if source.observer and len(batch):
        names = None if batch.labels is None else batch.labels.names
        source.observer.observe(source.name, _description(rows.format, columns, source), names)
    return batch


def _labels(
    cells: Coded, texts: Strings, rows: Rows, columns: Columns, source: Source
) -> tuple[Coded, BoolArray | None, int]:
    """The labels of the rows that are kept, which those are (None for all), and how many rows were bad."""
    exact = source.options.labels == "exact"
    header = dict(enumerate(columns.names or ())).get(columns.label or 0)
    lists = rows.format in _FORMATS_WITH_LISTS or not exact
    if not (rows.malformed or source.label or header in cells.names) and are_plain(cells.names):
        return cells, None, 0  # as nearly always, no row needs another look
    labels = [label_of(cell, exact, lists) for cell in cells.names]
    names = [label.name for label in labels]
    bad = np.array([label.problem is not None for label in labels], np.bool_)[cells.codes]
    first = BadLine(rows.lines[bad.argmax()], str(labels[cells.codes[bad.argmax()]].problem)) if bad.any() else None
    _refuse([rows.first_malformed, first], source)
    unlabelled = np.array([name is None for name in names], np.bool_)[cells.codes]
    kept = ~unlabelled & ~is_blank(texts) if source.label else ~unlabelled
    if header is not None and header in names:  # files that were joined with `cat` have their header more than once
        for row in np.flatnonzero(np.array([name == header for name in names])[cells.codes]).tolist():
            kept[row] = any(clean(rows.fields[at][row]) != (columns.names or ())[at] for at in columns.used)
    return _compact(names, cells.codes[kept]), kept, rows.malformed + int(unlabelled.sum())


def _refuse(bad: list[BadLine | None], source: Source) -> None:
    first = min(filter(None, bad), key=lambda row: row.line, default=None)
    if first and not source.options.skip_bad_rows:
        raise BadLine(first.line, f"{first.problem}, or pass --skip-bad-rows to skip and count such rows")


def _compact(names: list[str | None], codes: IntArray) -> Coded:
    """Merge the names that became equal, and forget those of dropped rows."""
    used = np.flatnonzero(np.bincount(codes, minlength=len(names)))
    merged, recoded = Coded.of(str(names[code]) for code in used.tolist()), np.zeros(len(names), np.int32)
    recoded[used] = merged.codes
    return Coded(merged.names, recoded[codes])


def _taken(cells: Cells, kept: BoolArray) -> Cells:
    rows = np.flatnonzero(kept)
    return [cells[row] for row in rows.tolist()] if isinstance(cells, list) else cells.take(rows)


def _description(format_: str, columns: Columns, source: Source) -> Description:
    is_plain = columns.width == 1 and not columns.names
    format_ = "files" if source.label else "lines" if is_plain and format_ == "tsv" else format_
    if format_ in _FORMATS_WITHOUT_COLUMNS or is_plain:
        return Description(format_)
    known = [*columns.known_as, *source.partitions]
    label = "" if columns.label is None or source.label else known[columns.label]
    return Description(format_, ColumnNames(tuple(known[at] for at in columns.text), label), columns.class_names)
