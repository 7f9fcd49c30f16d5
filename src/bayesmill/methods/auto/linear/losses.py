"""A document's errors: the classes whose score is wrong, and by how much. They are the gradient of its loss.

Errors under LEAST_ERROR are summed, and each LEAST_ERROR of them falls to one class by lot. That is right on average,
and makes a step cost about the same with any number of classes.
"""

from bayesmill.kernel import Float32Array, Int32Array, inline, kernel
from bayesmill.kernel.lanes import (
    LANES,
    WIDE,
    Lanes,
    folded,
    lane,
    lanes,
    load,
    load_wide,
    store,
    tiled,
    total,
    where_positive,
)

LEAST_ERROR = 0.15
MOST_ERRORS = 24
MARGIN = 3.0  # taken from the right class's score, so that a document teaches until it is well on the right side
_FAR = 19.0  # a score this far below 0 has no probability


@kernel
def softmax_errors(scores: Float32Array, truth: int, lot: float, classes: Int32Array, sizes: Float32Array) -> int:
    """Returns their number. The right class comes first."""
    scores[truth] -= MARGIN
    mass = _exponentiate(scores)
    classes[0], sizes[0], scores[truth] = truth, scores[truth] / mass - 1, 0
    return _draw(scores, mass, lot, 1, classes, sizes) if sizes[0] < -LEAST_ERROR / 2 else 0


@kernel
def hinge_errors(scores: Float32Array, labels: Int32Array, lot: float, classes: Int32Array, sizes: Float32Array) -> int:
    """For each label against the rest, by the squared hinge loss. It learns rare labels far sooner than log loss."""
    count = 0
    for label in labels:
        if scores[label] < 1 and 2 * count < len(classes):
            classes[count], sizes[count], count = label, (scores[label] - 1) / 2, count + 1
        scores[label] = -1
    for first in range(0, len(scores), LANES):
        excess = (load(scores, first) + 1) * 0.5
        store(scores, first, where_positive(excess, excess))
    return _draw(scores, 1.0, lot, count, classes, sizes)


@inline
def _draw(scores: Float32Array, mass: float, lot: float, count: int, classes: Int32Array, sizes: Float32Array) -> int:
    """Add the errors of the wrong classes, which are their scores over `mass`."""
    least = LEAST_ERROR * mass
    summed = lot * least
    for first in range(0, len(scores), WIDE):
        block = total(folded(load_wide(scores, first))) if first + WIDE <= len(scores) else least
        if summed + block < least:
            summed += block
            continue
        for label in range(first, min(first + WIDE, len(scores))):
            is_small = scores[label] < least
            summed += scores[label] * is_small
            if (not is_small or summed >= least) and count < len(classes):
                classes[count], sizes[count] = label, max(scores[label], least) / mass
                count, summed = count + 1, summed - least * is_small
    return count


@inline
def _exponentiate(scores: Float32Array) -> float:
    """Less the largest, and returns their sum. Wide vectors take all that they can."""
    wide, tops = len(scores) // WIDE * WIDE, tiled(load(scores, 0))
    for first in range(0, wide, WIDE):
        tops = _larger(tops, load_wide(scores, first))
    for first in range(wide, len(scores), LANES):
        tops = _larger(tops, tiled(load(scores, first)))
    top, sums = lane(tops, 0), tiled(lanes(0, 0, 0, 0))
    for place in range(1, WIDE):
        top = max(top, lane(tops, place))
    for first in range(0, wide, WIDE):
        powers = _exp(load_wide(scores, first) - top)
        store(scores, first, powers)
        sums = sums + powers
    mass = total(folded(sums))
    for first in range(wide, len(scores), LANES):
        last = _exp(load(scores, first) - top)
        store(scores, first, last)
        mass += total(last)
    return float(mass)


@inline
def _exp(gaps: Lanes) -> Lanes:
    """Of numbers up to 0, to about a hundredth, which is enough for a gradient: the 32nd power of a short series."""
    is_near = gaps + _FAR
    small = where_positive(is_near, gaps) * (1 / 32)
    powers = 1 + small * (1 + small * 0.5)
    for _ in range(5):
        powers = powers * powers
    return where_positive(is_near, powers)


@inline
def _larger(one: Lanes, other: Lanes) -> Lanes:
    return one + where_positive(other - one, other - one)
