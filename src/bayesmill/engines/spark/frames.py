"""Counting the rows of a Spark DataFrame, in the user's own session. Spark Connect has no RDDs, so this uses none."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import functions, types

from bayesmill.corpus.records.batch import Batch
from bayesmill.counts import CountPlan, Counts
from bayesmill.engines.cluster.counting import Counting, KeyRange, reduce_counts
from bayesmill.engines.cluster.work import Task
from bayesmill.engines.spark.failures import explained, session_advice
from bayesmill.errors import BayesmillError

_TASK_MEMORY = 1 << 30
_PARTITIONS_A_REDUCER = 32
_RECORDS = "key long, value binary"


def is_connect(frame_or_session: Any) -> bool:
    return type(frame_or_session).__module__.startswith("pyspark.sql.connect.")


def named_column(frame: Any, name: str) -> Any:
    """The column of exactly this name. Spark would take a dot in it for a field of a struct."""
    if name not in frame.columns:
        raise BayesmillError(f"the DataFrame has no column {name!r}: its columns are {', '.join(frame.columns)}")
    return functions.col("`" + name.replace("`", "``") + "`")


def text_of(frame: Any, name: str) -> Any:
    column, kind = named_column(frame, name), frame.schema[name].dataType
    if not isinstance(kind, types.StringType):
        raise BayesmillError(f"the column {name!r} holds {kind.simpleString()}, not text: pick or cast the column")
    return column


@dataclass(frozen=True)
class _RecordRows:
    """A job's results, which stay on the executors' disks until they are read."""

    frame: Any

    def read(self, view: KeyRange) -> Iterator[bytes]:
        chosen = self.frame.where(functions.col("key").between(view.least, view.most))
        return (bytes(row.value) for row in chosen.toLocalIterator(prefetchPartitions=True))


def count_frame(frame: Any, plan: CountPlan, batches_of: Callable[[Any], Iterable[Batch]]) -> Counts:
    """`batches_of` turns each Arrow record batch of the frame into ours."""

    @contextmanager
    def submit(work: Counting) -> Iterator[_RecordRows]:
        def count(tables: Iterator[Any]) -> Iterator[Any]:
            batches = (batch for table in tables for batch in batches_of(table) if len(batch))
            for key, value in work.map(batches, Task.of(0, 1, partitions)):
                yield pa.record_batch({"key": [key], "value": [value]})

        records = frame.mapInArrow(count, _RECORDS)
        if work.reducers:  # by groups, since `mapInArrow` would get all of a reducer's buckets in one batch
            records = records.repartition(work.reducers, "key").groupBy("key").applyInPandas(_reduce, _RECORDS)
        try:
            records.persist(StorageLevel.DISK_ONLY).count()  # reading would run the tasks one by one
            yield _RecordRows(records)
        finally:
            records.unpersist()

    with explained(session_advice()):
        partitions = _partitions(frame)
        return Counting(plan, partitions // _PARTITIONS_A_REDUCER, _TASK_MEMORY).run(submit)


def _reduce(bucket: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(reduce_counts(zip(bucket["key"], bucket["value"], strict=True)), columns=["key", "value"])


def _partitions(frame: Any) -> int:
    if not is_connect(frame):
        return int(frame.rdd.getNumPartitions())
    # Connect does not tell, so this takes a pass. It names every column, as Spark makes fewer partitions of less data.
    numbered = frame.withColumn("partition", functions.spark_partition_id())
    last = numbered.agg(functions.max("partition"), *map(functions.count, frame.columns)).first()[0]
    return int(last or 0) + 1
