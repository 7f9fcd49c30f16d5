"""The kernels that score documents with any method's weights."""

from typing import NamedTuple, Self

import numpy as np

from bayesmill.features import Projection
from bayesmill.features.vocabulary import HALF, LOW_HALF
from bayesmill.kernel import (
    DOUBLES,
    Float64Array,
    FloatArray,
    IntArray,
    UInt64Array,
    add_doubles,
    aligned_zeros,
    inline,
    kernel,
    prefetch,
)
from bayesmill.kernel.lanes import padded
from bayesmill.methods.weights import Bend, Weights
from bayesmill.model.softmax import largest, summed

_AHEAD = np.uint64(64)  # items
_LINE = 64  # bytes
_LONG_ROW = 32  # cells
_AT_ONCE = np.uint64(64)  # items that are sorted by the kind of their row
_QUEUE = np.uint64(255)  # a mask: the queue of short rows goes round
_STEP = 4  # cells of a short row that are added at once
_ONE = np.uint64(1)


class Sums(NamedTuple):
    """Scratch for one document."""

    totals: Float64Array  # two rows that the items take turns on, so that none waits for the one before; left as zeros
    full_firsts: UInt64Array  # the full rows that wait to be added
    full_values: Float64Array
    short_cells: UInt64Array  # what is left of the short rows
    short_values: Float64Array


class ScoreTable(NamedTuple):
    """The arrays of Weights that scoring reads."""

    classes: IntArray
    values: FloatArray
    base: FloatArray
    floor: Float64Array
    scale: Float64Array
    mixing: Float64Array
    bias: Float64Array
    cutoffs: Float64Array
    damping: float
    bend: Bend

    @classmethod
    def of(cls, weights: Weights) -> Self:
        return cls(*(getattr(weights, name) for name in cls._fields))

    def scores(self, known: Projection, documents: int) -> Float64Array:
        scores = np.empty((documents, len(self.bias)))
        score(self, known, self.new_sums(), scores)
        return scores

    def new_sums(self) -> Sums:
        totals, size = aligned_zeros((2, padded(len(self.bias), DOUBLES)), np.float64, 64), int(_QUEUE) + 1
        return Sums(totals, np.empty(size, np.uint64), np.empty(size), np.empty(size, np.uint64), np.empty(size))


@kernel
def score(table: ScoreTable, known: Projection, sums: Sums, scores: Float64Array) -> None:
    start, last = np.uint64(known.starts[0]), np.uint64(known.starts[len(scores)])
    for item in range(start, min(start + _AHEAD, last)):
        prefetch_row(table, *span(known.cells[item]))
    for document in range(len(scores)):
        first, end = np.uint64(known.starts[document]), np.uint64(known.starts[document + 1])
        total, shared = summed(known.values[first:end]), 0.0
        for item in range(first, end if len(table.base) else first):
            shared += known.values[item] * table.base[known.rows[item]]
        while first < end:
            full, short = _sort_rows(table, known, first, min(first + _AT_ONCE, end), last - _ONE, sums)
            _add_full_rows(table, full, sums)
            _add_short_rows(table, short, sums)
            first += _AT_ONCE
        _finish(table, sums.totals, total, shared, scores[document])


@inline
def span(cells: np.uint64) -> tuple[int, int]:
    return int(np.int64(cells & LOW_HALF)), int(np.int64(cells >> HALF))


@inline
def prefetch_row(table: ScoreTable, first: int, end: int) -> None:
    """Every cache line of a short row: one that is left out costs as much as twenty rows."""
    line, is_full = _LINE // table.values.itemsize, end - first == len(table.bias)
    for step in range((min(len(table.bias), _LONG_ROW) + line - 2) // line):
        prefetch(table.values, min(first + step * line, end - 1))
    prefetch(table.values, end - 1)
    prefetch(table.classes, 0 if is_full else first)
    prefetch(table.classes, 0 if is_full else end - 1)
    if (end - first) * (not is_full) > _LONG_ROW:  # too short for the processor to notice the stream
        for cell in range(first + line, end, line):
            prefetch(table.values, cell)
            prefetch(table.classes, cell)


@inline
def _sort_rows(
    table: ScoreTable, known: Projection, start: np.uint64, stop: np.uint64, last: np.uint64, sums: Sums
) -> tuple[np.uint64, np.uint64]:
    """Add the long rows, and list the full and the short ones, with no branch between those two. Returns how many."""
    full = short = np.uint64(0)
    for item in range(start, stop):
        prefetch_row(table, *span(known.cells[min(item + _AHEAD, last)]))
        cells, value = known.cells[item], known.values[item]
        first, end = span(cells)
        is_full = end - first == len(table.bias)
        sums.full_firsts[full], sums.full_values[full] = first, value
        sums.short_cells[short], sums.short_values[short] = cells, value
        full += np.uint64(is_full)
        short += np.uint64((not is_full) & (end - first > 0) & (end - first <= _LONG_ROW))
        if (end - first) * (not is_full) > _LONG_ROW:
            for cell in range(np.uint64(first), np.uint64(end)):
                sums.totals[0, table.classes[cell]] += value * table.values[cell]
    return full, short


@inline
def _add_full_rows(table: ScoreTable, count: np.uint64, sums: Sums) -> None:
    """They need no class numbers, so they are added a vector at a time."""
    width = len(table.bias)
    for row in range(count):
        totals, first, value, lane = sums.totals[row & _ONE], sums.full_firsts[row], sums.full_values[row], 0
        while lane + DOUBLES <= width:
            add_doubles(totals, lane, table.values, np.int64(first) + lane, value)
            lane += DOUBLES
        while lane < width:
            totals[np.uint64(lane)] += value * table.values[first + np.uint64(lane)]
            lane += 1


@inline
def _add_short_rows(table: ScoreTable, count: np.uint64, sums: Sums) -> None:
    """A few cells of a row, and its rest joins the queue. So no loop ends where the processor cannot predict."""
    head, tail = np.uint64(0), count
    while head < tail:
        cells, value = sums.short_cells[head & _QUEUE], sums.short_values[head & _QUEUE]
        first, last, totals = cells & LOW_HALF, (cells >> HALF) - _ONE, sums.totals[head & _ONE]
        for step in range(_STEP):
            cell = min(first + np.uint64(step), last)
            totals[table.classes[cell]] += (value if first + np.uint64(step) <= last else 0.0) * table.values[cell]
        sums.short_cells[tail & _QUEUE], sums.short_values[tail & _QUEUE] = cells + np.uint64(_STEP), value
        head, tail = head + _ONE, tail + np.uint64(first + np.uint64(_STEP) <= last)


@inline
def damping_factor(damping: float, evidence: Float64Array) -> float:
    return 1 / (1 + damping * (largest(evidence) - summed(evidence) / len(evidence))) if damping else 1.0


@inline
def _finish(table: ScoreTable, sums: Float64Array, total: float, shared: float, scores: Float64Array) -> None:
    """Turn the sums into scores, and clear them."""
    width, evidence = len(scores), sums[0]
    for label in range(width):
        own = sums[0, label] + sums[1, label]
        evidence[label] = table.scale[label] * (own + total * table.floor[label] + shared)
    factor = damping_factor(table.damping, evidence[:width])
    for label in range(width):
        scores[label] = table.bias[label] + (0.0 if len(table.mixing) else factor * evidence[label])
    if len(table.mixing):
        for source in range(width):
            weight, row = factor * evidence[source], table.mixing[source * width :]
            for label in range(width):
                scores[label] += weight * row[label]
    for turn in range(2):
        for lane in range(sums.shape[1]):
            sums[turn, lane] = 0
