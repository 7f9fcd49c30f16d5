"""What the functions for commands take alike: a model's file or a Classifier, and files, lists or a data frame."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from bayesmill.api.columns import (
    HeldBatch,
    JoinedColumns,
    column_names,
    is_spark_frame,
    labelled_batches,
    python_values,
    text_batches,
)
from bayesmill.api.label_input import label_input, matched_labels
from bayesmill.api.labelled import open_labelled
from bayesmill.api.schema import open_for_model, remembered_columns
from bayesmill.api.training import local_threads
from bayesmill.corpus import Corpus, ReadOptions, Source
from bayesmill.corpus.readers.layout.roles import named_columns
from bayesmill.engines.base import Engine
from bayesmill.engines.choice import open_engine
from bayesmill.engines.local import LocalEngine
from bayesmill.engines.options import EngineOptions
from bayesmill.errors import BayesmillError
from bayesmill.model import Model
from bayesmill.model.file import load_model
from bayesmill.model.labels import own_labels


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def model_paths(model: Any) -> list[str]:
    return [os.fspath(model)] if is_path(model) else []


def model_of(model: Any) -> Model:
    if is_path(model):
        return load_model(os.fspath(model))
    if not hasattr(type(model), "model_"):
        raise BayesmillError(f"the model must be a fitted Classifier or a file's path, not {type(model).__name__}")
    fitted: Model = model.model_
    return fitted


class Opened(NamedTuple):
    engine: Engine
    corpus: Corpus
    label_type: str = "str"  # as in Model
    ids: Sequence[Any] | None = None  # in memory, each record's: a data frame's id column, or else positions

    def id_of(self, own: str | int) -> Any:
        """A record with no id has its position. In files it is numbered from 1, as `predict` numbers it."""
        if isinstance(own, str):
            return own
        return own + 1 if self.ids is None else self.ids[own]


@dataclass(frozen=True)
class Data:
    """Files, or what Python holds.

    Attributes:
        inputs: Paths, texts or a data frame, whose columns are found as those of a file are.
        labels: For texts, their labels as `Classifier.fit` takes them; for a data frame, also a column's name.
        reading: How to read the files, or which columns of a data frame.
        running: Where to read the files.
        are_texts: Whether strings are texts even with no labels.
    """

    inputs: Any
    labels: Any
    reading: ReadOptions
    running: EngineOptions
    are_texts: bool = False

    @property
    def paths(self) -> list[str] | None:
        """None for data in memory."""
        if self.labels is not None or _is_frame(self.inputs):
            return None
        given = [self.inputs] if is_path(self.inputs) else self.inputs
        if isinstance(given, list | tuple) and all(map(is_path, given)):
            are_texts = self.are_texts and all(isinstance(item, str) for item in given)
            return None if are_texts else list(map(os.fspath, given))
        return None

    @contextmanager
    def labelled(
        self,
        outputs: Sequence[str | None],
        model: Model | None = None,
        *,
        repeatable: bool = False,
        check: bool = False,
    ) -> Iterator[Opened]:
        """With `check`, as on the command line, files from which no model can be meant are refused."""
        if (paths := self.paths) is None:
            yield self._in_memory(model, labelled=True)
            return
        opening = open_labelled(
            open_engine(self.running), paths, self.reading, outputs, model=model, repeatable=repeatable
        )
        with opening as (engine, corpus):
            if check:
                engine.expect_training_data(least_labels=2)
            yield Opened(engine, corpus)

    def unlabelled(self, outputs: Sequence[str | None], model: Model) -> Opened:
        if (paths := self.paths) is None:
            return self._in_memory(model, labelled=False)
        corpus = open_for_model(model, paths, self.reading, labelled=False, outputs=outputs)
        return Opened(open_engine(self.running), corpus)

    def _in_memory(self, model: Model | None, labelled: bool) -> Opened:
        if self.running.engine != "local":
            raise BayesmillError(f"the {self.running.engine} engine reads files: save the texts, and give their path")
        texts, labels, ids = (
            self._columns(model, labelled) if _is_frame(self.inputs) else (self.inputs, self.labels, None)
        )
        label_type = "str"
        if not labelled:
            batches = list(text_batches(texts))
        elif labels is None:
            raise BayesmillError("these texts have no labels: give them after the texts, or give a whole data frame")
        else:
            given = label_input(labels)
            coded, label_type, _ = matched_labels(given, model.labels, model.label_type) if model else given
            if model:
                coded = coded.renamed(own_labels(coded.names, model.labels, model.schema.class_names))
            batches = list(labelled_batches(texts, coded, None))
        named = range(sum(map(len, batches))) if ids is None else ids
        return Opened(LocalEngine(local_threads(self.running)), Corpus.of(map(HeldBatch, batches)), label_type, named)

    def _columns(self, model: Model | None, labelled: bool) -> tuple[Any, Any, list[Any] | None]:
        """The data frame's texts, labels and ids."""
        frame, labels = self.inputs, self.labels
        names = column_names(frame)
        reading = replace(self.reading, label_column=(labels,)) if isinstance(labels, str) else self.reading
        has_labels = labelled and (labels is None or isinstance(labels, str))
        source = Source("the data frame", 0, reading, has_labels, remembered=remembered_columns(model), keeps_ids=True)
        columns = named_columns(list(map(str, names)), source)
        parts = [frame[names[at]] for at in columns.text]
        texts = parts[0] if len(parts) == 1 else JoinedColumns(parts)
        if columns.indicators:
            chosen = [names[at] for at in columns.indicators]
            labels = frame.select(chosen) if hasattr(type(frame), "select") else frame[chosen]
        elif columns.label is not None:
            labels = frame[names[columns.label]]
        return texts, labels, None if columns.id is None else list(python_values(frame[names[columns.id]]))


def _is_frame(value: Any) -> bool:
    if is_spark_frame(value):
        raise BayesmillError("a Spark DataFrame is read as files here: write it as Parquet, and give its path")
    return hasattr(type(value), "columns")
