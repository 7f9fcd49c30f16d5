"""The weight of each view: what gives the held-out documents the least log loss, near a blend that is always safe.

Words repeat each other, so twice the evidence is not twice the log odds. The blended evidence is therefore divided by
1 + damping * lead, where the lead is how far the best class is above the mean, and the damping is fitted with it.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from bayesmill.kernel import Array, inline, kernel
from bayesmill.kernel.lanes import add_scaled, dot_product, zeros
from bayesmill.methods.auto.minimise import NEGLIGIBLE, dot, log_loss, minimise, sum_over_parts
from bayesmill.methods.auto.views import COMPLEMENT_BY_IDF, NEIGHBOURS, PHRASES, SHARE_BY_IDF, VIEWS

SHARPNESS = 0.8  # of the safe blend, when no document can be held out
DAMPING = 0.05  # likewise
RIDGE = 0.3  # on views of unit spread
SMALL_CLASS_RIDGE = 1000.0  # more of it, over the square of a class's documents
SMALL_SAMPLE_RIDGE = 1e6  # and over the square of all the documents
DAMPING_RIDGE = 2.0  # on its logarithm
_SHARPNESSES = np.exp(np.arange(-8, 7) / 2)
_GLANCE = 1 << 16  # documents times classes, where a rough figure will do
_GAIN = 1e-4  # of log loss for each document
_STEPS = 40


class Trials(NamedTuple):
    """Held-out documents. Their columns are the classes, or with very many of those a choice for each document."""

    views: Array  # float32: documents by columns by VIEWS; the mean over the classes is 0
    offsets: Array  # float32: documents by columns; the log prior
    truths: Array  # int64: the right column
    weights: Array  # float64

    def take(self, rows: slice) -> "Trials":
        return Trials(*(np.ascontiguousarray(array[rows]) for array in self))


class Blend(NamedTuple):
    shares: Array  # float32, for each view
    damping: float

    @classmethod
    def safe(cls, classes: int) -> "Blend":
        """Complement Naive Bayes on TF-IDF, which needs no tuning and is hard to beat on a few documents a class."""
        shares = zeros(VIEWS)
        shares[NEIGHBOURS] = 1
        for base, strength in ((0, SHARPNESS), (PHRASES, SHARPNESS * 0.6)):
            shares[base + COMPLEMENT_BY_IDF] = strength * math.sqrt(classes)  # which undoes the wider smoothing
            shares[base + SHARE_BY_IDF] = strength * 0.7
        return cls(shares, DAMPING)

    @classmethod
    def at(cls, point: Array) -> "Blend":
        return cls(point[:VIEWS].astype(np.float32), math.exp(min(point[VIEWS], 10)))

    def times(self, factor: float) -> "Blend":
        return Blend(self.shares * np.float32(factor), self.damping)

    @property
    def point(self) -> Array:
        return np.append(self.shares.astype(float), math.log(self.damping))

    def evidence(self, trials: Trials) -> Array:
        """Blended and damped, for each document and column."""
        evidence = np.empty_like(trials.offsets)
        _blend_views(trials.views, self, evidence)
        return evidence


def fit_blend(trials: Trials, safe: Blend, class_size: float, jobs: int) -> Blend:
    """`class_size` is how many documents the usual document's class has."""
    glance = trials.take(slice(None, None, math.ceil(trials.offsets.size / _GLANCE)))
    enlargement = trials.weights.sum() / glance.weights.sum()
    # A search over positive multiples: however few the documents, they cannot turn the safe blend around.
    sharpness = min(_SHARPNESSES, key=lambda s: enlargement * _loss(glance, safe.times(s))[0] + math.log(s) ** 2)
    anchor, ridge = safe.times(sharpness).point, _ridge(glance, safe.times(sharpness), class_size, len(trials.truths))

    def objective(point: Array) -> tuple[float, Array]:
        blend, gap = Blend.at(point), point - anchor
        loss, gradient = sum_over_parts(lambda rows: _loss(trials.take(rows), blend), len(trials.truths), jobs)
        return loss + dot(ridge * gap, gap), gradient + 2 * ridge * gap

    point = anchor
    for steps in (3, _STEPS):  # the curvature changes most in the first steps
        inverse = np.linalg.inv(enlargement * _curvature(glance, Blend.at(point)) + np.diag(2 * ridge))
        point = minimise(objective, point, functools.partial(_times, inverse), _GAIN * len(trials.truths), steps)
    return Blend.at(point)


