"""Each text's distinct features and their values, as `features.bags` and `features.weighting` make them."""

from typing import NamedTuple, Self

import numpy as np

from bayesmill.features import Extractor, Weighting
from bayesmill.features.weighting import BINARY, LOGARITHM, SQUARE_ROOT, early_boost
from bayesmill.interop.onnx import arrays
from bayesmill.interop.onnx.graph import Tensor
from bayesmill.interop.onnx.ngrams import ngrams
from bayesmill.interop.onnx.tokens import Tokens
from bayesmill.text.characters import MARK
from bayesmill.text.keys import GOLDEN

_SLOTS_AN_ENTRY = 8


class Entries(NamedTuple):
    """Features of texts. A text's entries lie in a few runs."""

    documents: Tensor
    keys: Tensor
    values: Tensor
    first: Tensor  # the token at which the feature first starts
    order: Tensor  # how many tokens it has; for a piece, minus how many characters

    def take(self, index: Tensor) -> Self:
        return type(self)(*(column[index] for column in self))

    def __add__(self, other: Self) -> Self:  # type: ignore[override]
        return type(self)(*map(arrays.concatenate, self, other))


def fill_bags(extractor: Extractor, tokens: Tokens, texts: Tensor) -> Entries:
    """Unigrams first, in the order of their tokens."""
    may_join = arrays.take(np.array([extractor.joinable >> kind & 1 for kind in range(MARK)], bool), tokens.kinds)
    are_linked = may_join[:-1] & may_join[1:] & (tokens.documents[:-1] == tokens.documents[1:])
    unigrams = 1, arrays.arange(tokens.keys.size), tokens.keys
    found = unigrams, *ngrams(tokens.keys, tokens.keys, are_linked, extractor.ngrams)
    orders = arrays.concatenate(*(arrays.full(starts.size, order) for order, starts, _ in found))
    first, keys = (arrays.concatenate(*column) for column in list(zip(*found, strict=True))[1:])
    documents = tokens.documents[first]

    tf = arrays.sums_by(_earliest(keys + documents.astype(np.uint64) * GOLDEN), 1, keys.size, np.int32)
    bags = Entries(documents, keys, tf, first, orders).take(arrays.nonzero(tf))
    return bags._replace(values=_weigh(extractor.weighting, tokens, bags, texts))


def _earliest(hashes: Tensor) -> Tensor:
    """The first place of each hash. Unique is slow, so it gets only those that another hash beat to their slot."""
    size = hashes.size
    slots = (hashes >> 32) * (size * _SLOTS_AN_ENTRY) >> 32
    slots = slots.astype(np.int64)
    table = arrays.full(size * _SLOTS_AN_ENTRY, np.iinfo(np.int32).max, np.int32)
    earliest = arrays.scatter(table, slots, arrays.arange(size), "min")[slots].astype(np.int64)
    beaten = arrays.nonzero(hashes[earliest] != hashes)
    _, firsts, distinct = hashes.graph.add("Unique", [hashes[beaten].astype(np.int64)], [np.int64] * 3, sorted=0)
    return arrays.scatter(earliest, beaten, beaten[firsts[distinct]])


def _weigh(weighting: Weighting, tokens: Tokens, bags: Entries, texts: Tensor) -> Tensor:
    """The bags' values are still their term frequencies."""
    values = bags.values.astype(np.float64)
    if weighting.tf == LOGARITHM:
        values = np.log(values) + 1
    elif weighting.tf == SQUARE_ROOT:
        values = np.sqrt(values)
    elif weighting.tf == BINARY:
        values = np.minimum(values, 1)
    if weighting.early:
        origins = arrays.offsets(arrays.sums_by(tokens.documents, 1, texts, np.int64))
        values = values * early_boost((bags.first - origins[bags.documents]).astype(np.float64))
    if weighting.unit_length:
        values = values / np.sqrt(arrays.sums_by(bags.documents, values * values, texts))[bags.documents]
    return values
