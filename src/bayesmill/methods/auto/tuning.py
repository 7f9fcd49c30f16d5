"""From counts to weights: hold the sample out, fit a blend of views to it, and add the views up into one table."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bayesmill.counts import Counts
from bayesmill.features import Norm
from bayesmill.kernel import BoolArray, Float32Array, Float64Array, Int64Array, UInt64Array, mix
from bayesmill.methods.auto import candidates, memory
from bayesmill.methods.auto.bending import fit_bend
from bayesmill.methods.auto.blend import Blend, HeldOutScores, Start, fit_blend, gains_of, log_loss_of
from bayesmill.methods.auto.correction import fit_correction
from bayesmill.methods.auto.counted import CountedViews
from bayesmill.methods.auto.documents import FLOOR, TuningSet, tuning_set
from bayesmill.methods.auto.draft import Draft
from bayesmill.methods.auto.estimate import estimate, estimate_threshold, held_out_answers
from bayesmill.methods.auto.giveaways import without_floods
from bayesmill.methods.auto.held_out import Scorer, draw_documents, most_documents
from bayesmill.methods.auto.linear import linear_views
from bayesmill.methods.auto.linear.training_set import TrainingSet
from bayesmill.methods.auto.neighbours import NeighbourView
from bayesmill.methods.auto.self_training import SelfTrainedView, Texts
from bayesmill.methods.auto.snippets import median
from bayesmill.methods.auto.views import Views
from bayesmill.methods.fitting import Fitting
from bayesmill.methods.weights import Bend, Weights, WeightTable

LEAST_GAIN = 0.004  # of the log loss, for optional views to be kept
LEAST_GAIN_A_TEXT = 0.001  # and in nats
UNKNOWN = 4.0  # an unknown feature lengthens a text as this many known ones do, and so weakens its evidence
FEW_ERRORS = 0.01  # of those that always naming the largest class makes
_LARGE, _PILOT = 4, 1500  # times the tuning sample; and the documents by which such a corpus is judged
CROSS_FITTED = 3000  # up to this many held-out documents, a blend fits them well enough to flatter the estimate
_BLEND_FOLDS = 4
_VIEWS = 52  # at most
_FIRST_ROUND = 4  # with many classes, one document in this many finds the blend that chooses the candidates


@dataclass(frozen=True)
class Fit:
    blend: Blend
    mixing: Float64Array | None = None
    bend: Bend = field(default_factory=Bend)
    findings: dict[str, Any] = field(default_factory=dict)


def fit(counts: Counts, fitting: Fitting) -> Weights:
    """No bias is fitted, so a text without evidence gets the prior, and another prior needs no other fit."""
    memory.require_room(memory.for_tuning_set(counts), counts)
    whole, (counts, floods) = counts, without_floods(counts, fitting)
    # Vectors and unlabelled texts bring words that the counts lack, so the tuning set cannot tell what will be unknown.
    unknown = UNKNOWN if fitting.vectors is None and fitting.unlabelled is None else 0.0
    log_prior, tuning = fitting.log_prior(counts), tuning_set(counts, fitting, unknown)
    views, chosen = make_views(counts, fitting, tuning)
    if fitting.unlabelled is not None and not isinstance(views[-1], SelfTrainedView):  # they taught nothing
        return fit(whole, replace(fitting, unlabelled=None))
    scorer = Scorer(views, tuning, fitting.jobs)
    found = (
        tune(counts, scorer, chosen, log_prior, fitting.options.precision) if len(chosen) else Fit(scorer.safe_blend)
    )
    places, giveaways = scorer.places, [*floods, *tuning.giveaways]
    del scorer, tuning  # so that each view's memory is free once it has been added
    draft = Draft(WeightTable.of(counts, np.empty(0, np.float32)), findings=found.findings)
    for place in places:
        draft = views.pop(0).add_to(draft, np.array(found.blend.shares[place]))
    weights = Weights.build(
        draft.table,
        log_prior,
        weighting=fitting.plan.weighting._replace(unit_length=False),
        norm=Norm(2.0, FLOOR, unknown=unknown),
        damping=found.blend.damping,
        findings={**draft.findings, **({"giveaways": giveaways} if giveaways else {})},
        mixing=found.mixing,
        jobs=fitting.jobs,
    )
    return replace(weights, bend=found.bend, ngrams=draft.ngrams, cut_below=draft.cut_below)


def make_views(counts: Counts, fitting: Fitting, tuning: TuningSet) -> tuple[list[Views], Int64Array]:
    """All the views, and the documents that they can all hold out. A new view is one more item of this list."""
    is_usable = (tuning.weights > 0) & tuning.leaves_some & (len(counts.labels) > 1) & (len(counts.keys) > 0)
    if unlabelled := Texts.of(counts, fitting, tuning):
        tuning = unlabelled.rescaled(counts, tuning)
    learned: list[Views] = []
    most = most_documents(counts, tuning) if is_usable.any() else 0
    if most and not _counts_suffice(counts, tuning, is_usable, most, fitting.jobs):
        training = TrainingSet.of(counts, tuning, most)
        learned, folds = linear_views(counts, fitting, training)
        is_usable &= training.folds < folds
    chosen = draw_documents(is_usable, most)
    stored = 4 * _VIEWS * len(chosen) * candidates.column_count(len(counts.labels))
    memory.require_room(stored + memory.for_table(counts), counts)
    borrowed = [NeighbourView.of(counts, fitting, tuning.documents)] if fitting.vectors else []
    views: list[Views] = [CountedViews.of(counts, tuning, chosen, fitting.jobs), *borrowed, *learned]
    if unlabelled:
        views.append(SelfTrainedView.of(unlabelled, tuning, fitting.jobs).weighed(views, tuning, chosen, fitting.jobs))
    return views, chosen


def tune(
    counts: Counts, scorer: Scorer, chosen: Int64Array, log_prior: Float64Array, precision: float | None = None
) -> Fit:
    tuning, safe, jobs = scorer.tuning, scorer.safe_blend, scorer.jobs
    groups, mixing, bend = tuning.documents.groups[chosen], None, Bend()
    if np.count_nonzero(~tuning.is_overlong) < 2:
        blend, (held_out, columns) = safe, scorer.score(chosen, safe)
        evidence = safe.evidence(held_out)
    else:
        start = _start(counts, scorer, chosen)
        blend, held_out, columns = _best_blend(scorer, chosen, start)
        evidence = blend.evidence(held_out)
        if len(counts.labels) <= candidates.FEW_CLASSES:
            mixing = fit_correction(held_out, evidence, jobs)
        if len(chosen) <= CROSS_FITTED:
            evidence = _cross_fitted(held_out, groups, start, blend, jobs)
        if mixing is None:
            sharpness, bend = fit_bend(held_out, evidence, log_prior)
            blend, evidence = blend.sharpened(sharpness), evidence * np.float32(sharpness)
    answers = held_out_answers(counts, tuning, chosen, columns, evidence, log_prior)
    findings = estimate(counts, answers, log_prior)
    if precision is not None:
        if mixing is not None:
            corrected = _corrected(held_out, evidence, groups, jobs)
            answers = held_out_answers(counts, tuning, chosen, columns, corrected, log_prior)
        findings |= estimate_threshold(answers, len(counts.labels), bend, precision)
    return Fit(blend, mixing, bend, findings)


def _start(counts: Counts, scorer: Scorer, chosen: Int64Array) -> Start:
    class_size = median(counts.class_documents[scorer.tuning.documents.labels[chosen]]) / scorer.tuning.redundancy
    return Start(scorer.safe_blend, scorer.hints, class_size)


def _best_blend(scorer: Scorer, chosen: Int64Array, start: Start) -> tuple[Blend, HeldOutScores, Int64Array]:
    """Also gives the scores that it was fitted to, and their columns' classes."""
    guide, jobs = None, scorer.jobs
    if len(scorer.tuning.class_weights) > candidates.FEW_CLASSES:
        rough = start.safe.plus(sum(start.hints, 0 * start.safe.shares), 1)
        guide = fit_blend(scorer.score(chosen[::_FIRST_ROUND].copy(), rough)[0], start, jobs)
    held_out, columns = scorer.score(chosen, guide or start.safe)
    blend = fit_blend(held_out, start, jobs, guide)
    if unpaid := _unpaid_views(scorer, held_out, blend, start.class_size):
        held_out.views[:, :, unpaid] = 0
        blend = fit_blend(held_out, start, jobs, blend)
        blend.shares[unpaid] = 0
    return blend, held_out, columns