def _ridge(trials: Trials, anchor: Blend, class_size: float, documents: int) -> Array:
    """How firmly each parameter is held. In a small class, a held-out document takes much of the evidence with it."""
    caution = SMALL_CLASS_RIDGE / max(class_size - 1, 1) ** 2 + SMALL_SAMPLE_RIDGE / documents**2
    strength = np.square(anchor.evidence(trials)).mean(dtype=float) + 1e-9  # a faint anchor is easily tipped over
    spread = np.square(trials.views).mean(axis=(0, 1), dtype=float)
    return np.append((RIDGE + caution / strength) * (spread + 1e-6 * spread.max() + 1e-9), DAMPING_RIDGE)


def _times(matrix: Array, vector: Array) -> Array:
    product: Array = (matrix * vector).sum(axis=1)
    return product


def _loss(trials: Trials, blend: Blend) -> tuple[float, Array]:
    gradient, columns = np.zeros(VIEWS + 1), trials.offsets.shape[1]
    return _add_gradient(trials, blend, zeros(columns), zeros(columns), zeros(VIEWS), gradient), gradient


def _curvature(trials: Trials, blend: Blend) -> Array:
    """Gauss and Newton's stand-in for the Hessian."""
    curvature, columns = np.zeros((VIEWS + 1, VIEWS + 1)), trials.offsets.shape[1]
    _add_curvature(trials, blend, zeros(columns), zeros(columns), np.empty((columns + 1, VIEWS + 1)), curvature)
    return curvature


@inline
def _blend_document(views: Array, blend: Blend, evidence: Array) -> tuple[int, float]:
    """Returns the leading column, and the factor by which the evidence was damped."""
    best = 0
    for column in range(len(evidence)):
        evidence[column] = dot_product(views, VIEWS * column, blend.shares, 0, VIEWS)
        best = column if evidence[column] > evidence[best] else best
    factor = 1 / (1 + blend.damping * max(evidence[best], 0.0))
    for column in range(len(evidence)):
        evidence[column] *= factor
    return best, factor


@inline
def _try(trials: Trials, document: int, evidence: Array, probabilities: Array) -> float:
    for column in range(len(evidence)):
        probabilities[column] = evidence[column] + trials.offsets[document, column]
    return log_loss(probabilities, trials.truths[document])


@kernel
def _blend_views(views: Array, blend: Blend, evidence: Array) -> None:
    for document in range(len(views)):
        _blend_document(views[document], blend, evidence[document])


@kernel
def _add_gradient(trials: Trials, blend: Blend, evidence: Array, errors: Array, own: Array, gradient: Array) -> float:
    loss = 0.0
    for document in range(len(trials.truths)):
        views, truth, weight = trials.views[document], trials.truths[document], trials.weights[document]
        best, factor = _blend_document(views, blend, evidence)
        loss += weight * _try(trials, document, evidence, errors)
        errors[truth] -= 1
        excess = 0.0  # how the loss grows with the scale of the evidence
        for column in range(len(errors)):
            if abs(errors[column]) > NEGLIGIBLE:
                add_scaled(own, 0, views, VIEWS * column, VIEWS, errors[column])
                excess += errors[column] * evidence[column]
        for view in range(VIEWS):
            gradient[view] += weight * factor * (own[view] - excess * blend.damping * views[best, view])
            own[view] = 0
        gradient[VIEWS] -= weight * excess * (1 - factor)
    return loss


@kernel
def _add_curvature(
    trials: Trials, blend: Blend, evidence: Array, probabilities: Array, slopes: Array, curvature: Array
) -> None:
    """The covariance, under each document's probabilities, of how its scores change with the parameters."""
    mean, size = slopes[len(evidence)], len(curvature)
    for document in range(len(trials.truths)):
        views = trials.views[document]
        best, factor = _blend_document(views, blend, evidence)
        _try(trials, document, evidence, probabilities)
        for index in range(size):
            mean[index] = 0
        for column in range(len(evidence)):
            own = slopes[column]
            for view in range(VIEWS):
                own[view] = factor * (views[column, view] - evidence[column] * blend.damping * views[best, view])
            own[VIEWS] = -evidence[column] * (1 - factor)
            for index in range(size):
                mean[index] += probabilities[column] * own[index]
        for column in range(len(evidence)):
            if probabilities[column] > 0.1 / len(evidence):
                own, weight = slopes[column], trials.weights[document] * probabilities[column]
                for index in range(size):
                    row, scale = curvature[index], weight * (own[index] - mean[index])
                    for other in range(size):
                        row[other] += scale * (own[other] - mean[other])
