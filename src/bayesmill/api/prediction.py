"""`predict`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayesmill.corpus import Column, open_writer, protect_inputs
from bayesmill.corpus.options import ReadOptions
from bayesmill.corpus.records.batch import Batch, Coded, Strings
from bayesmill.corpus.records.lists import Lists
from bayesmill.corpus.writers.slices import in_slices
from bayesmill.engines.options import EngineOptions
from bayesmill.errors import BayesmillError
from bayesmill.model import Model
from bayesmill.model.file import load_model
from bayesmill.model.schema import Schema
from bayesmill.progress import note

MOST_RANKS = 10_000
_RANKS_AT_ONCE = 1 << 20  # records times ranks
_LETS_MANY_THROUGH = 0.01  # under this probability, a text may be given nearly every label
SEPARATOR = "|"
_CLASSES_NAMED = 10


@dataclass(frozen=True)
class Predict:
    """The task that engines run on each batch."""

    model: Model
    top_k: int | None = None
    min_probability: float | None = None

    def __post_init__(self) -> None:
        if self.top_k is not None and self.top_k < 1:
            raise BayesmillError(f"--top-k must be at least 1, not {self.top_k}")
        if self.ranks > MOST_RANKS:
            raise BayesmillError(
                f"--top-k gives at most {MOST_RANKS:,} labels for a text, not {self.top_k:,}: lower it"
            )
        if not 0 <= (self.min_probability or 0) <= 1:
            raise BayesmillError(f"--min-probability must be from 0 to 1, not {self.min_probability}")

    @property
    def ranks(self) -> int:
        return min(self.top_k or 1, len(self.model.labels))

    @property
    def most_rows(self) -> int:
        least = self.min_probability
        if self.model.is_multi_label and self.top_k is None and least is not None and least < _LETS_MANY_THROUGH:
            return max(_RANKS_AT_ONCE // len(self.model.labels), 1)
        return _RANKS_AT_ONCE // self.ranks

    def __call__(self, batch: Batch) -> dict[str, Column]:
        return self._lists(batch) if self.model.is_multi_label else self._ranks(batch)

    def _lists(self, batch: Batch) -> dict[str, Column]:
        starts, classes, probabilities = self.model.label_lists(batch, self.top_k, self.min_probability)
        labels = Coded(self.model.labels, classes)
        return {"labels": Lists(starts, labels, SEPARATOR), "probabilities": Lists(starts, probabilities, SEPARATOR)}

    def _ranks(self, batch: Batch) -> dict[str, Column]:
        classes, probabilities = self.model.top(batch, self.ranks)
        names = Strings.of([*self.model.labels, ""])
        classes[probabilities < (self.min_probability or 0)] = len(names) - 1
        columns: dict[str, Column] = {}
        for rank in range(classes.shape[1]):
            suffix = f"_{rank + 1}" if rank else ""
            columns["label" + suffix] = names.take(classes[:, rank])
            columns["probability" + suffix] = np.ascontiguousarray(probabilities[:, rank])
        return columns


def predict(
    model: str,
    inputs: Sequence[str],
    output: str | None = None,
    top_k: int | None = None,
    min_probability: float | None = None,
    reading: ReadOptions = ReadOptions(),
    running: EngineOptions = EngineOptions(),
) -> None:
    from bayesmill.api.schema import (
        note_columns,
        open_for_model,
    )  # the readers, which `predict_texts` need not wait for
    from bayesmill.engines.choice import open_engine

    protect_inputs(output, [model])
    task = Predict(load_model(model), top_k, min_probability)
    corpus = open_for_model(task.model, inputs, reading, labelled=False, outputs=[output])
    open_engine(running).map(corpus, task, output)
    if task.model.schema.text_columns:
        note_columns(task.model.schema, corpus.describe(), reading)
    _note_class_names(task.model.schema)


def predict_texts(
    model: str,
    texts: Sequence[str],
    output: str | None = None,
    top_k: int | None = None,
    min_probability: float | None = None,
) -> None:
    protect_inputs(output, [model])
    task, batch = Predict(load_model(model), top_k, min_probability), Batch(Strings.of(texts))
    with open_writer(output) as writer:
        for part, columns in in_slices(task, batch):
            writer.write(part, columns)
    _note_class_names(task.model.schema)


def _note_class_names(schema: Schema) -> None:
    """Predictions keep the numbers, which programs compare with their data's."""
    if names := [schema.shown(label) for label, _ in schema.class_names[:_CLASSES_NAMED]]:
        more = "; `bayesmill inspect` lists all" * (len(schema.class_names) > _CLASSES_NAMED)
        note(f"Labels: {', '.join(names)}{more}.")
