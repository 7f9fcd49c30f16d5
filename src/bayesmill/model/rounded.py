"""Ranks many classes from weights that are rounded to 16 bits, and works out how far off that can be.

Exact scoring reads a float32 and adds a float64 for each class and common feature. Here a common feature's row is
half as long, sixteen classes are added at once, and only the leading classes get a probability. A document whose
error could change their order, or could pass MOST_ERROR, is left to exact scoring.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from bayesmill.features import Projection
from bayesmill.kernel import (
    ArrayOf,
    BoolArray,
    Float32Array,
    Float64Array,
    Int32Array,
    Int64Array,
    UInt32Array,
    aligned_zeros,
    inline,
    kernel,
    prefetch,
)
from bayesmill.kernel import lanes as vectors
from bayesmill.kernel.lanes import (
    WIDE,
    exp,
    folded,
    greatest,
    lane,
    load_wide,
    maximum,
    padded,
    repeated,
    store,
    total,
    where_positive,
)
from bayesmill.methods.weights import Bend, Weights
from bayesmill.model.scoring import ScoreTable, prefetch_row, span
from bayesmill.model.softmax import bend_best

MOST_EXACT_CLASSES = 128  # up to this many, exact scoring is as quick
MOST_RANKS = 16  # further down, scores are so close that most documents would need exact scoring as well
MOST_ERROR = 0.01  # of a probability, as a share of it

_DENSE_FROM = 8  # a row is rounded if it has one class in so many
_STEPS = 32767
_GROUP = 4  # rows that are added in one pass
_BLOCK = 64 * WIDE  # classes whose float32 sum is then added to a float64, so that its error does not grow with them
_AHEAD = 32  # items
_EPSILON = 2.0**-24  # the most that rounding to a float32 changes a number, as a share of it
_EXP_ERROR = 1e-4  # in a sum of exponentials, likewise
_NO_SCORE = -1e30


class RoundedTable(NamedTuple):
    """The long rows of a ScoreTable, each with every class, as whole multiples of a step of its own."""

    least_cells: int  # of a long row
    shift: int
    places: UInt32Array  # a long row's place among these, at `its first cell >> shift`
    rows: ArrayOf[np.int16]  # flat, and each as long as `bias`
    steps: Float32Array
    means: Float64Array  # of the exact rows
    bias: Float32Array  # padded to whole vectors with _NO_SCORE
    largest_bias: float

    @classmethod
    def of(cls, weights: Weights) -> Self | None:
        """None for few classes, and for a formula with more than the table, the bias, damping and a bend."""
        classes = len(weights.bias)
        extras = weights.floor, weights.scale != 1, weights.base, weights.mixing
        if classes <= MOST_EXACT_CLASSES or any(extra.any() for extra in extras):
            return None
        least, bias = classes // _DENSE_FROM, vectors.zeros(padded(classes, 2 * WIDE))
        bias[:classes], bias[classes:] = weights.bias, _NO_SCORE
        long, shift = np.flatnonzero(np.diff(weights.starts) >= least), least.bit_length() - 1
        places = np.zeros((len(weights.values) >> shift) + 1, np.uint32)
        places[weights.starts[long] >> shift] = np.arange(len(long))
        rows, steps = aligned_zeros((len(long) * len(bias),), np.int16, 64), np.empty(len(long), np.float32)
        table = cls(least, shift, places, rows, steps, np.empty(len(long)), bias, float(np.abs(weights.bias).max()))
        _round_rows(ScoreTable.of(weights), weights.starts, long, table)
        return table


@kernel
def _round_rows(exact: ScoreTable, starts: UInt32Array, long: Int64Array, out: RoundedTable) -> None:
    for place in range(len(long)):
        first, end = starts[long[place]], starts[long[place] + 1]
        classes, values, row = exact.classes[first:end], exact.values[first:end], out.rows[place * len(out.bias) :]
        largest, summed = 1e-30, 0.0
        for cell in range(np.uint64(len(values))):
            largest, summed = max(largest, abs(values[cell])), summed + values[cell]
        out.steps[place], out.means[place] = largest / _STEPS, summed / len(exact.bias)
        inverse = 1 / np.float64(out.steps[place])
        for cell in range(np.uint64(len(values))):
            row[classes[cell]] = np.int32(np.rint(values[cell] * inverse))


class Leaders(NamedTuple):
    """Each document's best classes, best first, and one other class that was asked about."""

    classes: Int32Array  # documents by ranks
    probabilities: Float64Array
    asked: Int64Array  # a class for each document, or empty
    margins: Float64Array  # by which its score is below the best one's
    is_sure: BoolArray  # if not, the document's other results mean nothing

    @classmethod
    def of_size(cls, documents: int, ranks: int, asked: Int64Array | None = None) -> Self:
        asked, shape = np.empty(0, np.int64) if asked is None else asked, (documents, ranks)
        return cls(np.empty(shape, np.int32), np.empty(shape), asked, np.empty(len(asked)), np.empty(documents, bool))


