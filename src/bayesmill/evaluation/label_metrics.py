"""The figures that follow from true and predicted labels. Where scikit-learn defines one, ours is the same."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayesmill.corpus.records.batch import positions
from bayesmill.evaluation.sparse import SparseRows
from bayesmill.intervals import wilson_interval
from bayesmill.kernel import Array, Float64Array, Int64Array

DENSE_LABELS = 2000  # with more, JSON lists the confusion matrix's cells: its rows would be millions of zeros


class Scores(NamedTuple):
    precision: float
    recall: float
    f1: float
    support: int


class Confused(NamedTuple):
    """How many documents with a true label were given a predicted one."""

    label: str
    predicted: str
    documents: int


def score_table(right: Array, given: Array, support: Array) -> Float64Array:
    """Precision, recall and F1."""
    return np.asarray(np.array([right, right, 2 * right]) / np.maximum([given, support, given + support], 1))


class ClassScores:
    """Each label's scores and their averages. Shares are fractions, and 0 where they are 0 / 0."""

    def __init__(self, labels: list[str], right: Array, given: Array, support: Array, mistakes: Array) -> None:
        table, total = score_table(right, given, support), int(support.sum())
        rows = zip(labels, table.T.tolist(), support.astype(int).tolist(), strict=True)
        self.labels, self._mistakes = labels, mistakes
        self.per_class = {label: Scores(p, r, f1, documents) for label, (p, r, f1), documents in rows}
        self.macro = Scores._make([*(table.sum(axis=1) / max(len(labels), 1)).tolist(), total])
        self.weighted = Scores._make([*(table @ support / max(total, 1)).tolist(), total])
        self.averages = {"macro": self.macro, "weighted": self.weighted}

    @property
    def macro_f1(self) -> float:
        return self.macro.f1

    def most_mistaken(self, classes: int) -> list[str]:
        """The labels with the most mistakes, in their usual order: what to show when all cannot be."""
        return [self.labels[index] for index in np.sort(np.argsort(-self._mistakes, kind="stable")[:classes]).tolist()]

    def _average_figures(self) -> dict[str, float]:
        return {
            f"{kind}_{name}": getattr(of, name) for kind, of in self.averages.items() for name in Scores._fields[:3]
        }


class LabelMetrics(ClassScores):
    """For one label a document. A label's mistakes are its documents that were missed."""

    def __init__(self, confusion: SparseRows, classes: Sequence[str]) -> None:
        """The rows of `confusion` are true labels, and its columns are positions in `classes`."""
        predicted_labels = [classes[column] for column in np.unique(confusion.columns).tolist()]
        self.labels = sorted({*confusion.labels, *predicted_labels})
        self.unseen_labels = sorted({*confusion.labels} - {*classes})
        self._true = positions(confusion.labels, self.labels)[confusion.rows]
        self._predicted = positions(classes, self.labels)[confusion.columns]
        self._counts = confusion.counts

        support, given = self._sum_by(self._true, self._counts), self._sum_by(self._predicted, self._counts)
        right = self._sum_by(self._true, self._counts * (self._true == self._predicted))
        ClassScores.__init__(self, self.labels, right, given, support, support - right)
        self.documents = int(self._counts.sum())
        self.accuracy = float(right.sum() / self.documents)
        chance = float(support @ given) / self.documents**2
        self.kappa = (self.accuracy - chance) / (1 - chance) if chance < 1 else None

    def _sum_by(self, label: Int64Array, counts: Int64Array) -> Array:
        return np.bincount(label, counts, len(self.labels))

    @property
    def accuracy_interval(self) -> tuple[float, float]:
        return wilson_interval(self.accuracy, self.documents)

    def confusion(self, labels: list[str] | None = None) -> Int64Array:
        """Rows are true labels and columns predicted ones: all of `self.labels`, or just those given."""
        labels = self.labels if labels is None else labels
        place = positions(self.labels, labels)
        rows, columns = place[self._true], place[self._predicted]
        shown = (rows >= 0) & (columns >= 0)
        matrix = np.zeros((len(labels), len(labels)), np.int64)
        matrix[rows[shown], columns[shown]] = self._counts[shown]
        return matrix

    def most_confused(self, pairs: int = 10, label: str | None = None) -> list[Confused]:
        """Among all the documents, or those with this true label."""
        wrong = np.flatnonzero(self._true != self._predicted)
        wrong = wrong if label is None else wrong[self._true[wrong] == self.labels.index(label)]
        return self._cells(wrong[np.argsort(-self._counts[wrong], kind="stable")[:pairs]])

    def _cells(self, chosen: Array | slice) -> list[Confused]:
        cells = np.array([self._true[chosen], self._predicted[chosen], self._counts[chosen]]).T.tolist()
        return [Confused(self.labels[true], self.labels[predicted], count) for true, predicted, count in cells]
