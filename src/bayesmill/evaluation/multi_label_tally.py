"""A `Tally` for a multi-label model. It follows the labels that texts have or are given, never all the labels."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from bayesmill.corpus.records.batch import Batch, Coded, Strings, positions
from bayesmill.evaluation.sparse import SparseRows
from bayesmill.evaluation.tally import (
    MISTAKES_KEPT,
    Mistake,
    binned,
    joint_confusion,
    listed_labels,
    mistaken_text,
    most_confident,
    probe,
)
from bayesmill.kernel import BoolArray, Float64Array, Int64Array, IntArray, UInt64Array
from bayesmill.model import Model
from bayesmill.model.label_lists import LabelLists
from bayesmill.text import content_hashes

FOUND, MISSED, WRONGLY_GIVEN = range(3)
RANKS = 1, 3, 5
LEAST_THRESHOLD = 0.1


@dataclass(frozen=True)
class MultiLabelTally:
    classes: tuple[str, ...]  # the model's labels
    outcomes: SparseRows  # for each label: FOUND, MISSED and WRONGLY_GIVEN
    confusion: SparseRows  # each missed label, by the position in `classes` of its text's likeliest wrong label
    documents: int
    exact: int  # documents that were given just their own labels
    ranked: Int64Array  # for each of RANKS: that many likeliest labels of every document, and the right ones among them
    bins: Int64Array  # as in Tally, of the labels given
    threshold_bins: Int64Array  # and of all the labels from LEAST_THRESHOLD up
    mistakes: tuple[Mistake, ...]  # the most confident of the labels wrongly given
    probed: int
    trained_on: int

    def __add__(self, other: Self) -> Self:
        classes, confusion = joint_confusion(self.classes, self.confusion, other.classes, other.confusion)
        return type(self)(
            classes=classes,
            confusion=confusion,
            mistakes=most_confident(self.mistakes + other.mistakes),
            **{name: getattr(self, name) + getattr(other, name) for name in _SUMS},
        )


_SUMS = "outcomes", "documents", "exact", "ranked", "bins", "threshold_bins", "probed", "trained_on"


class _Answers(NamedTuple):
    given: LabelLists
    scores: Float64Array  # of the labels given
    likeliest: LabelLists  # as many as the last of RANKS
    possible: LabelLists  # from LEAST_THRESHOLD up
    token_hashes: UInt64Array


def tally_multi_label(model: Model, batch: Batch) -> MultiLabelTally:
    labels = batch.labels_of()
    true_rows, true_classes = labels.rows, positions(labels.names, model.labels)[labels.codes]
    given, scores, likeliest, possible, token_hashes = _answers(model, batch)
    rows, right = given.rows, given.among(true_rows, true_classes)
    missed = ~LabelLists(labels.bounds, true_classes.astype(np.int32), scores[:0]).among(rows, given.classes)
    outcomes = SparseRows.count(labels.names, labels.codes, np.where(missed, MISSED, FOUND))
    outcomes += SparseRows.count(model.labels, given.classes[~right], np.full((~right).sum(), WRONGLY_GIVEN))

    wrong = np.flatnonzero(~right)
    wrong = wrong[np.diff(rows[wrong], prepend=-1) > 0]  # the likeliest of each document
    wrong_class, is_flawed = np.full(len(batch), -1), np.zeros(len(batch), bool)
    wrong_class[rows[wrong]], is_flawed[rows[wrong]], is_flawed[true_rows[missed]] = given.classes[wrong], True, True
    replaced = missed & (wrong_class[true_rows] >= 0)
    probed, trained_on = probe(model.sketch, token_hashes)
    return MultiLabelTally(
        classes=model.labels,
        outcomes=outcomes,
        confusion=SparseRows.count(labels.names, labels.codes[replaced], wrong_class[true_rows[replaced]]),
        documents=len(batch),
        exact=len(batch) - int(is_flawed.sum()),
        ranked=_ranked(likeliest, likeliest.among(true_rows, true_classes)),
        bins=binned(given.probabilities, right),
        threshold_bins=binned(possible.probabilities, possible.among(true_rows, true_classes)),
        mistakes=_mistakes(model, given, scores, wrong, labels, batch.texts),
        probed=probed,
        trained_on=trained_on,
    )


def _answers(model: Model, batch: Batch) -> _Answers:
    given, likeliest, possible, scores, hashes = [], [], [], [np.empty(0)], [np.empty(0, np.uint64)]
    for scored in model.score(batch, hashes=True):
        given.append(own := LabelLists.choose(scored.scores, scored.probabilities, model.weights.cutoffs))
        scores.append(scored.scores[own.rows, own.classes])
        likeliest.append(LabelLists.choose(scored.scores, scored.probabilities, 0.0, RANKS[-1]))
        possible.append(LabelLists.choose(scored.scores, scored.probabilities, LEAST_THRESHOLD))
        hashes.append(scored.token_hashes)
    join = LabelLists.concatenate
    return _Answers(join(given), np.concatenate(scores), join(likeliest), join(possible), np.concatenate(hashes))


def _ranked(likeliest: LabelLists, right: BoolArray) -> Int64Array:
    places = np.arange(len(right)) - likeliest.starts[likeliest.rows]
    return np.array([[(places < rank).sum(), right[places < rank].sum()] for rank in RANKS], np.int64)


def _mistakes(
    model: Model, given: LabelLists, scores: Float64Array, wrong: IntArray, labels: Coded, texts: Strings
) -> tuple[Mistake, ...]:
    """`wrong` are items of `given`. A mistake's `label` lists the text's own labels."""
    wrong = wrong[scores[wrong] >= np.unique(scores[wrong])[-MISTAKES_KEPT:].min(initial=np.inf)]
    rows = given.rows[wrong]
    found = zip(wrong.tolist(), rows.tolist(), content_hashes(texts.take(rows)).tolist(), strict=True)
    return most_confident(
        Mistake(
            float(given.probabilities[item]),
            float(scores[item]),
            content_hash,
            listed_labels(own),
            model.labels[given.classes[item]],
            mistaken_text(texts, row),
        )
        for (item, row, content_hash), own in zip(found, labels.take(rows).lists(), strict=True)
    )
