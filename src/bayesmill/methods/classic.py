"""What the textbook methods share: their defaults, their weightings, and TF-IDF."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bayesmill.counts import Counts
from bayesmill.counts.matrix import CountMatrix
from bayesmill.counts.selection import inverse_document_frequency
from bayesmill.errors import BayesmillError
from bayesmill.features import Norm, Vocabulary, Weighting
from bayesmill.features.weighting import BINARY, COUNT, LOGARITHM
from bayesmill.kernel import Float64Array, Int64Array
from bayesmill.methods.fitting import Fitting
from bayesmill.methods.method import Fit, Method
from bayesmill.methods.weights import Weights, WeightTable
from bayesmill.training_options import TrainOptions


def with_alpha(options: TrainOptions) -> TrainOptions:
    return replace(options, alpha=float(options.alpha or 1))


def weighted_method(fit: Fit, *options: str, fit_multi_label: Fit | None = None) -> Method:
    """A method that takes counts, presences or TF-IDF, as --weighting says, and these further options."""
    return Method(
        options=frozenset({"alpha", "balance", "weighting", "sublinear_tf", "length_norm", *options}),
        defaults=with_alpha,
        weighting=_chosen_weighting,
        reads_twice=_reads_twice,
        fit=partial(_fit_with_idf, fit),
        fit_multi_label=fit_multi_label and partial(_fit_with_idf, fit_multi_label),
    )


def vocabulary_size(counts: Counts) -> int:
    """The features that some class saw. Counts made from Mahout's vectors can list others too."""
    return max(int(np.count_nonzero(np.diff(counts.starts))), 1)


def classic_weights(
    counts: Counts, fitting: Fitting, values: Float64Array, bias: Float64Array, **optional: Any
) -> Weights:
    """Texts are weighed as in training, except that their length is that of the features that the model knows."""
    weighting, norm = fitting.plan.weighting, fitting.plan.norm
    if weighting.unit_length:
        weighting, norm = Weighting(weighting.tf), Norm(2.0)
    return Weights.build(
        WeightTable.of(counts, values), bias, weighting=weighting, norm=norm, jobs=fitting.jobs, **optional
    )


def _chosen_weighting(options: TrainOptions) -> Weighting:
    if options.weighting == "binary":
        return Weighting(BINARY, bool(options.length_norm))
    is_tfidf = options.weighting == "tfidf"
    sublinear = is_tfidf if options.sublinear_tf is None else options.sublinear_tf
    return Weighting(LOGARITHM if sublinear else COUNT, bool(options.length_norm) and not is_tfidf)


def _reads_twice(options: TrainOptions) -> bool:
    """A document's TF-IDF length depends on the final IDF, so that has to be counted first."""
    return options.weighting == "tfidf" and options.length_norm is not False


def _fit_with_idf(fit: Fit, counts: Counts, fitting: Fitting) -> Weights:
    if fitting.options.weighting != "tfidf":
        return fit(counts, fitting)
    idf = inverse_document_frequency(counts)
    if _reads_twice(fitting.options):
        assert fitting.recount is not None
        plan = replace(fitting.plan, vocabulary=Vocabulary.of(counts.keys, idf), norm=Norm(2.0))
        counts, fitting = _same_cells(fitting.recount(plan), counts), replace(fitting, plan=plan)
    else:
        corrections = counts.corrections and counts.corrections._replace(mass=_scaled(counts.corrections, idf))
        counts = replace(counts, mass=_scaled(counts.matrix, idf), corrections=corrections)
    return replace(fit(counts, fitting), importance=idf)


def _scaled(matrix: CountMatrix, factors: Float64Array) -> Int64Array:
    mass: Int64Array = np.rint(matrix.mass * np.repeat(factors, np.diff(matrix.starts))).astype(np.int64)
    return mass


def _same_cells(second: Counts, first: Counts) -> Counts:
    if not np.array_equal(second.keys, first.keys) or not np.array_equal(second.class_documents, first.class_documents):
        raise BayesmillError("the input changed between the two passes that TF-IDF needs: train on files that stay put")
    return second
