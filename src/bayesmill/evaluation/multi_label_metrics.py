"""The figures of a multi-label model. Where scikit-learn defines one, ours is the same."""

from typing import Any

import numpy as np

from bayesmill.corpus.records.batch import positions
from bayesmill.evaluation.label_metrics import ClassScores, Confused, Scores, score_table
from bayesmill.evaluation.metrics import Coverage, ProbabilityMetrics, at_thresholds, precision_targets
from bayesmill.evaluation.multi_label_tally import LEAST_THRESHOLD, RANKS, MultiLabelTally


class MultiLabelEvaluation(ClassScores, ProbabilityMetrics):
    """`labels` are those that some document has or was given. A label's mistakes are misses and wrong answers."""

    is_multi_label = True
    tally: MultiLabelTally

    def __init__(self, tally: MultiLabelTally) -> None:
        ProbabilityMetrics.__init__(self, tally)
        self.documents, self.labels = tally.documents, list(tally.outcomes.labels)
        self.unseen_labels = sorted({*self.labels} - {*tally.classes})
        counts = np.zeros((3, len(self.labels)), np.int64)
        counts[tally.outcomes.columns, tally.outcomes.rows] = tally.outcomes.counts
        found, missed, wrong = counts
        given, support = found + wrong, found + missed
        ClassScores.__init__(self, self.labels, found, given, support, missed + wrong)
        self.micro = Scores._make([*score_table(found.sum(), given.sum(), support.sum()).tolist(), self.macro.support])
        self.averages = {"micro": self.micro, **self.averages}
        self.subset_accuracy = tally.exact / tally.documents
        self.precision_at = {rank: right / of for rank, (of, right) in zip(RANKS, tally.ranked.tolist(), strict=True)}

    @property
    def micro_f1(self) -> float:
        return self.micro.f1

    @property
    def merit(self) -> float:
        return self.micro.f1

    def coverage(self) -> list[Coverage]:
        """With a threshold in place of the cut-offs, `coverage` is the micro recall and `accuracy` the precision."""
        points = at_thresholds(self.tally.threshold_bins)
        support = max(self.micro.support, 1)
        return [Coverage(edge, right / support, right / n, n) for edge, n, right in points if edge >= LEAST_THRESHOLD]

    def most_confused(self, pairs: int = 10, label: str | None = None) -> list[Confused]:
        """Missed labels, or just this one, each with the likeliest wrong label that its documents were given."""
        table, classes = self.tally.confusion, self.tally.classes
        order = np.argsort(-table.counts, kind="stable")
        order = (order if label is None else order[table.rows[order] == positions([label], table.labels)])[:pairs]
        cells = np.array([table.rows[order], table.columns[order], table.counts[order]]).T.tolist()
        return [Confused(table.labels[row], classes[column], count) for row, column, count in cells]

    def figures(self) -> dict[str, Any]:
        """The figures that are a single number."""
        return {
            "documents": self.documents,
            **self._average_figures(),
            "subset_accuracy": self.subset_accuracy,
            **{f"precision_at_{rank}": share for rank, share in self.precision_at.items()},
            "calibration_error": self.calibration_error,
        }

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            **self.figures(),
            "training_overlap": self.overlap._asdict() if self.overlap else None,
            "labels": self.labels,
            "unseen_labels": self.unseen_labels,
            "per_class": {label: scores._asdict() for label, scores in self.per_class.items()},
            "most_confused": [pair._asdict() for pair in self.most_confused()],
            "reliability": [
                {"labels": count, "probability": probability, "precision": precision}
                for count, probability, precision in self.reliability()
            ],
            "thresholds": [
                {"min_probability": threshold, "precision": precision, "recall": recall}
                for threshold, recall, precision, _ in self.coverage()
            ],
            "precision_targets": precision_targets(self.coverage()),
        }
