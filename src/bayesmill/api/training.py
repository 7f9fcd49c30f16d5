"""`train`, `update` and `merge`."""

from collections.abc import Sequence
from functools import partial

from bayesmill.api.embedding import with_sources
from bayesmill.api.labelled import open_labelled
from bayesmill.api.merging import with_joint_labels
from bayesmill.api.schema import with_schema
from bayesmill.corpus import expand, protect_inputs, storage
from bayesmill.corpus.options import ReadOptions
from bayesmill.counts.memory import memory_limit, require_memory
from bayesmill.engines.choice import open_engine
from bayesmill.engines.options import EngineOptions
from bayesmill.model import Model
from bayesmill.model.file import load_model, model_output
from bayesmill.model.training import Recipe, merge_models, update_model
from bayesmill.threads import core_count, run_all
from bayesmill.training_options import TrainOptions


def train(
    inputs: Sequence[str],
    output: str,
    options: TrainOptions | None = None,
    reading: ReadOptions = ReadOptions(),
    running: EngineOptions = EngineOptions(),
    *,
    check: bool = False,
) -> Model:
    """With `check`, as on the command line, a model that cannot be meant is refused."""
    recipe = Recipe.of(options or TrainOptions())
    running.check_output(output)
    protect_inputs(output, _files_named(recipe.options))
    with (
        memory_limit(running.memory),
        open_labelled(open_engine(running), inputs, reading, [output], repeatable=recipe.reads_twice) as (
            engine,
            corpus,
        ),
        model_output(output, updatable=recipe.options.updatable) as save,
    ):
        if check:
            engine.expect_training_data(least_labels=1 if recipe.options.updatable else 2)
        recipe = with_sources(recipe, reading, local_threads(running))
        return save(with_schema(recipe.train(partial(engine.count, corpus), local_threads(running)), corpus, reading))


def update(
    model: str,
    inputs: Sequence[str],
    output: str,
    reading: ReadOptions = ReadOptions(),
    running: EngineOptions = EngineOptions(),
) -> Model:
    """`output` may be the model's own path: the old file stays until the new one is complete."""
    running.check_output(output)
    protect_inputs(output, inputs)
    with memory_limit(running.memory), model_output(output, revising=True, updatable=True) as save:
        _check_reading([model], running.memory)
        old = load_model(model)
        with open_labelled(open_engine(running), inputs, reading, [output], model=old) as (engine, corpus):
            new = update_model(old, model, partial(engine.count, corpus), local_threads(running))
            return save(with_schema(new, corpus, reading))


def merge(
    models: Sequence[str], output: str, jobs: int | None = None, labels: str | None = None, memory: int | None = None
) -> Model:
    """`labels` is as in `ReadOptions`, and `memory` as in `EngineOptions`."""
    jobs = jobs or core_count()
    models = [path for given in map(str, models) for path in expand(given)]  # Windows' shells expand no glob
    with memory_limit(memory), model_output(output, revising=True, updatable=True) as save:
        _check_reading(models, memory)
        loaded = run_all((partial(load_model, path) for path in models), jobs)
        return save(merge_models(with_joint_labels(loaded, ReadOptions(labels=labels).labels, ask=True), models, jobs))


def _files_named(options: TrainOptions) -> list[str]:
    values = options.vectors, options.user_dictionary, options.stop_words, options.unlabelled
    names = (name for value in values for name in (value if isinstance(value, tuple) else [value]))
    return [name for name in names if isinstance(name, str)]


def local_threads(running: EngineOptions) -> int:
    """On a cluster, --jobs counts tasks there."""
    return (running.jobs if running.engine == "local" else None) or core_count()


def _check_reading(models: Sequence[str], memory: int | None) -> None:
    """Only a limit that was asked for counts mapped files: the system itself can drop their pages."""
    if memory is not None:
        sizes = (found.size or 0 for path in models if (found := storage.status(str(path))))
        require_memory(3 * sum(sizes) // 2, "reading the stored counts")  # checking them takes half as much again
