"""Finds the labels that are probably wrong: those that a model which never saw their text finds least probable."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from bayesmill.corpus import Corpus
from bayesmill.corpus.records.batch import Batch, Strings, cell_rows, positions
from bayesmill.engines.base import Engine
from bayesmill.evaluation.deciding_words import NO_CLASS, deciding_words
from bayesmill.evaluation.folds import Folds
from bayesmill.evaluation.shortlist import Record, Shortlist, batch_of
from bayesmill.evaluation.tally import binned
from bayesmill.kernel import BoolArray, Float64Array, Int64Array, UInt64Array
from bayesmill.model import Model, Scored
from bayesmill.model.training import skipped_unlabelled
from bayesmill.progress import note
from bayesmill.text import content_hashes, text_hashes


class Suspect(NamedTuple):
    """A row of the sheet.

    Attributes:
        id: The row's own, or else its number in the files, from 1, or its position in Python's list.
        label: As it was given; a list in a multi-label corpus, as is `suggested_label`.
        suggested_label: What a model that saw neither the text nor its copies gives it.
        probability: That of the suggested label. In a multi-label corpus, that the most doubtful label is wrongly
            present or absent.
        words: Those that speak most for the suggestion, against the given label.
        conflict: Whether the same text has another label too. Such rows stand together.
        text: The text.
    """

    id: Any
    label: Any
    suggested_label: Any
    probability: float
    words: list[str]
    conflict: bool
    text: str


@dataclass(frozen=True)
class Audit:
    """What an audit found.

    Attributes:
        suspects: The most suspect first.
        documents: How many were checked.
        disputed: How many of those a model would label otherwise.
        estimated_errors: How many have a wrong label, if that is as common as where the models are surest.
        is_multi_label: Whether labels are lists.
    """

    suspects: list[Suspect]
    documents: int
    disputed: int
    estimated_errors: int
    is_multi_label: bool


def audit_corpus(engine: Engine, corpus: Corpus, folds: Folds, models: Sequence[Model], top: int) -> Audit:
    """Each of the `models` was fitted without one fold. A row with no id has its position, from 0."""
    survey = engine.summarise(corpus, partial(_Survey.of, folds, models, top), ordered=True)
    assert survey is not None
    groups = _with_conflicts(engine, corpus, survey.shortlist.records, models[0].is_multi_label)
    listed = [(record, len({own.labels for own in group}) > 1) for group in groups for record in group][:top]
    records, suspects = [record for record, _ in listed], {}
    for model, rows, part in _by_fold(folds, models, batch_of(records)):
        for row, suggestion in zip(rows.tolist(), _suggestions(model, part), strict=True):
            record, conflict = listed[row]
            label = list(record.labels) if model.is_multi_label else record.labels[0]
            suspects[row] = Suspect(record.name, label, *suggestion, conflict, record.text)
    documents, agreed = survey.bins[:2].sum(axis=1).tolist()
    if skipped := survey.shortlist.seen - documents:
        note(skipped_unlabelled(skipped))
    ranked = [suspects[row] for row in range(len(listed))]
    return Audit(ranked, documents, documents - agreed, _estimated_errors(survey.bins), models[0].is_multi_label)


def _estimated_errors(bins: Int64Array) -> int:
    """A model seldom errs on the half of the documents that it is surest of, so there a dispute is a wrong label."""
    documents, agreed = bins[:2, ::-1].cumsum(axis=1)
    half = documents.searchsorted(documents[-1] / 2)
    return int(np.rint(documents[-1] * (1 - agreed[half] / max(documents[half], 1))))


class _Verdicts(NamedTuple):
    """What a model makes of each document's labels."""

    agrees: BoolArray
    doubt: Float64Array  # minus the log probability of the given label
    confidence: Float64Array  # the probability of the model's own answer
    probability: Float64Array  # as in Suspect
    favoured: Int64Array  # the two classes in dispute, as `deciding_words` takes them
    rival: Int64Array

    @classmethod
    def of(cls, model: Model, batch: Batch) -> Self:
        labels = batch.labels_of()
        truth, bounds = positions(labels.names, model.labels)[labels.codes], labels.bounds
        parts = []
        for scored in model.score(batch):
            own = bounds[scored.rows.start : scored.rows.stop + 1]
            rows, classes = cell_rows(own), truth[own[0] : own[-1]]
            parts.append((_multi_label if model.is_multi_label else _single_label)(model, scored, rows, classes))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def _single_label(model: Model, scored: Scored, rows: Int64Array, truth: Int64Array) -> _Verdicts:
    """A label that no other fold has is the most doubtful of all."""
    best = scored.best.astype(np.int64)
    probability = scored.probabilities[rows, best]
    doubt = np.where(truth >= 0, scored.scores[rows, best] - scored.scores[rows, truth] - np.log(probability), np.inf)
    return _Verdicts(best == truth, doubt, probability, probability, best, truth)


