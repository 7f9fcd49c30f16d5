"""The weight of each view: what gives the held-out documents the least log loss, near a blend that is always safe.

Words repeat each other, so twice the evidence is not twice the log odds. The blended evidence is therefore divided by
1 + damping * lead, where the lead is how far the best class is above the mean, and the damping is fitted with it.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from bayesmill.kernel import BoolArray, Float32Array, Float64Array, Int64Array, inline, kernel
from bayesmill.kernel.lanes import add_scaled, dot_product, zeros
from bayesmill.methods.auto.minimise import NEGLIGIBLE, dot, log_loss, minimise, sum_over_parts

DAMPING = 0.05  # when no document can be held out
RIDGE = 0.3  # on views of unit spread
SMALL_CLASS_RIDGE = 1000.0  # more of it, over the square of a class's documents
SMALL_SAMPLE_RIDGE = 1e6  # and over the square of all the documents
DAMPING_RIDGE = 2.0  # on its logarithm
_STEP_RANGE = -8, 6  # of the anchor's multiples, in halves of their logarithm
_HINT_GAIN, _HINT_COST = 0.8, 3.0  # a hint must cut the loss to this share, and by this many nats more
_CHANCE = 3.0  # nats for each free parameter: a fit that gains less over the prior is not believed
_DAMPING_BRAKE = 0.005
_SUBSAMPLE = 1 << 16  # documents times classes, where a rough figure will do
_GAIN = 1e-4  # of log loss for each document
_STEPS = 60


class HeldOutScores(NamedTuple):
    """Held-out documents. Their columns are the classes, or with very many of those a choice for each document."""

    views: Float32Array  # documents by columns by views, in whole Lanes; the mean over the classes is 0
    offsets: Float32Array  # documents by columns; the log prior
    truths: Int64Array  # the right column
    weights: Float64Array

    def take(self, rows: slice | BoolArray) -> "HeldOutScores":
        return HeldOutScores(*map(np.ascontiguousarray, (array[rows] for array in self)))  # type: ignore[arg-type]


class Blend(NamedTuple):
    shares: Float32Array  # for each view
    damping: float

    @classmethod
    def at(cls, point: Float64Array) -> "Blend":
        return cls(point[:-1].astype(np.float32), math.exp(min(point[-1], 10)))

    def times(self, factor: float) -> "Blend":
        return Blend(self.shares * np.float32(factor), self.damping)

    def sharpened(self, factor: float) -> "Blend":
        """Whose damped evidence is so many times this one's."""
        return Blend(self.shares * np.float32(factor), self.damping / factor)

    def plus(self, shares: Float32Array, factor: float) -> "Blend":
        return Blend(self.shares + shares * np.float32(factor), self.damping)

    @property
    def point(self) -> Float64Array:
        return np.append(self.shares.astype(float), math.log(self.damping))

    def evidence(self, held_out: HeldOutScores) -> Float32Array:
        """Blended and damped, for each document and column."""
        evidence = np.empty_like(held_out.offsets)
        _blend_views(held_out.views, self, evidence)
        return evidence


class Start(NamedTuple):
    """Where a fit begins, and is held."""

    safe: Blend
    hints: Sequence[Float32Array]  # other shares that may be added, where the safe ones leave much unexplained
    class_size: float  # how many documents the usual document's class has


