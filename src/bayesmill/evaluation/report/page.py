"""Choosing what the report shows. The templates beside this file decide how it looks."""

import math
from typing import NamedTuple

import numpy as np

from bayesmill.evaluation import wording
from bayesmill.evaluation.comparison import CrossValidation
from bayesmill.evaluation.kinds import AnyEvaluation
from bayesmill.evaluation.metrics import Evaluation
from bayesmill.evaluation.report.evidence import Evidence

_SHOWN_CLASSES = 200  # with more, those with the most mistakes
_FEW_CLASSES = 25  # with more, the full heat map needs scrolling, so a small one comes first
_CLOSE_UP_CLASSES = 14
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


def render_report(
    title: str,
    subtitle: str,
    evaluation: AnyEvaluation,
    evidence: Evidence,
    cross_validation: CrossValidation | None = None,
) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(percent=wording.percent, count="{:,}".format, shown=evaluation.schema.shown)
    labels = evaluation.most_mistaken(_SHOWN_CLASSES)
    many = len(labels) > _FEW_CLASSES
    coverage, heat_map, close_up = evaluation.coverage(), None, None
    if isinstance(evaluation, Evaluation):
        entangled = _most_entangled(evaluation)
        heat_map = _heat_map(
            evaluation, labels if labels == evaluation.labels else entangled[:_SHOWN_CLASSES] or labels
        )
        close_up = _heat_map(evaluation, entangled[:_CLOSE_UP_CLASSES]) if many else None
    thresholds = _MULTI_LABEL_THRESHOLDS if evaluation.is_multi_label else _THRESHOLDS
    return templates.get_template("report.html").render(
        title=title,
        subtitle=subtitle,
        evaluation=evaluation,
        cross_validation=cross_validation,
        wording=wording,
        labels=sorted(labels, key=lambda label: -evaluation.per_class[label].support) if many else labels,
        many=many,
        heat_map=heat_map,
        close_up=close_up,
        coverage=coverage,
        thresholds=[point for point in coverage if point.min_probability in thresholds],
        accuracy_floor=min(math.floor(min((point.accuracy for point in coverage), default=0) * 20) / 20, 0.95),
        telling=evidence.telling,
        exhibits=evidence.exhibits,
    )


def _heat_map(evaluation: Evaluation, labels: list[str]) -> HeatMap:
    matrix = evaluation.confusion(labels)
    cells = []
    for row, column in np.argwhere(matrix).tolist():
        documents = int(matrix[row, column])
        cells.append(Cell(row, column, documents, documents / evaluation.per_class[labels[row]].support))
    return HeatMap(list(map(evaluation.schema.shown, labels)), cells)


def _most_entangled(evaluation: Evaluation) -> list[str]:
    """The classes of the most confused pairs, so that partners stand side by side."""
    pairs = evaluation.most_confused(10 * _SHOWN_CLASSES)
    return list(dict.fromkeys(label for pair in pairs for label in (pair.label, pair.predicted)))
