"""Turns batches into Counts. Threads, mappers and executors all count with this."""

import itertools
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bayesmill.corpus.records.batch import Batch, Coded, Strings
from bayesmill.counts.cells import LABEL_MASK, Postings
from bayesmill.counts.counts import CORRECTIONS, REPEATS, UNIT, UNLABELLED, Counts, joint_sketch
from bayesmill.counts.examples import NO_LIMITS, ExampleCollector, ExampleLimits, Examples
from bayesmill.counts.memory import WORTH_RELEASING, release_memory
from bayesmill.counts.sampler import Sampler
from bayesmill.counts.table import CellTable
from bayesmill.errors import BayesmillError
from bayesmill.features import Bags, Norm, Run, Vocabulary, Weighting, batch_runs, projected
from bayesmill.kernel import Int64Array, IntArray
from bayesmill.text import Analyzer, content_hashes


@dataclass(frozen=True)
class CountPlan:
    """What to count. It is all that an engine needs to know of a method."""

    analyzer: Analyzer = field(default_factory=Analyzer)
    weighting: Weighting = Weighting()
    samples: bool = False  # gather the tuning sample and the examples
    max_cells: int | None = None  # applied by the engine, once the counts are complete
    vocabulary: Vocabulary | None = None  # count these features alone, times their importance, then normalised
    norm: Norm = Norm()
    prepare: Callable[[Batch], Batch] | None = None  # may drop records, relabel them, or give them their folds
    revise: Callable[[Counts], Counts] | None = None  # changes partial counts, before they are added up
    folds: int = 1
    example_limits: ExampleLimits = NO_LIMITS


