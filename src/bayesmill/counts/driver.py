"""The one loop that counts: for files, for texts in memory, and in the tasks of Hadoop and Spark."""

import math
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from bayesmill.corpus.records.batch import Batch
from bayesmill.counts.buckets import spilled_sum
from bayesmill.counts.counter import Counter, CountPlan
from bayesmill.counts.counts import Counts
from bayesmill.counts.memory import fits, require_memory, threads_that_fit
from bayesmill.threads import in_order

_WORTH_SPILLING = 16 << 20  # bytes


def count_batches(plan: CountPlan, groups: Iterable[Iterable[Batch]], jobs: int = 1, keeps_all: bool = False) -> Counts:
    """The counts of all the batches, within the plan's budget of cells. A thread takes one group at a time.

    What memory cannot hold is spilled to a temporary file. With `keeps_all`, the budget is applied only if memory has
    no room for all the cells.
    """
    jobs = threads_that_fit(jobs)
    counting = _Counting(plan, groups, jobs)
    first = [next(counting)]
    if counting.is_finished and keeps_all:
        return first[0]
    if counting.is_finished and fits(_selection_bytes(first[0], plan.max_cells)):
        return first[0].within(plan.max_cells)

    def parts() -> Iterator[Counts]:
        yield first.pop()
        yield from counting

    return spilled_sum(parts(), plan.max_cells, jobs, keeps_all)


def partial_counts(
    plan: CountPlan, groups: Iterable[Iterable[Batch]], jobs: int = 1, memory: float = math.inf
) -> Iterator[Counts]:
    """Counts that add up to those of all the batches. A new one is begun before counting would pass `memory` bytes."""
    return _Counting(plan, groups, jobs, memory)


class _Counting(Iterator[Counts]):
    def __init__(self, plan: CountPlan, groups: Iterable[Iterable[Batch]], jobs: int, memory: float = math.inf) -> None:
        self._counter, self._groups, self._jobs, self._memory = Counter(plan, jobs), iter(groups), jobs, memory
        self._revise = plan.revise or (lambda counts: counts)
        self._begun: deque[Iterator[Batch]] = deque()  # groups that were left when memory was full
        self._is_full = threading.Event()
        self.is_finished = False

    def __next__(self) -> Counts:
        if self.is_finished:
            raise StopIteration
        self._is_full.clear()
        for _ in in_order(self._until_full(), self._jobs):
            pass
        self.is_finished = not self._is_full.is_set()
        return self._revise(self._counter.finish() if self.is_finished else self._counter.flush())

    def _until_full(self) -> Iterator[Callable[[], None]]:
        while not self._is_full.is_set():
            if (group := self._begun.popleft() if self._begun else next(self._groups, None)) is None:
                return
            yield partial(self._add, iter(group))

    def _add(self, group: Iterator[Batch]) -> None:
        counter = self._counter
        while not self._is_full.is_set():
            if (batch := next(group, None)) is None:
                return
            counter.add(batch)
            held, more = counter.memory_use()
            if held + more > self._memory:
                self._is_full.set()
            elif held < _WORTH_SPILLING:
                require_memory(more, "counting")
            elif not fits(more):
                self._is_full.set()
        self._begun.append(group)


def _selection_bytes(counts: Counts, max_cells: int | None) -> int:
    cells = len(counts.classes)
    return (
        0
        if max_cells is None or cells <= max_cells
        else counts.feature_bytes * max_cells // cells + 32 * len(counts.keys)
    )
