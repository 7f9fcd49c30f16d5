"""From views to probabilities, and from those to cut-offs.

A label's log odds are its bias plus the blended views, damped as in `blend`: so a label with much evidence also takes
some from the others. The biases first follow the prior together, and then each moves as far as its texts warrant.
"""

import math
from typing import NamedTuple

import numpy as np

from bayesmill.kernel import BoolArray, Float32Array, Float64Array, IntArray, kernel
from bayesmill.methods.auto.blend import DAMPING
from bayesmill.methods.auto.multi_label.pairs import Pairs, blended
from bayesmill.methods.weights import Bend, bent

RIDGE = 1.0  # on views of unit spread, and on each of the five other numbers
BIAS_RIDGE = 2.0
_BEND = Bend(-1.0, 0.7)
_SLOPE = 5.0  # log odds for each unit of an SVM's score
_STEPS, _GAIN = 30, 1e-4
_CUTOFFS = 100  # equally spaced ones are tried


class Calibration(NamedTuple):
    shares: Float64Array
    damping: float
    bend: Bend
    bias: Float64Array

    @classmethod
    def untuned(cls, hint: Float32Array, prior: Float32Array) -> "Calibration":
        """The SVM that `hint` points to. Its margin of 0 is about even odds."""
        return cls(
            np.where(hint > 0, _SLOPE, 0.0),
            DAMPING,
            _BEND,
            np.log(prior / (1 - prior), dtype=float) / 4 - _SLOPE * 0.6,
        )

    def moved(self, step: Float64Array) -> "Calibration":
        """The step has the shares, the logarithms of the damping and the slope, the knee, and two for the biases."""
        damping, slope = (np.array([self.damping, self.bend.slope]) * np.exp(step[-5:-3].clip(-1, 1))).tolist()
        bend, bias = Bend(float(self.bend.knee + step[-3]), slope), self.bias + step[-2] + step[-1] * self.bias
        return Calibration(self.shares + step[:-5], damping, bend, bias)

    def probabilities(self, pairs: Pairs) -> Float64Array:
        return _derivatives(pairs, self, 0)[0]


def calibrate(pairs: Pairs, start: Calibration, groups: list[list[int]], least_gain: float) -> Calibration:
    """Each of the `groups` of views is left out unless it cuts the log loss by the share `least_gain`."""
    ridge = RIDGE * np.append(np.square(pairs.views).mean(axis=0, dtype=float) + 1e-6, np.ones(5))
    found, loss, curvature = _newton(pairs, start, start, ridge)
    covariance, shares = np.linalg.inv(curvature), found.shares
    unpaid = [
        view
        for group in groups
        if shares[group] @ np.linalg.solve(covariance[np.ix_(group, group)], shares[group]) / 2 < least_gain * loss
        for view in group
    ]
    pairs.views[:, unpaid] = pairs.means[:, unpaid] = shares[unpaid] = 0
    if unpaid:
        found = _newton(pairs, found, start, ridge)[0]
    found.shares[unpaid] = 0
    common = found.bias
    for _ in range(3):
        found = found._replace(bias=found.bias + _bias_step(pairs, found, common))
    return found


def _newton(
    pairs: Pairs, point: Calibration, anchor: Calibration, ridge: Float64Array
) -> tuple[Calibration, float, Float64Array]:
    """Returns the best point, and the loss and its Hessian there."""

    def derivatives(at: Calibration) -> tuple[float, Float64Array, Float64Array]:
        _, loss, gradient, curvature = _derivatives(pairs, at, len(ridge))
        logs = np.log([at.damping / anchor.damping, at.bend.slope / anchor.bend.slope])
        gap = np.concatenate([at.shares - anchor.shares, logs, [at.bend.knee - anchor.bend.knee, 0, 0]])
        return loss + float((ridge * gap * gap).sum()), gradient + 2 * ridge * gap, curvature + np.diag(2 * ridge)

    (loss, gradient, curvature), length = derivatives(point), 1.0
    for _ in range(_STEPS):
        step = np.linalg.solve(curvature, gradient)
        if (step * gradient).sum() * length < _GAIN * loss:
            break
        if (found := derivatives(tried := point.moved(-length * step)))[0] < loss:
            point, (loss, gradient, curvature), length = tried, found, min(2 * length, 1)
        else:
            length /= 3
    return point, loss, curvature


