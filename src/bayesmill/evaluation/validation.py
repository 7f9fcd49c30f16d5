"""Cross-validation in three passes: choose the folds, count each fold apart, and score.

A fold's model is fitted to the other folds' counts, which are exactly what counting those folds alone would give. So
nothing of the fold reaches it: no document frequency, no choice of features and no document to tune on.
"""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from bayesmill.corpus import Corpus
from bayesmill.corpus.records.batch import Batch
from bayesmill.counts import CountPlan, Counts
from bayesmill.counts.kinds import as_single_label, is_multi_label
from bayesmill.engines.base import Engine
from bayesmill.errors import BayesmillError
from bayesmill.evaluation.comparison import Trial
from bayesmill.evaluation.folds import Folds, PrioritySample
from bayesmill.evaluation.kinds import tally_of
from bayesmill.kernel import BoolArray
from bayesmill.model import Model
from bayesmill.model.training import Recipe
from bayesmill.progress import progress
from bayesmill.text import text_hashes
from bayesmill.threads import in_order

_FITS_AT_ONCE = 5  # each holds a copy of the counts


def choose_folds(engine: Engine, corpus: Corpus, count: int, seed: int) -> Folds:
    sample = engine.summarise(corpus, partial(_sample_of, seed))
    folds = sample.folds(count) if sample else None
    if folds is None or folds.assigned < count:
        raise BayesmillError(
            f"{count} folds need at least {count} different texts, and the input has {folds.assigned if folds else 0}: "
            "give more documents or fewer --folds"
        )
    return folds


def run_trials(
    engine: Engine, corpus: Corpus, folds: Folds, recipes: Sequence[Recipe], jobs: int
) -> Iterator[tuple[Trial, list[Model]]]:
    """Each recipe's result, and its model for each fold."""
    for recipe, models in fold_models(engine, corpus, folds, recipes, jobs):
        tallies = engine.summarise(corpus, partial(_tally_folds, folds, models))
        assert tallies is not None
        yield Trial(recipe.options.method, recipe.options.alpha, tallies.each), models


def fold_models(
    engine: Engine, corpus: Corpus, folds: Folds, recipes: Sequence[Recipe], jobs: int
) -> Iterator[tuple[Recipe, list[Model]]]:
    """Each recipe's model without each fold. Neighbours that count alike share one counting pass."""
    counted_by = None
    for recipe in recipes:
        plan = replace(recipe.plan, max_cells=None)  # each fold meets the budget by its own counts
        if plan != counted_by:
            counts, counted_by = (
                engine.count(corpus, replace(plan, prepare=partial(_with_folds, folds), folds=folds.count)),
                plan,
            )
        yield recipe, _fit_folds(engine, corpus, folds, recipe, counts, jobs)


def _fit_folds(engine: Engine, corpus: Corpus, folds: Folds, recipe: Recipe, counts: Counts, jobs: int) -> list[Model]:
    multi_label = is_multi_label(counts)  # by the whole corpus, so that all the folds are of one kind
    counts = counts if multi_label else as_single_label(counts)

    def fit(fold: int) -> Model:
        def recount(plan: CountPlan) -> Counts:
            return engine.count(corpus, replace(plan, prepare=partial(_leave_out, folds, fold)))

        return recipe.fit(counts.without_fold(fold), jobs, recount, multi_label)

    if recipe.reads_twice:  # each recount has every core, and a progress bar, to itself
        return [fit(fold) for fold in range(folds.count)]
    models = []
    with progress("Fitting", folds.count) as advance:
        for model in in_order((partial(fit, fold) for fold in range(folds.count)), min(jobs, _FITS_AT_ONCE)):
            models.append(model)
            advance(1)
    return models


@dataclass(frozen=True)
class _Tallies:
    each: tuple[Any, ...]

    def __add__(self, other: Self) -> Self:
        return type(self)(tuple(map(operator.add, self.each, other.each)))


def _sample_of(seed: int, batch: Batch) -> PrioritySample:
    return PrioritySample.of(batch.labels_of(), text_hashes(batch.texts), seed)


def _with_folds(folds: Folds, batch: Batch) -> Batch:
    return replace(batch, folds=folds.of(text_hashes(batch.texts)))


def _leave_out(folds: Folds, fold: int, batch: Batch) -> Batch:
    return _take(batch, folds.of(text_hashes(batch.texts)) != fold)


def _tally_folds(folds: Folds, models: Sequence[Model], batch: Batch) -> _Tallies:
    fold_of = folds.of(text_hashes(batch.texts))
    return _Tallies(tuple(tally_of(model, _take(batch, fold_of == fold)) for fold, model in enumerate(models)))


def _take(batch: Batch, rows: BoolArray) -> Batch:
    return Batch(batch.texts.take(rows), batch.labels_of(rows))