def _multi_label(model: Model, scored: Scored, rows: Int64Array, truth: Int64Array) -> _Verdicts:
    """A document is as doubtful as the most doubtful of its labels, present or absent."""
    has, each = np.zeros(scored.scores.shape, bool), np.arange(len(scored.best))
    has[rows[truth >= 0], truth[truth >= 0]] = True
    given = scored.probabilities >= model.weights.cutoffs
    against = np.where(has == given, -np.inf, np.where(has, -scored.scores, scored.scores))  # log odds
    worst, agrees = against.argmax(axis=1), (has == given).all(axis=1)
    doubt, is_present = np.logaddexp(0, against[each, worst]), has[each, worst]
    confidence = np.where(given, scored.probabilities, 1 - scored.probabilities).min(axis=1)
    unseen = rows[truth < 0]
    agrees[unseen], doubt[unseen], worst[unseen] = False, np.inf, NO_CLASS
    sides = np.where(is_present, NO_CLASS, worst), np.where(is_present, worst, NO_CLASS)
    return _Verdicts(agrees, doubt, confidence, -np.expm1(-doubt), *sides)


def _by_fold(folds: Folds, models: Sequence[Model], batch: Batch) -> Iterator[tuple[Model, Int64Array, Batch]]:
    """Each model with the documents that it has not seen. A single-label model passes over those with no label."""
    fold_of = folds.of(text_hashes(batch.texts))
    is_usable = models[0].is_multi_label or np.diff(batch.labels_of().bounds) > 0
    for fold, model in enumerate(models):
        if len(rows := np.flatnonzero((fold_of == fold) & is_usable)):
            yield model, rows, Batch(batch.texts.take(rows), batch.labels_of(rows))


@dataclass(frozen=True)
class _Survey:
    shortlist: Shortlist
    bins: Int64Array  # as in Tally

    @classmethod
    def of(cls, folds: Folds, models: Sequence[Model], top: int, batch: Batch) -> Self:
        doubts, bins = np.full(len(batch), -np.inf), binned(np.empty(0), np.empty(0, bool))
        for model, rows, part in _by_fold(folds, models, batch):
            verdicts = _Verdicts.of(model, part)
            doubts[rows] = np.where(verdicts.agrees, -np.inf, verdicts.doubt)
            bins += binned(verdicts.confidence, verdicts.agrees)
        return cls(Shortlist.of(top, batch, doubts), bins)

    def __add__(self, later: Self) -> Self:
        return type(self)(self.shortlist + later.shortlist, self.bins + later.bins)


def _with_conflicts(engine: Engine, corpus: Corpus, suspects: list[Record], is_multi_label: bool) -> list[list[Record]]:
    """The suspects by text, and with them the first row for each other label of that text. It takes a pass."""
    groups: dict[int, list[Record]] = {}
    if not suspects:
        return []
    for text, record in zip(text_hashes(batch_of(suspects).texts).tolist(), suspects, strict=True):
        groups.setdefault(text, []).append(record)
    wanted = np.array(list(groups), np.uint64)
    copies = engine.summarise(corpus, partial(_copies, wanted, 2 * len(suspects)), ordered=True)
    for record in copies.records if copies else []:
        group = groups[int(wanted[-int(record.priority)])]
        if (record.labels or is_multi_label) and record.labels not in {own.labels for own in group}:
            group.append(record)
    return list(groups.values())


def _copies(wanted: UInt64Array, size: int, batch: Batch) -> Shortlist:
    """One row for each wanted text and its labels. The priority is minus the text's place among the `wanted`."""
    hashes, labels, order = text_hashes(batch.texts), batch.labels_of(), np.argsort(wanted)
    places = order.take(wanted[order].searchsorted(hashes), mode="clip")
    priorities = np.where(wanted[places] == hashes, -places, -np.inf)
    np.add.at(hashes, labels.rows, content_hashes(Strings.of(labels.names))[labels.codes] * np.uint64(3))
    return Shortlist.of(size, batch, priorities, hashes)


def _suggestions(model: Model, batch: Batch) -> Iterator[tuple[Any, float, list[str]]]:
    verdicts = _Verdicts.of(model, batch)
    if model.is_multi_label:
        labels: list[Any] = model.label_lists(batch).labels(model.labels)
    else:
        labels = [model.labels[number] for number in verdicts.favoured.tolist()]
    sides = (np.where(verdicts.agrees, NO_CLASS, side) for side in (verdicts.favoured, verdicts.rival))
    return zip(labels, verdicts.probability.tolist(), deciding_words(model, batch.texts, *sides), strict=True)
