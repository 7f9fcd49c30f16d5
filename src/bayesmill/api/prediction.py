"""`predict`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayesmill.corpus import open_corpus, open_writer, protect_inputs
from bayesmill.corpus.options import ReadOptions
from bayesmill.corpus.records.batch import Batch, Coded, Strings
from bayesmill.engines.choice import open_engine
from bayesmill.engines.options import EngineOptions
from bayesmill.errors import BayesmillError
from bayesmill.kernel import Array
from bayesmill.model import Model
from bayesmill.model.file import load_model


@dataclass(frozen=True)
class Predict:
    """The task that engines run on each batch."""

    model: Model
    top_k: int = 1
    min_probability: float = 0.0

    def __post_init__(self) -> None:
        if self.top_k < 1:
            raise BayesmillError(f"--top-k must be at least 1, not {self.top_k}")
        if not 0 <= self.min_probability <= 1:
            raise BayesmillError(f"--min-probability must be from 0 to 1, not {self.min_probability}")

    def __call__(self, batch: Batch) -> dict[str, Coded | Array]:
        classes, probabilities = self.model.top(batch, self.top_k)
        names = (*self.model.labels, "")
        classes[probabilities < self.min_probability] = len(names) - 1
        columns: dict[str, Coded | Array] = {}
        for rank in range(classes.shape[1]):
            suffix = f"_{rank + 1}" if rank else ""
            columns["label" + suffix] = Coded(names, np.ascontiguousarray(classes[:, rank]))
            columns["probability" + suffix] = np.ascontiguousarray(probabilities[:, rank])
        return columns


def predict(
    model: str,
    inputs: Sequence[str],
    output: str | None = None,
    top_k: int = 1,
    min_probability: float = 0.0,
    reading: ReadOptions = ReadOptions(),
    running: EngineOptions = EngineOptions(),
) -> None:
    protect_inputs(output, [model])
    task = Predict(load_model(model), top_k, min_probability)
    open_engine(running).map(open_corpus(inputs, reading, labelled=False, outputs=[output]), task, output)


def predict_texts(
    model: str, texts: Sequence[str], output: str | None = None, top_k: int = 1, min_probability: float = 0.0
) -> None:
    protect_inputs(output, [model])
    task, batch = Predict(load_model(model), top_k, min_probability), Batch(Strings.of(texts))
    with open_writer(output) as writer:
        writer.write(batch, task(batch))
