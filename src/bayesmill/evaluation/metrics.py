"""The figures that follow from a tally. Where scikit-learn defines one, ours is the same."""

from typing import Any, NamedTuple

import numpy as np

from bayesmill.errors import BayesmillError
from bayesmill.evaluation.label_metrics import DENSE_LABELS, LabelMetrics
from bayesmill.evaluation.multi_label_tally import MultiLabelTally
from bayesmill.evaluation.tally import CALIBRATION_BINS, EDGES, ONE, Tally
from bayesmill.kernel import Int64Array
from bayesmill.model.schema import Schema

PRECISIONS = 0.9, 0.95, 0.99


class Bin(NamedTuple):
    """Predictions of about the same probability."""

    documents: int
    probability: float
    accuracy: float


class Coverage(NamedTuple):
    """The share of documents answered under a `--min-probability`, and the accuracy of those answers."""

    min_probability: float
    coverage: float
    accuracy: float
    answers: int


class Answers(NamedTuple):
    """The share of documents that a model answers, and the share of those answers that are right."""

    coverage: float
    precision: float | None


def lowest_thresholds(coverage: list[Coverage]) -> dict[float, Coverage | None]:
    """For each of PRECISIONS, the first point that reaches it. A few lucky answers do not: 99% takes a hundred."""
    return {
        least: next((own for own in coverage if own.accuracy >= least and own.answers >= round(1 / (1 - least))), None)
        for least in PRECISIONS
    }


def precision_targets(coverage: list[Coverage]) -> list[dict[str, Any]]:
    """As JSON gives them: the figures are null where a precision is not reached."""
    return [
        {"precision": least, "min_probability": point and point.min_probability, "coverage": point and point.coverage}
        for least, point in lowest_thresholds(coverage).items()
    ]


class Overlap(NamedTuple):
    """The share of the documents that the model was trained on, found by checking some or all of them."""

    share: float
    checked: int


class ProbabilityMetrics:
    """What the tallies of both kinds of model have."""

    def __init__(self, tally: Tally | MultiLabelTally) -> None:
        self.tally = tally
        self.schema = Schema()  # for its class names
        self.overlap = Overlap(tally.trained_on / tally.probed, tally.probed) if tally.probed else None

    @property
    def calibration_error(self) -> float:
        """The mean gap between probability and accuracy, over the reliability bins."""
        bins = self.reliability()
        return sum(b.documents * abs(b.probability - b.accuracy) for b in bins) / max(sum(b.documents for b in bins), 1)

    def reliability(self) -> list[Bin]:
        """Those of 15 equal ranges of probability that hold any prediction."""
        firsts = np.searchsorted(EDGES, np.arange(CALIBRATION_BINS) / CALIBRATION_BINS)
        sums = np.add.reduceat(self.tally.bins, firsts, axis=1).T.tolist()
        return [Bin(n, probability / ONE / n, right / n) for n, right, probability in sums if n]

    def _repr_html_(self) -> str:
        from bayesmill.evaluation.report.notebook import evaluation_html

        return evaluation_html(self)


def at_thresholds(bins: Int64Array) -> list[tuple[float, int, int]]:
    """Each threshold of two decimals and a few nearer to 1, while it leaves answers: how many, and how many right."""
    answered, right = np.cumsum(bins[:2, ::-1], axis=1)[:, ::-1].tolist()
    points = zip(EDGES.tolist(), answered, right, strict=True)
    return [(edge, n, k) for edge, n, k in points if n and round(edge, 5) == edge]


class Evaluation(LabelMetrics, ProbabilityMetrics):
    """How well a single-label model did on some labelled documents: its labels, and its probabilities too."""

    is_multi_label = False
    tally: Tally

    def __init__(self, tally: Tally) -> None:
        if not len(tally.confusion.cells):
            raise BayesmillError("there are no documents to evaluate: every text has an empty list of labels")
        LabelMetrics.__init__(self, tally.confusion, tally.classes)
        ProbabilityMetrics.__init__(self, tally)
        self.log_loss = tally.loss / ONE / self.documents

    @property
    def merit(self) -> float:
        """What settings are compared by."""
        return self.accuracy

    def coverage(self) -> list[Coverage]:
        """Any threshold above 0 rejects the documents of which the model knows nothing."""
        rest = [point for point in at_thresholds(self.tally.bins - self.tally.unknown_bins) if point[0]]
        points = at_thresholds(self.tally.bins)[:1] + rest
        return [Coverage(edge, n / self.documents, right / n, n) for edge, n, right in points]

    @property
    def answers(self) -> Answers | None:
        """Under the model's own threshold, if it has one."""
        if not self.tally.answers:
            return None
        answered, right = self.tally.answers
        return Answers(answered / self.documents, right / answered if answered else None)

    def figures(self) -> dict[str, Any]:
        """The figures that are a single number."""
        return {
            "documents": self.documents,
            "accuracy": self.accuracy,
            **self._average_figures(),
            "kappa": self.kappa,
            "log_loss": self.log_loss,
            "calibration_error": self.calibration_error,
        }

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        dense = len(self.labels) <= DENSE_LABELS
        return {
            **self.figures(),
            "accuracy_interval": list(self.accuracy_interval),
            "training_overlap": self.overlap._asdict() if self.overlap else None,
            "labels": self.labels,
            "unseen_labels": self.unseen_labels,
            "per_class": {label: scores._asdict() for label, scores in self.per_class.items()},
            "confusion": self.confusion().tolist() if dense else None,
            **({} if dense else {"confusion_cells": [list(cell) for cell in self._cells(slice(None))]}),
            "most_confused": [pair._asdict() for pair in self.most_confused()],
            "reliability": [point._asdict() for point in self.reliability()],
            "coverage": [point._asdict() for point in self.coverage()],
            "precision_targets": precision_targets(self.coverage()),
            "answered": self.answers._asdict() if self.answers else None,
        }
