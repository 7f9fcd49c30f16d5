"""`evaluate`, `compare` and `cv`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import PurePath
from typing import Any

from bayesmill.api.schema import check_class_names, note_columns, schema_of
from bayesmill.api.sources import Data, Opened, model_of, model_paths
from bayesmill.api.validation import Validation
from bayesmill.corpus import protect_inputs, write_aside
from bayesmill.corpus.options import ReadOptions
from bayesmill.engines.options import EngineOptions
from bayesmill.errors import BayesmillError
from bayesmill.evaluation.comparison import CrossValidation
from bayesmill.evaluation.kinds import AnyEvaluation, evaluation_of, tally_of
from bayesmill.evaluation.mistake_ids import find_records
from bayesmill.evaluation.paired import Comparison, PairedTally
from bayesmill.evaluation.report import Evidence, render_report
from bayesmill.evaluation.tally import Mistake
from bayesmill.evaluation.validation import choose_folds, run_trials
from bayesmill.progress import note

_INPUTS_NAMED = 3


def evaluate(
    model: Any,
    inputs: Any,
    labels: Any = None,
    *,
    html: str | None = None,
    reading: ReadOptions = ReadOptions(),
    running: EngineOptions = EngineOptions(),
) -> AnyEvaluation:
    """Measure a fitted Classifier, or the model at a path, on files, on texts and their labels, or on a data frame."""
    protect_inputs(html, paths := model_paths(model))
    loaded, data = model_of(model), Data(inputs, labels, reading, running)
    with data.labelled([html], loaded, repeatable=html is not None) as opened, _report_output(html) as save:
        engine, corpus = opened.engine, opened.corpus
        tally = engine.summarise(corpus, partial(tally_of, loaded))
        if tally is None:
            raise BayesmillError(f"there are no documents to evaluate in {_names(data.paths)}")
        evaluation = evaluation_of(tally)
        evaluation.schema = loaded.schema | schema_of(corpus.describe())
        if save:
            evidence = Evidence.gather([loaded], [evaluation], evaluation)
            title, ids = _names(paths or ["Classifier"]), _mistake_ids(opened, evaluation)
            save(render_report(title, _names(data.paths), evaluation, evidence, ids))
    return evaluation


def compare(
    old: Any,
    new: Any,
    inputs: Any,
    labels: Any = None,
    *,
    reading: ReadOptions = ReadOptions(),
    running: EngineOptions = EngineOptions(),
) -> Comparison:
    """What the new model fixes and breaks. Models and documents are given as to `evaluate`, and read as for the new."""
    first, second, data = model_of(old), model_of(new), Data(inputs, labels, reading, running)
    check_class_names(first.schema, second.schema)
    with data.labelled([], second) as (engine, corpus, *_):
        tally = engine.summarise(corpus, partial(PairedTally.of, first, second))
        if tally is None or not tally.outcomes.any():
            raise BayesmillError(f"there are no documents to compare on in {_names(data.paths)}")
        if first.schema.text_columns != second.schema.text_columns:
            note_columns(first.schema, corpus.describe(), reading)
    return Comparison.of(tally, first, second)


def cross_validate(*arguments: Any, html: str | None = None, **options: Any) -> CrossValidation:
    """Cross-validate, as in `cross_validate(["train.tsv"])` or `cross_validate(classifier, texts, labels)`.

    Args:
        arguments: The files, then any FoldOptions and TrainOptions. Or a Classifier, fitted or not, for its options,
            then texts and labels, or a data frame.
        html: The report to write, if any.
        options: `folding`, `reading` and `running`; with files, also `options` and `check`, as `train` takes them.
    """
    job = Validation.of(*arguments, **options)
    recipes, folding = job.recipes(), job.folding
    result = CrossValidation([], folding.seed)
    with job.open(html) as opened, _report_output(html) as save:
        engine, corpus = opened.engine, opened.corpus
        folds = choose_folds(engine, corpus, folding.folds, folding.seed)
        for trial, models in run_trials(engine, corpus, folds, recipes, job.jobs):
            result.trials.append(trial)
            trial.pooled.schema = schema_of(corpus.describe())
            if save and trial is result.best:
                evidence = Evidence.gather(models, trial.folds, trial.pooled)
            models.clear()  # before the next setting's are fitted
        if save:
            subtitle = f"{result.best.name} · {folding.folds} folds, seed {folding.seed}"
            ids = _mistake_ids(opened, result.best.pooled)
            save(render_report(_names(job.data.paths), subtitle, result.best.pooled, evidence, ids, result))
    return result


def _mistake_ids(opened: Opened, evaluation: AnyEvaluation) -> dict[Mistake, Any]:
    found = find_records(opened.engine, opened.corpus, evaluation.tally.mistakes)
    return {mistake: opened.id_of(own) for mistake, own in found.items()}


@contextmanager
def _report_output(path: str | None) -> Iterator[Callable[[str], object] | None]:
    """Opened first, so that a path that cannot be written is refused before the work."""
    if path is None:
        yield None
        return
    if PurePath(path).suffix.lower() not in (".html", ".htm"):  # `--html a.tsv b.tsv` would replace a corpus
        raise BayesmillError(f"--html takes the file to write, such as report.html, not {path}")
    with write_aside(path) as file:
        yield lambda page: file.write(page.encode(errors="replace"))
    note(f"Wrote {path}.")


def _names(paths: Sequence[str] | None) -> str:
    """Without their folders, which the report's reader has no need to learn."""
    if paths is None:
        return "the given texts"
    names = ["standard input" if path == "-" else PurePath(path).name or path for path in paths]
    more = f" and {len(names) - _INPUTS_NAMED:,} more" if len(names) > _INPUTS_NAMED else ""
    return ", ".join(names[:_INPUTS_NAMED]) + more