class Counter:
    """Any number of threads may add at once.

    Labels are numbered as they arrive, after the corrections. The table's column is `number * folds + fold`.
    """

    def __init__(self, plan: CountPlan, jobs: int = 1) -> None:
        self._plan = plan
        self._jobs = jobs
        self._table = CellTable(jobs)
        self._labels: list[str] = []  # as they arrived
        self._sampler, self._examples = Sampler(self._labels), ExampleCollector(plan.example_limits)
        self._most_example_bytes = 0
        self._new_cells = 0  # that all the threads made while one lately added a batch
        self._lock = threading.Lock()  # over the labels, and the three below
        self._codes: dict[str, int] = {}  # places among the labels
        self._totals = np.zeros((2, CORRECTIONS * plan.folds), np.int64)  # each column's documents and weight
        self._sketch = np.empty(0, np.uint64)

    def memory_use(self) -> tuple[int, int]:
        """The bytes that a flush could free, and how many more it may take to add another batch and then flush.

        Examples lie in small arrays, whose memory malloc keeps after a flush. So the most that they have taken stays
        counted, and as much again for the gaps between them. Sorting texts takes room for two more copies.
        """
        examples, table = self._examples.nbytes, self._table.nbytes
        self._most_example_bytes = max(self._most_example_bytes, examples)
        more = self._table.peak_bytes(2 * self._new_cells) - table + 2 * (examples + self._sampler.nbytes)
        return table + 2 * self._most_example_bytes, more

    def add(self, batch: Batch) -> None:
        cells_before = len(self._table)
        if self._plan.prepare is not None:
            batch = self._plan.prepare(batch)
        labels = self._recoded(batch.labels_of().distinct())
        folds = np.zeros(len(batch), np.int64) if batch.folds is None else batch.folds
        scales = np.full(len(batch), float(UNIT)) if batch.weights is None else batch.weights * UNIT
        weights = np.rint(scales).astype(np.int64)
        postings = _postings(labels)
        postings = postings._replace(columns=postings.columns * self._plan.folds + folds[postings.documents])
        with self._lock:
            np.add.at(self._totals[0], postings.columns, postings.times)
            np.add.at(self._totals[1], postings.columns, postings.times * weights[postings.documents])
        for run in batch_runs(batch, self._plan.analyzer, self._plan.weighting):
            rows = run.rows
            if batch.vectors is None:
                self._add_texts(run, batch.texts.take(rows), labels.take(rows), folds[rows], weights[rows])
            own = postings.take(slice(*postings.documents.searchsorted((rows.start, rows.stop))))
            self._table.add_run(self._restricted(run), own._replace(documents=own.documents - rows.start), scales[rows])
            del run  # the next run then takes its memory
        self._new_cells = len(self._table) - cells_before

    def flush(self) -> Counts:
        """Makes room, by giving up the table. Texts stay unless they take more: most of them will yet be dropped."""
        examples = self._examples.flush() if self._examples.nbytes > self._table.nbytes else Examples()
        counts = self._counts(examples=examples)
        self._table, self._totals = CellTable(self._jobs), np.zeros_like(self._totals)
        return counts

    def finish(self) -> Counts:
        """The counts, but for what has been flushed. This uses the counter up."""
        counts = self._counts(examples=self._examples.flush(), sketch=self._sketch)
        return replace(counts, sample=self._sampler.finish(self._jobs))  # once the table's memory is free

    def _counts(self, **texts: Any) -> Counts:
        if self._table.nbytes > WORTH_RELEASING:
            release_memory()  # what the threads worked in, since this is the peak
        labels, folds = sorted(self._labels), self._plan.folds
        numbers = np.array([self._codes[label] for label in labels], np.int64) + CORRECTIONS, np.arange(CORRECTIONS)
        # The table's columns in the order of Counts: all the classes, then all the corrections.
        order = np.concatenate([(own * folds + np.arange(folds)[:, None]).ravel() for own in numbers])
        arrays, totals = self._table.finish(np.argsort(order)), np.ascontiguousarray(self._totals[:, order])
        width, columns = folds * len(labels), np.arange(len(order))
        if totals[0, width:].any():
            both = arrays.matrix(totals)
            matrix = both.regroup(np.where(columns < width, columns, -1), width, self._jobs)
            corrections = both.regroup(np.maximum(columns - width, -1), folds * CORRECTIONS, self._jobs)
        else:
            matrix, corrections = arrays.matrix(totals[:, :width]), None
        return Counts.of(
            labels,
            arrays.keys,
            arrays.strings(),
            matrix,
            corrections=corrections,
            folds=folds,
            jobs=self._jobs,
            **texts,
        )

    def _recoded(self, labels: Coded) -> Coded:
        """By places among all the labels so far, so that a run's work does not depend on how many there are."""
        codes, present = np.zeros(len(labels.names), np.int32), np.flatnonzero(np.bincount(labels.codes))
        names = list(map(labels.names.__getitem__, present.tolist()))
        with self._lock:
            known = self._codes
            new = dict.fromkeys(itertools.filterfalse(known.__contains__, names))
            known.update(zip(new, itertools.count(len(known))))
            self._labels += new
            width = (CORRECTIONS + len(known)) * self._plan.folds
            if width > LABEL_MASK:
                raise BayesmillError(
                    f"there are over {int(LABEL_MASK) // self._plan.folds:,} labels: is --label-column right?"
                )
            if width > self._totals.shape[1]:
                self._totals = np.pad(self._totals, ((0, 0), (0, width)))
        codes[present] = list(map(known.__getitem__, names))
        return Coded(self._labels, codes[labels.codes], labels.starts)

    def _add_texts(self, run: Run, raw: Strings, labels: Coded, folds: IntArray, weights: Int64Array) -> None:
        texts = run.tokens.texts()
        hashes = content_hashes(texts)
        with self._lock:
            self._sketch = joint_sketch(self._sketch, hashes)
        if self._plan.samples:
            self._sampler.add(run.tokens, texts, hashes, labels, folds, weights)
            self._examples.add(texts, raw.ends - raw.starts, hashes, labels, folds, weights)

    def _restricted(self, run: Run) -> Run:
        if self._plan.vocabulary is None:
            return run
        rows, bags = projected(run, self._plan.vocabulary, self._plan.norm), run.bags
        entries = rows.entries[: rows.starts[len(run)]]
        kept = Bags(rows.starts, bags.keys[entries], bags.tf, bags.first[entries], bags.order[entries], rows.values)
        return replace(run, bags=kept)


def _postings(labels: Coded) -> Postings:
    """One for each label of each document, and a correction for a document that has none or several."""
    columns = labels.codes.astype(np.int64) + CORRECTIONS
    if labels.starts is None:
        return Postings(np.arange(len(columns)), columns, np.ones(len(columns), np.int64))
    lengths = np.diff(labels.starts)
    documents, odd = np.repeat(np.arange(len(lengths)), lengths), np.flatnonzero(lengths != 1)
    places = labels.starts[odd]
    return Postings(
        np.insert(documents, places, odd),
        np.insert(columns, places, np.where(lengths[odd] == 0, UNLABELLED, REPEATS)),
        np.insert(np.ones_like(documents), places, np.abs(lengths[odd] - 1)),
    )