class RoundedSums(NamedTuple):
    """Scratch for one document. `sparse` and `dense` are left as zeros."""

    sparse: Float64Array
    dense: Float32Array
    scores: Float32Array
    offsets: Int64Array  # of the long rows that wait to be added
    factors: Float32Array

    @classmethod
    def of(cls, table: RoundedTable) -> Self:
        sparse, rows = aligned_zeros(table.bias.shape, np.float64, 64), 2 * _GROUP
        dense, scores = vectors.zeros(2, len(table.bias))
        return cls(sparse, dense, scores, np.zeros(rows, np.int64), vectors.zeros(rows))


@kernel
def rank(exact: ScoreTable, table: RoundedTable, known: Projection, sums: RoundedSums, out: Leaders) -> None:
    for document in range(len(out.is_sure)):
        mean, error = add_rows(exact, table, known, document, sums)
        error = fill_scores(exact.damping, table, sums, mean, error, False)
        least_gap = _pick_leaders(exact.bend, sums.scores, document, out)
        # A class that is not the best has the error of its share of the rest, and that of the bent odds.
        out.is_sure[document] = least_gap > error and (
            (1 + max(exact.bend.slope, 1)) * (error + _EXP_ERROR) <= math.log1p(MOST_ERROR)
        )


@inline
def add_rows(
    exact: ScoreTable, table: RoundedTable, known: Projection, document: int, sums: RoundedSums
) -> tuple[float, float]:
    """Returns the mean of the exact evidence, and the most by which a class's sum can differ from its own."""
    last, waiting, count, steps, mean, cells = known.starts[len(known.starts) - 1] - 1, 0, 0, 0.0, 0.0, 0.0
    for item in range(known.starts[document], known.starts[document + 1]):
        first, end = span(known.cells[min(item + _AHEAD, last)])
        if end - first < table.least_cells:
            prefetch_row(exact, first, end)
        prefetch(table.places, first >> table.shift if end - first >= table.least_cells else 0)
        (first, end), value = span(known.cells[item]), known.values[item]
        if end - first < table.least_cells:
            for cell in range(np.uint64(first), np.uint64(end)):
                term = value * exact.values[cell]
                sums.sparse[exact.classes[cell]] += term
                cells += term
            continue
        place = table.places[first >> table.shift]
        sums.offsets[waiting], sums.factors[waiting] = place * len(table.bias), value * table.steps[place]
        steps, mean = steps + abs(value) * table.steps[place], mean + value * table.means[place]
        waiting, count = waiting + 1, count + 1
        if waiting == 2 * _GROUP:
            waiting = _add_group(table, sums, waiting)
    while waiting > 0:
        waiting = _add_group(table, sums, waiting)
    roundings = count / _GROUP + 2 * _GROUP + 2  # in float32, on the way of any one term; half a step is the table's
    return mean + cells / len(exact.bias), steps * (0.5 + _STEPS * roundings * _EPSILON)


