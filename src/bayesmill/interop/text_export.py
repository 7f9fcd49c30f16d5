"""Writes a model as `label<TAB>word<TAB>log probability` lines, for programs that add up a text's words."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from bayesmill.corpus.records.batch import Strings, cell_rows
from bayesmill.corpus.records.strings import alphabetical_order, join, repeated
from bayesmill.errors import BayesmillError
from bayesmill.features import Norm, Weighting, are_phrases
from bayesmill.interop.words import PRIOR, UNKNOWN, places_of
from bayesmill.kernel import Float64Array
from bayesmill.methods import Weights
from bayesmill.model import Model
from bayesmill.progress import progress
from bayesmill.text import content_hashes

_REMEDY = (
    "export to a FILE.onnx, or train with --method multinomial --ngrams 1 (for raw Chinese, also --tokenizer jieba)"
)


def write_text_model(model: Model, name: str, file: BinaryIO) -> None:
    """All pairs: a loader adds nothing for a missing pair, which favours the class that lacks it."""
    _check_exportable(model, name)
    words = model.analyzer.composed(model.weights.names)
    priors = zip(model.labels, model.weights.bias.tolist(), strict=True)
    file.write("".join(f"{label}\t{PRIOR}\t{prior!r}\n" for label, prior in priors).encode())
    rows = alphabetical_order(words)
    in_order = words.take(rows)
    with progress("Writing", len(model.labels)) as advance:
        for label, column in zip(model.labels, _class_columns(model.weights), strict=True):
            distinct, places = np.unique(column[rows], return_inverse=True)  # few, so spelling them costs little
            numbers = Strings.of(map(repr, distinct.tolist())).take(places)
            file.write(join([repeated(label, len(words)), in_order, numbers], b"\t").data.data)
            advance(1)


def _check_exportable(model: Model, name: str) -> None:
    weights = model.weights
    if model.is_multi_label:
        raise BayesmillError(f"{name} is multi-label, which a text model cannot be: train on one label for each text")
    if weights.weighting != Weighting() or weights.norm != Norm() or len(weights.mixing):
        method = model.settings.get("method")
        raise BayesmillError(
            f"a text model adds one weight a word, which this {method} model {name} does not: {_REMEDY}"
        )
    if (is_phrase := are_phrases(weights.names)).any():
        shown = model.analyzer.display(weights.names[int(is_phrase.argmax())])
        raise BayesmillError(f"a text model has no n-grams, and {name} has some, such as {shown!r}: {_REMEDY}")
    hashes = content_hashes(weights.names)
    if reserved := next((word for word in (PRIOR, UNKNOWN) if len(places_of(word, hashes))), None):
        raise BayesmillError(f"{name} has the word {reserved}, which the format reserves: make it a stop word")
    if broken := next((label for label in model.labels if {*label} & {*"\t\r\n"}), None):
        raise BayesmillError(f"the label {broken!r} of {name} holds a tab or a line break: rename it, and train again")


def _class_columns(weights: Weights) -> Iterator[Float64Array]:
    """What one occurrence of each feature adds to a class's score."""
    features = cell_rows(weights.starts)
    by_class = np.argsort(weights.classes, kind="stable")
    bounds = np.searchsorted(weights.classes[by_class], np.arange(len(weights.bias) + 1))
    for label, (floor, scale) in enumerate(zip(weights.floor, weights.scale, strict=True)):
        cells = by_class[bounds[label] : bounds[label + 1]]
        column = np.full(len(weights.keys), floor) + (weights.base if len(weights.base) else 0)
        column[features[cells]] += weights.values[cells]
        yield column * scale * (weights.importance if len(weights.importance) else 1)
