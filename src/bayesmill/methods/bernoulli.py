"""Bernoulli Naive Bayes: a feature is present with probability (documents with it + α) / (documents + 2α).

The bias is the score of a text that lacks every feature, so that a feature only has to add its log odds.
"""

import numpy as np

from bayesmill.counts import UNIT, Counts, sparse
from bayesmill.features import Weighting
from bayesmill.features.weighting import BINARY
from bayesmill.methods.classic import classic_weights, with_alpha
from bayesmill.methods.fitting import Fitting
from bayesmill.methods.method import Method
from bayesmill.methods.weights import Weights


def fit(counts: Counts, fitting: Fitting) -> Weights:
    alpha, present = fitting.alpha, fitting.cell_mass(counts)
    documents = counts.class_weight * fitting.class_factors(counts) / UNIT
    # Each cell against one that the class never saw.
    absence = np.log((documents[counts.classes] - present).clip(0) + alpha) - np.log(documents + alpha)[counts.classes]
    all_absent = len(counts.keys) * -np.log1p(alpha / (documents + alpha))
    all_absent += sparse.column_sums(counts.classes, absence, len(documents))
    values, floor = np.log1p(present / alpha) - absence, np.log(alpha / (documents + alpha))
    return classic_weights(counts, fitting, values, fitting.log_prior(counts) + all_absent, floor=floor)


METHOD = Method(
    options=frozenset({"alpha", "prior", "balance"}),
    defaults=with_alpha,
    weighting=lambda options: Weighting(BINARY),
    fit=fit,
)
