"""Cross-validation in three passes: choose the folds, count each fold apart, and score.

A fold's model is fitted to the other folds' counts, which are exactly what counting those folds alone would give. So
nothing of the fold reaches it: no document frequency, no choice of features and no document to tune on.
"""

import itertools
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from bayesmill.corpus import Corpus
from bayesmill.corpus.records.batch import Batch
from bayesmill.counts import CountPlan, Counts
from bayesmill.counts.kinds import as_single_label, is_multi_label, without_unlabelled
from bayesmill.counts.memory import NotEnoughMemoryError, fits, release_memory, require_memory
from bayesmill.counts.spool import Spool
from bayesmill.engines.base import Engine
from bayesmill.errors import BayesmillError
from bayesmill.evaluation.census import Census
from bayesmill.evaluation.comparison import Trial
from bayesmill.evaluation.folds import Folds, PrioritySample
from bayesmill.evaluation.kinds import tally_of
from bayesmill.kernel import BoolArray
from bayesmill.model import Model
from bayesmill.model.training import Recipe
from bayesmill.progress import note, progress
from bayesmill.text import text_hashes
from bayesmill.threads import run_all

# Counts and texts of fewer bytes are too small for one fit to keep every core busy, or to be worth writing to disk.
_SMALL = 32 << 20
_FITS_AT_ONCE = 5
_FIT_BYTES = 12 * _SMALL  # about the most that a fit to such counts takes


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
    for plan, alike in itertools.groupby(recipes, lambda recipe: replace(recipe.plan, max_cells=None)):
        with ExitStack() as stack:
            counts = _FoldCounts(engine, corpus, folds, plan, stack)
            for recipe in alike:
                yield recipe, counts.fit(recipe, jobs)


class _FoldCounts:
    """Unless they are small, the counts wait on disk, and so do the finished models: memory holds one fit alone."""

    def __init__(self, engine: Engine, corpus: Corpus, folds: Folds, plan: CountPlan, stack: ExitStack) -> None:
        self._count, self._folds = partial(engine.count, corpus), folds
        self._plan = replace(plan, prepare=partial(_with_folds, folds), folds=folds.count)
        self._read: Callable[[], Counts] | None = None
        self._is_small = False
        try:
            counts = self._count(self._plan)  # with no budget: each fold meets that by its own counts
        except NotEnoughMemoryError:
            note("Memory has no room for all the counts, so the corpus is counted again for each fold.")
            self._multi_label = (engine.summarise(corpus, _census) or Census()).is_multi_label
            return
        self._multi_label = is_multi_label(counts)  # by the whole corpus, so that all the folds are of one kind
        counts = counts if self._multi_label else as_single_label(counts)
        counts.examples.sample(counts.jobs)  # sorted once for all the folds
        self._is_small = counts.nbytes < _SMALL
        self._read = stack.enter_context(Spool()).put(counts) if not self._is_small else lambda: counts

    def fit(self, recipe: Recipe, jobs: int) -> list[Model]:
        def fit(fold: int) -> Model:
            def recount(plan: CountPlan) -> Counts:
                return self._count(replace(plan, prepare=partial(_leave_out, self._folds, fold)))

            model = recipe.fit(self._without(fold, recipe.options.max_cells), jobs, recount, self._multi_label)
            advance(1)
            return model

        folds, counts_again = range(self._folds.count), recipe.reads_twice or not self._read
        with progress("Fitting", len(folds), not counts_again) as advance:  # counting shows a bar of its own
            if self._is_small:
                at_once = 1 if counts_again else min(jobs, _FITS_AT_ONCE)
                return run_all((partial(fit, fold) for fold in folds), at_once if fits(at_once * _FIT_BYTES) else 1)
            with Spool() as spool:
                models = [spool.put(fit(fold)) for fold in folds]
                release_memory()
                size = 2 * spool.size  # scoring builds tables about as large as the models
                require_memory(size, "scoring with the folds' models", "use fewer --folds or a lower --max-cells")
                return [read() for read in models]

    def _without(self, fold: int, max_cells: int) -> Counts:
        if self._read:
            return self._read().without_fold(fold)
        revise = partial(_part_without_fold, fold, self._multi_label)
        return self._count(replace(self._plan, revise=revise, max_cells=max_cells))


def _part_without_fold(fold: int, multi_label: bool, part: Counts) -> Counts:
    return (part if multi_label else without_unlabelled(part)).without_fold(fold)


def _census(batch: Batch) -> Census:
    return Census.of(batch.labels_of())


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
