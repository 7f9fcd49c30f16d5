"""What to expect on new texts, from documents that neither the views nor their blend have seen."""

from typing import Any, NamedTuple

import numpy as np

from bayesmill.counts import Counts
from bayesmill.intervals import wilson_interval
from bayesmill.kernel import Float64Array, FloatArray, Int64Array
from bayesmill.methods.auto.bending import best_log_odds
from bayesmill.methods.auto.candidates import log_multiplicities
from bayesmill.methods.auto.documents import TuningSet
from bayesmill.methods.auto.threshold import choose_threshold
from bayesmill.methods.weights import Bend, bent

LEAST_DOCUMENTS = 25  # held out; with fewer, the interval would be over 35 points wide
_LEAST_JUDGED, _NEGLECT, _MOST_NAMED = 10, 0.1, 5


class Answers(NamedTuple):
    """For the whole texts among the held-out documents."""

    labels: Int64Array
    scores: Float64Array  # documents by columns
    predicted: Int64Array
    right: Float64Array  # 0 if wrong; else 1, less the share of new texts whose class the corpus lacks
    weights: Float64Array


def estimate(counts: Counts, answers: Answers, prior: Float64Array) -> dict[str, Any]:
    """A model's findings."""
    labels, _, predicted, right, weights = answers
    if len(labels) < LEAST_DOCUMENTS:
        return {}
    accuracy, classes = float(np.average(right, weights=weights)), len(counts.labels)
    findings: dict[str, Any] = {
        "estimated_accuracy": accuracy,
        "estimated_interval": list(wilson_interval(accuracy, weights.sum() ** 2 / np.square(weights).sum())),
    }
    true, given = (np.bincount(own, weights, classes) for own in (labels, predicted))
    is_neglected = (np.bincount(labels, minlength=classes) >= _LEAST_JUDGED) & (given < _NEGLECT * true)
    if _follows_data(counts, prior) and (neglected := np.flatnonzero(is_neglected & (true < true.max() / 2))).size:
        largest = neglected[np.argsort(-true[neglected], kind="stable")[:_MOST_NAMED]]
        findings["rarely_predicted"] = [counts.labels[label] for label in largest.tolist()]
    return findings


def estimate_threshold(answers: Answers, classes: int, bend: Bend, precision: float) -> dict[str, Any]:
    """The findings for --precision. The scores must be on the scale of the model's own."""
    if len(answers.right) < LEAST_DOCUMENTS:
        return {}
    odds = bent(bend, best_log_odds(answers.scores + log_multiplicities(classes)))
    return choose_threshold(1 / (1 + np.exp(-odds)), answers.right, answers.weights, precision)


def held_out_answers(
    counts: Counts,
    tuning: TuningSet,
    chosen: Int64Array,
    columns: Int64Array,
    evidence: FloatArray,
    prior: Float64Array,
) -> Answers:
    """From the blended evidence of the chosen documents for the classes in `columns`."""
    is_whole = tuning.documents.copies[chosen] > 0
    chosen, columns, evidence = chosen[is_whole], columns[is_whole], evidence[is_whole]
    labels, sizes = tuning.documents.labels[chosen], counts.class_documents
    scores = evidence + prior[columns]
    if _follows_data(counts, prior):  # a held-out document leaves the prior too
        scores += (columns == labels[:, None]) * np.log1p(-tuning.pair_copies[chosen] / sizes[labels])[:, None]
    predicted = np.take_along_axis(columns, scores.argmax(axis=1)[:, None], axis=1)[:, 0]

    # The sample has more than its share of a rare class. A class of one text cannot be held out, and stands for the
    # texts of classes that the corpus lacks, which are always wrong.
    weights = tuning.weights[chosen] * (counts.class_weight / tuning.class_weights)[labels]
    has_one_text = np.bincount(tuning.documents.labels, ~tuning.leaves_some, len(sizes)) > 0
    reach = 1 - counts.class_weight[has_one_text].sum() / counts.class_weight.sum()
    return Answers(labels, scores, predicted, reach * (predicted == labels), weights)


def _follows_data(counts: Counts, prior: Float64Array) -> bool:
    return np.allclose(np.exp(prior), counts.class_weight / counts.class_weight.sum())
