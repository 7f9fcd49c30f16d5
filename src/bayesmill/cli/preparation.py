"""`prepare`, `words` and `split`."""

from typing import Annotated

import typer

from bayesmill.cli.declared import FORMATS, Inputs, Only
from bayesmill.corpus.options import ReadOptions
from bayesmill.engines.options import EngineOptions
from bayesmill.progress import note
from bayesmill.training_options import TrainOptions

_CUTTING = ("tokenizer", "punctuation", "stop_words", "user_dictionary", "drop_numbers", "min_length")

Output = Annotated[str | None, typer.Option("--output", "-o", metavar="OUT", help=f"{FORMATS} Default: print.")]
NoLabels = Annotated[bool, typer.Option("--no-labels", help="The input has no labels: read it as predict does.")]


def prepare(
    inputs: Inputs,
    *,
    output: Output = None,
    no_labels: NoLabels = False,
    options: Annotated[TrainOptions, Only(_CUTTING)],
    reading: ReadOptions,
    running: EngineOptions,
) -> None:
    """Segment and filter texts, and merge them into label<TAB>words lines."""
    from bayesmill.api import preparation

    preparation.prepare(inputs, output, options, not no_labels, reading, running)


def words(
    inputs: Inputs,
    *,
    output: Output = None,
    by_class: Annotated[bool, typer.Option("--by-class", help="Count each class apart.")] = False,
    top: Annotated[int | None, typer.Option(metavar="N", help="Only the most frequent, of each class.")] = None,
    ngrams: Annotated[int, typer.Option(metavar="N", help="Count n-grams up to this length too.")] = 1,
    no_labels: NoLabels = False,
    options: Annotated[TrainOptions, Only((*_CUTTING, "min_count", "max_cells"))],
    reading: ReadOptions,
    running: EngineOptions,
) -> None:
    """Count words: prints each word, its occurrences and its documents."""
    from bayesmill.api import preparation

    options.ngrams = ngrams
    preparation.words(inputs, output, options, by_class, top, not no_labels, reading, running)


def split(
    inputs: Inputs,
    *,
    train: Annotated[str, typer.Option(metavar="OUT", help=FORMATS)],
    test: Annotated[str, typer.Option(metavar="OUT", help=FORMATS)],
    test_size: Annotated[float, typer.Option(metavar="SHARE", help="The share of each class to test on.")] = 0.3,
    seed: Annotated[int, typer.Option(help="Another seed gives another split.")] = 0,
    max_ratio: Annotated[
        float | None, typer.Option(metavar="R", help="Undersample training classes to R times the smallest.")
    ] = None,
    reading: ReadOptions,
    running: Annotated[EngineOptions, Only(["jobs"])],
) -> None:
    """Split labelled text for training and testing, class by class. Equal texts stay on one side."""
    from bayesmill.api import preparation

    written = preparation.split(inputs, train, test, test_size, seed, max_ratio, reading, running.jobs)
    for path, side in (train, written.train), (test, written.test):
        note(f"Wrote {path}: {side.total():,} documents, {len(side):,} labels.")
    if written.dropped:
        note(f"Undersampling left out {written.dropped.total():,} training documents.")
    if untested := sorted(written.train.keys() - written.test.keys()):
        note(f"{len(untested):,} label(s) have too few distinct texts to test on, such as {untested[0]}.")
