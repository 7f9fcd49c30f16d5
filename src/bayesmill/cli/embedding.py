"""`embed`."""

from typing import Annotated

from bayesmill.cli.declared import OUTPUT_FLAGS, Inputs, Only, Option
from bayesmill.corpus.options import ReadOptions
from bayesmill.engines.options import EngineOptions
from bayesmill.progress import note
from bayesmill.vectors.options import EmbedOptions


def embed(
    inputs: Inputs,
    output: Annotated[
        str,
        Option("word2vec's text format; binary for .bin.", "VECTORS", OUTPUT_FLAGS),
    ],
    options: EmbedOptions,
    reading: ReadOptions,
    running: Annotated[EngineOptions, Only(["jobs"])],
) -> None:
    """Train word vectors on text, labelled or not, for train --vectors."""
    from bayesmill.api import embedding

    words, dimensions = embedding.embed(inputs, output, options, reading, running.jobs).matrix.shape
    note(f"Wrote {output}: {words:,} words in {dimensions} dimensions.")
