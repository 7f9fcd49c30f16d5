"""Choosing what the report shows. The templates beside this file decide how it looks."""

import heapq
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from rich.cells import cell_len

from bayesmill.evaluation.comparison import CrossValidation
from bayesmill.evaluation.kinds import AnyEvaluation
from bayesmill.evaluation.label_metrics import Confused, Scores
from bayesmill.evaluation.metrics import Evaluation
from bayesmill.evaluation.report.evidence import Evidence
from bayesmill.evaluation.report.templates import render
from bayesmill.evaluation.tally import Mistake
from bayesmill.intervals import wilson_interval

_SHOWN_CLASSES = 200  # with more, those with the most mistakes
_FEW_CLASSES = 25  # with more, the full heat map needs scrolling, so a small one comes first
_CLOSE_UP_CLASSES = 10
_WEAKEST_CLASSES = 10
_LONGEST_HEADING = 12  # in cells. With a longer label, a heat map's columns go by number
_THRESHOLDS = (0.0, 0.5, 0.7, 0.9, 0.99, 0.9999)
_MULTI_LABEL_THRESHOLDS = (0.1, 0.3, 0.5, 0.7, 0.9, 0.99)


class Cell(NamedTuple):
    row: int
    column: int
    documents: int
    share: float  # of its true class


class HeatMap(NamedTuple):
    labels: list[str]
    cells: list[Cell]
    is_numbered: bool


class WeakClass(NamedTuple):
    label: str
    scores: Scores
    confused: list[Confused]  # what it is most often taken for, if anything


def render_report(
    title: str,
    subtitle: str,
    evaluation: AnyEvaluation,
    evidence: Evidence,
    ids: Mapping[Mistake, Any],
    cross_validation: CrossValidation | None = None,
) -> str:
    labels = evaluation.most_mistaken(_SHOWN_CLASSES)
    supports = {label: evaluation.per_class[label].support for label in labels}
    many = len(labels) > _FEW_CLASSES
    coverage, heat_map, close_up = evaluation.coverage(), None, None
    if isinstance(evaluation, Evaluation):
        entangled = _most_entangled(evaluation)
        heat_map = _heat_map(
            evaluation, labels if labels == evaluation.labels else entangled[:_SHOWN_CLASSES] or labels
        )
        close_up = _heat_map(evaluation, entangled[:_CLOSE_UP_CLASSES]) if many else None
    thresholds = _MULTI_LABEL_THRESHOLDS if evaluation.is_multi_label else _THRESHOLDS
    return render(
        "report.html",
        title=title,
        subtitle=subtitle,
        evaluation=evaluation,
        cross_validation=cross_validation,
        labels=sorted(labels, key=lambda label: -supports[label] if many else not supports[label]),
        untested=sum(not scores.support for scores in evaluation.per_class.values()),
        weakest=weakest_classes(evaluation) if len(labels) > _WEAKEST_CLASSES else [],
        many=many,
        heat_map=heat_map,
        close_up=close_up,
        coverage=coverage,
        thresholds=[point for point in coverage if point.min_probability in thresholds],
        accuracy_floor=min(math.floor(min((point.accuracy for point in coverage), default=0) * 20) / 20, 0.95),
        telling=evidence.telling,
        exhibits=evidence.exhibits,
        ids=ids,
    )


def weakest_classes(evaluation: AnyEvaluation) -> list[WeakClass]:
    """Chosen by the most that their F1 may be, since one wrong document says little of a class. The lowest first."""
    flawed = ((label, own) for label, own in evaluation.per_class.items() if own.support and own.f1 < 1)
    lowest = heapq.nsmallest(_WEAKEST_CLASSES, flawed, key=lambda item: wilson_interval(item[1].f1, item[1].support)[1])
    lowest.sort(key=lambda item: item[1].f1)
    return [WeakClass(label, scores, evaluation.most_confused(1, label)) for label, scores in lowest]


def _heat_map(evaluation: Evaluation, labels: list[str]) -> HeatMap:
    matrix = evaluation.confusion(labels)
    cells = []
    for row, column in np.argwhere(matrix).tolist():
        documents = int(matrix[row, column])
        cells.append(Cell(row, column, documents, documents / evaluation.per_class[labels[row]].support))
    shown = list(map(evaluation.schema.shown, labels))
    return HeatMap(shown, cells, max(map(cell_len, shown), default=0) > _LONGEST_HEADING)


def _most_entangled(evaluation: Evaluation) -> list[str]:
    """The classes of the most confused pairs, so that partners stand side by side."""
    pairs = evaluation.most_confused(10 * _SHOWN_CLASSES)
    return list(dict.fromkeys(label for pair in pairs for label in (pair.label, pair.predicted)))
