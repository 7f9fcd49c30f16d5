"""`predict`."""

import sys
from typing import Annotated

import typer

from bayesmill.cli.declared import FORMATS, ModelPath
from bayesmill.corpus.options import ReadOptions
from bayesmill.engines.options import EngineOptions
from bayesmill.errors import BayesmillError


def predict(
    model: ModelPath,
    inputs: Annotated[
        list[str] | None, typer.Argument(metavar="[INPUT...]", help="As for train. Default: standard input.")
    ] = None,
    *,
    texts: Annotated[list[str] | None, typer.Option("--text", help="A text to label. May repeat.")] = None,
    output: Annotated[str | None, typer.Option("--output", "-o", metavar="OUT", help=FORMATS)] = None,
    top_k: Annotated[int, typer.Option(metavar="K", help="Give this many labels, each with its probability.")] = 1,
    min_probability: Annotated[float, typer.Option(metavar="P", help="Leave less probable labels empty.")] = 0.0,
    reading: ReadOptions,
    running: EngineOptions,
) -> None:
    """Label texts: prints id, label and probability for each."""
    if texts and (inputs or running.engine != "local"):
        raise BayesmillError("--text is labelled here, on its own: leave out the INPUT files and --engine")
    if not texts and not inputs and sys.stdin.isatty():
        raise BayesmillError("there is nothing to label: give INPUT files, --text TEXT, or - for standard input")
    from bayesmill.api import prediction

    if texts:
        prediction.predict_texts(model, texts, output, top_k, min_probability)
    else:
        prediction.predict(model, inputs or ["-"], output, top_k, min_probability, reading, running)
