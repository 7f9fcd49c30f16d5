"""A document's errors: the classes whose score is wrong, and by how much. They are the gradient of its loss.

Errors under LEAST_ERROR are summed, and each LEAST_ERROR of them falls to one class by lot. That is right on average,
and makes a step cost about the same with any number of classes.
"""

from bayesmill.kernel import Float32Array, Int32Array, inline, kernel
from bayesmill.kernel.lanes import LANES, Lanes, lane, lanes, load, store, total, where_positive

LEAST_ERROR = 0.15
MOST_ERRORS = 24
MARGIN = 3.0  # taken from the right class's score, so that a document teaches until it is well on the right side
_FAR = 19.0  # a score this far below 0 has no probability


@kernel
def softmax_errors(scores: Float32Array, truth: int, lot: float, classes: Int32Array, sizes: Float32Array) -> int:
    """Returns their number. The right class comes first."""
    scores[truth] -= MARGIN
    tops = load(scores, 0)
    for first in range(LANES, len(scores), LANES):
        tops = _larger(tops, load(scores, first))
    top, summed = max(lane(tops, 0), lane(tops, 1), lane(tops, 2), lane(tops, 3)), lanes(0, 0, 0, 0)
    for first in range(0, len(scores), LANES):
        powers = _exp(load(scores, first) - top)
        store(scores, first, powers)
        summed = summed + powers
    mass = total(summed)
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
    for first in range(0, len(scores), LANES):
        block = total(load(scores, first))
        if summed + block < least:
            summed += block
            continue
        for label in range(first, first + LANES):
            is_small = scores[label] < least
            summed += scores[label] * is_small
            if (not is_small or summed >= least) and count < len(classes):
                classes[count], sizes[count] = label, max(scores[label], least) / mass
                count, summed = count + 1, summed - least * is_small
    return count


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
