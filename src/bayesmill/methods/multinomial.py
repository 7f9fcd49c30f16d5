"""Multinomial Naive Bayes: a feature weighs ln((n + α) / (N + αV))."""

import numpy as np

from bayesmill.counts import UNIT, Counts, sparse
from bayesmill.methods.classic import classic_weights, vocabulary_size, weighted_method
from bayesmill.methods.fitting import Fitting
from bayesmill.methods.weights import Weights

_ABOVE_HALF = np.nextafter(0.5, 1)  # as in scikit-learn, a tie goes to the rest
_CERTAIN = 800.0  # log odds whose sigmoid is 1, and whose opposite's is 0


def fit(counts: Counts, fitting: Fitting) -> Weights:
    alpha, mass = fitting.alpha, fitting.cell_mass(counts)
    class_mass = sparse.column_sums(counts.classes, mass, len(counts.labels))
    floor = np.log(alpha / (class_mass + alpha * vocabulary_size(counts)))
    mass /= alpha
    return classic_weights(counts, fitting, np.log1p(mass, out=mass), fitting.log_prior(counts), floor=floor)


def fit_one_vs_rest(counts: Counts, fitting: Fitting) -> Weights:
    """Each label's score is its log odds against the documents that lack it.

    Where a label never saw a feature, the rest have all of that feature's mass. Those odds are `base` plus `floor`, so
    the table holds only the cells that occur.
    """
    alpha, smoothing = fitting.alpha, fitting.alpha * max(len(counts.keys), 1)
    rest_weight = counts.total_weight - counts.class_weight
    factors = rest_weight / counts.class_weight if fitting.options.balance else np.ones(len(counts.labels))
    base = -np.log1p(counts.feature_mass / UNIT / alpha)
    values = np.log1p(counts.mass * (factors / UNIT / alpha)[counts.classes]) - counts.for_cells(base)
    values -= np.log1p((counts.for_cells(counts.feature_mass) - counts.mass).clip(0) / UNIT / alpha)
    rest_mass = ((counts.feature_mass / UNIT).sum() - counts.class_mass).clip(0)
    floor = np.log((rest_mass + smoothing) / (counts.class_mass * factors + smoothing))
    has_rest = rest_weight > 0  # a label that every document has is always given
    bias = np.where(has_rest, fitting.log_prior_odds(counts), _CERTAIN)
    scale, cutoffs = has_rest.astype(float), np.full(len(counts.labels), _ABOVE_HALF)
    return classic_weights(counts, fitting, values, bias, floor=floor, base=base, scale=scale, cutoffs=cutoffs)


METHOD = weighted_method(fit, "prior", fit_multi_label=fit_one_vs_rest)
