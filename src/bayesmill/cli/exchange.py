"""`export` and `import`."""

from typing import Annotated

import click

from bayesmill.cli.declared import OUTPUT_FLAGS, Argument, ModelOutput, ModelPath, Option
from bayesmill.interop.options import ImportOptions
from bayesmill.progress import note


def export(
    model: ModelPath,
    output: Annotated[str, Option("The file to write, or -.", "FILE", OUTPUT_FLAGS)],
    format: Annotated[str, Option("Lines of label, word and log probability.", kind=click.Choice(["text"]))] = "text",
) -> None:
    """Write a model as a plain text file, which a few lines of any language can use."""
    from bayesmill.interop.exchange import export_model

    export_model(model, output)


def import_(
    file: Annotated[str, Argument("FILE", "A text model, or the folder that trainnb wrote.")],
    output: ModelOutput,
    options: ImportOptions,
) -> None:
    """Make a model from a plain text model, or from one of Mahout's."""
    from bayesmill.interop.exchange import import_model

    model = import_model(file, output, options)
    note(f"Wrote {output}: {len(model.labels):,} labels, {len(model.weights.keys):,} features.")
