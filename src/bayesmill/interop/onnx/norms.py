"""The norm of each text's values, as `features.weighting` takes it."""

import math

import numpy as np

from bayesmill.features import Norm
from bayesmill.features.weighting import NO_NORM
from bayesmill.interop.onnx import arrays
from bayesmill.interop.onnx.bags import Entries
from bayesmill.interop.onnx.graph import Tensor
from bayesmill.interop.onnx.tokens import Tokens


def normalised(norm: Norm, ngrams: int, tokens: Tokens, bags: Entries, known: Entries, texts: Tensor) -> Tensor:
    """The values of the known entries. Pieces, and phrases of over `ngrams` tokens, add no length."""
    if norm.p == NO_NORM:
        return known.values
    counted = known.values * are_counted(known, ngrams)
    if norm.p == 2:
        squares = arrays.sums_by(known.documents, counted * counted, texts)
        if norm.unknown:
            squares = squares + norm.unknown * (_plain_squares(ngrams, tokens, bags, texts) - squares).at_least(0)
        lengths = (squares + norm.floor).sqrt()
    else:
        lengths = _lengths(norm, abs(counted), known.documents, texts)
    values = known.values
    if norm.logarithmic:
        values = arrays.where(known.order > 0, (values + 1).log() / math.log(norm.p), values)
    return values * arrays.where(lengths > 0, 1 / lengths, 0)[known.documents]


def are_counted(entries: Entries, ngrams: int) -> Tensor:
    return (entries.order > 0) & (entries.order <= ngrams)


def _plain_squares(ngrams: int, tokens: Tokens, bags: Entries, texts: Tensor) -> Tensor:
    is_id = tokens.has_digit[bags.first] | tokens.has_digit[bags.first + bags.order - 1]
    return arrays.sums_by(bags.documents, bags.values * bags.values * (~is_id & (bags.order <= ngrams)), texts)


def _lengths(norm: Norm, sizes: Tensor, documents: Tensor, texts: Tensor) -> Tensor:
    floors = arrays.full(texts, norm.floor, np.float64)
    if norm.p == math.inf:
        return arrays.scatter(floors, documents, sizes, "max")
    if norm.p == 0:
        return arrays.scatter(floors, documents, sizes > 0, "add")
    return arrays.scatter(floors, documents, sizes**norm.p, "add") ** (1 / norm.p)
