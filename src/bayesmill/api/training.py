"""`train`, `update` and `merge`."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial

from bayesmill.api.embedding import with_vectors
from bayesmill.corpus import open_corpus, protect_inputs
from bayesmill.corpus.options import ReadOptions
from bayesmill.engines.choice import open_engine
from bayesmill.engines.options import EngineOptions
from bayesmill.model import Model
from bayesmill.model.file import load_replaceable, model_output
from bayesmill.model.training import Recipe, merge_models, update_model
from bayesmill.threads import core_count, in_order
from bayesmill.training_options import TrainOptions


def train(
    inputs: Sequence[str],
    output: str,
    options: TrainOptions | None = None,
    reading: ReadOptions = ReadOptions(),
    running: EngineOptions = EngineOptions(),
) -> Model:
    recipe = Recipe.of(options or TrainOptions())
    running.check_output(output)
    protect_inputs(output, _files_named(recipe.options))
    corpus = open_corpus(inputs, reading, labelled=True, outputs=[output])
    with (
        model_output(output) as save,
        corpus.repeatable() if recipe.reads_twice else nullcontext(corpus) as corpus,
    ):
        recipe = with_vectors(recipe, reading, local_threads(running))
        return save(recipe.train(partial(open_engine(running).count, corpus), local_threads(running)))


def update(
    model: str,
    inputs: Sequence[str],
    output: str,
    reading: ReadOptions = ReadOptions(),
    running: EngineOptions = EngineOptions(),
) -> Model:
    """`output` may be the model's own path: the old file stays until the new one is complete."""
    running.check_output(output)
    count = partial(open_engine(running).count, open_corpus(inputs, reading, labelled=True, outputs=[output]))
    with model_output(output, revising=True) as save:
        return save(update_model(load_replaceable(model), model, count, local_threads(running)))


def merge(models: Sequence[str], output: str, jobs: int | None = None) -> Model:
    jobs = jobs or core_count()
    with model_output(output, revising=True) as save:
        loaded = list(in_order((partial(load_replaceable, path) for path in models), jobs))
        return save(merge_models(loaded, models, jobs))


def _files_named(options: TrainOptions) -> list[str]:
    values = options.vectors, options.user_dictionary, options.stop_words, options.unlabelled
    names = (name for value in values for name in (value if isinstance(value, tuple) else [value]))
    return [name for name in names if isinstance(name, str)]


def local_threads(running: EngineOptions) -> int:
    """On a cluster, --jobs counts tasks there."""
    return (running.jobs if running.engine == "local" else None) or core_count()
