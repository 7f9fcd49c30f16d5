"""Complement Naive Bayes: a feature weighs -ln((n' + α) / (N' + αV)), where n' and N' are over all other classes."""

import numpy as np

from bayesmill.counts import Counts, sparse
from bayesmill.methods.classic import classic_weights, vocabulary_size, weighted_method
from bayesmill.methods.fitting import Fitting
from bayesmill.methods.weights import Weights


def fit(counts: Counts, fitting: Fitting) -> Weights:
    alpha, mass, classes = fitting.alpha, fitting.cell_mass(counts), len(counts.labels)
    class_mass, feature_mass = sparse.column_sums(counts.classes, mass, classes), sparse.row_sums(counts.starts, mass)
    floor = np.log(class_mass.sum() - class_mass + alpha * vocabulary_size(counts))
    base = -np.log(feature_mass + alpha)
    values = -np.log(counts.for_cells(feature_mass) - mass + alpha) - counts.for_cells(base)
    scale = None
    if fitting.options.normalize_weights:
        # Every weight is minus the log of a probability, so their sum is the sum of their sizes.
        total = sparse.column_sums(counts.classes, values, classes) + base.sum() + len(base) * floor
        scale = 1 / np.where(total > 0, total, 1)
    return classic_weights(counts, fitting, values, np.zeros(classes), floor=floor, base=base, scale=scale)


METHOD = weighted_method(fit, "normalize_weights")
