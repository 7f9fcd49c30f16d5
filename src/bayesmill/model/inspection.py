"""What a model holds, and which of its features matter most."""

import dataclasses
from typing import Any

import numpy as np

from bayesmill.kernel import (
    BoolArray,
    Float32Array,
    Float64Array,
    FloatArray,
    IntArray,
    UInt8Array,
    UInt32Array,
    kernel,
)
from bayesmill.methods import Weights
from bayesmill.methods.weights import COMMONNESS_STEPS
from bayesmill.model.model import Model
from bayesmill.model.scoring import ScoreTable

_NEAR_BEST = 0.8


def inspect_model(model: Model, top: int = 10) -> dict[str, Any]:
    analyzer = dataclasses.asdict(model.analyzer) | {"variants": len(model.analyzer.variants) // 2}
    return {
        "documents": model.documents,
        "features": len(model.weights.keys),
        "unnamed_features": int(np.count_nonzero(~_are_named(model.weights))),
        "cells": int(np.count_nonzero(model.weights.values)),
        "labels": list(model.labels),
        "class_documents": dict(zip(model.labels, model.class_documents.tolist(), strict=True)),
        "multi_label": model.is_multi_label,
        "cutoffs": dict(zip(model.labels, model.weights.cutoffs.tolist(), strict=False)),
        "text_columns": list(model.schema.text_columns),
        "label_column": model.schema.label_column or None,
        "label_columns": list(model.schema.label_columns),
        "label_separator": model.schema.label_separator or None,
        "class_names": dict(model.schema.class_names),
        "settings": {**model.settings, "updatable": model.counts is not None},
        "analyzer": {name: len(value) if isinstance(value, tuple) else value for name, value in analyzer.items()},
        "findings": dict(model.weights.findings),
        "telling_features": telling_features(model, top),
    }


def telling_features(model: Model, count: int) -> dict[str, list[str]]:
    """For each class, the named features that raise it most over the other classes, the commoner ones first."""
    weights = model.weights
    merit = cell_leads(weights, weights.commonness * _are_named(weights))
    if not model.is_multi_label:  # a common word is above the average for many classes, and tells only the best
        _keep_near_best(weights.starts, merit)
    wanted = 2 * count  # twice as many, because a word and its characters as an n-gram read alike
    cells = np.flatnonzero((merit > 0) & (merit >= _least_of_the_best(weights, merit, wanted)[weights.classes]))
    cells = cells[np.lexsort((-merit[cells], weights.classes[cells]))]
    bounds = weights.classes[cells].searchsorted(np.arange(len(model.labels) + 1))
    telling = {}
    for label, start, end in zip(model.labels, bounds, bounds[1:], strict=False):
        rows = weights.starts.searchsorted(cells[start:end][:wanted].astype(np.uint32), "right") - 1
        telling[label] = list(dict.fromkeys(map(model.analyzer.display, weights.names.take(rows).tolist())))[:count]
    return telling


def _are_named(weights: Weights) -> BoolArray:
    return weights.names.ends > weights.names.starts


def cell_leads(weights: Weights, factors: UInt8Array | None = None) -> Float32Array:
    """How much one occurrence of a cell's feature raises its class above the average class, times its factor.

    In a multi-label model, it is how much it raises the label's own log odds.
    """
    if factors is None:
        factors = np.ones(len(weights.keys), np.uint8)
    leads = np.empty(len(weights.values), np.float32)
    means = float((weights.floor * weights.scale).mean()), float(weights.scale.mean())
    _fill_leads(ScoreTable.of(weights), weights.starts, weights.importance, factors, *means, leads)
    return leads


def _least_of_the_best(weights: Weights, merit: Float32Array, count: int) -> Float32Array:
    """For each class, a merit that `count` of its cells reach, or 0: the least among the best of so many groups."""
    groups = np.zeros((len(weights.bias), count if len(weights.bias) * count < len(merit) else 0), np.float32)
    if not groups.size:
        return np.zeros(len(weights.bias), np.float32)
    _raise_groups(weights.classes, merit, groups)
    least: Float32Array = groups.min(axis=1)
    return least


@kernel
def _fill_leads(
    table: ScoreTable,
    starts: UInt32Array,
    importance: FloatArray,
    factors: UInt8Array,
    mean_floor: float,
    mean_scale: float,
    leads: Float32Array,
) -> None:
    for row in range(len(factors)):
        cells, base = range(starts[row], starts[row + 1]), table.base[row] if len(table.base) else 0.0
        mean, factor = 0.0, factors[row] * (importance[row] if len(importance) else 1.0)
        for cell in cells:
            mean += table.values[cell] * table.scale[table.classes[cell]]
        mean = 0.0 if len(table.cutoffs) else mean / len(table.bias) + mean_floor + base * mean_scale
        for cell in cells:
            label = table.classes[cell]
            leads[cell] = ((table.values[cell] + table.floor[label] + base) * table.scale[label] - mean) * factor


@kernel
def _keep_near_best(starts: UInt32Array, merit: Float32Array) -> None:
    for row in range(len(starts) - 1):
        best = 0.0
        for cell in range(starts[row], starts[row + 1]):
            best = max(best, merit[cell])
        for cell in range(starts[row], starts[row + 1]):
            merit[cell] *= merit[cell] >= _NEAR_BEST * best


@kernel
def _raise_groups(classes: IntArray, merit: Float32Array, groups: Float32Array) -> None:
    for first in range(0, len(merit), groups.shape[1]):
        for group in range(min(groups.shape[1], len(merit) - first)):
            label = classes[first + group]
            groups[label, group] = max(groups[label, group], merit[first + group])


def document_frequencies(weights: Weights) -> Float64Array:
    """Roughly: a model keeps them only on a coarse scale."""
    frequencies: Float64Array = np.exp2(weights.commonness / COMMONNESS_STEPS) - 1
    return frequencies
