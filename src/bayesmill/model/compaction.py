"""A small model: the features that change the scores most for the bytes that they take."""

from dataclasses import replace

import numpy as np

from bayesmill.counts import sparse
from bayesmill.errors import BayesmillError
from bayesmill.model.familiarity import USUAL_KNOWN_SHARE
from bayesmill.model.file import model_pieces
from bayesmill.model.inspection import cell_leads, document_frequencies
from bayesmill.model.model import Model
from bayesmill.model.scripts import variants_within

_SHORTENED = ("values", "importance", "base")
_HEADER_GROWTH = 512  # the arrays' lengths and places take more digits than those of an empty model


def compact_model(model: Model, size: int) -> Model:
    """The model within `size` bytes on disk. It holds no counts, so it cannot be updated."""
    small = _within(replace(model, analyzer=model.analyzer.for_counting), size)
    if not model.analyzer.variants:
        return small
    # Variants take room too, so only those stay that lead to a feature that fits.
    is_whole = len(small.weights.keys) == len(model.weights.keys)
    names = small.weights.joined_names.tobytes().decode(errors="replace")
    variants = model.analyzer.variants if is_whole else variants_within(model.analyzer.variants, names)
    return _within(replace(model, analyzer=replace(model.analyzer, variants=variants)), size)


def _within(model: Model, size: int) -> Model:
    single = {name: getattr(model.weights, name).astype(np.float32, copy=False) for name in _SHORTENED}
    weights = replace(model.weights, **single)
    settings = {name: value for name, value in model.settings.items() if name != "updatable"}
    bare = replace(model, weights=weights.take(np.empty(0, np.int64)), settings=settings, counts=None)
    room = size - sum(map(len, model_pieces(bare))) - _HEADER_GROWTH

    by_feature = (weights.keys, weights.commonness, weights.starts, weights.importance, weights.base)
    by_cell = (weights.classes, weights.values, weights.lenders)
    costs = weights.names.ends - weights.names.starts + 1 + sum(array.itemsize for array in by_feature if len(array))
    costs += np.diff(weights.starts) * sum(array.itemsize for array in by_cell if len(array))
    # How far a feature moves the scores of an average document. One that no document had counts as half of one.
    effects = sparse.row_sums(weights.starts, cell_leads(weights) ** 2)
    worth = effects * np.maximum(document_frequencies(weights), 0.5) / costs
    most = max(room // int(costs.min(initial=size + 1)), 0)  # that could fit: only so many need sorting
    order = np.flatnonzero(worth >= (np.partition(worth, -most - 1)[-most - 1] if most < len(worth) else 0))
    order = order[np.argsort(-worth[order], kind="stable")]
    rows = np.sort(order[np.cumsum(costs[order]) <= room])
    if len(order) and not len(rows):
        raise BayesmillError(f"no feature fits in {size / 1e6:g} MB beside the labels and settings: raise --size")
    return _with_findings_left(replace(bare, weights=weights.take(rows)), model)


def _with_findings_left(small: Model, whole: Model) -> Model:
    """The estimates and the threshold were for the whole model, and lapse with the first feature that goes."""
    if len(small.weights.keys) == len(whole.weights.keys):
        return small
    findings = {
        name: value
        for name, value in whole.weights.findings.items()
        if not name.startswith("estimated_") and name not in ("min_probability", "highest_precision")
    }
    if "target_precision" in findings:
        findings["lapsed_precision"] = findings.pop("target_precision")
    norm = small.weights.norm
    if usual := findings.get(USUAL_KNOWN_SHARE):
        left, before = (np.maximum(document_frequencies(own.weights), 0.5).sum() for own in (small, whole))
        findings[USUAL_KNOWN_SHARE] = share = usual * float(left / before)
        if norm.unknown:  # more is unknown now, yet the usual text is to keep its length
            norm = norm._replace(unknown=(usual - share + norm.unknown * (1 - usual)) / (1 - share))
    settings = {name: value for name, value in small.settings.items() if name != "precision"}
    weights = replace(small.weights, findings=findings, norm=norm)
    return replace(small, weights=weights, settings=settings)
