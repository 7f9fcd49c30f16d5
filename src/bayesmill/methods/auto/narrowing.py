"""With many classes, a document is tried against its own, its likeliest, and a few that stand for all the others."""

from typing import NamedTuple, Self

import numpy as np

from bayesmill.kernel import Array, inline
from bayesmill.kernel.lanes import LANES, dot_product, load, store, zeros
from bayesmill.methods.auto.views import VIEWS

FEW_CLASSES = 128  # up to this many are all tried
LIKELIEST, DRAWN = 48, 16
_GRADES = 1024


def column_count(classes: int) -> int:
    return classes if classes <= FEW_CLASSES else LIKELIEST + DRAWN


def stride(classes: int) -> float:
    """How many classes a drawn one stands for."""
    return (classes - LIKELIEST) / DRAWN


class Narrowing(NamedTuple):
    shares: Array  # the blend that says which classes are likely
    ranks: Array  # that the columns are taken from
    views: Array  # the rest is scratch, for one document
    scores: Array
    grade_ends: Array
    ranked: Array

    @classmethod
    def of(cls, classes: int, shares: Array) -> Self:
        ranks = np.append(np.arange(LIKELIEST), LIKELIEST + (np.arange(DRAWN) + 0.5) * stride(classes))
        tallies = np.empty(_GRADES + 1, np.int64), np.empty(classes, np.int64)
        return cls(shares, ranks.astype(np.int64), zeros(classes, VIEWS), zeros(classes), *tallies)


@inline
def narrow(narrowing: Narrowing, truth: int, views: Array, columns: Array) -> None:
    """Copy the chosen classes' views, the right one first. Ranks need only be rough, so a counting sort gives them."""
    shares, ranks, all_views, scores, grade_ends, ranked = narrowing
    best, worst = np.float32(-np.inf), np.float32(np.inf)
    for label in range(len(scores)):
        scores[label] = dot_product(all_views, VIEWS * label, shares, 0, VIEWS)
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
    for column in range(len(columns)):
        label = columns[column] = ranked[ranks[column]]
        for view in range(0, VIEWS, LANES):
            store(views, VIEWS * column + view, load(all_views, VIEWS * label + view))
