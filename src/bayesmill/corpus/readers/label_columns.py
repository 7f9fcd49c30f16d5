"""From the columns that hold labels to each row's labels. Python sees the distinct items of a batch, not its rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayesmill.corpus.readers.description import shortened
from bayesmill.corpus.readers.labels import FASTTEXT_MARK, Labels, Reading, are_plain, labels_of, without_point_zero
from bayesmill.corpus.readers.layout.samples import clean
from bayesmill.corpus.records.batch import Coded, Strings
from bayesmill.corpus.records.scanner import as_array, find_delimiter
from bayesmill.corpus.records.strings import coded
from bayesmill.kernel import BoolArray, Int64Array, UInt8Array, kernel

_BITS = {"1": 1, "true": 1, "0": 0, "false": 0}
_ANSWERS = {**_BITS, "yes": 1, "是": 1, "no": 0, "否": 0}
_LEAST_VECTOR = 3  # items. A list of labels that long cannot be all 0s and 1s
_BRACKET = ord("[")


class Items(NamedTuple):
    """Row r has the strings from `starts[r]` up to `starts[r + 1]`; without `starts`, one each."""

    strings: Strings
    starts: Int64Array | None = None


class RowLabels(NamedTuple):
    labels: Coded  # a list for each row, unless all have one
    bad: BoolArray | None = None
    problem: str | None = None  # that of the first bad row


def labels_in_cells(items: Items, reading: Reading, is_fasttext: bool = False) -> RowLabels:
    if mark := FASTTEXT_MARK if is_fasttext else reading.separator:
        items = _split(items, mark)  # nearly every list is distinct, but few items are
    cells = coded(items.strings)
    if is_fasttext:  # `__label__a, __label__b`
        cells = cells.renamed(name.rstrip().rstrip(",") for name in cells.names)
    cells = Coded(cells.names, cells.codes, items.starts)
    if are_plain(cells.names) and not (is_fasttext and reading.separator):
        return RowLabels(_tidied(cells))
    found = expanded(cells, [labels_of(name, reading) for name in cells.names])
    if found.problem and "" in cells.names and not reading.separator and any("|" in name for name in cells.names):
        return found._replace(problem=f"{found.problem}, or pass --label-separator '|' if a cell is a list of labels")
    return found


def expanded(cells: Coded, meanings: Sequence[Labels]) -> RowLabels:
    """With each of the cells' names replaced by the labels that it stands for."""
    own = Coded.of_lists([meaning.names for meaning in meanings]).take(cells.codes)
    labels = _tidied(Coded(own.names, own.codes, own.bounds[cells.bounds]))
    is_bad = np.array([meaning.problem is not None for meaning in meanings], np.bool_)[cells.codes]
    if not is_bad.any():
        return RowLabels(labels)
    bad = np.bincount(cells.rows[is_bad], minlength=cells.size) > 0
    return RowLabels(labels, bad, meanings[cells.codes[is_bad.argmax()]].problem)


def labels_in_indicators(names: Sequence[str], columns: Sequence[Strings]) -> RowLabels:
    """A row has the names of the columns in which it has a 1. A blank cell may be a row that nobody has read."""
    size, rows, problems = len(columns[0]), [], []
    bad = np.zeros(size, np.bool_)
    for name, cells in zip(names, map(coded, columns), strict=True):
        bits = np.array([_bit(clean(cell)) for cell in cells.names], np.int8)[cells.codes]
        rows.append(np.flatnonzero(bits == 1))
        if (wrong := bits < 0).any():
            row, bad = int(wrong.argmax()), bad | wrong
            cell = shortened(cells.names[cells.codes[row]])
            problems.append(
                (row, f"each --label-column must hold 0 or 1, but {name!r} has {cell!r}: put in one of those")
            )
    all_rows, codes = np.concatenate(rows), np.repeat(np.arange(len(rows), dtype=np.int32), list(map(len, rows)))
    order = np.argsort(all_rows, kind="stable")
    labels = _unless_single(Coded(names, codes[order], all_rows[order].searchsorted(np.arange(size + 1))))
    return RowLabels(labels, bad, min(problems)[1]) if problems else RowLabels(labels)


def _bit(cell: str) -> int:
    """Or -1."""
    try:
        return {0.0: 0, 1.0: 1}.get(float(cell), -1)
    except ValueError:
        return _ANSWERS.get(cell.lower(), -1)


def _tidied(labels: Coded) -> Coded:
    labels = _unless_single(labels)
    return labels if labels.starts is None else _unless_single(_without_vectors(labels).distinct())


def _unless_single(labels: Coded) -> Coded:
    is_single = labels.starts is None or (np.diff(labels.starts) == 1).all()
    return Coded(labels.names, labels.codes) if is_single else labels


def _without_vectors(labels: Coded) -> Coded:
    """A list such as [0, 1, 0, 1] stands for the positions of its 1s."""
    bits = np.array([_BITS.get(without_point_zero(name), -1) for name in labels.names], np.int8)
    if (bits < 0).all():
        return labels
    rows, bits, lengths = labels.rows, bits[labels.codes], np.diff(labels.bounds)
    is_vector = (lengths >= _LEAST_VECTOR) & (np.bincount(rows[bits < 0], minlength=labels.size) == 0)
    places, kept = np.arange(len(rows)) - labels.bounds[rows], ~is_vector[rows] | (bits == 1)
    names = [*labels.names, *map(str, range(lengths[is_vector].max(initial=0)))]
    codes = np.where(is_vector[rows], len(labels.names) + places, labels.codes)[kept].astype(np.int32)
    return Coded(names, codes, rows[kept].searchsorted(np.arange(labels.size + 1)))


def _split(items: Items, mark: str) -> Items:
    strings, encoded = items.strings, as_array(mark.encode())
    most = int((strings.ends - strings.starts).sum()) // len(encoded) + len(strings)
    spans, starts = np.empty((2, most), np.int64), np.empty(len(strings) + 1, np.int64)
    count = _find_parts(strings.data, strings.starts, strings.ends, encoded, spans, starts)
    return Items(Strings(strings.data, *spans[:, :count]), starts if items.starts is None else starts[items.starts])


@kernel
def _find_parts(
    data: UInt8Array, starts: Int64Array, ends: Int64Array, mark: UInt8Array, spans: Int64Array, firsts: Int64Array
) -> int:
    """A cell that starts with a bracket stays whole, since it may be a list."""
    count = 0
    for row in range(len(starts)):
        at, end, firsts[row] = starts[row], ends[row], count
        is_whole = at < end and data[at] == _BRACKET
        while at <= end:
            stop = end if is_whole else find_delimiter(data, at, end, mark)
            spans[0, count], spans[1, count] = at, stop
            at, count = stop + len(mark), count + 1
    firsts[len(starts)] = count
    return count
