"""`prepare`, `words` and `split`."""

from typing import Annotated

from bayesmill.cli.declared import FORMATS, OUTPUT_FLAGS, Inputs, Only, Option, Without
from bayesmill.corpus.options import ReadOptions
from bayesmill.engines.options import EngineOptions
from bayesmill.progress import note
from bayesmill.training_options import TrainOptions

_CUTTING = ("tokenizer", "punctuation", "stop_words", "user_dictionary", "drop_numbers", "min_length")

Output = Annotated[str | None, Option(f"{FORMATS} Default: print.", "OUT", OUTPUT_FLAGS)]
NoLabels = Annotated[bool, Option("The input has no labels: read it as predict does.")]


def prepare(
    inputs: Inputs,
    *,
    output: Output = None,
    no_labels: NoLabels = False,
    options: Annotated[TrainOptions, Only(_CUTTING)],
    reading: ReadOptions,
    running: Annotated[EngineOptions, Without(["memory"])],
) -> None:
    """Segment and filter texts, and merge them into label<TAB>words lines."""
    from bayesmill.api import preparation

    preparation.prepare(inputs, output, options, not no_labels, reading, running)


def words(
    inputs: Inputs,
    *,
    output: Output = None,
    by_class: Annotated[bool, Option("Count each class apart.")] = False,
    top: Annotated[int | None, Option("Only the most frequent, of each class.", "N")] = None,
    ngrams: Annotated[int, Option("Count n-grams up to this length too.", "N")] = 1,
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
    train: Annotated[str, Option(FORMATS, "OUT")],
    test: Annotated[str, Option(FORMATS, "OUT")],
    test_size: Annotated[float, Option("The share of each class to test on.", "SHARE")] = 0.3,
    seed: Annotated[int, Option("Another seed gives another split.")] = 0,
    max_ratio: Annotated[float | None, Option("Undersample training classes to R times the smallest.", "R")] = None,
    reading: ReadOptions,
    running: Annotated[EngineOptions, Only(["jobs"])],
) -> None:
    """Split labelled text for training and testing, class by class. Equal texts stay on one side."""
    from bayesmill.api import preparation

    written = preparation.split(inputs, train, test, test_size, seed, max_ratio, reading, running.jobs)
    for path, side in (train, written.train), (test, written.test):
        note(f"Wrote {path}: {side.documents:,} documents, {len(side.labels):,} labels.")
    if written.dropped.documents:
        note(f"Undersampling left out {written.dropped.documents:,} training documents.")
    if untested := sorted(written.train.labels.keys() - written.test.labels.keys()):
        note(f"{len(untested):,} label(s) have too few distinct texts to test on, such as {untested[0]}.")