def fit_blend(held_out: HeldOutScores, start: Start, jobs: int, guess: Blend | None = None) -> Blend:
    """`guess` only saves time."""
    subsample, scale = _subsample(held_out)
    anchor = _anchor(subsample, scale, start)
    ridge, count = _ridge(subsample, anchor, start.class_size, len(held_out.truths)), len(held_out.truths)

    def objective(point: Float64Array) -> tuple[float, Float64Array]:
        blend, gap = Blend.at(point), point - anchor.point
        loss, gradient = sum_over_parts(lambda rows: _loss(held_out.take(rows), blend), count, jobs)
        return loss + dot(ridge * gap, gap), gradient + 2 * ridge * gap

    def solver(point: Float64Array) -> Callable[[Float64Array], Float64Array]:
        curvature = scale * _curvature(subsample, Blend.at(point), jobs) + np.diag(2 * ridge)
        curvature[-1, -1] += _DAMPING_BRAKE * count  # a damping that has run off to 0 never comes back
        return functools.partial(_times, np.asarray(np.linalg.inv(curvature), np.float64))

    point = minimise(objective, (guess or anchor).point, solver, _GAIN * count, _STEPS)
    # Where documents are held out one by one, each pair of them is seen twice. So labels that are pure noise gain a
    # whole nat for each free parameter, and holding documents out of this fit does not reveal that.
    gain = log_loss_of(held_out, anchor.times(0)) - log_loss_of(held_out, Blend.at(point))
    if gain > _CHANCE * len(point):
        return Blend.at(point)
    curvature = scale * _curvature(subsample, Blend.at(point), jobs)
    free = np.trace(np.linalg.solve(curvature + np.diag(2 * ridge), curvature))
    return Blend.at(point) if gain > _CHANCE * free else anchor


def _anchor(subsample: HeldOutScores, scale: float, start: Start) -> Blend:
    """A search over positive multiples: however few the documents, they cannot turn the safe blend around."""

    def cost(blend: Blend, multiple: float) -> float:
        return scale * _loss(subsample, blend)[0] + math.log(multiple) ** 2

    def best(blends: Callable[[float], Blend]) -> tuple[float, Blend]:
        """The cost has one valley, so it is followed downhill."""
        costs = functools.cache(lambda step: cost(blends(math.exp(step / 2)), math.exp(step / 2)))
        step, direction = 0, 1 if costs(1) < costs(0) else -1
        while _STEP_RANGE[0] <= step + direction <= _STEP_RANGE[1] and costs(step + direction) < costs(step):
            step += direction
        return costs(step), blends(math.exp(step / 2))

    least, anchor = best(start.safe.times)
    for hint in start.hints:
        found, blend = best(functools.partial(anchor.plus, hint))
        if found < _HINT_GAIN * least - _HINT_COST:
            least, anchor = found, blend
    return anchor


def gains_of(
    held_out: HeldOutScores, blend: Blend, groups: Sequence[list[int]], class_size: float, jobs: int
) -> list[float]:
    """By how much the loss would rise if the blend were fitted without each group of views: Wald's approximation."""
    subsample, scale = _subsample(held_out)
    ridge, shares = _ridge(subsample, blend, class_size, len(held_out.truths)), blend.point
    covariance = np.linalg.inv(scale * _curvature(subsample, blend, jobs) + np.diag(2 * ridge))
    return [dot(shares[own], np.linalg.solve(covariance[np.ix_(own, own)], shares[own])) / 2 for own in groups]


def log_loss_of(held_out: HeldOutScores, blend: Blend) -> float:
    """Summed over the documents, from a subsample of them."""
    subsample, scale = _subsample(held_out)
    return scale * _loss(subsample, blend)[0]


def _subsample(held_out: HeldOutScores) -> tuple[HeldOutScores, float]:
    subsample = held_out.take(slice(None, None, math.ceil(held_out.offsets.size / _SUBSAMPLE)))
    return subsample, held_out.weights.sum() / (subsample.weights.sum() or 1)


def _ridge(held_out: HeldOutScores, anchor: Blend, class_size: float, documents: int) -> Float64Array:
    """How firmly each parameter is held. In a small class, a held-out document takes much of the evidence with it."""
    extra_l2 = SMALL_CLASS_RIDGE / max(class_size - 1, 1) ** 2 + SMALL_SAMPLE_RIDGE / documents**2
    strength = np.square(anchor.evidence(held_out)).mean(dtype=float) + 1e-9  # a faint anchor is easily tipped over
    spread = np.square(held_out.views).mean(axis=(0, 1), dtype=float)
    return np.append((RIDGE + extra_l2 / strength) * (spread + 1e-6 * spread.max() + 1e-9), DAMPING_RIDGE)


def _times(matrix: Float64Array, vector: Float64Array) -> Float64Array:
    product: Float64Array = (matrix * vector).sum(axis=1)
    return product


def _loss(held_out: HeldOutScores, blend: Blend) -> tuple[float, Float64Array]:
    _, columns, views = held_out.views.shape
    gradient = np.zeros(views + 1)
    return _add_gradient(held_out, blend, zeros(columns), zeros(columns), zeros(views), gradient), gradient


