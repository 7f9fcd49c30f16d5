"""`Classifier.fit` on a Spark DataFrame."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from pyspark.sql import types

from bayesmill.api.columns import checked_weights, labelled_batches
from bayesmill.api.label_input import label_input
from bayesmill.api.learner import Learner
from bayesmill.corpus.records.batch import Batch
from bayesmill.engines.spark.frames import count_frame, named_column, text_of
from bayesmill.errors import BayesmillError
from bayesmill.model.training import Recipe

_LABEL_TYPES = (
    (types.StringType, "str"),
    (types.BooleanType, "bool"),
    (types.IntegralType, "int"),
    (types.FloatType | types.DoubleType, "float"),
)


def learn_frame(recipe: Recipe, frame: Any, text: str, label: Any, weight: Any, jobs: int) -> Learner:
    """`text`, `label` and `weight` name columns."""
    if not (isinstance(label, str) and isinstance(weight, str | None)):
        raise BayesmillError("with a Spark DataFrame, give the labels and sample_weight as names of its columns")
    columns = [text_of(frame, text).alias("text"), named_column(frame, label).alias("label")]
    if weight is not None:
        columns.append(named_column(frame, weight).cast("double").alias("weight"))
    kind = frame.schema[label].dataType
    item = kind.elementType if isinstance(kind, types.ArrayType) else kind
    label_type = next((name for spark_type, name in _LABEL_TYPES if isinstance(item, spark_type)), None)
    if label_type is None:
        raise BayesmillError(f"the column {label!r} holds {kind.simpleString()}: cast the labels to strings")
    count = partial(count_frame, frame.select(*columns), batches_of=partial(_batches, label))
    return Learner.of_model(replace(recipe, label_type=label_type).train(count, jobs), jobs)


def _batches(label: str, table: Any) -> Iterator[Batch]:
    try:
        labels = label_input(table["label"], matrices=False).coded
    except BayesmillError:  # which names a place in this batch, of no use to the caller
        raise BayesmillError(f"a row has no label in the column {label!r}: filter such rows out") from None
    weights = checked_weights(table["weight"], len(table)) if "weight" in table.column_names else None
    return labelled_batches(table["text"], labels, weights)
