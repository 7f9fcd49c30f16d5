"""Turns batches into Counts. Threads, mappers and executors all count with this."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bayesmill.corpus.records.batch import Batch
from bayesmill.counts.cells import LABEL_MASK
from bayesmill.counts.counts import UNIT, Counts, joint_sketch
from bayesmill.counts.sample import Sampler
from bayesmill.counts.table import Table
from bayesmill.errors import BayesmillError
from bayesmill.features import Bags, Norm, Run, Vocabulary, Weighting, batch_runs, projected
from bayesmill.kernel import Array
from bayesmill.text import Analyzer, content_hashes


@dataclass(frozen=True)
class CountPlan:
    """What to count. It is all that an engine needs to know of a method."""

    analyzer: Analyzer = field(default_factory=Analyzer)
    weighting: Weighting = Weighting()
    samples: bool = False
    max_cells: int | None = None  # applied by the engine, once the counts are complete
    vocabulary: Vocabulary | None = None  # count these features alone, times their importance, then normalised
    norm: Norm = Norm()
    prepare: Callable[[Batch], Batch] | None = None  # may drop rows, or relabel them "FOLD<TAB>LABEL"


class Counter:
    """Any number of threads may add at once."""

    def __init__(self, plan: CountPlan, jobs: int = 1) -> None:
        self._plan = plan
        self._table = Table(jobs)
        self._sampler = Sampler()
        self._lock = threading.Lock()  # over the three below
        self._class_of: dict[str, int] = {}  # in order of arrival
        self._totals = np.zeros((2, 16), np.int64)  # documents and weight
        self._sketch = np.empty(0, np.uint64)

    def is_past(self, memory: float) -> bool:
        """Growing or finishing needs room for two more tables."""
        return 3 * self._table.nbytes > memory

    def add(self, batch: Batch) -> None:
        if self._plan.prepare is not None:
            batch = self._plan.prepare(batch)
        assert batch.labels is not None
        names, codes = batch.labels.names, batch.labels.codes
        scales = np.full(len(batch), float(UNIT)) if batch.weights is None else batch.weights * UNIT
        weights = np.rint(scales).astype(np.int64)
        totals = np.zeros((2, len(names)), np.int64)
        totals[0] = np.bincount(codes, minlength=len(names))
        np.add.at(totals[1], codes, weights)
        classes = self._add_classes(names, totals)[codes]
        for run in batch_runs(batch, self._plan.analyzer, self._plan.weighting):
            if batch.vectors is None:
                texts = run.tokens.texts()
                hashes = content_hashes(texts)
                with self._lock:
                    self._sketch = joint_sketch(self._sketch, hashes)
                if self._plan.samples:
                    self._sampler.add(run, texts, hashes, names, codes[run.rows], weights[run.rows])
            self._table.add_run(self._restricted(run), classes[run.rows], scales[run.rows])
            del run  # the next run then takes its memory

    def finish(self) -> Counts:
        """The counts. This uses the counter up."""
        labels = sorted(self._class_of)
        arrivals = np.array([self._class_of[label] for label in labels], np.int64)
        columns, totals = self._table.finish(np.argsort(arrivals)), np.ascontiguousarray(self._totals[:, arrivals])
        return Counts.of_columns(tuple(labels), totals, columns, self._sampler.finish(), self._sketch)

    def _add_classes(self, labels: Sequence[str], totals: Array) -> Array:
        """Add to the totals of the labels that are present, and give each its number here."""
        classes, present = np.zeros(len(labels), np.int64), np.flatnonzero(totals[0])
        with self._lock:
            known = self._class_of
            classes[present] = [known.setdefault(labels[code], len(known)) for code in present.tolist()]
            if len(known) > LABEL_MASK:
                raise BayesmillError(f"there are over {LABEL_MASK:,} labels: is --label-column right?")
            if len(known) > self._totals.shape[1]:
                self._totals = np.pad(self._totals, ((0, 0), (0, len(known))))
            for row in range(2):
                np.add.at(self._totals[row], classes[present], totals[row, present])
        return classes

    def _restricted(self, run: Run) -> Run:
        if self._plan.vocabulary is None:
            return run
        rows, bags = projected(run, self._plan.vocabulary, self._plan.norm), run.bags
        entries = rows.entries[: rows.starts[len(run)]]
        kept = Bags(rows.starts, bags.keys[entries], bags.tf, bags.first[entries], bags.order[entries], rows.values)
        return replace(run, bags=kept)
