"""The one loop that counts: for files, for texts in memory, and in the tasks of Hadoop and Spark."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from bayesmill.corpus.records.batch import Batch
from bayesmill.counts.counter import Counter, CountPlan
from bayesmill.counts.counts import Counts
from bayesmill.threads import in_order


def count_batches(plan: CountPlan, groups: Iterable[Iterable[Batch]], jobs: int = 1) -> Counts:
    """The counts of all the batches, within the plan's budget of cells. A thread takes one group at a time."""
    (counts,) = partial_counts(plan, groups, jobs)
    return counts.within(plan.max_cells)


def partial_counts(
    plan: CountPlan, groups: Iterable[Iterable[Batch]], jobs: int = 1, memory: float = math.inf
) -> Iterator[Counts]:
    """Counts that add up to those of all the batches. A new one is begun before counting would pass `memory` bytes."""
    counter, remaining, is_full = Counter(plan, jobs), iter(groups), True

    def add(group: Iterable[Batch]) -> None:
        for batch in group:
            counter.add(batch)

    def until_full() -> Iterator[Callable[[], None]]:
        nonlocal is_full
        for group in remaining:
            yield partial(add, group)
            if memory < math.inf and counter.is_past(memory):
                return
        is_full = False

    while is_full:
        for _ in in_order(until_full(), jobs):
            pass
        yield counter.flush() if is_full else counter.finish()
