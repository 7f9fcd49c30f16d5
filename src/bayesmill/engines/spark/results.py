"""Records in an RDD: how counts are shuffled, and how the driver reads them."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from pyspark import StorageLevel

from bayesmill.engines.cluster.counting import reduce_counts
from bayesmill.engines.cluster.work import Record, unpacked

T = TypeVar("T")

_PARTS_AT_ONCE = 16


@dataclass(frozen=True)
class Partitions:
    """A job's results, which stay on the executors' disks until they are read."""

    records: Any

    def read(self, view: Callable[[Iterator[Record]], Iterable[T]], parts: Sequence[int] | None = None) -> Iterator[T]:
        parts = range(self.records.getNumPartitions()) if parts is None else parts
        for first in range(0, len(parts), _PARTS_AT_ONCE):
            chosen = list(parts[first : first + _PARTS_AT_ONCE])
            yield from self.records.context.runJob(self.records, lambda records: view(iter(records)), chosen)


@functools.lru_cache(maxsize=1)
def unpacked_once(data: bytes) -> Any:
    """A worker outlives its tasks, so it loads a model once."""
    return unpacked(data)


@contextmanager
def computed(records: Any, reducers: int) -> Iterator[Partitions]:
    """Run the tasks behind an RDD of records, and with `reducers`, add up their counts."""
    if reducers:
        records = records.repartitionAndSortWithinPartitions(reducers, int).mapPartitions(reduce_counts)
    records.persist(StorageLevel.DISK_ONLY)._jrdd.count()  # PySpark's own count would pass them through Python again
    yield Partitions(records)
    records.unpersist()
