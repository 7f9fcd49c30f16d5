"""`train`, `update` and `merge`."""

from typing import Annotated

from bayesmill.cli.declared import Argument, Inputs, ModelOutput, ModelPath, Only
from bayesmill.cli.printing import announce
from bayesmill.corpus.options import ReadOptions
from bayesmill.engines.options import EngineOptions
from bayesmill.training_options import TrainOptions


def train(
    inputs: Inputs, output: ModelOutput, options: TrainOptions, reading: ReadOptions, running: EngineOptions
) -> None:
    """Train a model on labelled text."""
    from bayesmill.api import training

    announce(training.train(inputs, output, options, reading, running, check=True), output)


def update(model: ModelPath, inputs: Inputs, output: ModelOutput, reading: ReadOptions, running: EngineOptions) -> None:
    """Add more labelled text to an --updatable model."""
    from bayesmill.api import training

    announce(training.update(model, inputs, output, reading, running), output)


def merge(
    models: Annotated[tuple[str, ...], Argument("MODEL...", "Model files, or globs.")],
    output: ModelOutput,
    reading: Annotated[ReadOptions, Only(["labels"])],
    running: Annotated[EngineOptions, Only(["jobs", "memory"])],
) -> None:
    """Join --updatable models into the one that all their texts would make."""
    from bayesmill.api import training

    announce(training.merge(models, output, running.jobs, reading.labels, running.memory), output)