def _bias_step(pairs: Pairs, found: Calibration, common: Float64Array) -> Float64Array:
    probabilities = found.probabilities(pairs)
    errors, spread = (
        np.bincount(pairs.labels, own * pairs.weights, len(common))
        for own in (probabilities - pairs.truths, probabilities * (1 - probabilities))
    )
    step: Float64Array = -(errors + 2 * BIAS_RIDGE * (found.bias - common)) / (spread + 2 * BIAS_RIDGE)
    return step.clip(-1, 1)


def best_cutoffs(pairs: Pairs, probabilities: Float64Array, groups: IntArray) -> Float64Array:
    """For each label, the cut-off that gives its group of labels the best F1.

    Half of the say goes to the probabilities, as if they were the truth. That steadies a label with few texts.
    """
    steps = np.minimum(probabilities * _CUTOFFS, _CUTOFFS - 1).astype(np.int64)
    cells, size = groups[pairs.labels] * _CUTOFFS + steps, (int(groups.max()) + 1) * _CUTOFFS
    given, right = (
        np.bincount(cells, own, size).reshape(-1, _CUTOFFS)[:, ::-1].cumsum(axis=1)[:, ::-1]
        for own in (pairs.weights, pairs.weights * (pairs.truths + probabilities) / 2)
    )
    scores = (right / (given + right[:, :1] + 1e-9))[:, : _CUTOFFS // 2 + 1]
    cutoffs: Float64Array = ((scores.shape[1] - 1 - scores[:, ::-1].argmax(axis=1)).clip(1) / _CUTOFFS)[groups]
    return cutoffs


def micro_f1(pairs: Pairs, is_given: BoolArray) -> float:
    right, either = ((pairs.weights * own).sum() for own in (is_given * pairs.truths, is_given + pairs.truths))
    return float(2 * right / (either or 1))


def _derivatives(pairs: Pairs, at: Calibration, size: int) -> tuple[Float64Array, float, Float64Array, Float64Array]:
    """The probabilities; and unless `size` is 0, the loss, its gradient and Gauss and Newton's Hessian."""
    probabilities, gradient, curvature = np.empty(len(pairs.labels)), np.zeros(size), np.zeros((size, size))
    loss = _add_derivatives(pairs, at, probabilities, np.empty(len(at.shares) + 5), gradient, curvature)
    return probabilities, loss, gradient, curvature


@kernel
def _add_derivatives(
    pairs: Pairs,
    at: Calibration,
    probabilities: Float64Array,
    slopes: Float64Array,
    gradient: Float64Array,
    curvature: Float64Array,
) -> float:
    loss, end, count = 0.0, 0, len(at.shares)
    for text in range(len(pairs.sizes)):
        best = first = end
        end += pairs.sizes[text]
        for pair in range(first, end):
            probabilities[pair] = blended(pairs.views[pair], at.shares)
            best = pair if probabilities[pair] > probabilities[best] else best
        lead = max(probabilities[best] - blended(pairs.means[text], at.shares), 0.0) if end > first else 0.0
        factor = 1 / (1 + at.damping * lead)
        for pair in range(first, end):
            evidence, bias, weight = probabilities[pair] * factor, at.bias[pairs.labels[pair]], pairs.weights[pair]
            odds = min(max(bent(at.bend, evidence + bias), -30.0), 30.0)
            probability = probabilities[pair] = 1 / (1 + math.exp(-odds))
            if not len(gradient):
                continue
            loss -= weight * math.log(probability if pairs.truths[pair] else 1 - probability)
            excess = max(evidence + bias - at.bend.knee, 0.0)
            slope = at.bend.slope if excess else 1.0
            for view in range(count):
                leading = (pairs.views[best, view] - pairs.means[text, view]) * (lead > 0)
                slopes[view] = slope * factor * (pairs.views[pair, view] - evidence * at.damping * leading)
            slopes[count] = -slope * evidence * (1 - factor)
            slopes[count + 1], slopes[count + 2] = slope * excess, 1 - slope
            slopes[count + 3], slopes[count + 4] = slope, slope * bias
            for index in range(len(gradient)):
                gradient[index] += weight * (probability - pairs.truths[pair]) * slopes[index]
                row, scale = curvature[index], weight * probability * (1 - probability) * slopes[index]
                for other in range(len(row)):
                    row[other] += scale * slopes[other]
    return loss
