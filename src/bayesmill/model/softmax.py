"""From scores to probabilities."""

import math

import numpy as np

from bayesmill.kernel import Float64Array, Int32Array, inline, kernel
from bayesmill.methods.weights import Bend, bent

_LEAST_GAP = -700.0  # a probability that far below the best is 0
_ROUNDER = 1.5 * 2**52  # adding this rounds to a whole number, and leaves that in the last bits
_LN_2_HIGH, _LN_2_LOW = 0.693145751953125, 1.4286068203094173e-06  # a multiple of the first is exact
_SERIES = tuple(1 / math.factorial(power) for power in range(13, -1, -1))


@kernel
def softmax(scores: Float64Array, probabilities: Float64Array, best: Int32Array) -> None:
    """Also gives each document's best class: the first, among equals."""
    for document in range(len(scores)):
        own, out = scores[document], probabilities[document]
        top, highest = _highest(own)
        for label in range(len(own)):
            out[label] = _exp(own[label] - highest)
        total = 0.0
        for label in range(len(own)):
            total += out[label]
        for label in range(len(own)):
            out[label] /= total
        best[document] = top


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
    top, highest = 0, scores[0]
    for label in range(1, len(scores)):
        if scores[label] > highest:
            top, highest = label, scores[label]
    return top, highest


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
