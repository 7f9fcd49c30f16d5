"""Model: an analyzer, weights and labels. It never changes, so threads share it."""

import functools
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from bayesmill.corpus.records.batch import Batch, Strings
from bayesmill.counts import Counts, Vocabulary
from bayesmill.counts.features import projected, weighed_runs
from bayesmill.kernel import Array
from bayesmill.methods import Weights
from bayesmill.model.schema import Schema
from bayesmill.model.scoring import ScoreTable
from bayesmill.model.single import LONGEST_TEXT, Prediction, SingleText
from bayesmill.model.softmax import softmax
from bayesmill.text import Analyzer, Run, content_hashes

_SCORES_AT_ONCE = 1 << 18  # documents times classes


class Scored:
    """The results for some consecutive records of a batch."""

    def __init__(self, run: Run, scores: Array) -> None:
        self._run = run
        self.rows = run.rows
        self.scores = scores  # documents by classes
        self.probabilities, self.best = np.empty_like(scores), np.empty(len(scores), np.int32)
        softmax(scores, self.probabilities, self.best)

    def log_probabilities(self) -> Array:
        at_best = np.arange(len(self.best)), self.best
        logs: Array = self.scores - (self.scores[at_best] - np.log(self.probabilities[at_best]))[:, None]
        return logs

    def top(self, count: int) -> tuple[Array, Array]:
        """The best classes of each document, best first, and their probabilities."""
        classes = self.best[:, None] if count == 1 else np.argsort(-self.scores, axis=1, kind="stable")[:, :count]
        return classes, np.take_along_axis(self.probabilities, classes, axis=1)

    def content_hashes(self) -> Array:
        """As in a model's sketch. Ask before taking the next results, which overwrite the tokens."""
        return content_hashes(self._run.texts())


@dataclass(frozen=True, eq=False)
class Model:
    analyzer: Analyzer
    weights: Weights
    labels: tuple[str, ...]
    class_documents: Array  # int64; zeros where an imported model does not say
    settings: Mapping[str, Any]  # the options of `train` that are not the analyzer's
    sketch: Array = field(default_factory=lambda: np.empty(0, np.uint64))  # as in Counts
    label_type: str = "str"  # what Python's labels were before they became text
    counts: Counts | None = None  # in an updatable model
    schema: Schema = field(default_factory=Schema)

    def score(self, batch: Batch) -> Iterator[Scored]:
        """A few records at a time, so that memory never follows records times classes."""
        most = max(1, _SCORES_AT_ONCE // len(self.labels))
        for run in weighed_runs(batch, self.analyzer, self.weights.weighting, most):
            yield Scored(run, self.table.scores(projected(run, self.vocabulary, self.weights.norm), len(run)))

    def top(self, batch: Batch, count: int = 1) -> tuple[Array, Array]:
        """Each record's best classes and their probabilities: `count` of them, or all that there are."""
        count = min(count, len(self.labels))
        classes, probabilities = np.empty((len(batch), count), np.int32), np.empty((len(batch), count))
        for scored in self.score(batch):
            classes[scored.rows], probabilities[scored.rows] = scored.top(count)
        return classes, probabilities

    def classify(self, text: str) -> Prediction:
        best, probability = self.best_class(text)
        return Prediction(self.labels[best], probability)

    def best_class(self, text: str) -> tuple[int, float]:
        data = text.encode("utf-8", "replace")
        if self.analyzer.needs_segmenter:
            segmented = self.analyzer.segment(Strings.of_bytes([data]))
            data = segmented.data[segmented.starts[0] : segmented.ends[0]].tobytes()
        if len(data) > LONGEST_TEXT:
            classes, probabilities = self.top(Batch(Strings.of([text])))
            return classes.item(), probabilities.item()
        try:
            single: SingleText = self._of_thread.single
        except AttributeError:
            single = SingleText(self.analyzer, self.weights.weighting, self.vocabulary, self.weights.norm, self.table)
            self._of_thread.single = single
        return single.classify(data)

    @functools.cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary.of(self.weights.keys, self.weights.importance, self.weights.starts)

    @functools.cached_property
    def table(self) -> ScoreTable:
        return ScoreTable.of(self.weights)

    @functools.cached_property
    def _of_thread(self) -> threading.local:
        return threading.local()

    def __getstate__(self) -> dict[str, Any]:
        return {declared.name: getattr(self, declared.name) for declared in fields(self)}
