"""Model: an analyzer, weights and labels. It never changes, so threads share it."""

import functools
import itertools
import math
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

import numpy as np

from bayesmill.corpus.records.batch import Batch, Strings
from bayesmill.counts import Counts
from bayesmill.errors import BayesmillError
from bayesmill.features import Run
from bayesmill.kernel import BoolArray, Float64Array, Int32Array, Int64Array, IntArray, UInt64Array
from bayesmill.methods.weights import Weights, bent
from bayesmill.model import rounded
from bayesmill.model.label_lists import LabelLists
from bayesmill.model.pipeline import LONGEST_BOUND_TEXT, BoundPipeline, Outputs, Pipeline
from bayesmill.model.rounded import Leaders, RoundedTable
from bayesmill.model.rounded_lists import Reached, least_scores, reach
from bayesmill.model.schema import Schema
from bayesmill.text import Analyzer, content_hashes
from bayesmill.text.stretches import stretches


class Prediction(NamedTuple):
    """A text's likeliest label, or None under the model's threshold, and the probability of that label."""

    label: Any
    probability: float


class MultiLabelPrediction(NamedTuple):
    """The labels that a multi-label model gives to a text, the likeliest first, and their probabilities."""

    labels: list[Any]
    probabilities: list[float]


class Ranked(NamedTuple):
    """Each record's best classes, best first, with their probabilities; and how much of it the model knows."""

    classes: Int32Array
    probabilities: Float64Array
    known_shares: Float64Array
    margins: Float64Array  # by which the best score leads that of each record's `asked` class; or empty
    token_hashes: UInt64Array  # as in Scored

    def answered(self, threshold: float) -> BoolArray:
        return np.asarray(is_answered(self.probabilities[:, 0], self.known_shares, threshold))


def is_answered(probability: Any, known_share: Any, threshold: Any) -> Any:
    """For numbers or arrays. Any threshold rejects a text of which nothing is known, however likely the prior is."""
    return (probability >= threshold) & ((known_share > 0) | (threshold == 0))


def check_min_probability(min_probability: float | None) -> None:
    if min_probability is not None and not 0 <= min_probability <= 1:
        raise BayesmillError(f"min_probability must be from 0 to 1, such as 0.8, not {min_probability}")


class Scored(NamedTuple):
    """The results for some consecutive records of a batch."""

    rows: slice
    scores: Float64Array  # documents by classes
    probabilities: Float64Array
    best: Int32Array
    known_shares: Float64Array
    token_hashes: UInt64Array  # as in a model's sketch; empty unless they were asked for

    def top(self, count: int) -> tuple[IntArray, Float64Array]:
        """The best classes of each document, best first, and their probabilities."""
        classes = self.best[:, None] if count == 1 else np.argsort(-self.scores, axis=1, kind="stable")[:, :count]
        return classes, np.take_along_axis(self.probabilities, classes, axis=1)


