"""The figures that follow from a tally. Where scikit-learn defines one, ours is the same."""

from typing import Any, NamedTuple

import numpy as np

from bayesmill.evaluation.label_metrics import DENSE_LABELS, LabelMetrics, Scores
from bayesmill.evaluation.tally import CALIBRATION_BINS, EDGES, ONE, Tally
from bayesmill.model.schema import Schema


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


class Overlap(NamedTuple):
    """The share of the documents that the model was trained on, found by checking some or all of them."""

    share: float
    checked: int


class Evaluation(LabelMetrics):
    """How well a model did on some labelled documents: its labels, and its probabilities too."""

    def __init__(self, tally: Tally) -> None:
        super().__init__(tally.confusion, tally.classes)
        self.tally = tally
        self.schema = Schema()  # for its class names
        self.log_loss = tally.loss / ONE / self.documents
        self.overlap = Overlap(tally.trained_on / tally.probed, tally.probed) if tally.probed else None

    @property
    def calibration_error(self) -> float:
        """The mean gap between probability and accuracy, over the reliability bins."""
        return sum(b.documents * abs(b.probability - b.accuracy) for b in self.reliability()) / self.documents

    def reliability(self) -> list[Bin]:
        """Those of 15 equal ranges of probability that hold any prediction."""
        firsts = np.searchsorted(EDGES, np.arange(CALIBRATION_BINS) / CALIBRATION_BINS)
        sums = np.add.reduceat(self.tally.bins, firsts, axis=1).T.tolist()
        return [Bin(n, probability / ONE / n, right / n) for n, right, probability in sums if n]

    def coverage(self) -> list[Coverage]:
        """A point for each threshold of two decimals, and for a few nearer to 1, while it leaves any answer."""
        answered, right = np.cumsum(self.tally.bins[:2, ::-1], axis=1)[:, ::-1].tolist()
        points = zip(EDGES.tolist(), answered, right, strict=True)
        return [Coverage(edge, n / self.documents, k / n) for edge, n, k in points if n and round(edge, 5) == edge]

    def figures(self) -> dict[str, Any]:
        """The figures that are a single number."""
        averages = {"macro": self.macro, "weighted": self.weighted}
        return {
            "documents": self.documents,
            "accuracy": self.accuracy,
            **{f"{kind}_{name}": getattr(of, name) for kind, of in averages.items() for name in Scores._fields[:3]},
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
        }
