"""From scores to probabilities."""

import math

import numpy as np

from bayesmill.kernel import Float64Array, Int32Array, inline, kernel
from bayesmill.methods.weights import Bend, bent

_LEAST_GAP = -700.0  # a probability that far below the best is 0
LEAST_REST = 1e-30  # of the best class's probability, as the bend takes that of all the others
_ROUNDER = 1.5 * 2**52  # adding this rounds to a whole number, and leaves that in the last bits
_LN_2_HIGH, _LN_2_LOW = 0.693145751953125, 1.4286068203094173e-06  # a multiple of the first is exact
_SERIES = tuple(1 / math.factorial(power) for power in range(13, -1, -1))


@kernel
def softmax(scores: Float64Array, bend: Bend, probabilities: Float64Array, best: Int32Array) -> None:
    """Also gives each document's best class, the first among equals, and lowers its score by the bend."""
    for document in range(len(scores)):
        own, out = scores[document], probabilities[document]
        top, highest = _highest(own)
        for label in range(len(own)):
            out[label] = _exp(own[label] - highest)
        out[top] = 0.0
        rest = summed(out)
        drop, first = bend_best(bend, rest)
        own[top] = highest - drop
        out[top], factor = first, 1 / (first + rest)
        for label in range(len(own)):
            out[label] *= factor
        best[document] = top


@inline
def bend_best(bend: Bend, rest: float) -> tuple[float, float]:
    """What the bend takes from the best score, and the class's weight then. It was 1, and the others' is `rest`."""
    if bend.slope == 1:
        return 0.0, 1.0
    odds = -math.log(max(rest, LEAST_REST))
    drop = odds - bent(bend, odds)
    return drop, _exp(-max(drop, 0.0))


@kernel
def sigmoid(scores: Float64Array, bend: Bend, probabilities: Float64Array, best: Int32Array) -> None:
    """As `softmax`, with each class on its own."""
    for document in range(len(scores)):
        own, out = scores[document], probabilities[document]
        for label in range(len(own)):
            odds = bent(bend, own[label])
            small = _exp(-abs(odds))
            out[label] = (1.0 if odds > 0 else small) / (1 + small)
        best[document] = _highest(own)[0]


@inline
def _highest(scores: Float64Array) -> tuple[int, float]:
    top, highest = 0, largest(scores)
    while top < len(scores) - 1 and scores[top] != highest:
        top += 1
    return top, highest


@inline
def largest(values: Float64Array) -> float:
    """In four runs, so that none waits for the one before; as is `summed`."""
    a = b = c = d = values[0]
    for four in range(len(values) // 4):
        at = 4 * four
        a, b, c, d = max(a, values[at]), max(b, values[at + 1]), max(c, values[at + 2]), max(d, values[at + 3])
    for at in range(np.uint64(len(values) & ~3), np.uint64(len(values))):
        a = max(a, values[at])
    return float(max(max(a, b), max(c, d)))


@inline
def summed(values: Float64Array) -> float:
    a = b = c = d = 0.0
    for four in range(len(values) // 4):
        at = 4 * four
        a, b, c, d = a + values[at], b + values[at + 1], c + values[at + 2], d + values[at + 3]
    for at in range(np.uint64(len(values) & ~3), np.uint64(len(values))):
        a += values[at]
    return a + b + c + d


@inline
def _exp(gap: float) -> float:
    """Of a number up to 0. Unlike the C library's, it becomes vector instructions, and is the same on any machine."""
    rounded = np.float64(gap * (1 / math.log(2)) + _ROUNDER)
    twos = rounded - _ROUNDER
    rest, series = gap - twos * _LN_2_HIGH - twos * _LN_2_LOW, 0.0
    for coefficient in _SERIES:
        series = series * rest + coefficient
    power = np.int64(rounded.view(np.int64) + 1023 << 52).view(np.float64)
    return float(series * power) if gap > _LEAST_GAP else 0.0