def _counts_suffice(counts: Counts, tuning: TuningSet, is_usable: BoolArray, most: int, jobs: int) -> bool:
    """Whether a large corpus leaves the linear views, which are most of its cost, too few errors to mend."""
    if counts.total_documents < _LARGE * counts.sample.items["copies"].sum():
        return False
    chosen = draw_documents(is_usable & (tuning.documents.copies > 0), min(_PILOT, most // _FIRST_ROUND + 1))
    scorer = Scorer([CountedViews.of(counts, tuning, chosen, jobs)], tuning, jobs)
    held_out = scorer.score(chosen, scorer.safe_blend)[0]
    scores = fit_blend(held_out, _start(counts, scorer, chosen), jobs).evidence(held_out) + held_out.offsets
    is_wrong, shares = scores.argmax(axis=1) != held_out.truths, counts.class_weight / counts.class_weight.sum()
    return bool((held_out.weights * is_wrong).sum() < FEW_ERRORS * (1 - shares.max()) * held_out.weights.sum())


def _unpaid_views(scorer: Scorer, held_out: HeldOutScores, blend: Blend, class_size: float) -> list[int]:
    least = max(LEAST_GAIN * log_loss_of(held_out, blend), LEAST_GAIN_A_TEXT * held_out.weights.sum())
    groups = [
        [place.start + view for view in group]
        for views, place in zip(scorer.views, scorer.places, strict=True)
        for group in views.optional.values()
    ]
    gains = gains_of(held_out, blend, groups, class_size, scorer.jobs) if groups else []
    return [view for group, gain in zip(groups, gains, strict=True) if gain < least for view in group]


def _cross_fitted(held_out: HeldOutScores, groups: Int64Array, start: Start, blend: Blend, jobs: int) -> Float32Array:
    """Each document's evidence under a blend that was fitted without it."""
    folds, evidence = _folds(groups), np.empty_like(held_out.offsets)
    for fold in range(_BLEND_FOLDS):
        own = fit_blend(held_out.take(folds != fold), start, jobs, blend) if (folds != fold).any() else start.safe
        evidence[folds == fold] = own.evidence(held_out.take(folds == fold))
    return evidence


def _corrected(held_out: HeldOutScores, evidence: Float32Array, groups: Int64Array, jobs: int) -> Float32Array:
    """Each document's evidence under a correction that was fitted without it: its many entries would flatter."""
    folds, corrected = _folds(groups), evidence.copy()
    bare = held_out._replace(views=held_out.views[:, :0])
    for fold in range(_BLEND_FOLDS):
        if (others := folds != fold).any():
            mixing = fit_correction(bare.take(others), evidence[others], jobs)
            corrected[~others] = np.einsum("ds,sc->dc", evidence[~others], mixing)
    return corrected


def _folds(groups: Int64Array) -> UInt64Array:
    folds: UInt64Array = mix(groups.astype(np.uint64) + np.uint64(1 << 32)) % np.uint64(_BLEND_FOLDS)
    return folds
