"""Adding a model's answers to a Spark DataFrame. Only its texts go to Python."""

import functools
import tempfile
import uuid
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import pandas as pd
import pyarrow as pa
from pyspark.sql import functions

from bayesmill.corpus.records.arrow import from_arrow
from bayesmill.corpus.records.batch import Batch
from bayesmill.engines.cluster.work import packed
from bayesmill.engines.spark.frames import is_connect, text_of
from bayesmill.engines.spark.results import unpacked_once
from bayesmill.errors import BayesmillError
from bayesmill.model import Model
from bayesmill.model.file import load_model, save_model
from bayesmill.model.labels import typed_labels
from bayesmill.model.model import check_min_probability

_LABEL_TYPES = {"str": "string", "int": "long", "float": "double", "bool": "boolean"}
_uploads: WeakKeyDictionary[Model, dict[Any, str]] = WeakKeyDictionary()  # its file's name in each Connect session


class AddedColumns(NamedTuple):
    """Their names. One with an empty name is left out."""

    prediction: str = "prediction"
    probability: str = "probability"
    known_share: str = "known_share"


def transform_frame(
    frame: Any, model: Model, text_column: str, min_probability: float | None, added: AddedColumns | None = None
) -> Any:
    """The frame with the added columns. From a multi-label model, the first two hold arrays."""
    check_min_probability(min_probability)
    texts, taken = text_of(frame, text_column), set(map(str.lower, frame.columns))
    fields = {field: name for field, name in (added or AddedColumns())._asdict().items() if name}
    for name in fields.values():
        if name.lower() in taken:
            raise BayesmillError(f"the DataFrame has a column {name!r} already: rename or drop it")
        taken.add(name.lower())
    shipped, labels = _ship(model, frame), pa.array(typed_labels(model.labels, model.label_type))

    def predict(column: pd.Series) -> pd.DataFrame:
        answers = _answers(shipped(), Batch(from_arrow(pa.array(column))), labels, min_probability)
        return pd.DataFrame(dict(zip(AddedColumns._fields, map(pd.arrays.ArrowExtensionArray, answers), strict=True)))

    label, probability = _LABEL_TYPES[model.label_type], "double"
    if model.is_multi_label:
        label, probability = f"array<{label}>", "array<double>"
    result = functions.pandas_udf(predict, f"prediction {label}, probability {probability}, known_share double")(texts)
    whole = f"answers_{uuid.uuid4().hex}"  # so that the query holds the function once
    parts = {name: functions.col(whole)[field] for field, name in fields.items()}
    return frame.withColumn(whole, result).withColumns(parts).drop(whole)


def _answers(model: Model, batch: Batch, labels: pa.Array, min_probability: float | None) -> list[pa.Array]:
    if model.is_multi_label:
        lists, shares = model.lists_and_shares(batch, min_probability=min_probability)
        starts, items = pa.array(lists.starts, pa.int32()), (labels.take(lists.classes), pa.array(lists.probabilities))
        return [*(pa.ListArray.from_arrays(starts, own) for own in items), pa.array(shares)]
    ranked = model.rank(batch)
    classes = pa.array(ranked.classes[:, 0], mask=~ranked.answered(model.threshold(min_probability)))
    return [labels.take(classes), pa.array(ranked.probabilities[:, 0]), pa.array(ranked.known_shares)]


def _ship(model: Model, frame: Any) -> Callable[[], Model]:
    """Send the model to the executors, without its counts. A worker gets it from the function that this returns."""
    session = frame.sparkSession
    if not is_connect(frame):
        broadcast = session.sparkContext.broadcast(packed(replace(model, counts=None)))
        return lambda: unpacked_once(broadcast.value)
    # Connect has no broadcasts. A query must fit in one message, but only a batch query sees the session's files.
    if frame.isStreaming:
        return functools.partial(unpacked_once, packed(replace(model, counts=None)))
    names = _uploads.setdefault(model, {})
    if session not in names:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"{uuid.uuid4().hex}.model")
            save_model(replace(model, counts=None), str(path))
            session.addArtifacts(str(path), file=True)
        names[session] = path.name
    return functools.partial(_uploaded, names[session])


@functools.lru_cache(maxsize=1)
def _uploaded(name: str) -> Model:
    from pyspark import SparkFiles  # which a client for Connect alone lacks

    return load_model(SparkFiles.get(name))
