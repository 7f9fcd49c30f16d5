"""Checks that the parts of a model file agree with each other. Anyone can write a file with a right checksum."""

import dataclasses
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from bayesmill.counts import Counts, sparse
from bayesmill.counts.kinds import is_multi_label
from bayesmill.counts.sample import Sample
from bayesmill.errors import BayesmillError
from bayesmill.model.familiarity import USUAL_KNOWN_SHARE
from bayesmill.model.model import Model
from bayesmill.model.schema import LABEL_TYPES
from bayesmill.options import check_options, pick_options
from bayesmill.training_options import TrainOptions

_NUMBER = int, float
_NUMERIC_FINDINGS = (
    "estimated_accuracy",
    "estimated_micro_f1",
    "budget_threshold",
    "vector_coverage",
    "unlabelled_texts",
)
_SHARES = "target_precision", "min_probability", "estimated_coverage", "estimated_precision", "highest_precision"
_GIVEAWAYS: dict[str, dict[str, type]] = {
    "copies": {"label": str, "copies": int, "is_empty": bool},
    "length": {"label": str, "ratio": float},
    "signature": {"label": str, "text": str},
}


def check_model(model: Model) -> None:
    """Raises ValueError or TypeError. Weights and Counts have checked their own arrays."""
    labels, findings = model.labels, model.weights.findings
    if not 0 < len(labels) == len(set(labels)) == len(model.weights.bias) == len(model.class_documents):
        raise ValueError("its labels do not fit its weights")
    if model.label_type not in LABEL_TYPES or model.class_documents.min() < 0 or not sparse.rises(model.sketch):
        raise ValueError("its record of the training data is impossible")
    least, most = (max(model.class_documents.max(), 1), 1 << 62) if model.is_multi_label else (0, 0)
    if not least <= model.multi_label_documents <= most:
        raise ValueError("its number of documents does not fit its labels")
    json.dumps([model.settings, findings], allow_nan=False)
    if not all(isinstance(findings.get(name, 0), _NUMBER) for name in _NUMERIC_FINDINGS):
        raise ValueError("a finding is not a number")
    if not all(0 <= findings.get(name, 0) <= 1 for name in (*_SHARES, "lapsed_precision", USUAL_KNOWN_SHARE)):
        raise ValueError("a finding is not a share")
    if "min_probability" in findings and not findings.keys() >= set(_SHARES[:-1]):
        raise ValueError("its threshold lacks its figures")
    _check_lists(findings)
    _check_settings(model.settings)
    if model.counts is not None:
        _check_counts(model.counts, model)


def _check_lists(findings: Mapping[str, Any]) -> None:
    low, high = findings.get("estimated_interval", (0, 1))
    giveaways = findings.get("giveaways", [])
    if not (
        0 <= low <= high <= 1
        and isinstance(findings.get("rarely_predicted", []), list)
        and all(isinstance(own[name], kind) for own in giveaways for name, kind in _GIVEAWAYS[own["kind"]].items())
    ):
        raise ValueError("a finding has the wrong form")


def _check_settings(settings: Mapping[str, Any]) -> None:
    declared = {field.name: field for field in dataclasses.fields(TrainOptions)}
    for name in "method", *settings:
        default, value = declared[name].default, settings[name]
        if isinstance(default, _NUMBER) and not isinstance(value, _NUMBER):
            raise ValueError(f"its setting {name} is not a number")
    try:
        check_options(options := pick_options(TrainOptions, settings))
    except BayesmillError as error:
        raise ValueError(f"in its settings, {error}") from None
    if options.alpha is not None and not options.alpha > 0:
        raise ValueError("its alpha is not above 0")


def _check_counts(counts: Counts, model: Model) -> None:
    """These hold for the counts of a whole corpus, though not for the parts that a cluster passes around."""
    if not (
        list(counts.labels) == sorted(counts.labels)
        and np.array_equal(counts.class_documents, model.class_documents)
        and min(counts.class_documents.min(), counts.class_weight.min()) > 0
        and is_multi_label(counts) == model.is_multi_label
        and sparse.rises(counts.keys)
        and sparse.rises(counts.sketch)
        and (counts.documents <= counts.class_documents[counts.classes]).all()
        and (counts.corrections or sparse.rises(counts.starts))
        and all(_is_part_of(sample, counts) for sample in (counts.sample, counts.examples.sample()))
    ):
        raise ValueError("its counts do not fit together")


def _is_part_of(sample: Sample, counts: Counts) -> bool:
    sampled = sample.labels()
    assert sampled.starts is not None
    lengths = np.diff(sampled.starts)
    copies = np.bincount(sampled.codes, np.repeat(sample.items["copies"], lengths), len(sampled.names))
    documents = dict(zip(counts.labels, counts.class_documents.tolist(), strict=True))
    return bool(counts.corrections or (lengths == 1).all()) and all(
        documents[label] >= size for label, size in zip(sampled.names, copies, strict=True)
    )
