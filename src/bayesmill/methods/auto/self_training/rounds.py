"""Expectation-maximisation (Nigam et al., 2000) on complement Naive Bayes.

Each round guesses the classes of the unlabelled texts, and fits a model to the guesses. No class is expected to have
any share of them. What keeps one from swallowing the rest is that a model reads all classes as if of one size.
The last guesses are also read by multinomial Naive Bayes, which tells alike classes apart better.
"""

import numpy as np

from bayesmill.counts.sparse import SparseMatrix
from bayesmill.kernel import Float32Array, kernel
from bayesmill.kernel.lanes import add_scaled, padded, zeros

ROUNDS = 8
SHARPNESS = 4.0  # the spread of the last round's log odds. It rises to that, so early mistakes are not fixed for good
COMPLEMENT_SMOOTHING, MULTINOMIAL_SMOOTHING = 0.15, 0.05
LABELLED_SHARE = 0.25  # of a class's mass: the least that its labelled texts add
_TINY = np.float32(1e-9)


def self_train(labelled: SparseMatrix, known: Float32Array, unlabelled: SparseMatrix, features: int) -> Float32Array:
    """Weights, features by classes. `known` has each labelled text's weight under its class."""
    seeds, seed_sizes = _class_sums(labelled, known, features), known.sum(axis=0)
    mass = _levelled(seeds)
    for number in range(1, ROUNDS + 1):
        guesses = _guesses(scores_of(unlabelled, _complement_weights(mass)), SHARPNESS * number / ROUNDS)
        boost = np.maximum(LABELLED_SHARE * guesses.sum(axis=0) / (seed_sizes + _TINY), 1)
        mass = _levelled(_class_sums(unlabelled, guesses, features) + seeds * boost)
    readings = _complement_weights(mass), _centred(np.log(mass + np.float32(MULTINOMIAL_SMOOTHING)))
    weights: Float32Array = np.sum([own / (scores_of(unlabelled, own).std() + _TINY) for own in readings], axis=0)
    return weights


def scores_of(texts: SparseMatrix, weights: Float32Array) -> Float32Array:
    scores = zeros(len(texts.starts) - 1, padded(weights.shape[1]))
    _add_scores(texts, _widened(weights), scores)
    return scores[:, : weights.shape[1]]


def _guesses(scores: Float32Array, sharpness: float) -> Float32Array:
    """Probabilities, squared, so that a text that fits no class in particular teaches little."""
    chances = np.exp((scores - scores.max(axis=1, keepdims=True)) * (sharpness / (scores.std() + _TINY)))
    guesses: Float32Array = np.square(chances / chances.sum(axis=1, keepdims=True))
    return guesses


def _complement_weights(mass: Float32Array) -> Float32Array:
    others = mass.sum(axis=1, keepdims=True) - mass + np.float32(COMPLEMENT_SMOOTHING)
    return _centred(-np.log(others))


def _levelled(mass: Float32Array) -> Float32Array:
    sizes = mass.sum(axis=0)
    levelled: Float32Array = mass * (sizes.mean() / (sizes + _TINY))
    return levelled


def _centred(weights: Float32Array) -> Float32Array:
    centred: Float32Array = weights - weights.mean(axis=1, keepdims=True)
    return centred


def _class_sums(texts: SparseMatrix, memberships: Float32Array, features: int) -> Float32Array:
    sums = zeros(features, padded(memberships.shape[1]))
    _add_to_classes(texts, _widened(memberships), sums)
    return sums[:, : memberships.shape[1]]


def _widened(matrix: Float32Array) -> Float32Array:
    wide = zeros(len(matrix), padded(matrix.shape[1]))
    wide[:, : matrix.shape[1]] = matrix
    return wide


@kernel
def _add_scores(texts: SparseMatrix, weights: Float32Array, scores: Float32Array) -> None:
    width = scores.shape[1]
    for text in range(len(scores)):
        for item in range(texts.starts[text], texts.starts[text + 1]):
            add_scaled(scores, text * width, weights, texts.columns[item] * width, width, texts.values[item])


@kernel
def _add_to_classes(texts: SparseMatrix, memberships: Float32Array, sums: Float32Array) -> None:
    width = sums.shape[1]
    for text in range(len(memberships)):
        for item in range(texts.starts[text], texts.starts[text + 1]):
            add_scaled(sums, texts.columns[item] * width, memberships, text * width, width, texts.values[item])
