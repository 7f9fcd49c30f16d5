"""From counts to weights: hold the sample out, fit a blend of views to it, and fold that blend into every cell."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bayesmill.counts import Counts
from bayesmill.counts.memory import require_memory
from bayesmill.features import Norm
from bayesmill.kernel import Array
from bayesmill.methods.auto.blend import Blend, Trials, fit_blend
from bayesmill.methods.auto.correction import fit_correction
from bayesmill.methods.auto.documents import FLOOR, HeldOut, hold_out, median
from bayesmill.methods.auto.excerpt import Excerpt
from bayesmill.methods.auto.folding import blended_weights
from bayesmill.methods.auto.margins import learn_margins
from bayesmill.methods.auto.narrowing import FEW_CLASSES, LIKELIEST
from bayesmill.methods.auto.neighbours import NeighbourView
from bayesmill.methods.auto.trials import choose_documents, choose_teachers, run_trials
from bayesmill.methods.auto.views import NEIGHBOURS, Sizes
from bayesmill.methods.fitting import Fitting
from bayesmill.methods.weights import Weights, WeightTable

_BYTES_A_UNIT = 12  # that a fit takes, for each byte of the sample and each cell


@dataclass(frozen=True)
class Tuning:
    sizes: Sizes
    blend: Blend
    excerpt: Excerpt | None = None
    mixing: Array | None = None
    findings: dict[str, Any] = field(default_factory=dict)


def fit(counts: Counts, fitting: Fitting) -> Weights:
    """No bias is fitted, so a text without evidence gets the prior, and another prior needs no other fit."""
    log_prior = fitting.log_prior(counts)
    neighbours = NeighbourView.of(counts, fitting) if fitting.vectors else None
    tuning = tune(counts, fitting, log_prior, neighbours)
    values = blended_weights(counts, tuning.sizes, tuning.excerpt, tuning.blend.shares, fitting.jobs)
    share = float(tuning.blend.shares[NEIGHBOURS])
    return Weights.build(
        neighbours.fold(counts, values, share) if neighbours else WeightTable.of(counts, values),
        log_prior,
        weighting=fitting.plan.weighting._replace(unit_length=False),
        norm=Norm(2.0, FLOOR),
        damping=tuning.blend.damping,
        findings=tuning.findings | (neighbours.findings(share) if neighbours else {}),
        mixing=tuning.mixing,
    )


def tune(counts: Counts, fitting: Fitting, log_prior: Array, neighbours: NeighbourView | None = None) -> Tuning:
    safe = Blend.safe(len(counts.labels))
    if len(counts.labels) == 1 or not len(counts.sample) or not len(counts.keys):
        return Tuning(Sizes.of(counts, 1), safe)
    need = _BYTES_A_UNIT * (len(counts.sample.texts.data) + len(counts.classes))
    require_memory(need, f"tuning needs another {need >> 20:,} MB of memory: free some, or use --method complement")
    held_out = hold_out(counts, fitting)
    sizes, chosen = Sizes.of(counts, held_out.redundancy), choose_documents(counts, held_out)
    if not len(chosen):
        return Tuning(sizes, safe)

    has_few_classes = len(counts.labels) <= FEW_CLASSES
    teachers = choose_teachers(counts, held_out) if has_few_classes else chosen[:0]
    excerpt = Excerpt.of(counts, held_out.documents, np.concatenate([chosen, teachers]), has_few_classes)
    if has_few_classes:
        learn_margins(excerpt, held_out, teachers)
    trials = run_trials(sizes, excerpt, neighbours, held_out, chosen, fitting.jobs)
    class_size = median(counts.class_documents[held_out.documents.labels[chosen]]) / held_out.redundancy
    blend = fit_blend(trials, safe, class_size, fitting.jobs)
    evidence = blend.evidence(trials)
    mixing = fit_correction(trials, evidence, fitting.jobs) if has_few_classes else None
    scores = evidence + log_prior if has_few_classes else (evidence + trials.offsets)[:, :LIKELIEST]
    findings = {"estimated_accuracy": _accuracy(counts, held_out, chosen, trials, scores)}
    return Tuning(sizes, blend, excerpt, mixing, findings)


def _accuracy(counts: Counts, held_out: HeldOut, chosen: Array, trials: Trials, scores: Array) -> float:
    """With each class weighed as in the corpus. The correction is left out: it has too many entries to be fair."""
    labels = held_out.documents.labels[chosen]
    weights = trials.weights * ~held_out.is_snippet[chosen] * (counts.class_weight / held_out.class_weights)[labels]
    return float(weights[scores.argmax(axis=1) == trials.truths].sum() / (weights.sum() or 1))
