"""From counts to weights, each label against the rest."""

from dataclasses import replace

import numpy as np

from bayesmill.counts import Counts
from bayesmill.counts.sparse import SparseMatrix
from bayesmill.features import Norm, Weighting
from bayesmill.methods.auto.blend import DAMPING
from bayesmill.methods.auto.documents import FLOOR
from bayesmill.methods.auto.draft import Draft
from bayesmill.methods.auto.held_out import draw_documents
from bayesmill.methods.auto.linear import linear_views
from bayesmill.methods.auto.linear.training_set import TrainingSet
from bayesmill.methods.auto.multi_label.calibration import Calibration, best_cutoffs, calibrate, micro_f1
from bayesmill.methods.auto.multi_label.pairs import held_out_pairs
from bayesmill.methods.auto.tuning import LEAST_GAIN
from bayesmill.methods.fitting import Fitting
from bayesmill.methods.weights import Weights, WeightTable

LEAST_TEXTS = 100  # distinct ones, or nothing is tuned
_UNTUNED_SLOPE = 12.0
_FIRST_ROUND = 6  # one document in this many finds the calibration that chooses the pairs
_MOST_DOCUMENTS = 16_000
_MOST_SCORED = 1 << 22  # documents times labels


def fit_multi_label(counts: Counts, fitting: Fitting) -> Weights:
    """--balance moves the cut-offs, and leaves the probabilities calibrated."""
    has_enough = len(counts.sample) >= LEAST_TEXTS and len(counts.keys)
    weights = _tuned(counts, fitting) if has_enough else _untuned(counts)
    by_data = replace(fitting, options=replace(fitting.options, prior=None, balance=False))
    shift = 0 if fitting.options.balance else fitting.log_prior_odds(counts) - by_data.log_prior_odds(counts)
    weighting = fitting.plan.weighting._replace(unit_length=False)
    return replace(weights, bias=weights.bias + shift, weighting=weighting, norm=Norm(2.0, FLOOR))


def _untuned(counts: Counts) -> Weights:
    """A feature speaks for a label by how much more of it is in that label's texts than their number would give."""
    unit = counts.total_weight / counts.total_documents
    prior = (counts.class_weight + unit / 2) / (counts.total_weight + unit)
    shares = counts.mass / counts.for_cells(np.maximum(counts.feature_mass, 1))
    return Weights.build(
        WeightTable.of(counts, (_UNTUNED_SLOPE * shares).astype(np.float32)),
        np.log(prior / (1 - prior)),
        weighting=Weighting(),
        floor=-_UNTUNED_SLOPE * prior,
        damping=DAMPING,
        cutoffs=np.full(len(prior), 0.5),
    )


def _tuned(counts: Counts, fitting: Fitting) -> Weights:
    labels, jobs = len(counts.labels), fitting.jobs
    most = min(_MOST_DOCUMENTS, _MOST_SCORED // labels + _FIRST_ROUND)
    training = TrainingSet.of_lists(counts, most)
    views, folds = linear_views(counts, fitting, training)
    firsts = np.cumsum([0, *(len(own.safe_shares) for own in views)]).tolist()
    chosen = draw_documents(training.folds < folds, most)
    if not len(chosen):
        return _untuned(counts)
    start = Calibration.untuned(np.pad(np.asarray(views[0].hint), (0, firsts[-1] - firsts[1])), training.prior)
    few = held_out_pairs(views, training, chosen[::_FIRST_ROUND].copy(), start, jobs)
    pairs = held_out_pairs(views, training, chosen, calibrate(few, start, [], 0), jobs)
    placed = zip(views, firsts, strict=False)
    optional = [[first + view for view in group] for own, first in placed for group in own.optional.values()]
    calibration = calibrate(pairs, start, optional, LEAST_GAIN)
    probabilities = calibration.probabilities(pairs)
    cutoffs = best_cutoffs(pairs, probabilities, np.arange(labels) * fitting.options.balance)

    no_cells = SparseMatrix(np.zeros(len(counts.keys) + 1, np.int64), np.empty(0, np.int32), np.empty(0, np.float32))
    draft = Draft(WeightTable(counts.keys, counts.names, counts.document_frequency, no_cells))
    for own, first, end in zip(views, firsts, firsts[1:], strict=False):
        draft = own.add_to(draft, calibration.shares[first:end].astype(np.float32))
    weights = Weights.build(
        draft.table,
        calibration.bias,
        weighting=Weighting(),
        findings={"estimated_micro_f1": micro_f1(pairs, probabilities >= cutoffs[pairs.labels])},
        damping=calibration.damping,
        cutoffs=cutoffs,
        jobs=jobs,
    )
    return replace(weights, bend=calibration.bend, ngrams=draft.ngrams, cut_below=draft.cut_below)
