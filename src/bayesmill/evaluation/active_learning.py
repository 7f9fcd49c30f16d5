"""Chooses the texts to label next. A pass finds those that a model is least sure of, and a varied few are taken."""

import heapq
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from bayesmill.corpus import Corpus
from bayesmill.corpus.records.batch import Batch, Strings
from bayesmill.engines.base import Engine
from bayesmill.evaluation.shortlist import Shortlist, batch_of
from bayesmill.kernel import BoolArray, Float64Array, Int64Array, UInt64Array
from bayesmill.model import Model, Scored
from bayesmill.text import text_hashes

_CANDIDATES_A_PICK = 10
# Texts that are more uncertain than this rank by their hashes. The extreme of a large corpus would be its oddities.
_UNCERTAIN_ENOUGH = 0.99
_KNOWN = 0.2  # the worth of a feature that the model has, against one that it lacks
_COVERED = 0.3  # what is left of a feature's worth each time that a text with it is picked


class Suggestion(NamedTuple):
    """A row of the sheet.

    Attributes:
        id: The text's own, or else its number in the files, from 1, or its position in Python's list.
        suggested_label: The likeliest label; from a multi-label model, the list of those that it gives.
        probability: That of the likeliest label.
        text: The text.
    """

    id: Any
    suggested_label: Any
    probability: float
    text: str


def suggest_texts(engine: Engine, corpus: Corpus, model: Model, top: int, excluded: UInt64Array) -> list[Suggestion]:
    """The most useful first. `excluded` are `text_hashes`. A text with no id has its position, from 0."""
    excluded = np.unique(np.append(excluded, text_hashes(Strings.of([""]))))
    found = engine.summarise(corpus, partial(_candidates, model, top * _CANDIDATES_A_PICK, excluded), ordered=True)
    if found is None or not found.records:
        return []
    records = [found.records[row] for row in _varied(model, batch_of(found.records), top)]
    classes, probabilities = model.rank(batch := batch_of(records))[:2]
    labels: list[Any] = [model.labels[number] for number in classes[:, 0].tolist()]
    labels = model.label_lists(batch).labels(model.labels) if model.is_multi_label else labels
    return [
        Suggestion(record.name, label, probability, record.text)
        for record, label, probability in zip(records, labels, probabilities[:, 0].tolist(), strict=True)
    ]


def _candidates(model: Model, size: int, excluded: UInt64Array, batch: Batch) -> Shortlist:
    hashes, uncertainty = text_hashes(batch.texts), _uncertainties(model, batch)
    priorities = np.where(uncertainty < _UNCERTAIN_ENOUGH, uncertainty, 1 + hashes / 2.0**64)
    priorities[excluded.take(excluded.searchsorted(hashes), mode="clip") == hashes] = -np.inf
    return Shortlist.of(size, batch, priorities, hashes)


def _uncertainties(model: Model, batch: Batch) -> Float64Array:
    return np.concatenate([_uncertainty(model, scored) for scored in model.score(batch)])


def _uncertainty(model: Model, scored: Scored) -> Float64Array:
    """One minus the margin between the two likeliest labels, or between the closest label and its cut-off."""
    if model.is_multi_label:
        cutoffs = model.weights.cutoffs.clip(1e-9, 1 - 1e-9)
        gaps = np.abs(scored.scores - np.log(cutoffs / (1 - cutoffs))).min(axis=1)
        return np.asarray(1 - np.tanh(gaps / 2))
    at_best, others = (np.arange(len(scored.best)), scored.best), scored.probabilities.copy()
    others[at_best] = 0
    return np.asarray(1 - scored.probabilities[at_best] + others.max(axis=1))


def _varied(model: Model, candidates: Batch, count: int) -> list[int]:
    """Greedy coverage: each pick is the uncertain text with most of the common features that earlier picks lack.

    Gains only fall, so a stale one is an upper bound, and only the heap's first needs working out again.
    """
    starts, keys, is_known = _features(model, candidates.texts)
    _, firsts, features, frequencies = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    worth = np.sqrt(frequencies - 1.0) * np.where(is_known[firsts], _KNOWN, 1.0)
    scales = _uncertainties(model, candidates) / np.sqrt(np.maximum(np.diff(starts), 1))
    bags, picked = np.split(features, starts[1:-1]), list[int]()

    def rank(row: int) -> tuple[float, int]:
        return -float(scales[row] * worth[bags[row]].sum()), row

    heap = sorted(map(rank, range(len(candidates))))
    while heap and len(picked) < count:
        row = heap[0][1]
        if (fresh := rank(row)) == heapq.heappop(heap):
            picked.append(row)
            worth[bags[row]] *= _COVERED
        else:
            heapq.heappush(heap, fresh)
    return picked


def _features(model: Model, texts: Strings) -> tuple[Int64Array, UInt64Array, BoolArray]:
    """Where each text's features start, their keys, and whether the model has them."""
    pipeline, lengths, keys = model.pipeline, [np.zeros(1, np.int64)], []
    for run in pipeline.extractor.runs(model.analyzer.segment(texts)):
        starts = run.bags.starts[: len(run) + 1]
        lengths.append(np.diff(starts))
        keys.append(run.bags.keys[: starts[-1]].copy())
    joined = np.concatenate(keys)
    return np.concatenate(lengths).cumsum(), joined, pipeline.vocabulary.find(joined) >= 0
