"""Counting and scoring the rows of a Spark DataFrame, in the user's own session. Its executors need bayesmill."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any

import pyarrow as pa
from pyspark.sql import functions, types

from bayesmill.corpus.records.arrow import from_arrow
from bayesmill.corpus.records.batch import Batch
from bayesmill.counts import CountPlan, Counts
from bayesmill.engines.cluster.counting import Counting
from bayesmill.engines.cluster.work import Results, Task, packed
from bayesmill.engines.spark.results import computed, explained, unpacked_once
from bayesmill.errors import BayesmillError
from bayesmill.model import Model
from bayesmill.model.labels import typed_labels

_TASK_MEMORY = 1 << 30
_PARTITIONS_A_REDUCER = 32
_LABEL_TYPES = {"str": "string", "int": "long", "float": "double", "bool": "boolean"}
_ADDED = ("prediction", "probability")


def named_column(frame: Any, name: str) -> Any:
    """The column of exactly this name. Spark would take a dot in it for a field of a struct."""
    if name not in frame.columns:
        raise BayesmillError(f"the DataFrame has no column {name!r}: its columns are {', '.join(frame.columns)}")
    return frame["`" + name.replace("`", "``") + "`"]


def text_of(frame: Any, name: str) -> Any:
    column, kind = named_column(frame, name), frame.schema[name].dataType
    if not isinstance(kind, types.StringType):
        raise BayesmillError(f"the column {name!r} holds {kind.simpleString()}, not text: pick or cast the column")
    return column


def count_frame(frame: Any, plan: CountPlan, batches_of: Callable[[Any], Iterable[Batch]]) -> Counts:
    """`batches_of` turns each Arrow record batch of the frame into ours."""

    def submit(work: Counting) -> AbstractContextManager[Results]:
        def count(tables: Iterator[Any]) -> Iterator[Any]:
            batches = (batch for table in tables for batch in batches_of(table) if len(batch))
            for key, value in work.map(batches, Task.of(0, 1, partitions)):
                yield pa.record_batch({"key": [key], "value": [value]})

        rows = frame.mapInArrow(count, "key long, value binary").rdd
        return computed(rows.map(lambda row: (row.key, bytes(row.value))), work.reducers)

    with explained():
        partitions = frame.rdd.getNumPartitions()
        return Counting(plan, partitions // _PARTITIONS_A_REDUCER, _TASK_MEMORY).run(submit)


def transform_frame(frame: Any, model: Model, text_column: str) -> Any:
    """The frame with the columns `prediction` and `probability`, arrays if multi-label. Only its texts go to Python."""
    texts = text_of(frame, text_column)
    for name in _ADDED:
        if name in map(str.lower, frame.columns):
            raise BayesmillError(f"the DataFrame has a column {name!r} already: rename or drop it")
    shipped = frame.sparkSession.sparkContext.broadcast(packed(model))
    labels, threshold = pa.array(typed_labels(model.labels, model.label_type)), model.threshold()

    def predict(column: pa.Array) -> pa.Array:
        ranked = unpacked_once(shipped.value).rank(Batch(from_arrow(column)))
        answers = labels.take(pa.array(ranked.classes[:, 0], mask=~ranked.answered(threshold)))
        return pa.StructArray.from_arrays([answers, pa.array(ranked.probabilities[:, 0])], _ADDED)

    def predict_lists(column: pa.Array) -> pa.Array:
        lists = unpacked_once(shipped.value).label_lists(Batch(from_arrow(column)))
        starts, items = pa.array(lists.starts, pa.int32()), (labels.take(lists.classes), pa.array(lists.probabilities))
        return pa.StructArray.from_arrays([pa.ListArray.from_arrays(starts, own) for own in items], _ADDED)

    label = _LABEL_TYPES[model.label_type]
    if model.is_multi_label:
        result = functions.arrow_udf(predict_lists, f"prediction array<{label}>, probability array<double>")(texts)
    else:
        result = functions.arrow_udf(predict, f"prediction {label}, probability double")(texts)
    return frame.withColumns({name: result[name] for name in _ADDED})
