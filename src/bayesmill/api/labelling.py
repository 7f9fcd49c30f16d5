"""`suggest` and `audit`, which write labelling sheets."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from bayesmill.api.sources import Data, is_path, model_of, model_paths
from bayesmill.api.training import local_threads
from bayesmill.api.validation import Validation
from bayesmill.corpus import ReadOptions, open_writer, protect_inputs
from bayesmill.corpus.records.batch import SUGGESTED_LABEL, Cells, Coded, Strings
from bayesmill.corpus.records.lists import Lists
from bayesmill.engines.local import LocalEngine
from bayesmill.engines.options import EngineOptions
from bayesmill.errors import BayesmillError
from bayesmill.evaluation.active_learning import Suggestion, suggest_texts
from bayesmill.evaluation.audit import Audit, audit_corpus
from bayesmill.evaluation.options import MOST_SUGGESTIONS, MOST_SUSPECTS, SUGGESTIONS, SUSPECTS
from bayesmill.evaluation.validation import choose_folds, fold_models
from bayesmill.kernel import UInt64Array
from bayesmill.model import Model
from bayesmill.model.labels import typed_labels
from bayesmill.text import text_hashes


def suggest(
    model: Any,
    inputs: Any,
    output: str | os.PathLike[str] | None = None,
    *,
    top: int = SUGGESTIONS,
    exclude: Any = (),
    reading: ReadOptions = ReadOptions(),
    running: EngineOptions = EngineOptions(),
) -> list[Suggestion]:
    """The texts most worth labelling next, the most useful first: uncertain, varied, and with no copies.

    Args:
        model: A fitted Classifier, or the path of a model.
        inputs: Files or a data frame. With a Classifier, strings are texts, and files are given as `Path`s.
        output: The sheet to write, if any.
        top: How many texts at most.
        exclude: Texts to leave out, with their copies, such as those labelled so far. They are given as `inputs` are.
        reading: How to read the files, or which columns of a data frame.
        running: Where to read the files.
    """
    _check_top(top, MOST_SUGGESTIONS)
    output = None if output is None else os.fspath(output)
    protect_inputs(output, model_paths(model))
    loaded, data = model_of(model), Data(inputs, None, reading, running, are_texts=not is_path(model))
    opened = data.unlabelled([output], loaded)
    excluded = _hashes_of(
        replace(data, inputs=exclude, running=EngineOptions(jobs=local_threads(running))), loaded, output
    )
    with _sheet(output, loaded.schema.label_separator) as write:
        found = suggest_texts(opened.engine, opened.corpus, loaded, top, excluded)
        found = [row._replace(id=opened.id_of(row.id)) for row in found]
        write(found, ["id", "label", SUGGESTED_LABEL, "probability", "text"])
    typed = _typing(loaded.labels, loaded.label_type)
    return [row._replace(suggested_label=typed(row.suggested_label)) for row in found]


def audit(*arguments: Any, output: str | os.PathLike[str] | None = None, top: int = SUSPECTS, **options: Any) -> Audit:
    """The rows whose label is probably wrong, judged by models that saw neither them nor their copies.

    It takes what `cross_validate` does, as in `audit(["train.tsv"])` or `audit(classifier, texts, labels)`.

    Args:
        arguments: The files; or a Classifier, for its options, then texts and labels, or a data frame.
        output: The sheet to write, if any.
        top: How many rows at most.
        options: The keywords of `cross_validate`, but `html`.
    """
    _check_top(top, MOST_SUSPECTS)
    output = None if output is None else os.fspath(output)
    job = Validation.of(*arguments, **options)
    if len(recipes := job.recipes()) > 1:
        raise BayesmillError("an audit takes one method and one alpha: `cv` compares several")
    with job.open(output) as opened, _sheet(output, job.data.reading.separator) as write:
        engine, corpus = opened.engine, opened.corpus
        folds = choose_folds(engine, corpus, job.folding.folds, job.folding.seed)
        _, models = next(fold_models(engine, corpus, folds, recipes, job.jobs))
        result = audit_corpus(engine, corpus.with_ids(), folds, models, top)
        suspects = [row._replace(id=opened.id_of(row.id)) for row in result.suspects]
        shown = [row._replace(words=", ".join(row.words), conflict="yes" * row.conflict) for row in suspects]  # type: ignore[arg-type]
        write(shown, ["id", "label", SUGGESTED_LABEL, "probability", "words", "conflict", "text"])
    typed = _typing(sorted({label for model in models for label in model.labels}), opened.label_type)
    suspects = [row._replace(label=typed(row.label), suggested_label=typed(row.suggested_label)) for row in suspects]
    return replace(result, suspects=suspects)


def _check_top(top: int, most: int) -> None:
    if not 1 <= top <= most:
        raise BayesmillError(f"--top must be from 1 to {most:,}, not {top:,}")


def _typing(labels: Sequence[str], label_type: str) -> Callable[[Any], Any]:
    """Gives a label, or a list of them, in the type that Python gave."""
    typed = dict(zip(labels, typed_labels(labels, label_type), strict=True))
    return lambda own: [typed[label] for label in own] if isinstance(own, list) else typed[own]


def _hashes_of(data: Data, model: Model, output: str | None) -> UInt64Array:
    """Each file is read as the pool is or, if it lacks the pool's columns, as the model's training files were."""

    def read(part: Data) -> UInt64Array:
        corpus, engine = part.unlabelled([output], model).corpus, LocalEngine(part.running.jobs)
        hashes = engine.results(corpus, lambda batch: text_hashes(batch.texts), "Reading")
        return np.concatenate([np.empty(0, np.uint64), *hashes])

    found, plain = [np.empty(0, np.uint64)], replace(data.reading, text_column=(), id_column=None)
    for part in (
        [data] if data.paths is None else [replace(data, inputs=[path], are_texts=False) for path in data.paths]
    ):
        try:
            found.append(read(part))
        except BayesmillError:
            if part.reading == plain:
                raise
            found.append(read(replace(part, reading=plain)))
    return np.concatenate(found)


@contextmanager
def _sheet(path: str | None, separator: str | None) -> Iterator[Callable[[Sequence[Any], list[str]], None]]:
    """Opened first, so that a bad path is refused before the work. A column that the rows lack is left empty."""
    if path is None:
        yield lambda rows, names: None
        return

    def column(values: list[Any], name: str) -> Cells:
        if name == "probability":
            return np.array(values, np.float64)
        if values and isinstance(values[0], list):  # with a separator, no label would look like an unfilled row
            is_separated = all(values) and separator not in ("", "none")
            return Lists.of_labels(Coded.of_lists(values), separator if is_separated else None)
        return values if name == "id" and values else Strings.of(values)

    with open_writer(path) as writer:
        yield lambda rows, names: writer.write_table(
            {name: column([getattr(row, name, "") for row in rows], name) for name in names}, len(rows)
        )
