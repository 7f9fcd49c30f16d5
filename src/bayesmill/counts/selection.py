"""Chooses the features that a model keeps."""

import numpy as np

from bayesmill.counts import sparse
from bayesmill.counts.counts import UNIT, Counts
from bayesmill.kernel import Float64Array, Int64Array
from bayesmill.training_options import TrainOptions


def select_features(counts: Counts, options: TrainOptions) -> Counts:
    if options.min_count > 1 or options.max_df < 1:
        frequency = counts.document_frequency
        counts = counts.select(
            (frequency >= options.min_count) & (frequency <= options.max_df * counts.total_documents)
        )
    if options.max_features is not None and options.max_features < len(counts.keys):
        merit = {"chi2": chi_square, "frequency": _frequency, "tfidf": _class_rank}[options.select_by](counts)
        counts = counts.take(np.sort(np.argsort(-merit, kind="stable")[: options.max_features]))
    return counts


def inverse_document_frequency(counts: Counts) -> Float64Array:
    """Smoothed, as scikit-learn's is."""
    idf: Float64Array = np.log((counts.total_documents + 1) / (counts.document_frequency + 1)) + 1
    return idf


def chi_square(counts: Counts) -> Float64Array:
    """How far a feature's mass is from being shared among the classes as their documents are."""
    mass, total = counts.mass / UNIT, np.maximum(counts.feature_mass, 1) / UNIT
    share = counts.class_weight / counts.total_weight
    # The sum of (observed - expected)² / expected, arranged so that absent cells drop out.
    statistic: Float64Array = sparse.row_sums(counts.starts, mass * mass / share[counts.classes]) / total
    if counts.corrections:  # the classes' masses and shares do not sum to the whole
        statistic += total * share.sum() - 2 * sparse.row_sums(counts.starts, mass)
    else:
        statistic -= total
    return statistic


def ranks_in_class(counts: Counts) -> Int64Array:
    """Each cell's place among those of its class, from 0, by falling TF-IDF."""
    order = np.lexsort((-counts.mass * counts.for_cells(inverse_document_frequency(counts)), counts.classes))
    sizes = np.bincount(counts.classes, minlength=len(counts.labels))
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return ranks


def _frequency(counts: Counts) -> Int64Array:
    return counts.feature_mass


def _class_rank(counts: Counts) -> Int64Array:
    """Classes take turns: first comes each one's best feature, then each one's second, and so on."""
    best, has_cells = np.full(len(counts.keys), len(counts.classes)), np.diff(counts.starts) > 0
    best[has_cells] = np.minimum.reduceat(ranks_in_class(counts), counts.starts[:-1][has_cells])
    return -best
