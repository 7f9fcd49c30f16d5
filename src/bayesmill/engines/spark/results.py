"""Records in an RDD: how counts are shuffled, how the driver reads them, and what it says when a task fails."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from py4j.protocol import Py4JJavaError
from pyspark import StorageLevel
from pyspark.errors import PySparkException

from bayesmill.engines.cluster.counting import reduce_counts
from bayesmill.engines.cluster.pack import cannot_run_python
from bayesmill.engines.cluster.work import Record, unpacked
from bayesmill.errors import BayesmillError

T = TypeVar("T")

_PARTS_AT_ONCE = 16
_OWN_ERROR = re.compile(
    r"^bayesmill\.errors\.BayesmillError: (.*?)(\n\n|\n\tat |\n SQLSTATE|\Z)", re.MULTILINE | re.DOTALL
)
_PYTHON_ERROR = re.compile(r"^Traceback .*\n(?: .*\n)+(.+)", re.MULTILINE)
_NO_PYTHON = re.compile(r"Cannot run program|No port number in pyspark\.daemon|Error from python worker")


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
    """For a broadcast. A worker outlives its tasks, so it loads a model once."""
    return unpacked(data)


@contextmanager
def computed(records: Any, reducers: int) -> Iterator[Partitions]:
    """Run the tasks behind an RDD of records, and with `reducers`, add up their counts."""
    if reducers:
        records = records.repartitionAndSortWithinPartitions(reducers, int).mapPartitions(reduce_counts)
    records.persist(StorageLevel.DISK_ONLY)._jrdd.count()  # PySpark's own count would pass them through Python again
    yield Partitions(records)
    records.unpersist()


@contextmanager
def explained(cluster_python: str | None = None) -> Iterator[None]:
    """Turn Spark's pages of stack frames into the one message that matters."""
    try:
        yield
    except (Py4JJavaError, PySparkException) as error:
        text = str(error)
        if own := _OWN_ERROR.search(text):
            raise BayesmillError(own[1].strip()) from None
        if _NO_PYTHON.search(text):
            raise BayesmillError(cannot_run_python(cluster_python)) from None
        if "cannot authenticate via" in text:
            raise BayesmillError("the cluster wants a Kerberos ticket: run kinit") from None
        if in_python := _PYTHON_ERROR.search(text):
            raise BayesmillError(f"a Spark task failed: {in_python[1]}") from error
        lines = [line for line in text.splitlines() if not line.startswith(("\t", "An error occurred while"))]
        raise BayesmillError(f"Spark failed: {' '.join(lines[:2]).removeprefix(': ')}") from error