def _curvature(held_out: HeldOutScores, blend: Blend, jobs: int) -> Float64Array:
    """Gauss and Newton's stand-in for the Hessian."""
    count, columns, views = held_out.views.shape

    def of_part(rows: slice) -> tuple[float, Float64Array]:
        curvature, slopes = np.zeros((views + 1, views + 1)), np.empty((columns + 1, views + 1))
        _add_curvature(held_out.take(rows), blend, zeros(columns), zeros(columns), slopes, curvature)
        return 0.0, curvature

    lower = sum_over_parts(of_part, count, jobs)[1]
    return np.asarray(lower + np.tril(lower, -1).T)


@inline
def _blend_document(views: Float32Array, blend: Blend, evidence: Float32Array) -> tuple[int, float]:
    """Returns the leading column, and the factor by which the evidence was damped."""
    best, count = 0, len(blend.shares)
    for column in range(len(evidence)):
        evidence[column] = dot_product(views, count * column, blend.shares, 0, count)
        best = column if evidence[column] > evidence[best] else best
    factor = 1 / (1 + blend.damping * max(evidence[best], 0.0))
    for column in range(len(evidence)):
        evidence[column] *= factor
    return best, factor


@inline
def _try(held_out: HeldOutScores, document: int, evidence: Float32Array, probabilities: Float32Array) -> float:
    for column in range(len(evidence)):
        probabilities[column] = evidence[column] + held_out.offsets[document, column]
    return log_loss(probabilities, held_out.truths[document])


@kernel
def _blend_views(views: Float32Array, blend: Blend, evidence: Float32Array) -> None:
    for document in range(len(views)):
        _blend_document(views[document], blend, evidence[document])


@kernel
def _add_gradient(
    held_out: HeldOutScores,
    blend: Blend,
    evidence: Float32Array,
    errors: Float32Array,
    own: Float32Array,
    gradient: Float64Array,
) -> float:
    loss, count = 0.0, len(blend.shares)
    for document in range(len(held_out.truths)):
        views, truth, weight = held_out.views[document], held_out.truths[document], held_out.weights[document]
        best, factor = _blend_document(views, blend, evidence)
        loss += weight * _try(held_out, document, evidence, errors)
        errors[truth] -= 1
        excess = 0.0  # how the loss grows with the scale of the evidence
        for column in range(len(errors)):
            if abs(errors[column]) > NEGLIGIBLE:
                add_scaled(own, 0, views, count * column, count, errors[column])
                excess += errors[column] * evidence[column]
        for view in range(count):
            gradient[view] += weight * factor * (own[view] - excess * blend.damping * views[best, view])
            own[view] = 0
        gradient[count] -= weight * excess * (1 - factor)
    return loss


@kernel
def _add_curvature(
    held_out: HeldOutScores,
    blend: Blend,
    evidence: Float32Array,
    probabilities: Float32Array,
    slopes: Float64Array,
    curvature: Float64Array,
) -> None:
    """Half of the covariance, under each document's probabilities, of how its scores change with the parameters."""
    mean, size, count = slopes[len(evidence)], len(curvature), len(blend.shares)
    for document in range(len(held_out.truths)):
        views = held_out.views[document]
        best, factor = _blend_document(views, blend, evidence)
        _try(held_out, document, evidence, probabilities)
        for index in range(size):
            mean[index] = 0
        for column in range(len(evidence)):
            own = slopes[column]
            for view in range(count):
                own[view] = factor * (views[column, view] - evidence[column] * blend.damping * views[best, view])
            own[count] = -evidence[column] * (1 - factor)
            for index in range(size):
                mean[index] += probabilities[column] * own[index]
        for column in range(len(evidence)):
            if probabilities[column] > 0.1 / len(evidence):
                own, weight = slopes[column], held_out.weights[document] * probabilities[column]
                for index in range(size):
                    own[index] -= mean[index]
                for index in range(size):
                    row, scale = curvature[index], weight * own[index]
                    for other in range(np.uint64(index + 1)):
                        row[other] += scale * own[other]
