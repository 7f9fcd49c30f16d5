"""Multinomial Naive Bayes: a feature weighs ln((n + α) / (N + αV))."""

import numpy as np

from bayesmill.counts import Counts, sparse
from bayesmill.methods.classic import classic_weights, vocabulary_size, weighted_method
from bayesmill.methods.fitting import Fitting
from bayesmill.methods.weights import Weights


def fit(counts: Counts, fitting: Fitting) -> Weights:
    alpha, mass = fitting.alpha, fitting.cell_mass(counts)
    class_mass = sparse.column_sums(counts.classes, mass, len(counts.labels))
    floor = np.log(alpha / (class_mass + alpha * vocabulary_size(counts)))
    mass /= alpha
    return classic_weights(counts, fitting, np.log1p(mass, out=mass), fitting.log_prior(counts), floor=floor)


METHOD = weighted_method(fit, "prior")
