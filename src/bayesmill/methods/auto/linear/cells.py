"""The (feature, class) pairs that a learner gives weights to, and the sums that it reads them with.

A feature has a cell for each class that it occurs in. Where that is many, it has them all, and is read as a vector.
"""

from functools import partial
from typing import NamedTuple, Self

import numpy as np

from bayesmill.corpus.records.batch import take_rows
from bayesmill.kernel import Float32Array, Int32Array, Int64Array, UInt32Array, inline, kernel, prefetch
from bayesmill.kernel.lanes import LANES, WIDE, add_scaled, padded, zeros
from bayesmill.methods.auto.linear.matrix import DocumentMatrix
from bayesmill.threads import run_all

_FILLED_SUPPORT, _MOST_FILLED = 10, 4_000_000  # documents of a feature; cells in all
_NARROW = 48  # with more classes, rows are whole wide vectors
_WHOLE_SHARE = 240  # shares are summed as integers, so that the parts' number changes no bit
_MOST_PARTS = 4  # each takes 16 bytes a feature
_AHEAD, _LONG_ROW = 12, 2 * WIDE
_LANE_SPEED = 6  # cells of a full row that take as long as one of a sparse row
_ITEM_COST = 6  # in the same cells


class Labelled(NamedTuple):
    """What is known of each row of a DocumentMatrix, besides its text."""

    starts: Int64Array  # row r has the classes from starts[r] up to starts[r + 1], in order
    classes: Int32Array
    is_multi_label: bool  # then each row has one more class, the last, to count all texts; otherwise it has one
    weights: Float32Array  # its say in a fit, 1 on average
    shares: Float32Array  # 1 over the size of its group of near-copies; 0 if it was cut from another text


class Cells(NamedTuple):
    """Feature f has the cells from `starts[f]` up to `starts[f + 1]`. A full row has `width`, some of them padding."""

    starts: UInt32Array
    classes: Int32Array
    width: int


