"""`evaluate` and `cv`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import PurePath

from bayesmill.api.embedding import with_sources
from bayesmill.api.labelled import open_labelled
from bayesmill.api.schema import schema_of
from bayesmill.api.training import local_threads
from bayesmill.corpus import protect_inputs, write_aside
from bayesmill.corpus.options import ReadOptions
from bayesmill.engines.choice import open_engine
from bayesmill.engines.options import EngineOptions
from bayesmill.errors import BayesmillError
from bayesmill.evaluation.comparison import CrossValidation
from bayesmill.evaluation.kinds import AnyEvaluation, evaluation_of, tally_of
from bayesmill.evaluation.options import FoldOptions
from bayesmill.evaluation.report import Evidence, render_report
from bayesmill.evaluation.validation import choose_folds, run_trials
from bayesmill.model.file import load_model
from bayesmill.model.training import Recipe
from bayesmill.progress import note
from bayesmill.training_options import TrainOptions

_INPUTS_NAMED = 3


def evaluate(
    model: str,
    inputs: Sequence[str],
    html: str | None = None,
    reading: ReadOptions = ReadOptions(),
    running: EngineOptions = EngineOptions(),
) -> AnyEvaluation:
    protect_inputs(html, [model])
    loaded = load_model(model)
    with (
        open_labelled(open_engine(running), inputs, reading, [html], model=loaded) as (engine, corpus),
        _report_output(html) as save,
    ):
        tally = engine.summarise(corpus, partial(tally_of, loaded))
        if tally is None:
            raise BayesmillError(f"there are no documents to evaluate in {_names(inputs)}")
        evaluation = evaluation_of(tally)
        evaluation.schema = loaded.schema | schema_of(corpus.describe())
        if save:
            evidence = Evidence.gather([loaded], [evaluation], evaluation)
            save(render_report(_names([model]), _names(inputs), evaluation, evidence))
    return evaluation


def cross_validate(
    inputs: Sequence[str],
    folding: FoldOptions = FoldOptions(),
    options: TrainOptions | None = None,
    html: str | None = None,
    reading: ReadOptions = ReadOptions(),
    running: EngineOptions = EngineOptions(),
    *,
    check: bool = False,
) -> CrossValidation:
    """With `check`, as on the command line, a corpus from which no model can be meant is refused."""
    jobs = local_threads(running)
    recipes = _recipes(folding.settings(options or TrainOptions()), reading, jobs)
    result = CrossValidation([], folding.seed)
    with (
        open_labelled(open_engine(running), inputs, reading, [html], repeatable=True) as (engine, corpus),
        _report_output(html) as save,
    ):
        if check:
            engine.expect_training_data(least_labels=2)
        folds = choose_folds(engine, corpus, folding.folds, folding.seed)
        for trial, models in run_trials(engine, corpus, folds, recipes, jobs):
            result.trials.append(trial)
            trial.pooled.schema = schema_of(corpus.describe())
            if save and trial is result.best:
                evidence = Evidence.gather(models, trial.folds, trial.pooled)
            models.clear()  # before the next setting's are fitted
        if save:
            subtitle = f"{result.best.name} · {folding.folds} folds, seed {folding.seed}"
            save(render_report(_names(inputs), subtitle, result.best.pooled, evidence, result))
    return result


def _recipes(settings: Sequence[TrainOptions], reading: ReadOptions, jobs: int) -> list[Recipe]:
    """Word vectors are read, or trained, once for all the alphas of a method."""
    recipes = [Recipe.of(setting) for setting in settings]
    by_method = {recipe.options.method: recipe for recipe in recipes}
    by_method = {method: with_sources(recipe, reading, jobs) for method, recipe in by_method.items()}
    return [replace(by_method[recipe.options.method], options=recipe.options) for recipe in recipes]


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


def _names(paths: Sequence[str]) -> str:
    """Without their folders, which the report's reader has no need to learn."""
    names = ["standard input" if path == "-" else PurePath(path).name or path for path in paths]
    more = f" and {len(names) - _INPUTS_NAMED:,} more" if len(names) > _INPUTS_NAMED else ""
    return ", ".join(names[:_INPUTS_NAMED]) + more