@inline
def _add_group(table: RoundedTable, sums: RoundedSums, waiting: int) -> int:
    """Add the first rows that wait, while the next ones are fetched. Returns how many are left."""
    offsets, factors, rows = sums.offsets, sums.factors, table.rows
    for place in range(waiting, 2 * _GROUP):
        offsets[place], factors[place] = offsets[0], 0
    a, b, c, d = offsets[0], offsets[1], offsets[2], offsets[3]
    next_a, next_b, next_c, next_d = offsets[4], offsets[5], offsets[6], offsets[7]
    of_a, of_b, of_c, of_d = factors[0], factors[1], factors[2], factors[3]
    for line in range(len(table.bias) // (2 * WIDE)):
        at = 2 * WIDE * line
        prefetch(rows, next_a + at)
        prefetch(rows, next_b + at)
        prefetch(rows, next_c + at)
        prefetch(rows, next_d + at)
        for half in range(2):
            at = 2 * WIDE * line + WIDE * half
            added = load_wide(rows, a + at) * of_a + load_wide(rows, b + at) * of_b
            added = added + load_wide(rows, c + at) * of_c + load_wide(rows, d + at) * of_d
            store(sums.dense, at, load_wide(sums.dense, at) + added)
    for place in range(_GROUP):
        offsets[place], factors[place] = offsets[_GROUP + place], factors[_GROUP + place]
    return waiting - _GROUP


@inline
def fill_scores(
    damping: float, table: RoundedTable, sums: RoundedSums, mean: float, error: float, keeps_mean: bool
) -> float:
    """From the error of a class's evidence, returns that of the difference of two classes' scores.

    A softmax needs only differences. With `keeps_mean` the scores are the formula's own, and the error bounds each too.
    """
    highest = deepest = repeated(0)  # above and below the mean
    for vector in range(len(table.bias) // WIDE):
        at = WIDE * vector
        evidence = load_wide(sums.dense, at) + load_wide(sums.sparse, at) - mean
        evidence = where_positive(load_wide(table.bias, at) - _NO_SCORE, evidence)  # 0 in the padding
        highest, deepest = maximum(highest, evidence), maximum(deepest, 0 - evidence)
        store(sums.scores, at, evidence)
    for label in range(np.uint64(len(table.bias))):
        sums.dense[label], sums.sparse[label] = 0, 0
    spread = np.float64(greatest(highest))
    extent = spread + greatest(deepest)
    error += 8 * _EPSILON * (extent + abs(mean) + 2 * _STEPS * error)
    # `error` now also covers the float32 steps here. It moves the scores directly, and through the damping factor.
    factor, most_factor = 1 / (1 + damping * spread), 1 / (1 + damping * max(spread - error, 0.0))
    for vector in range(len(table.bias) // WIDE):
        at = WIDE * vector
        store(sums.scores, at, load_wide(table.bias, at) + (load_wide(sums.scores, at) + mean * keeps_mean) * factor)
    by_damping = (extent + abs(mean) * keeps_mean) * damping * error * most_factor * factor
    return float(2 * error * most_factor + by_damping + 8 * _EPSILON * table.largest_bias)


@inline
def _pick_leaders(bend: Bend, scores: Float32Array, document: int, out: Leaders) -> float:
    """Returns the least gap between a leader's score and the next one."""
    classes, weights = out.classes[document], out.probabilities[document]
    asked = np.float64(scores[out.asked[document]]) if len(out.asked) else 0.0
    label, best = _highest(scores)
    score, least_gap, rest = best, math.inf, 0.0
    for place in range(len(classes)):
        classes[place], weights[place], scores[label] = label, math.exp(score - best) if place else 0.0, _NO_SCORE
        label, following = _highest(scores)
        score, least_gap, rest = following, min(least_gap, score - following), rest + weights[place]
    # Relative to the greatest of them, so that the sum is as precise however small it is.
    rest += math.exp(score - best) * _sum_of_exponentials(scores, score)
    drop, weights[0] = bend_best(bend, rest)
    whole = weights[0] + rest
    for place in range(len(classes)):
        weights[place] /= whole
    if len(out.asked):
        out.margins[document] = 0.0 if out.asked[document] == classes[0] else best - drop - asked
    return least_gap


@inline
def _highest(scores: Float32Array) -> tuple[int, float]:
    """Each lane keeps its greatest score and the vector that had it."""
    highest, places, place = repeated(_NO_SCORE), repeated(0), repeated(0)
    for vector in range(len(scores) // WIDE):
        own = load_wide(scores, WIDE * vector)
        places = maximum(places, where_positive(own - highest, place))
        highest, place = maximum(highest, own), place + 1
    found, at = greatest(highest), 0
    for index in range(WIDE):
        at = index if lane(highest, index) == found else at
    return int(lane(places, at)) * WIDE + at, np.float64(found)


@inline
def _sum_of_exponentials(scores: Float32Array, highest: float) -> float:
    summed = 0.0
    for block in range(0, len(scores), _BLOCK):
        sums = repeated(0)
        for at in range(block, min(block + _BLOCK, len(scores)), WIDE):
            sums = sums + exp(load_wide(scores, at) - highest)
        summed += total(folded(sums))
    return summed
