"""Held-out (text, label) pairs. The plainly negative are thinned out, so cost follows the labels that occur."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bayesmill.kernel import Float32Array, Float64Array, Int32Array, Int64Array, inline, kernel, mix
from bayesmill.kernel.lanes import zeros
from bayesmill.methods.auto.linear.cells import Labelled
from bayesmill.methods.auto.linear.training_set import TrainingSet
from bayesmill.methods.auto.views import Views
from bayesmill.threads import in_order, slices

if TYPE_CHECKING:
    from bayesmill.methods.auto.multi_label.calibration import Calibration

_CERTAIN = -3.5  # log odds from which on every pair is kept; below, the chance falls as the odds do
_LEAST_KEPT = 2.0  # pairs of a text, however unlikely they all are
_SCORED_AT_ONCE = 1 << 17


class Pairs(NamedTuple):
    """A text's pairs lie together."""

    sizes: Int64Array  # for each text, its pairs
    means: Float32Array  # texts by views, over all the labels
    views: Float32Array  # pairs by views
    labels: Int32Array
    truths: Float32Array  # 1 or 0
    weights: Float64Array  # how many pairs it stands for, times its text's weight


def held_out_pairs(
    views: Sequence[Views], training: TrainingSet, chosen: Int64Array, guide: "Calibration", jobs: int
) -> Pairs:
    """The guide's probabilities say which pairs matter."""
    firsts = np.cumsum([0, *(len(own.safe_shares) for own in views)]).tolist()

    def score(rows: Int64Array) -> Pairs:
        scores, room = zeros(len(rows), training.classes, firsts[-1]), len(rows) * training.classes
        for own, first in zip(views, firsts, strict=False):
            own.hold_out(rows, scores, first)
        by_pair = np.empty((room, firsts[-1]), "f4"), np.empty(room, "i4"), np.empty(room, "f4"), np.empty(room)
        out = Pairs(np.zeros(len(rows), np.int64), zeros(len(rows), firsts[-1]), *by_pair)
        count = _keep_pairs(scores, rows, training.labelled, guide, np.empty(training.classes), out)
        return Pairs(out.sizes, out.means, *(array[:count].copy() for array in by_pair))  # type: ignore[arg-type]

    step = max(_SCORED_AT_ONCE // training.classes, 1)
    parts = in_order((partial(score, chosen[rows]) for rows in slices(len(chosen), step)), jobs)
    return Pairs(*map(np.concatenate, zip(*parts, strict=True)))


@inline
def blended(views: Float32Array, shares: Float64Array) -> float:
    evidence = 0.0
    for view in range(len(shares)):
        evidence += views[view] * shares[view]
    return evidence


@kernel
def _keep_pairs(
    scores: Float32Array, rows: Int64Array, labelled: Labelled, guide: "Calibration", evidence: Float64Array, out: Pairs
) -> int:
    """The label with the most evidence is always kept, since the damping depends on it."""
    count, labels = 0, len(evidence)
    least = min(_LEAST_KEPT / labels, 1.0)
    floor = _CERTAIN + np.log(least)
    for place in range(len(rows)):
        row, views, means, best = rows[place], scores[place], out.means[place], 0
        for label in range(labels):
            evidence[label] = blended(views[label], guide.shares)
            best = label if evidence[label] > evidence[best] else best
            for view in range(len(means)):
                means[view] += views[label, view] * np.float32(1 / labels)
        factor = 1 / (1 + guide.damping * (evidence[best] - blended(means, guide.shares)))
        following, summed = labelled.starts[row], (mix(np.uint64(row)) >> np.uint64(40)) / (1 << 24)
        for label in range(labels):
            is_true, odds = labelled.classes[following] == label, evidence[label] * factor + guide.bias[label]
            is_certain = is_true or label == best or odds >= _CERTAIN
            chance = 1.0 if is_certain else least if odds <= floor else np.exp(odds - _CERTAIN)
            following, summed = following + is_true, summed + chance
            if summed >= 1:
                for view in range(len(means)):
                    out.views[count, view] = views[label, view]
                out.labels[count], out.truths[count] = label, is_true
                out.weights[count], out.sizes[place] = labelled.weights[row] / chance, out.sizes[place] + 1
                count, summed = count + 1, summed - 1
    return count