@dataclass(frozen=True, eq=False)
class Model:
    """A trained classifier. Its classes are numbered in the order of `labels`.

    Attributes:
        analyzer: How it reads a text.
        weights: What it scores the features with.
        labels: Each class's label, as text.
        class_documents: Each class's training documents; zeros where an imported model does not say.
        settings: The options of `train` that are not the analyzer's.
        sketch: The smallest hashes of the training texts, as in Counts.
        label_type: What Python's labels were before they became text.
        counts: In an updatable model, what it was fitted to.
        schema: The columns and class names of the training data.
        is_format_1: Whether it was read from a file of that format.
        multi_label_documents: A multi-label model's training documents, which `class_documents` does not sum to.
    """

    analyzer: Analyzer
    weights: Weights
    labels: tuple[str, ...]
    class_documents: Int64Array
    settings: Mapping[str, Any]
    sketch: UInt64Array = field(default_factory=lambda: np.empty(0, np.uint64))
    label_type: str = "str"
    counts: Counts | None = None
    schema: Schema = field(default_factory=Schema)
    is_format_1: bool = False
    multi_label_documents: int = 0

    @functools.cached_property
    def is_multi_label(self) -> bool:
        return len(self.weights.cutoffs) > 0

    @property
    def documents(self) -> int:
        return self.multi_label_documents or int(self.class_documents.sum())

    def threshold(self, min_probability: float | None = None) -> float:
        """The one given, or else the one that --precision chose. If it could choose none, nothing is answered."""
        if min_probability is not None:
            return min_probability
        findings = self.weights.findings
        return float(findings.get("min_probability", math.inf)) if "target_precision" in findings else 0.0

    def score(self, batch: Batch, *, hashes: bool = False) -> Iterator[Scored]:
        """The results for a batch, a few records at a time; with `hashes`, also their `token_hashes`."""

        def scored(run: Run, out: Outputs) -> Scored:
            token_hashes = self._token_hashes(segmented, run) if hashes else np.empty(0, np.uint64)
            return Scored(run.rows, out.scores, out.probabilities, out.best, out.known_shares, token_hashes)

        segmented = self.analyzer.segment(batch.texts) if batch.vectors is None else batch.texts
        if batch.vectors is not None:
            return itertools.starmap(scored, self.pipeline.score_vectors(batch.vectors))
        return itertools.starmap(scored, self.pipeline.score_texts(segmented))

    def _token_hashes(self, segmented: Strings, run: Run) -> UInt64Array:
        """The sketch is of the texts as they were counted, which is without variants."""
        tokens = self.analyzer.for_counting.tokens(segmented.take(run.rows)) if self.analyzer.variants else run.tokens
        return content_hashes(tokens.texts())

    def log_probabilities(self, scored: Scored) -> Float64Array:
        """From the scores, so that they stay finite where a probability rounds to 0."""
        scores, at_best = scored.scores, (np.arange(len(scored.best)), scored.best)
        if self.is_multi_label:
            return np.asarray(-np.logaddexp(0, -bent(self.weights.bend, scores)))
        return np.asarray(scores - (scores[at_best] - np.log(scored.probabilities[at_best]))[:, None])

    def rank(self, batch: Batch, count: int = 1, *, asked: Int64Array | None = None, hashes: bool = False) -> Ranked:
        """Each record's `count` best classes, or all that there are.

        The classes are those of `score`. With many classes, the probabilities are within `rounded.MOST_ERROR`.
        """
        size, count = len(batch), min(count, len(self.labels))
        leaders = Leaders.of_size(size, count, asked)
        shares, token_hashes = np.empty(size), np.empty(size * hashes, np.uint64)
        ranked = Ranked(leaders.classes, leaders.probabilities, shares, leaders.margins, token_hashes)
        rows = np.arange(size)
        if count <= rounded.MOST_RANKS and batch.vectors is None and (table := self._ranking_table):
            segmented, sums = self.analyzer.segment(batch.texts), rounded.RoundedSums.of(table)
            for stretch in stretches(segmented):
                run, out = self.pipeline.read(segmented, stretch, scored=False)
                own = Leaders._make(array[run.rows] for array in leaders)
                rounded.rank(self.pipeline.table, table, out.known, sums, own)
                shares[run.rows] = out.known_shares
                if hashes:
                    token_hashes[run.rows] = self._token_hashes(segmented, run)
                del run, out  # so that the next stretch gets their memory
            rows = np.flatnonzero(~leaders.is_sure)
            batch = Batch(batch.texts.take(rows))
        for scored in self.score(batch, hashes=hashes):
            places = rows[scored.rows]
            ranked.classes[places], ranked.probabilities[places] = scored.top(count)
            shares[places] = scored.known_shares
            if hashes:
                token_hashes[places] = scored.token_hashes
            if asked is not None:
                each = np.arange(len(places))
                ranked.margins[places] = scored.scores[each, scored.best] - scored.scores[each, asked[places]]
        return ranked

    def label_lists(self, batch: Batch, min_probability: float | None = None) -> LabelLists:
        """The labels that reach their cut-offs, or `min_probability` in place of those.

        A single-label model has none, and gives its likeliest label.
        """
        return self.lists_and_shares(batch, min_probability=min_probability)[0]

    def lists_and_shares(
        self, batch: Batch, top_k: int | None = None, min_probability: float | None = None
    ) -> tuple[LabelLists, Float64Array]:
        """As `label_lists`, with each record's known share. `top_k` also takes the place of the cut-offs."""
        top_k = top_k if self.is_multi_label else top_k or 1
        cutoffs = self.weights.cutoffs if top_k is None and min_probability is None else min_probability or 0.0
        parts, shares, rows, reached = [], np.empty(len(batch)), np.arange(len(batch)), None
        table = self._rounded if cutoffs is self.weights.cutoffs and batch.vectors is None else None
        if table and (least := least_scores(self.weights, table)) is not None:
            segmented, sums = self.analyzer.segment(batch.texts), rounded.RoundedSums.of(table)
            reached = Reached.of_size(len(batch))
            for stretch in stretches(segmented):
                run, out = self.pipeline.read(segmented, stretch, scored=False)
                own = Reached._make(array[run.rows] for array in reached)
                reach(self.pipeline.table, table, least, out.known, sums, own)
                shares[run.rows] = out.known_shares
                del run, out
            batch = Batch(batch.texts.take(rows := np.flatnonzero(~reached.is_sure)))
        for scored in self.score(batch):
            shares[rows[scored.rows]] = scored.known_shares
            if min_probability:
                scored.probabilities[scored.known_shares == 0] = 0
            parts.append(LabelLists.choose(scored.scores, scored.probabilities, cutoffs, top_k))
        exact = LabelLists.concatenate(parts)
        return reached.lists(exact) if reached else exact, shares

    def best(self, text: str) -> tuple[int, float, float]:
        """One raw text's likeliest class, its probability, and the text's known share."""
        return bound.run() if (bound := self._bound_to(text)) else self._best_of_long(text)

    def _best_of_long(self, text: str) -> tuple[int, float, float]:
        classes, probabilities, shares = self.rank(Batch(Strings.of([text])))[:3]
        return classes.item(), probabilities.item(), shares.item()

    def classify(self, text: str, labels: Sequence[Any] | None = None) -> Prediction | MultiLabelPrediction:
        """The answer for one raw text. `labels` stand in for the model's own."""
        labels, bound = labels or self.labels, self._bound_to(text)
        if not self.is_multi_label:
            best, probability, share = bound.run() if bound else self._best_of_long(text)
            is_given = not (least := self._own_threshold) or is_answered(probability, share, least)
            # A named tuple's own constructor would take a twentieth of the time.
            return tuple.__new__(Prediction, (labels[best] if is_given else None, probability))
        if bound:
            bound.run()
        out = bound.outputs if bound else next(self.score(Batch(Strings.of([text]))))
        scores, probabilities = out.scores[0], out.probabilities[0]
        classes = sorted((probabilities >= self.weights.cutoffs).nonzero()[0].tolist(), key=scores.item, reverse=True)
        return MultiLabelPrediction([labels[number] for number in classes], list(map(probabilities.item, classes)))

    def _bound_to(self, text: str) -> BoundPipeline | None:
        """This thread's pipeline with the text in place, unless that is too long."""
        data = text.encode("utf-8", "replace")
        if self.analyzer.needs_segmenter:
            segmented = self.analyzer.segment(Strings.of_bytes([data]))
            data = segmented.data[segmented.starts[0] : segmented.ends[0]].tobytes()
        if len(data) > LONGEST_BOUND_TEXT:
            return None
        try:
            bound: BoundPipeline = self._of_thread.bound
        except AttributeError:
            bound = self._of_thread.bound = BoundPipeline(self.pipeline, self._ranking_table)
        bound.load(data)
        return bound

    @functools.cached_property
    def pipeline(self) -> Pipeline:
        return Pipeline.of(self.analyzer, self.weights)

    @property
    def _ranking_table(self) -> RoundedTable | None:
        return None if self.is_multi_label else self._rounded

    @functools.cached_property
    def _rounded(self) -> RoundedTable | None:
        """The textbook methods stay exact, and a format 1 model keeps its answers."""
        is_allowed = self.settings.get("method") == "auto" and not self.is_format_1
        return RoundedTable.of(self.weights) if is_allowed else None

    @functools.cached_property
    def _own_threshold(self) -> float:
        return self.threshold()

    @functools.cached_property
    def _of_thread(self) -> threading.local:
        return threading.local()

    def __getstate__(self) -> dict[str, Any]:
        return {declared.name: getattr(self, declared.name) for declared in fields(self)}
