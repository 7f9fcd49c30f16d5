"""The accuracy to expect on new texts, from documents that neither the views nor their blend have seen."""

import math
from typing import Any

import numpy as np

from bayesmill.counts import Counts
from bayesmill.kernel import Float32Array, Float64Array, Int64Array
from bayesmill.methods.auto.documents import TuningSet

LEAST_DOCUMENTS = 25  # held out; with fewer, the interval would be over 35 points wide
_Z = 1.96  # for an interval of 95%
_LEAST_JUDGED, _NEGLECT, _MOST_NAMED = 10, 0.1, 5


def estimate(
    counts: Counts,
    tuning: TuningSet,
    chosen: Int64Array,
    columns: Int64Array,
    evidence: Float32Array,
    prior: Float64Array,
) -> dict[str, Any]:
    """A model's findings, from the blended evidence of the chosen documents for the classes in `columns`."""
    is_whole = tuning.documents.copies[chosen] > 0
    chosen, columns, evidence = chosen[is_whole], columns[is_whole], evidence[is_whole]
    labels, sizes = tuning.documents.labels[chosen], counts.class_documents
    if len(chosen) < LEAST_DOCUMENTS:
        return {}
    scores = evidence + prior[columns]
    follows_data = np.allclose(np.exp(prior), counts.class_weight / counts.class_weight.sum())
    if follows_data:  # a held-out document leaves the prior too
        scores += (columns == labels[:, None]) * np.log1p(-tuning.pair_copies[chosen] / sizes[labels])[:, None]
    predicted = np.take_along_axis(columns, scores.argmax(axis=1)[:, None], axis=1)[:, 0]

    # The sample has more than its share of a rare class. A class of one text cannot be held out, and stands for the
    # texts of classes that the corpus lacks, which are always wrong.
    weights = tuning.weights[chosen] * (counts.class_weight / tuning.class_weights)[labels]
    has_one_text = np.bincount(tuning.documents.labels, ~tuning.leaves_some, len(sizes)) > 0
    reach = 1 - counts.class_weight[has_one_text].sum() / counts.class_weight.sum()
    accuracy = reach * weights[predicted == labels].sum() / weights.sum()
    findings: dict[str, Any] = {
        "estimated_accuracy": float(accuracy),
        "estimated_interval": wilson_interval(accuracy, weights.sum() ** 2 / np.square(weights).sum()),
    }
    true, given = (np.bincount(own, weights, len(sizes)) for own in (labels, predicted))
    is_neglected = (np.bincount(labels, minlength=len(sizes)) >= _LEAST_JUDGED) & (given < _NEGLECT * true)
    if follows_data and (neglected := np.flatnonzero(is_neglected & (true < true.max() / 2))).size:
        largest = neglected[np.argsort(-true[neglected], kind="stable")[:_MOST_NAMED]]
        findings["rarely_predicted"] = [counts.labels[label] for label in largest.tolist()]
    return findings


def wilson_interval(share: float, count: float) -> list[float]:
    spread = _Z * _Z / count
    centre, radius = share + spread / 2, math.sqrt(spread * (share * (1 - share) + spread / 4))
    return [max(float(centre - radius) / float(1 + spread), 0.0), min(float(centre + radius) / float(1 + spread), 1.0)]
