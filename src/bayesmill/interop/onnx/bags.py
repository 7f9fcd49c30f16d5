"""Each text's distinct features and their values, as `features.bags` and `features.weighting` make them."""

from typing import NamedTuple, Self

import numpy as np

from bayesmill.features import Extractor, Weighting
from bayesmill.features.weighting import BINARY, LOGARITHM, SQUARE_ROOT, early_boost
from bayesmill.interop.onnx import arrays
from bayesmill.interop.onnx.graph import Tensor
from bayesmill.interop.onnx.ngrams import Ngrams, ngrams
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

    def followed_by(self, other: Self) -> Self:
        return type(self)(*map(arrays.concatenate, self, other))


def fill_bags(extractor: Extractor, tokens: Tokens, texts: Tensor) -> Entries:
    """Unigrams first, in the order of their tokens."""
    may_join = arrays.take(np.array([extractor.joinable >> kind & 1 for kind in range(MARK)], bool), tokens.kinds)
    are_linked = may_join[:-1] & may_join[1:] & (tokens.documents[:-1] == tokens.documents[1:])
    unigrams = Ngrams.of_length(1, arrays.arange(tokens.keys.size), tokens.keys)
    orders, first, keys = Ngrams.joined(unigrams, *ngrams(tokens.keys, tokens.keys, are_linked, extractor.ngrams))
    documents = tokens.documents[first]

    origins = arrays.offsets(arrays.sums_by(tokens.documents, 1, texts, np.int64))  # each text's first token
    earliest = _earliest(keys, documents, origins * (extractor.ngrams * _SLOTS_AN_ENTRY))
    tf = arrays.sums_by(earliest, 1, keys.size, np.int32)
    bags = Entries(documents, keys, tf, first, orders).take(arrays.nonzero(tf))
    return bags._replace(values=_weigh(extractor.weighting, bags, origins, texts))


def _earliest(keys: Tensor, documents: Tensor, bounds: Tensor) -> Tensor:
    """Where each key first is in its text. Each text has the slots between two bounds, which stay in the cache.

    Unique is slow, so it gets only the keys that another beat to their slot.
    """
    slots = bounds[documents] + ((keys >> 32) * (bounds[1:] - bounds[:-1])[documents] >> 32)
    table = arrays.full(bounds[-1], np.iinfo(np.int32).max, np.int32)
    earliest = arrays.scatter(table, slots, arrays.arange(keys.size), "min")[slots].astype(np.int64)
    beaten = arrays.nonzero(keys[earliest] != keys)
    pairs = (keys[beaten] + documents[beaten].astype(np.uint64) * GOLDEN).astype(np.int64)
    _, firsts, distinct = keys.graph.add("Unique", [pairs], [np.int64] * 3, sorted=0)
    return arrays.scatter(earliest, beaten, beaten[firsts[distinct]])


def _weigh(weighting: Weighting, bags: Entries, origins: Tensor, texts: Tensor) -> Tensor:
    """The bags' values are still their term frequencies."""
    values = bags.values.astype(np.float64)
    if weighting.tf == LOGARITHM:
        values = values.log() + 1
    elif weighting.tf == SQUARE_ROOT:
        values = values.sqrt()
    elif weighting.tf == BINARY:
        values = values.at_most(1)
    if weighting.early:
        values = values * early_boost((bags.first - origins[bags.documents]).astype(np.float64))
    if weighting.unit_length:
        values = values / arrays.sums_by(bags.documents, values * values, texts).sqrt()[bags.documents]
    return values
