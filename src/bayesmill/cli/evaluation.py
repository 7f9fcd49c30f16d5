"""`evaluate`, `compare` and `cv`."""

from typing import Annotated

from bayesmill.cli.declared import Argument, Inputs, Json, ModelPath, Option, Without
from bayesmill.cli.printing import print_json
from bayesmill.corpus.options import ReadOptions
from bayesmill.engines.options import EngineOptions
from bayesmill.evaluation.options import FoldOptions
from bayesmill.progress import note
from bayesmill.training_options import TrainOptions

Html = Annotated[str | None, Option("Also write a report: one self-contained page.", "FILE")]
Running = Annotated[EngineOptions, Without(["overwrite", "memory"])]
Fitting = Annotated[EngineOptions, Without(["overwrite"])]


def evaluate(
    model: ModelPath, inputs: Inputs, *, json: Json = False, html: Html = None, reading: ReadOptions, running: Running
) -> None:
    """Measure a model on labelled text."""
    from bayesmill.api import evaluation
    from bayesmill.cli.evaluation_text import evaluation_text, warn

    result = evaluation.evaluate(model, inputs, html=html, reading=reading, running=running)
    if json:
        print_json(result.to_dict())
        warn(result)
    else:
        print(evaluation_text(result))


def compare(
    old: Annotated[str, Argument("OLD", "A model file.")],
    new: Annotated[str, Argument("NEW", "The model that might replace it.")],
    inputs: Inputs,
    *,
    json: Json = False,
    reading: ReadOptions,
    running: Running,
) -> None:
    """Show what a new model fixes and breaks, and whether that is more than chance."""
    from bayesmill.api import evaluation
    from bayesmill.cli.comparison_text import comparison_text, overlap_warnings

    result = evaluation.compare(old, new, inputs, reading=reading, running=running)
    if json:
        print_json(result.to_dict())
    else:
        print(comparison_text(result))
    for warning in overlap_warnings(result):
        note(warning)


def cv(
    inputs: Inputs,
    *,
    json: Json = False,
    html: Html = None,
    folding: FoldOptions,
    options: Annotated[TrainOptions, Without(["method", "alpha", "updatable"])],
    reading: ReadOptions,
    running: Fitting,
) -> None:
    """Cross-validate on labelled text, and compare methods."""
    from bayesmill.api import evaluation
    from bayesmill.cli.evaluation_text import cross_validation_text, warn

    result = evaluation.cross_validate(
        inputs, folding, options, html=html, reading=reading, running=running, check=True
    )
    if json:
        print_json(result.to_dict())
        warn(result.best.pooled)
    else:
        print(cross_validation_text(result))
