"""What a Classifier has learnt: a model, and the counts that let it go on learning."""

import functools
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Self

import numpy as np

from bayesmill.corpus.records.batch import Batch, positions
from bayesmill.counts import CountPlan, Counts, Total, count_batches
from bayesmill.counts.memory import NotEnoughMemoryError, memory_limit
from bayesmill.errors import BayesmillError
from bayesmill.kernel import Array, Int64Array
from bayesmill.methods import check_training
from bayesmill.model import Model
from bayesmill.model.labels import typed_labels
from bayesmill.model.training import Recipe, note_old_counts


class Fitted:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.labels = typed_labels(model.labels, model.label_type)

    @functools.cached_property
    def columns(self) -> tuple[Array, Int64Array]:
        """The labels that head a matrix of results, and each class's place among them."""
        model = self.model
        if not model.schema.label_matrix:
            labels = typed_labels(list(dict.fromkeys(model.labels + model.schema.empty_classes)), model.label_type)
            order = np.argsort(labels)  # a model sorts its labels as text, which puts 10 before 2
            return np.array(labels)[order], np.argsort(order)[: len(model.labels)]
        names = list(dict.fromkeys(model.schema.label_columns + model.labels))  # also those that no text had
        return np.array(typed_labels(names, model.label_type)), positions(model.labels, names)


class Learner:
    """Added texts pile up as counts, and the model is fitted when next used, so many small additions are cheap."""

    def __init__(self, recipe: Recipe, model: Model | None, counts: Counts | None, jobs: int) -> None:
        self._recipe, self._counts, self._jobs = recipe, counts, jobs
        self.memory: int | None = None  # the limit for `add`, and for the fit that follows it
        self._fitted = None if model is None else Fitted(model)
        self._pending: Total | None = None
        self._lacked_memory = False  # to keep the counts
        self._lock = threading.Lock()
        self._classes: frozenset[str] = frozenset()  # all that `add` may be given, if they were declared

    @classmethod
    def of_model(cls, model: Model, jobs: int, counts: Counts | None = None) -> Self:
        """`counts` are those of a model that is not --updatable. They stay in memory, and are never saved."""
        return cls(Recipe.of_model(model), model, model.counts or counts, jobs)

    @classmethod
    def of_batches(cls, recipe: Recipe, batches: Iterable[Batch], jobs: int) -> Self:
        """If memory has no room for all the counts, the model is the same, but no more can be added to it."""
        batches = list(batches) if recipe.reads_twice else batches

        def count(plan: CountPlan, keeps_all: bool = False) -> Counts:
            return count_batches(plan, ([batch] for batch in batches), jobs, keeps_all)

        if recipe.reads_twice or recipe.vectors is not None or recipe.unlabelled is not None:
            return cls.of_model(recipe.train(count, jobs), jobs)
        counts = count(recipe.plan, keeps_all=True)
        has_all = counts.budget_threshold == 1
        learner = cls.of_model(recipe.fit(counts, jobs), jobs, counts if has_all else None)
        learner._lacked_memory = not has_all
        return learner

    @classmethod
    def empty(cls, recipe: Recipe, jobs: int) -> Self:
        check_training(replace(recipe.options, updatable=True))
        return cls(recipe, None, _count([], jobs, recipe.plan), jobs)

    def add(self, batches: Iterable[Batch], label_type: str, classes: Iterable[str] | None = None) -> None:
        """`classes` are all the labels to come. They hold until a later call gives more."""
        declared = self._classes if classes is None else frozenset(classes)
        if dropped := self._classes - declared:
            raise BayesmillError(f"classes lacks {min(dropped)!r}, which an earlier call had: it can only grow")
        self._check_kept()
        if self._counts is None:
            raise BayesmillError("this model holds no counts to add to: train it with updatable=True (--updatable)")
        with memory_limit(self.memory):
            new = _count(batches, self._jobs, self._recipe.plan)  # apart, so that a bad text leaves nothing half added
        if declared and (stray := set(new.labels) - declared):
            raise BayesmillError(f"the label {min(stray)!r} is not among the classes: correct it, or add it to classes")
        if not new.total_documents and declared == self._classes:
            return
        if label_type != self._recipe.label_type:
            raise BayesmillError(f"the labels so far were {self._recipe.label_type}, and these are {label_type}")
        with self._lock:
            if self._fitted is not None:
                note_old_counts(self._fitted.model, "This model")
            self._pending = self._pending or Total(self._counts, self._jobs)
            with memory_limit(self.memory), suppress(NotEnoughMemoryError):  # `new` is held, and the fit tries again
                self._pending.add(new)
            self._fitted, self._classes = None, declared

    @property
    def labels(self) -> tuple[tuple[str, ...], str]:
        """The labels as of the last fit, and their type."""
        return self._counts.labels if self._counts else (), self._recipe.label_type

    @property
    def text_columns(self) -> tuple[str, ...]:
        return self._recipe.schema.text_columns

    @property
    def current(self) -> Fitted:
        return self._fitted or self._refit()

    def with_counts(self) -> Model:
        self._check_kept()
        return replace(self.current.model, counts=self._counts)

    def _check_kept(self) -> None:
        if self._lacked_memory:
            raise BayesmillError(
                "fit had too little memory to keep the counts, which adding to a model needs: "
                "fit again with a higher memory=, or with more memory free"
            )

    def _refit(self) -> Fitted:
        with self._lock, memory_limit(self.memory):
            if self._fitted is None:
                if self._pending is not None:
                    self._counts, self._pending = self._pending.finish(), None
                assert self._counts is not None
                schema = self._recipe.schema
                empty = tuple(sorted({*self._classes, *schema.empty_classes}.difference(self._counts.labels)))
                recipe = replace(self._recipe, schema=replace(schema, empty_classes=empty))
                self._fitted = Fitted(recipe.fit(self._counts, self._jobs))
            return self._fitted


def _count(batches: Iterable[Batch], jobs: int, plan: CountPlan) -> Counts:
    """With no budget of cells, since more may be added to these counts."""
    return count_batches(replace(plan, max_cells=None), ([batch] for batch in batches), jobs)