class Occurrences(NamedTuple):
    """What one pass over the documents finds."""

    cells: Cells
    mass: Float32Array  # for each cell, the documents' summed values
    support: Float32Array  # for each feature, its documents, with near-copies counted as one
    documents: int

    @classmethod
    def of(
        cls,
        matrix: DocumentMatrix,
        labelled: Labelled,
        rows: Int64Array,
        shape: tuple[int, int],
        least_documents: int,
        jobs: int = 1,
    ) -> Self:
        """`shape` is features by classes. A feature in too few documents gets no cell."""
        features, classes = shape
        classes += labelled.is_multi_label
        width = padded(classes, WIDE if classes > _NARROW else LANES)
        parts = _by_class(matrix, labelled, rows, min(jobs, _MOST_PARTS))
        found = run_all((partial(_Found.of, matrix, labelled, *own, features, classes) for own in parts), jobs)
        support = np.sum([own.seen[:, _SUPPORT] for own in found], axis=0).astype(np.float32) / np.float32(_WHOLE_SHARE)
        lengths = np.sum([own.seen[:, _LENGTH] for own in found], axis=0)
        is_full = (2 * lengths >= classes) | ((4 * lengths >= classes) & (support >= 2 * classes))
        if labelled.is_multi_label:  # no softmax speaks against the labels that a row lacks
            most = min(_MOST_FILLED // classes, features - 1)
            is_full |= (
                support > np.partition(support, -most - 1)[-most - 1].clip(_FILLED_SUPPORT) if features else False
            )
        is_full |= lengths >= width
        lengths = np.where(is_full, width, lengths) * (support >= least_documents - 0.5)
        starts = np.append(0, np.cumsum(lengths)).astype(np.uint32)
        cells, mass = Cells(starts, np.empty(starts[-1], np.int32), width), zeros(int(starts[-1]))
        free = starts[:-1].copy()
        _name_full_rows(cells)
        for own in found:
            _fill_cells(own, free, cells, mass)
        return cls(cells, mass, support, len(rows))

    def work(self) -> float:
        """Of scoring every document once, in cells."""
        lengths = np.diff(self.cells.starts)
        costs = np.where(lengths == self.cells.width, lengths // _LANE_SPEED, lengths)
        return float((self.support * (costs + _ITEM_COST)).sum()) + self.documents * self.cells.width / _LANE_SPEED


class _Found(NamedTuple):
    """The cells of some classes, in the order of their classes."""

    features: UInt32Array
    mass: Float32Array
    class_ends: Int64Array
    seen: Int32Array  # for each feature, the three numbers below, side by side so that they are one trip to memory

    @classmethod
    def of(
        cls, matrix: DocumentMatrix, labelled: Labelled, rows: Int64Array, own: Int32Array, features: int, classes: int
    ) -> Self:
        room = int((matrix.ends[rows] - matrix.starts[rows]).sum()) + 1
        found = cls(np.empty(room, "u4"), np.empty(room, "f4"), np.zeros(classes, "i8"), np.zeros((features, 4), "i4"))
        _find_cells(matrix, labelled, rows, own, found)
        return found


_SUPPORT, _LENGTH, _LATEST = range(3)


def _by_class(
    matrix: DocumentMatrix, labelled: Labelled, rows: Int64Array, parts: int
) -> list[tuple[Int64Array, Int32Array]]:
    """Each row with each of its classes, sorted by class, and cut between classes into parts of like size."""
    ends, places = take_rows(labelled.starts, rows)
    classes = labelled.classes[places]
    order = np.argsort(classes.astype(np.min_scalar_type(classes.max(initial=0))), kind="stable")
    rows, classes = np.repeat(rows, np.diff(ends))[order], classes[order]
    sizes = np.bincount(classes, matrix.ends[rows] - matrix.starts[rows], 1)
    owners = ((np.cumsum(sizes) - sizes / 2) * parts / (sizes.sum() + 1)).astype(np.int64)
    cuts = classes.searchsorted(np.flatnonzero(np.diff(owners)) + 1)
    return list(zip(np.split(rows, cuts), np.split(classes, cuts), strict=True))


@kernel
def _find_cells(
    matrix: DocumentMatrix, labelled: Labelled, rows: Int64Array, classes: Int32Array, found: _Found
) -> None:
    """The documents come class by class, so a feature's latest cell is the only one that can still grow."""
    seen = found.seen
    count = first_of_class = 0
    label = -1
    for place in range(len(rows)):
        row = rows[place]
        prefetch_document(matrix, rows[min(place + 2, len(rows) - 1)])
        coming = rows[min(place + 1, len(rows) - 1)]
        for item in range(matrix.starts[coming], min(matrix.starts[coming] + 4 * _AHEAD, matrix.ends[coming])):
            prefetch(seen, 4 * np.int64(matrix.columns[item]))
        if classes[place] != label:
            label, first_of_class = classes[place], count
        scale, last = matrix.scales[row] * labelled.weights[row], matrix.ends[row] - 1
        is_counted = not labelled.is_multi_label or label == len(found.class_ends) - 1
        share = int(labelled.shares[row] * _WHOLE_SHARE + 0.5) * is_counted
        for item in range(matrix.starts[row], last + 1):
            prefetch(seen, 4 * np.int64(matrix.columns[np.uint64(min(item + 4 * _AHEAD, last))]))
            feature = matrix.columns[np.uint64(item)]
            is_new = seen[feature, _LATEST] <= first_of_class  # it holds the cell's place plus 1
            cell = np.uint64(count if is_new else seen[feature, _LATEST] - 1)
            found.features[np.uint64(count)], found.mass[np.uint64(count)] = feature, 0
            found.mass[cell] += matrix.values[np.uint64(item)] * scale
            seen[feature, _SUPPORT] += share
            seen[feature, _LENGTH] += is_new
            seen[feature, _LATEST], count = cell + np.uint64(1), count + is_new
        found.class_ends[label] = count


@kernel
def _name_full_rows(cells: Cells) -> None:
    for feature in range(len(cells.starts) - 1):
        if cells.starts[feature + 1] - cells.starts[feature] == cells.width:
            for label in range(cells.width):
                cells.classes[cells.starts[feature] + label] = label


@kernel
def _fill_cells(found: _Found, free: UInt32Array, cells: Cells, mass: Float32Array) -> None:
    first = 0
    for label in range(len(found.class_ends)):
        for place in range(first, found.class_ends[label]):
            coming = np.int64(found.features[min(place + 2 * _AHEAD, found.class_ends[label] - 1)])
            prefetch(cells.starts, coming)
            prefetch(free, coming)
            feature = found.features[place]
            length = cells.starts[feature + 1] - cells.starts[feature]
            if length:
                cell = np.int64(cells.starts[feature]) + label if length == cells.width else np.int64(free[feature])
                cells.classes[cell], mass[cell] = label, found.mass[place]
                free[feature] += 1
        first = max(first, found.class_ends[label])


@inline
def prefetch_document(matrix: DocumentMatrix, row: int) -> None:
    prefetch(matrix.columns, matrix.starts[row])
    prefetch(matrix.columns, matrix.starts[row] + 16)
    prefetch(matrix.values, matrix.starts[row])


@inline
def cell_of(cells: Cells, first: int, end: int, label: int) -> int:
    """The class's cell in the row from `first` up to `end`, which is not empty; or -1."""
    if end - first == cells.width:
        return first + label
    length = end - first
    while length > 1:
        half = length >> 1
        first, length = first + half * (cells.classes[np.uint64(first + half)] <= label), length - half
    return first if cells.classes[np.uint64(first)] == label else -1


@inline
def row_of(cells: Cells, feature: np.uint32) -> tuple[int, int]:
    return int(np.int64(cells.starts[feature])), int(np.int64(cells.starts[np.uint64(feature) + np.uint64(1)]))


@inline
def add_scores(matrix: DocumentMatrix, row: int, cells: Cells, weights: Float32Array, sums: Float32Array) -> None:
    """Add a document's evidence to `sums`, which has `cells.width` places."""
    first, end, scale = matrix.starts[row], matrix.ends[row], matrix.scales[row]
    for item in range(first, min(first + 2 * _AHEAD, end)):
        prefetch(cells.starts, np.int64(matrix.columns[np.uint64(item)]))
    for item in range(first, min(first + _AHEAD, end)):
        _prefetch_row(cells, weights, matrix.columns[np.uint64(item)])
    for item in range(first, end):
        prefetch_ahead(matrix, item, end, cells, weights)
        value = np.float32(matrix.values[np.uint64(item)]) * np.float32(scale)
        start, stop = row_of(cells, matrix.columns[np.uint64(item)])
        if stop - start == cells.width:
            add_scaled(sums, 0, weights, start, cells.width, value)
        else:
            for cell in range(np.uint64(start), np.uint64(stop)):
                sums[np.uint32(cells.classes[cell])] += value * weights[cell]


@inline
def prefetch_ahead(matrix: DocumentMatrix, item: int, end: int, cells: Cells, weights: Float32Array) -> None:
    """A row takes two trips to memory: one for its place, and one for its weights."""
    prefetch(cells.starts, np.int64(matrix.columns[np.uint64(min(item + 2 * _AHEAD, end - 1))]))
    _prefetch_row(cells, weights, matrix.columns[np.uint64(min(item + _AHEAD, end - 1))])


@inline
def _prefetch_row(cells: Cells, weights: Float32Array, feature: np.uint32) -> None:
    start, stop = row_of(cells, feature)
    prefetch(weights, start)
    prefetch(weights, stop - 1)
    prefetch(cells.classes, start if stop - start < cells.width else 0)
    if _LONG_ROW < stop - start < cells.width:  # too short for the processor to notice the stream
        for cell in range(start + WIDE, stop, WIDE):
            prefetch(weights, cell)
            prefetch(cells.classes, cell)
