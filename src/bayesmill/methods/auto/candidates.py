"""With many classes, a document is tried against its own, its likeliest, and a few that stand for all the others."""

from typing import NamedTuple

import numpy as np

from bayesmill.kernel import Float32Array, Float64Array, Int64Array, inline, kernel
from bayesmill.kernel.lanes import LANES, dot_product, load, store, zeros
from bayesmill.methods.auto.blend import Blend

FEW_CLASSES = 128  # up to this many are all tried
LIKELIEST, DRAWN = 48, 16
_GRADES = 1024


def column_count(classes: int) -> int:
    return classes if classes <= FEW_CLASSES else LIKELIEST + DRAWN


def log_multiplicities(classes: int) -> Float32Array:
    """For each column, the logarithm of how many classes it stands for."""
    logs = zeros(column_count(classes))
    if len(logs) < classes:
        logs[LIKELIEST:] = np.log(np.diff(_bands(classes)))
    return logs


def _bands(classes: int) -> Float64Array:
    """The ranks that part the other classes. Probability falls steeply with rank, so the first bands are narrow."""
    return np.geomspace(LIKELIEST, classes, DRAWN + 1)


class _Scratch(NamedTuple):
    ranks: Int64Array  # that the columns are taken from
    scores: Float32Array
    grade_ends: Int64Array
    ranked: Int64Array


def keep_candidates(
    scores: Float32Array, truths: Int64Array, blend: Blend, log_prior: Float32Array, kept: Float32Array
) -> Int64Array:
    """Copy the views of each document's candidates, its own class first, and return their classes."""
    classes, bands = len(log_prior), _bands(len(log_prior))
    ranks = np.append(np.arange(LIKELIEST), np.sqrt(bands[1:] * bands[:-1]))
    scratch = _Scratch(ranks.astype(np.int64), zeros(classes), np.empty(_GRADES + 1, "i8"), np.empty(classes, "i8"))
    columns = np.empty(kept.shape[:2], np.int64)
    _keep(scores, truths, blend, log_prior, scratch, kept, columns)
    return columns


@kernel
def _keep(
    scores: Float32Array,
    truths: Int64Array,
    blend: Blend,
    log_prior: Float32Array,
    scratch: _Scratch,
    kept: Float32Array,
    columns: Int64Array,
) -> None:
    count, blended = len(blend.shares), scratch.scores
    for document in range(len(truths)):
        views, lead = scores[document], np.float32(0)
        for label in range(len(blended)):
            blended[label] = dot_product(views, count * label, blend.shares, 0, count)
            lead = max(lead, blended[label])
        for label in range(len(blended)):
            blended[label] = blended[label] / (1 + blend.damping * lead) + log_prior[label]
        _rank(scratch, truths[document])
        for column in range(len(scratch.ranks)):
            label = columns[document, column] = scratch.ranked[scratch.ranks[column]]
            for view in range(0, count, LANES):
                store(kept[document], count * column + view, load(views, count * label + view))


@inline
def _rank(scratch: _Scratch, truth: int) -> None:
    """The right class first. Ranks need only be rough, so a counting sort gives them."""
    _, scores, grade_ends, ranked = scratch
    best, worst = np.float32(-np.inf), np.float32(np.inf)
    for label in range(len(scores)):
        best, worst = max(best, scores[label]), min(worst, scores[label])
    for grade in range(len(grade_ends)):
        grade_ends[grade] = 0
    to_grade = (_GRADES - 2) / (best - worst + 1e-9)
    for label in range(len(scores)):
        below = (best - scores[label]) * to_grade
        scores[label] = 0 if label == truth else 1 + below if below < _GRADES - 1 else _GRADES - 1
        grade_ends[int(scores[label]) + 1] += 1
    for grade in range(_GRADES):
        grade_ends[grade + 1] += grade_ends[grade]
    for label in range(len(scores)):
        ranked[grade_ends[int(scores[label])]] = label
        grade_ends[int(scores[label])] += 1
