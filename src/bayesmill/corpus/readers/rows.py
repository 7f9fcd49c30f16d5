"""From the rows that any format parses to a batch: labels are cleaned, texts joined, and bad rows dealt with."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from bayesmill.corpus.readers.description import ColumnNames, Description
from bayesmill.corpus.readers.label_columns import Items, RowLabels, labels_in_cells, labels_in_indicators
from bayesmill.corpus.readers.labels import Reading
from bayesmill.corpus.readers.layout.columns import Columns
from bayesmill.corpus.readers.layout.samples import clean
from bayesmill.corpus.readers.source import TOO_LONG, Source
from bayesmill.corpus.readers.streams import BadLine
from bayesmill.corpus.records.batch import RECORD_LIMIT, Batch, Cells, Coded, JsonText, Strings, take_table
from bayesmill.corpus.records.scanner import is_blank
from bayesmill.corpus.records.skipped import BAD_ROWS, REPEATED_HEADERS, UNFILLED_ROWS
from bayesmill.corpus.records.strings import coded, join, numerals, repeated
from bayesmill.kernel import BoolArray, Int64Array

_FORMATS_WITH_LISTS = ("json", "jsonl", "parquet", "orc")
_FORMATS_WITH_HEADERS = ("tsv", "csv", "excel")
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
    label_lists: Items | None = None  # in place of its field, where the label column is stored as lists
    json_lines: Strings | None = None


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
        return own if kept is None else take_table(own, np.flatnonzero(kept))

    texts = field(columns.text[0]) if len(columns.text) == 1 else join([field(at) for at in columns.text], b" ")
    if (too_long := texts.ends - texts.starts > RECORD_LIMIT).any():
        raise BadLine(rows.lines[too_long.argmax()], TOO_LONG)
    ids = None if columns.id is None else field(columns.id)
    if ids is None and place_of:
        ids = join([repeated(source.name, count), numerals(place_of(rows.lines))], b":")
    if columns.label is None:
        _refuse([rows.first_malformed], source)
        has_more = columns.width + len(partitions) > 1 + (columns.id is not None)  # than an id and a text
        is_table = rows.table and (columns.names or rows.format == "excel" or (source.whole_rows and has_more))
        skipped = {BAD_ROWS: rows.malformed} if rows.malformed else {}
        batch = Batch(texts, ids=ids, skipped=skipped, table=table if is_table else None)
    else:
        unfilled = _unfilled(rows.label_lists or Items(field(columns.label))) if columns.is_sheet else None
        found = _row_labels(field, rows, columns, source)
        labels, kept, skipped = _labels(found, unfilled, texts, rows, columns, source)
        if kept is not None:
            texts, ids = texts.take(kept), None if ids is None else ids.take(kept)
        is_table = source.whole_rows and rows.table and (columns.names or columns.width > 2)
        batch = Batch(texts, labels, ids, skipped=skipped, table=(lambda: table(kept)) if is_table else None)
        if is_table and rows.json_lines is not None and not partitions:
            lines = rows.json_lines if kept is None else rows.json_lines.take(kept)
            batch = replace(batch, json=JsonText(columns.names or (), lines))
    if source.observer and len(batch):
        names = None if batch.labels is None else batch.labels.names
        source.observer.observe(source.name, _description(rows.format, columns, source), names)
    return batch


def _row_labels(field: Callable[[int], Strings], rows: Rows, columns: Columns, source: Source) -> RowLabels:
    if columns.indicators:
        return labels_in_indicators(_indicator_names(columns, source), list(map(field, columns.indicators)))
    exact = source.options.labels == "exact"
    lists = rows.label_lists is None and (rows.format in _FORMATS_WITH_LISTS or not exact)
    items = rows.label_lists or Items(field(columns.label or 0))
    return labels_in_cells(items, Reading(exact, lists, source.options.separator), rows.format == "fasttext")


def _unfilled(items: Items) -> BoolArray:
    """Which rows have a blank for a label. An empty list is an answer."""
    cells = coded(items.strings)
    is_empty = np.array([not clean(cell) for cell in cells.names], np.bool_)[cells.codes]
    if items.starts is None:
        return is_empty
    return np.asarray((np.diff(items.starts) == 1) & np.append(is_empty, False)[items.starts[:-1]])


def _labels(
    found: RowLabels, unfilled: BoolArray | None, texts: Strings, rows: Rows, columns: Columns, source: Source
) -> tuple[Coded, BoolArray | None, dict[str, int]]:
    """The labels of the rows that are kept, which those are (None for all), and how many were skipped."""
    labels, bad, problem = found
    header = dict(enumerate(columns.names or ())).get(columns.label or 0)
    headers = _repeated_headers(rows, columns) if header and (bad is not None or header in labels.names) else []
    if not (rows.malformed or source.label or headers) and bad is None and unfilled is None:
        return labels, None, {}  # as nearly always, no row needs another look
    bad = np.zeros(labels.size, np.bool_) if bad is None else bad
    if unfilled is not None and (bad & unfilled).any():
        bad &= ~unfilled
        problem = "the label is not one name, or a list of names: fix it"
    if headers and bad[headers].any():  # which a 0/1 column takes for a bad value
        bad[headers], problem = False, "a --label-column holds neither 0 nor 1: fix it"
    _refuse([rows.first_malformed, BadLine(rows.lines[bad.argmax()], str(problem)) if bad.any() else None], source)
    kept = ~bad & ~is_blank(texts) if source.label else ~bad
    kept[headers] = False
    skipped = {BAD_ROWS: rows.malformed + int(bad.sum()), REPEATED_HEADERS: len(headers)}
    if unfilled is not None:
        kept &= ~unfilled
        skipped[UNFILLED_ROWS] = int(unfilled.sum())
    return _compact(labels.take(kept)), kept, {kind: count for kind, count in skipped.items() if count}


def _repeated_headers(rows: Rows, columns: Columns) -> list[int]:
    """Files that were joined with `cat` have their header more than once."""
    names = columns.names or ()
    if rows.format not in _FORMATS_WITH_HEADERS or columns.label is None:
        return []
    cells = coded(rows.fields[columns.label])
    suspects = np.flatnonzero(np.array([clean(cell) == names[columns.label] for cell in cells.names])[cells.codes])
    return [row for row in suspects.tolist() if all(clean(rows.fields[at][row]) == names[at] for at in columns.used)]


def _refuse(bad: list[BadLine | None], source: Source) -> None:
    first = min(filter(None, bad), key=lambda row: row.line, default=None)
    if first and not source.options.skip_bad_rows:
        raise BadLine(first.line, f"{first.problem}, or pass --skip-bad-rows to skip and count such rows")


def _compact(labels: Coded) -> Coded:
    """Forget the names of dropped rows."""
    is_used = np.bincount(labels.codes, minlength=len(labels.names)) > 0
    codes = (is_used.cumsum(dtype=np.int32) - 1)[labels.codes]
    is_single = (np.diff(labels.bounds) == 1).all()
    return Coded(list(itertools.compress(labels.names, is_used)), codes, None if is_single else labels.starts)


def _indicator_names(columns: Columns, source: Source) -> tuple[str, ...]:
    known = [*columns.known_as, *source.partitions]
    return tuple(" ".join(clean(known[at]).split()) for at in columns.indicators)


def _description(format_: str, columns: Columns, source: Source) -> Description:
    is_plain = columns.width == 1 and not columns.names
    format_ = "files" if source.label else "lines" if is_plain and format_ == "tsv" else format_
    if format_ in _FORMATS_WITHOUT_COLUMNS or is_plain:
        return Description(format_)
    known = [*columns.known_as, *source.partitions]
    text = tuple(known[at] for at in columns.text)
    label = "" if columns.label is None or source.label or columns.indicators else known[columns.label]
    return Description(format_, ColumnNames(text, label, _indicator_names(columns, source)), columns.class_names)
