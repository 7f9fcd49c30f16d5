"""Two ways to give the cells their weights, each without every held-out fold and then for all the documents."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from bayesmill.kernel import Float32Array, Int64Array, kernel
from bayesmill.methods.auto.linear.cells import (
    Cells,
    Labelled,
    Occurrences,
    cell_of,
    prefetch_ahead,
    row_of,
)
from bayesmill.methods.auto.linear.effort import ENOUGH_A_CLASS, FREE_WORK, LEAST_A_CLASS, MOST_WORK
from bayesmill.methods.auto.linear.formulas import Formula, Masses
from bayesmill.methods.auto.linear.matrix import DocumentMatrix
from bayesmill.methods.auto.linear.regression import Problem, Regression, Steps
from bayesmill.methods.auto.linear.training_set import TrainingSet
from bayesmill.threads import in_order


class Lesson(NamedTuple):
    """A matrix of the first documents of a training set, and those of its rows that teach."""

    training: TrainingSet
    matrix: DocumentMatrix
    rows: Int64Array
    found: Occurrences
    pass_work: float

    @classmethod
    def of(cls, training: TrainingSet, matrix: DocumentMatrix, features: int, jobs: int = 1) -> Self:
        rows = np.flatnonzero(training.labelled.weights[: len(matrix.starts)])
        found = Occurrences.of(
            matrix, training.labelled, rows, (features, training.classes), training.least_documents, jobs
        )
        return cls(training, matrix, rows, found, found.work())

    @property
    def epochs(self) -> int:
        return 1 + sum(self.pass_work < limit for limit in self.training.effort.epoch_limits)

    @property
    def work(self) -> float:
        return self.epochs * self.pass_work

    @property
    def affordable_rows(self) -> Int64Array:
        """The tuning set is first, and the other examples come in no order. With several labels nothing else learns."""
        if self.pass_work <= FREE_WORK or self.training.labelled.is_multi_label:
            return self.rows
        free, most = (int(len(self.rows) * work / self.pass_work) for work in (FREE_WORK, MOST_WORK))
        if most < min(LEAST_A_CLASS * self.training.classes, len(self.rows)):
            return self.rows[:0]
        return self.rows[: min(max(free, ENOUGH_A_CLASS * self.training.classes), most)]

    def fold(self, number: int) -> Int64Array:
        tuning = self.rows[: self.rows.searchsorted(len(self.training.folds))]
        rows: Int64Array = tuning[self.training.folds[tuning] == number]
        return rows

    def learned(self, without_fold: Sequence[Float32Array], final: Float32Array) -> "Learned":
        """A held-out document must not find the features that would have been too rare without it."""
        is_rare = np.repeat(self.found.support < self.training.least_documents + 0.5, np.diff(self.found.cells.starts))
        for weights in without_fold:
            np.putmask(weights, is_rare, 0)
        return Learned(without_fold, final)


class Learned(NamedTuple):
    """A weight for each cell."""

    without_fold: Sequence[Float32Array]
    final: Float32Array


def regression(lesson: Lesson, folds: int, models: int, steps: Steps, jobs: int) -> list[Learned]:
    """The folds are dealt to some models. Each learns all else, and then its folds one by one. Their mean is final."""
    threads, rows = max(jobs // models, 1), lesson.affordable_rows
    problem = Problem.of(lesson.matrix, lesson.training.labelled, lesson.found, lesson.training.offsets, steps)

    def learn(own: list[Int64Array]) -> tuple[list[Float32Array], Float32Array]:
        learner, before = Regression(problem), []
        learner.learn(rows[~np.isin(rows, np.concatenate(own), kind="table")], lesson.epochs, threads)
        for fold in own:
            before.append(learner.state.weights.copy())
            learner.learn(fold[: len(rows)], lesson.epochs, threads)
        return before, learner.state.weights

    dealt = ([lesson.fold(fold) for fold in range(model, folds, models)] for model in range(models))
    before, after = zip(*in_order((partial(learn, own) for own in dealt), jobs), strict=True)
    for weights in after[1:]:
        np.add(after[0], weights, out=after[0])
    without_fold = [before[fold % models][fold // models] for fold in range(folds)]
    return [lesson.learned(without_fold, np.divide(after[0], np.float32(models), out=after[0]))]


def naive_bayes(lesson: Lesson, folds: int, formulas: Sequence[Formula], jobs: int = 1) -> list[Learned]:
    cells, whole, support, _ = lesson.found
    counted = whole[cells.classes == lesson.training.classes] if lesson.training.labelled.is_multi_label else whole
    usual = np.float32(counted.sum(dtype=float) / max(float(support.sum(dtype=float)), 1) + 1e-9)

    def weigh(rows: Int64Array) -> list[Float32Array]:
        mass = whole.copy()
        _subtract(lesson.matrix, lesson.training.labelled, rows, cells, whole, mass)
        mass /= usual
        return [formula(Masses(cells, mass, lesson.training.prior)) for formula in formulas]

    held_out = *map(lesson.fold, range(folds)), lesson.rows[:0]
    by_formula = zip(*in_order((partial(weigh, rows) for rows in held_out), jobs), strict=True)
    return [lesson.learned(without_fold, final) for *without_fold, final in by_formula]


@kernel
def _subtract(
    matrix: DocumentMatrix, labelled: Labelled, rows: Int64Array, cells: Cells, whole: Float32Array, mass: Float32Array
) -> None:
    for row in rows:
        scale = matrix.scales[row] * labelled.weights[row]
        for item in range(matrix.starts[row], matrix.ends[row]):
            prefetch_ahead(matrix, item, matrix.ends[row], cells, mass)
            start, stop = row_of(cells, matrix.columns[item])
            for place in range(labelled.starts[row], labelled.starts[row + 1] if stop > start else 0):
                cell = cell_of(cells, start, stop, labelled.classes[place])
                if cell >= 0:  # what rounding leaves of it would give the class away
                    left = mass[cell] - matrix.values[item] * scale
                    mass[cell] = left if left > 1e-5 * whole[cell] else 0
