"""`suggest` and `audit`."""

from typing import Annotated

from bayesmill.cli.declared import FORMATS, OUTPUT_FLAGS, Inputs, ModelPath, Only, Option, Without
from bayesmill.cli.evaluation import Fitting, Running
from bayesmill.corpus.options import ReadOptions
from bayesmill.evaluation.options import SUGGESTIONS, SUSPECTS, FoldOptions
from bayesmill.progress import note
from bayesmill.training_options import TrainOptions

Sheet = Annotated[str, Option(FORMATS, "SHEET", OUTPUT_FLAGS)]
Top = Annotated[int, Option("Write at most N rows.", "N")]
_FEW_ROWS = 1000


def suggest(
    model: ModelPath,
    inputs: Inputs,
    *,
    output: Sheet,
    top: Top = SUGGESTIONS,
    exclude: Annotated[tuple[str, ...], Option("Leave out these texts and their copies. May repeat.", "INPUT")] = (),
    reading: ReadOptions,
    running: Running,
) -> None:
    """Write the texts most worth labelling next, as a sheet to fill in and train on."""
    from bayesmill.api import labelling

    rows = labelling.suggest(model, inputs, output, top=top, exclude=exclude, reading=reading, running=running)
    if rows:
        note(f"Wrote {output}: {len(rows):,} to label. Fill in its label column, and add it to the inputs of train.")
    else:
        note(f"Wrote {output}, with no rows: there is no text left to label.")


def audit(
    inputs: Inputs,
    *,
    output: Sheet,
    top: Top = SUSPECTS,
    folding: Annotated[FoldOptions, Only(["folds", "seed"])],
    options: Annotated[TrainOptions, Without(["updatable", "precision"])],
    reading: ReadOptions,
    running: Fitting,
) -> None:
    """Write the rows whose label is probably wrong, the most suspect first."""
    from bayesmill.api import labelling

    found = labelling.audit(
        inputs, folding, options, output=output, top=top, reading=reading, running=running, check=True
    )
    note(
        f"About {found.estimated_errors:,} of the {found.documents:,} rows "
        f"({found.estimated_errors / found.documents:.1%}) seem wrongly labelled. "
        f"Models that did not see them would label {found.disputed:,} otherwise."
    )
    if found.estimated_errors and found.documents < _FEW_ROWS:
        note("With so few rows the models often err themselves, so fewer labels than that are likely to be wrong.")
    note(f"Wrote {output}: {len(found.suspects):,} to check, the most suspect first.")
