"""From the rows that any format parses to a batch: labels are cleaned, texts joined, and bad rows dealt with."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from bayesmill.corpus.readers.columns import Columns
from bayesmill.corpus.readers.samples import clean
from bayesmill.corpus.readers.source import RECORD_LIMIT, TOO_LONG, Source
from bayesmill.corpus.readers.streams import BadLine
from bayesmill.corpus.records.batch import Batch, Cells, Coded, Strings
from bayesmill.corpus.records.strings import coded, join, numerals, repeated
from bayesmill.kernel import Array

UNSAFE_IN_LABELS = re.compile(r"[\t\r\n]")
_HIVE_NULL = r"\N"


@dataclass(frozen=True)
class Rows:
    """The rows of a block that are neither blank nor malformed."""

    fields: Mapping[int, Strings]  # the columns in use, by position
    lines: Array  # where in the block each row starts
    table: Callable[[], dict[str, Cells]] | None = None
    malformed: int = 0
    first_malformed: BadLine | None = None


def to_batch(rows: Rows, columns: Columns, source: Source, place_of: Callable[[Array], Array] | None = None) -> Batch:
    """With `place_of`, which maps lines of the block to places in the file, all records get ids."""
    count, partitions = len(rows.lines), source.partitions

    def field(at: int) -> Strings:
        return rows.fields[at] if at < columns.width else repeated([*partitions.values()][at - columns.width], count)

    def table() -> dict[str, Cells]:
        own = rows.table() if rows.table else {}
        return own | {key: repeated(value, count) for key, value in partitions.items() if key not in own}

    texts = field(columns.text[0]) if len(columns.text) == 1 else join([field(at) for at in columns.text], b" ")
    if (too_long := texts.ends - texts.starts > RECORD_LIMIT).any():
        raise BadLine(rows.lines[too_long.argmax()], TOO_LONG)
    ids = None if columns.id is None else field(columns.id)
    if ids is None and place_of:
        ids = join([repeated(source.name, count), numerals(place_of(rows.lines))], b":")
    if columns.label is None:
        _refuse([rows.first_malformed], source)
        return Batch(texts, ids=ids, skipped_rows=rows.malformed, table=table if rows.table else None)

    labels = coded(field(columns.label))
    names = [clean(name) for name in labels.names]
    problems = [_problem_with(name) for name in names]
    if names == labels.names and not (rows.malformed or any(problems) or _header_label(columns) in names):
        return Batch(texts, labels, ids)  # as nearly always, no row needs another look
    bad = np.array([problem is not None for problem in problems], np.bool_)[labels.codes]
    unlabelled = BadLine(rows.lines[bad.argmax()], str(problems[labels.codes[bad.argmax()]])) if bad.any() else None
    _refuse([rows.first_malformed, unlabelled], source)
    dropped = bad | _repeated_headers(Coded(names, labels.codes), rows, columns)
    kept = ~dropped if dropped.any() else slice(None)
    labels, skipped = _compact(names, labels.codes[kept]), rows.malformed + int(bad.sum())
    return Batch(texts.take(kept), labels, None if ids is None else ids.take(kept), skipped_rows=skipped)


def distinct_names(names: tuple[str, ...]) -> list[str]:
    """Names for the columns of a table in which some are missing or alike."""
    distinct: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        distinct[f"{name or 'column'} {position}" if not name or name in distinct else name] = None
    return list(distinct)


def _problem_with(label: str) -> str | None:
    if label in ("", _HIVE_NULL):
        return "the label is missing: fill it in"
    if UNSAFE_IN_LABELS.search(label):
        return f"the label {label[:40]!r} holds a tab or a line break: fix it"
    return None


def _refuse(bad: list[BadLine | None], source: Source) -> None:
    first = min(filter(None, bad), key=lambda row: row.line, default=None)
    if first and not source.options.skip_bad_rows:
        raise BadLine(first.line, f"{first.problem}, or pass --skip-bad-rows to skip and count such rows")


def _repeated_headers(labels: Coded, rows: Rows, columns: Columns) -> Array:
    """Files that were joined with `cat` have their header more than once."""
    found = np.zeros(len(rows.lines), np.bool_)
    names = dict(enumerate(columns.names or ()))
    for code in (code for code, name in enumerate(labels.names) if name == _header_label(columns)):
        for row in np.flatnonzero(labels.codes == code).tolist():
            found[row] = all(clean(rows.fields[at][row]) == names[at] for at in columns.used)
    return found


def _header_label(columns: Columns) -> str | None:
    return dict(enumerate(columns.names or ())).get(columns.label or 0)


def _compact(names: list[str], codes: Array) -> Coded:
    """Merge the names that became equal, and forget those of dropped rows."""
    used = np.flatnonzero(np.bincount(codes, minlength=len(names)))
    merged, recoded = Coded.of(names[code] for code in used.tolist()), np.zeros(len(names), np.int32)
    recoded[used] = merged.codes
    return Coded(merged.names, recoded[codes])
