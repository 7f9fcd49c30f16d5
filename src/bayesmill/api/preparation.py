"""`prepare`, `words` and `split`."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bayesmill.api.labelled import open_labelled
from bayesmill.corpus import Column, Corpus, open_corpus, open_writer
from bayesmill.corpus.options import ReadOptions
from bayesmill.corpus.records.batch import Batch, Coded, Strings
from bayesmill.corpus.records.lists import Lists
from bayesmill.corpus.records.strings import alphabetical_order, as_lines, concatenate
from bayesmill.corpus.writers.output import open_writers
from bayesmill.counts import UNIT, Counts
from bayesmill.counts.memory import memory_limit, require_memory
from bayesmill.engines.base import Engine
from bayesmill.engines.choice import open_engine
from bayesmill.engines.local import LocalEngine
from bayesmill.engines.options import EngineOptions
from bayesmill.errors import BayesmillError
from bayesmill.evaluation.splitting import Split, split_corpus
from bayesmill.model.training import Recipe
from bayesmill.progress import note
from bayesmill.text import Analyzer
from bayesmill.training_options import TrainOptions


@dataclass(frozen=True)
class Prepare:
    """The task that engines run on each batch."""

    analyzer: Analyzer
    separator: str | None = None  # between a text's labels

    def __call__(self, batch: Batch) -> dict[str, Column]:
        texts = concatenate([self.analyzer.composed(as_lines(run)) for run in self.analyzer.token_texts(batch.texts)])
        if (labels := batch.labels) is None:
            return {"text": texts}
        return {"label": labels if labels.starts is None else Lists.of_labels(labels, self.separator), "text": texts}


def prepare(
    inputs: Sequence[str],
    output: str | None,
    options: TrainOptions | None = None,
    labelled: bool = True,
    reading: ReadOptions = ReadOptions(),
    running: EngineOptions = EngineOptions(),
) -> None:
    """Write each record's label, or else its id, and its words. Only the `options` that cut and filter text count."""
    task = Prepare(_plain_recipe(options).analyzer, reading.separator)
    with _open(inputs, output, reading, running, labelled, labelled and reading.labels == "fold") as (engine, corpus):
        engine.map(corpus, task, output, ids=not labelled)


def words(
    inputs: Sequence[str],
    output: str | None = None,
    options: TrainOptions | None = None,
    by_class: bool = False,
    top: int | None = None,
    labelled: bool = True,
    reading: ReadOptions = ReadOptions(),
    running: EngineOptions = EngineOptions(),
) -> None:
    """Write each word, how often it occurs, and in how many documents, the most frequent first."""
    if top is not None and top < 1:
        raise BayesmillError(f"--top must be at least 1, not {top}")
    if by_class and not labelled:
        raise BayesmillError("--by-class needs labels: leave --no-labels out")
    recipe = _plain_recipe(options)
    if output:
        running.check_output(output)
    with (
        memory_limit(running.memory),
        _open(inputs, output, reading, running, labelled, by_class) as (engine, corpus),
        open_writer(output, ids=False) as writer,
    ):
        counts = engine.count(corpus, replace(recipe.plan, prepare=None if by_class else Batch.as_one_class))
        if counts.budget_threshold > 1:
            note(f"Dropped the words in fewer than {counts.budget_threshold:,} documents, to stay within --max-cells.")
        counts = counts.select(counts.document_frequency >= recipe.options.min_count)
        found, labels, columns = _ranked(counts, recipe.analyzer, top)
        writer.write(Batch(found), ({"label": labels} if by_class else {}) | {"word": found} | columns)


def _open(
    inputs: Sequence[str],
    output: str | None,
    reading: ReadOptions,
    running: EngineOptions,
    labelled: bool,
    settle: bool,
) -> AbstractContextManager[tuple[Engine, Corpus]]:
    """Labels need to be `settle`d only where they are compared."""
    if settle:
        return open_labelled(open_engine(running), inputs, reading, [output])
    return nullcontext((open_engine(running), open_corpus(inputs, reading, labelled=labelled, outputs=[output])))


def _plain_recipe(options: TrainOptions | None) -> Recipe:
    options = options or TrainOptions()
    return Recipe.of(replace(options, method="multinomial", ngrams=1 if options.ngrams is None else options.ngrams))


def _ranked(counts: Counts, analyzer: Analyzer, top: int | None) -> tuple[Strings, Coded, dict[str, Column]]:
    """Cells by class, then by falling count, then by word."""
    name_bytes = 200 if analyzer.ngrams > 1 else 60  # a phrase is made into a Python string
    size = name_bytes * len(counts.keys) + 60 * len(counts.classes)
    require_memory(size, f"sorting {len(counts.keys):,} words", "raise --min-count", is_last=True)
    if analyzer.ngrams > 1:
        names = Strings.of(map(analyzer.display, counts.names.tolist()))
    else:
        names = analyzer.composed(counts.names)
    features = counts.for_cells(np.arange(len(counts.keys)))
    places = np.empty(len(names), np.int64)
    places[alphabetical_order(names)] = np.arange(len(names))
    cells = np.lexsort((places[features], -counts.mass, counts.classes))
    if top:
        classes = counts.classes[cells]
        cells = cells[np.arange(len(cells)) - classes.searchsorted(classes) < top]
    columns: dict[str, Column] = {"count": counts.mass[cells] // UNIT, "documents": counts.documents[cells]}
    return names.take(features[cells]), Coded(counts.labels, counts.classes[cells]), columns


def split(
    inputs: Sequence[str],
    train: str,
    test: str,
    test_size: float = 0.3,
    seed: int = 0,
    max_ratio: float | None = None,
    reading: ReadOptions = ReadOptions(),
    jobs: int | None = None,
) -> Split:
    """With `max_ratio`, large classes are undersampled for training. The test set keeps the corpus's proportions."""
    _check_split(train, test, test_size, seed, max_ratio)
    engine = LocalEngine(jobs)
    with (
        open_writers([train, test], ids=False) as (training, testing),
        open_labelled(engine, inputs, reading, [train, test], repeatable=True, whole_rows=True) as (labels, corpus),
    ):
        return split_corpus(engine, corpus, labels, training, testing, test_size, seed, max_ratio, reading.separator)


def _check_split(train: str, test: str, test_size: float, seed: int, max_ratio: float | None) -> None:
    for wrong, message in (
        (not 0 < test_size < 1, f"--test-size is a share between 0 and 1, such as 0.3, not {test_size:g}"),
        (max_ratio is not None and not 1 <= max_ratio < math.inf, f"--max-ratio must be at least 1, not {max_ratio}"),
        (seed < 0, f"--seed must be at least 0, not {seed}"),
        (Path(train).resolve() == Path(test).resolve(), f"--train and --test are both {train}: name two files"),
    ):
        if wrong:
            raise BayesmillError(message)
