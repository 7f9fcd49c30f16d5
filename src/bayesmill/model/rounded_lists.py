"""The labels that reach their cut-offs, from rounded weights. A document in doubt is left to exact scoring."""

import math
from typing import NamedTuple, Self

import numpy as np

from bayesmill.features import Projection
from bayesmill.kernel import BoolArray, Float32Array, Float64Array, Int32Array, inline, kernel
from bayesmill.kernel.lanes import WIDE, greatest, load_wide
from bayesmill.methods.weights import Weights, bent
from bayesmill.model.label_lists import LabelLists
from bayesmill.model.rounded import MOST_ERROR, MOST_RANKS, RoundedSums, RoundedTable, add_rows, fill_scores
from bayesmill.model.scoring import ScoreTable

_SURE_ODDS = 25.0  # beyond these log odds, a cut-off is too near 0 or 1 to be turned into a score
_ROUNDING = 1e-4  # of a least score


class Reached(NamedTuple):
    """Each document's labels, the likeliest first, and then -1."""

    classes: Int32Array  # documents by MOST_RANKS
    probabilities: Float64Array
    is_sure: BoolArray

    @classmethod
    def of_size(cls, documents: int) -> Self:
        shape = documents, MOST_RANKS
        return cls(np.full(shape, -1, np.int32), np.empty(shape), np.empty(documents, bool))

    def lists(self, doubtful: LabelLists) -> LabelLists:
        """With the exact lists of the documents that are not sure."""
        rows, places = np.nonzero((self.classes >= 0) & self.is_sure[:, None])
        own = self.classes[rows, places], self.probabilities[rows, places]
        rows = np.append(rows, np.flatnonzero(~self.is_sure)[doubtful.rows])
        order = np.argsort(rows, kind="stable")
        classes, probabilities = np.append(own[0], doubtful.classes), np.append(own[1], doubtful.probabilities)
        return LabelLists(
            rows[order].searchsorted(np.arange(len(self.is_sure) + 1)), classes[order], probabilities[order]
        )


def least_scores(weights: Weights, table: RoundedTable) -> Float32Array | None:
    """The score at which each label reaches its cut-off, if there is one for all."""
    with np.errstate(divide="ignore"):
        odds = np.log(weights.cutoffs) - np.log1p(-weights.cutoffs)
    if np.abs(odds).max() > _SURE_ODDS:
        return None
    least, (knee, slope) = np.zeros_like(table.bias), weights.bend
    least[: len(odds)] = np.where(odds > knee, knee + (odds - knee) / slope, odds)
    return least


@kernel
def reach(
    exact: ScoreTable, table: RoundedTable, least: Float32Array, known: Projection, sums: RoundedSums, out: Reached
) -> None:
    for document in range(len(out.is_sure)):
        mean, error = add_rows(exact, table, known, document, sums)
        error = fill_scores(exact.damping, table, sums, mean, error, True) + _ROUNDING
        classes = out.classes[document]
        count, is_sure = _list_labels(sums.scores, least, error, classes)
        for place in range(count):
            score = np.float64(sums.scores[classes[place]])
            is_sure &= place == 0 or sums.scores[classes[place - 1]] - score > error
            out.probabilities[document, place] = 1 / (1 + math.exp(-bent(exact.bend, score)))
        out.is_sure[document] = is_sure and max(exact.bend.slope, 1) * error <= math.log1p(MOST_ERROR)


@inline
def _list_labels(scores: Float32Array, least: Float32Array, error: float, classes: Int32Array) -> tuple[int, bool]:
    """By falling score. Returns their number, and whether all fitted and none was within `error` of its cut-off."""
    count = 0
    for first in range(0, len(scores), WIDE):
        if greatest(load_wide(scores, first) - load_wide(least, first)) < -error:
            continue
        for label in range(first, first + WIDE):
            if scores[label] - least[label] < -error:
                continue
            if scores[label] - least[label] <= error or count == len(classes):
                return count, False
            place = count
            while place and scores[classes[place - 1]] < scores[label]:
                classes[place], place = classes[place - 1], place - 1
            classes[place], count = label, count + 1
    return count, True
