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
    add_doubles,
    aligned_zeros,
    inline,
    kernel,
    prefetch,
)
from bayesmill.kernel.lanes import padded
from bayesmill.methods.weights import Bend, Weights
from bayesmill.model.softmax import largest, summed

_AHEAD = np.uint64(32)
_LINE, _LONG_ROW = 16, 32  # cells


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

    def new_sums(self) -> Float64Array:
        """A row for sparse cells, and two that full rows take turns on, so that none waits for the one before."""
        return aligned_zeros((3, padded(len(self.bias), DOUBLES)), np.float64, 64)


@kernel
def score(table: ScoreTable, known: Projection, sums: Float64Array, scores: Float64Array) -> None:
    first, end = np.uint64(known.starts[0]), np.uint64(known.starts[len(scores)])
    for item in range(first, min(first + _AHEAD, end)):
        _prefetch_row(table, known.cells[item])
    for document in range(len(scores)):
        items = range(np.uint64(known.starts[document]), np.uint64(known.starts[document + 1]))
        total, shared, turn = 0.0, 0.0, 1
        for item in items:
            _prefetch_row(table, known.cells[min(item + _AHEAD, end - np.uint64(1))])
            _add_row(table, known.cells[item], known.values[item], sums, turn)
            total, turn = total + known.values[item], 3 - turn
        if len(table.base):
            for item in items:
                shared += known.values[item] * table.base[known.rows[item]]
        _finish(table, sums, total, shared, scores[document])


@inline
def _span(cells: np.uint64) -> tuple[int, int]:
    return int(np.int64(cells & LOW_HALF)), int(np.int64(cells >> HALF))


@inline
def _prefetch_row(table: ScoreTable, cells: np.uint64) -> None:
    first, end = _span(cells)
    prefetch(table.values, first)
    prefetch(table.values, end - 1)
    prefetch(table.classes, first if end - first < len(table.bias) else 0)
    if _LONG_ROW < end - first < len(table.bias):  # too short for the processor to notice the stream
        for cell in range(first + _LINE, end, _LINE):
            prefetch(table.values, cell)
            prefetch(table.classes, cell)


@inline
def _add_row(table: ScoreTable, cells: np.uint64, value: float, sums: Float64Array, turn: int) -> None:
    """A full row needs no class numbers, so it is added a vector at a time. Lanes past the last class are ignored."""
    first, end = _span(cells)
    if end - first == len(table.bias) and end + DOUBLES <= len(table.values):
        lane = 0
        while lane < end - first:
            add_doubles(sums, turn * sums.shape[1] + lane, table.values, first + lane, value)
            lane += DOUBLES
    else:
        for cell in range(np.uint64(first), np.uint64(end)):
            sums[0, table.classes[cell]] += value * table.values[cell]


@inline
def damping_factor(damping: float, evidence: Float64Array) -> float:
    return 1 / (1 + damping * (largest(evidence) - summed(evidence) / len(evidence))) if damping else 1.0


@inline
def _finish(table: ScoreTable, sums: Float64Array, total: float, shared: float, scores: Float64Array) -> None:
    """Turn the sums into scores, and clear them."""
    width, evidence = len(scores), sums[0]
    for label in range(width):
        own = sums[0, label] + sums[1, label] + sums[2, label]
        evidence[label] = table.scale[label] * (own + total * table.floor[label] + shared)
    factor = damping_factor(table.damping, evidence[:width])
    for label in range(width):
        scores[label] = table.bias[label] + (0.0 if len(table.mixing) else factor * evidence[label])
    if len(table.mixing):
        for source in range(width):
            weight, row = factor * evidence[source], table.mixing[source * width :]
            for label in range(width):
                scores[label] += weight * row[label]
    for turn in range(3):
        for lane in range(sums.shape[1]):
            sums[turn, lane] = 0
