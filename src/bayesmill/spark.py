"""The classifier as stages of a `pyspark.ml` Pipeline. A saved pipeline names this module and its classes."""

import dataclasses
import tempfile
from pathlib import Path
from typing import Any, Self

from bayesmill.api.classifier import Classifier
from bayesmill.errors import BayesmillError, import_extra

import_extra("pyspark", "spark")

from pyspark.ml import Estimator, Model
from pyspark.ml.param import Param, Params
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsReader, DefaultParamsWriter, MLWritable

from bayesmill.engines.spark.frames import is_connect, named_column
from bayesmill.engines.spark.scoring import AddedColumns, transform_frame
from bayesmill.model.labels import typed_labels

__all__ = ["SparkClassifier", "SparkClassifierModel"]

_CHUNK_BYTES = 1 << 14  # Spark reads 4,096 rows of Parquet at a time
_EXACT_IN_A_DOUBLE = 1 << 53

# Each parameter's default and its help.
_Declared = dict[str, tuple[Any, str]]
_SCORING: _Declared = {
    "inputCol": ("text", "The column of texts."),
    "predictionCol": ("prediction", "The column to add for the label, or '' for none."),
    # Spark's evaluators take any column named `probability` for a vector, whatever the metric.
    "probabilityCol": ("prediction_probability", "The column to add for that label's probability, or ''."),
    "knownShareCol": ("known_share", "The column to add for how much of the text the model knows, or ''."),
    "minProbability": (None, "Give no label under this probability. Default: the model's own threshold."),
}
_LABELS: _Declared = {
    "labelCol": ("label", "The column of labels, or of arrays of them."),
    "weightCol": (None, "The column of the rows' weights."),
}
_OPTIONS: _Declared = {
    field.name: (field.default, field.metadata.get("help", "The driver's threads."))
    for field in dataclasses.fields(Classifier)
}


def _as_tuple(value: Any) -> Any:
    """Options that repeat are tuples, which come back from JSON as lists."""
    return tuple(value) if isinstance(value, list) else value


class _Stage(Params, DefaultParamsReadable, MLWritable):
    def __init__(self, declared: _Declared, params: dict[str, Any]) -> None:
        super().__init__()
        for name, (_, doc) in declared.items():
            setattr(self, name, Param(self, name, doc, _as_tuple))
        self._setDefault(**{name: default for name, (default, _) in declared.items()})
        self.setParams(**params)

    def setParams(self, **params: Any) -> Self:
        if unknown := [name for name in params if not self.hasParam(name)]:
            names = ", ".join(param.name for param in self.params)
            raise BayesmillError(f"{type(self).__name__} has no parameter {unknown[0]!r}; it has {names}")
        self._set(**params)
        return self

    def write(self) -> Any:
        return _Writer(self)


class SparkClassifier(_Stage, Estimator):
    """An Estimator that learns from a column of raw texts.

    It takes the keywords of `Classifier`, `labelCol` and `weightCol`, and those of `SparkClassifierModel`.
    `explainParams()` lists them all.
    """

    def __init__(self, **params: Any) -> None:
        super().__init__(_SCORING | _LABELS | _OPTIONS, params)

    def _fit(self, dataset: Any) -> Any:
        value = self.getOrDefault
        classifier = Classifier(**{name: value(name) for name in _OPTIONS})
        classifier.fit(dataset, value("labelCol"), value("weightCol") or None, text_column=value("inputCol"))
        return self._copyValues(SparkClassifierModel(classifier)._resetUid(self.uid))


class SparkClassifierModel(_Stage, Model):
    """A fitted `Classifier` as a stage. It may have been trained anywhere.

    Its keywords are `inputCol`, `predictionCol`, `probabilityCol`, `knownShareCol` and `minProbability`.
    """

    def __init__(self, classifier: Any = None, **params: Any) -> None:
        super().__init__(_SCORING, params)
        self.classifier = classifier

    def _transform(self, dataset: Any) -> Any:
        value, model = self.getOrDefault, self.classifier.model_
        added = AddedColumns(value("predictionCol"), value("probabilityCol"), value("knownShareCol"))
        frame = transform_frame(dataset, model, value("inputCol"), value("minProbability"), added)
        if not added.prediction or model.label_type != "int":
            return frame
        if max(map(abs, typed_labels(model.labels, "int"))) > _EXACT_IN_A_DOUBLE:
            return frame
        doubles = "array<double>" if model.is_multi_label else "double"  # Spark's evaluators take nothing else
        return frame.withColumn(added.prediction, named_column(frame, added.prediction).cast(doubles))

    def write(self) -> Any:
        return _ModelWriter(self)

    @classmethod
    def read(cls) -> Any:
        return _ModelReader(cls)


class _Writer(DefaultParamsWriter):
    def _handleOverwrite(self, path: str) -> None:
        if is_connect(self.sparkSession):  # where the inherited method fails, for want of a JVM
            from pyspark.ml.connect.readwrite import RemoteMLWriter

            RemoteMLWriter.handleOverwrite(path, True)
        else:
            super()._handleOverwrite(path)


class _ModelWriter(_Writer):
    """The model file goes through Spark, as rows of Parquet, so that it reaches whatever storage the metadata does."""

    def saveImpl(self, path: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            self.instance.classifier.save(file := Path(folder, "model"))
            content = file.read_bytes()
        chunks = [(start, content[start : start + _CHUNK_BYTES]) for start in range(0, len(content), _CHUNK_BYTES)]
        super().saveImpl(path)
        self.sparkSession.createDataFrame(chunks, "start long, content binary").write.parquet(f"{path}/data")


class _ModelReader(DefaultParamsReader):
    def load(self, path: str) -> Any:
        stage = super().load(path)
        chunks = sorted(self.sparkSession.read.parquet(f"{path}/data").toLocalIterator())
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "model")).write_bytes(b"".join(content for _, content in chunks))
            stage.classifier = Classifier.load(file)
        return stage
