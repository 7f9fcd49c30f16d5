"""`export` and `import`."""

from typing import Annotated

import click

from bayesmill.cli.declared import OUTPUT_FLAGS, Argument, ModelOutput, ModelPath, Option
from bayesmill.interop.options import ImportOptions
from bayesmill.progress import note


def export(
    model: ModelPath,
    output: Annotated[str, Option("The file to write, or -.", "FILE", OUTPUT_FLAGS)],
    format: Annotated[
        str | None,
        Option(
            "onnx holds the whole model, with its tokenizer; text is lines of label, word and log probability. "
            "Default: onnx for a FILE that ends in .onnx, else text.",
            kind=click.Choice(["onnx", "text"]),
        ),
    ] = None,
) -> None:
    """Write a model for other languages to use: as ONNX, or as a plain text file."""
    from bayesmill.interop.exchange import export_model

    export_model(model, output, format)


def import_(
    file: Annotated[str, Argument("FILE", "A text model, or the folder that trainnb wrote.")],
    output: ModelOutput,
    options: ImportOptions,
) -> None:
    """Make a model from a plain text model, or from one of Mahout's."""
    from bayesmill.interop.exchange import import_model

    model = import_model(file, output, options)
    note(f"Wrote {output}: {len(model.labels):,} labels, {len(model.weights.keys):,} features.")
