"""`predict`."""

import sys
from typing import Annotated

from bayesmill.cli.declared import FORMATS, OUTPUT_FLAGS, Argument, ModelPath, Option, Without
from bayesmill.corpus.options import ReadOptions
from bayesmill.engines.options import EngineOptions
from bayesmill.errors import BayesmillError


def predict(
    model: ModelPath,
    inputs: Annotated[tuple[str, ...], Argument("[INPUT...]", "As for train. Default: standard input.")] = (),
    *,
    texts: Annotated[tuple[str, ...], Option("A text to label. May repeat.", "TEXT", "--text")] = (),
    output: Annotated[str | None, Option(FORMATS, "OUT", OUTPUT_FLAGS)] = None,
    top_k: Annotated[int | None, Option("Give the K likeliest labels, each with its probability.", "K")] = None,
    min_probability: Annotated[
        float | None, Option("Give only labels that are this probable. Replaces the model's threshold.", "P")
    ] = None,
    keep: Annotated[
        tuple[str, ...], Option("Write only the rows that get this label, with all their columns. May repeat.", "LABEL")
    ] = (),
    reading: ReadOptions,
    running: Annotated[EngineOptions, Without(["memory"])],
) -> None:
    """Label texts: prints id, label and probability for each.

    A multi-label model gives the labels that reach their cut-offs; --top-k and --min-probability replace those.
    """
    if texts and (inputs or running.engine != "local"):
        raise BayesmillError("--text is labelled here, on its own: leave out the INPUT files and --engine")
    if not texts and not inputs and sys.stdin.isatty():
        raise BayesmillError("there is nothing to label: give INPUT files, --text TEXT, or - for standard input")
    from bayesmill.api import prediction

    if texts:
        prediction.predict_texts(model, texts, output, top_k, min_probability, keep=keep)
    else:
        prediction.predict(model, inputs or ["-"], output, top_k, min_probability, reading, running, keep=keep)
