"""The engine for one machine: threads over shards."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from bayesmill.corpus import Corpus, open_writer
from bayesmill.corpus.records.batch import Batch
from bayesmill.corpus.records.skipped import SkippedRows
from bayesmill.corpus.writers.slices import in_slices
from bayesmill.counts import CountPlan, Counts, count_batches
from bayesmill.engines.base import MapTask, S, totals_of
from bayesmill.progress import progress
from bayesmill.threads import core_count, in_order

T = TypeVar("T")

_SMALL_SHARD = 6 << 20  # bytes: its batches and their results can all wait in memory


class LocalEngine:
    def __init__(self, jobs: int | None = None) -> None:
        self._jobs = jobs or core_count()
        self._skipped = SkippedRows()

    def count(self, corpus: Corpus, plan: CountPlan) -> Counts:
        with self._groups(corpus, "Counting", light=True) as groups:
            return count_batches(plan, groups, self._jobs)

    def map(self, corpus: Corpus, task: MapTask, output: str | None, *, ids: bool = True) -> Counter[str]:
        totals = Counter[str]()
        with open_writer(output, ids=ids) as writer:
            for parts in self.results(corpus, partial(in_slices, task), "Writing", shown=bool(output)):
                for batch, columns in parts:
                    writer.write(batch, columns)
                    totals.update(totals_of(columns))
        return totals

    def summarise(self, corpus: Corpus, task: Callable[[Batch], S], *, ordered: bool = False) -> S | None:
        total = None
        for part in self.results(corpus, task, "Scoring"):
            total = part if total is None else total + part
        return total

    def results(self, corpus: Corpus, task: Callable[[Batch], T], doing: str, *, shown: bool = True) -> Iterator[T]:
        """The task's result for each batch, in order."""

        def run(batches: Iterable[Batch]) -> list[T]:
            return list(map(task, batches))

        with self._groups(corpus, doing, shown=shown) as groups:
            for results in in_order((partial(run, group) for group in groups), self._jobs):
                yield from results

    @contextmanager
    def _groups(
        self, corpus: Corpus, doing: str, *, light: bool = False, shown: bool = True
    ) -> Iterator[Iterator[Iterable[Batch]]]:
        """The batches that hold records, in groups for a thread to take. `light` work leaves no results that wait."""
        stopped, skipped = threading.Event(), []

        def tracked(batches: Iterable[Batch]) -> Iterator[Batch]:
            for batch in batches:
                if stopped.is_set():
                    break
                if len(batch):
                    yield batch
                if batch.skipped:
                    skipped.append(Counter(batch.skipped))
                advance(batch.source_bytes)

        def groups() -> Iterator[Iterable[Batch]]:
            enough_to_share = light and len(corpus.shards) >= 2 * self._jobs
            for shard in corpus.shards:
                if shard.size and (shard.size <= _SMALL_SHARD or enough_to_share):
                    yield tracked(shard.batches())
                else:  # one long stream: this thread reads it, and the others take a batch each
                    yield from (tracked([batch]) for batch in shard.batches())

        with progress(doing, corpus.size, shown) as advance:
            try:
                yield groups()
            finally:
                stopped.set()
        self._skipped.report(sum(skipped, Counter()))
