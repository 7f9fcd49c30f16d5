"""The value of each feature in a document. Counting and scoring share these steps, so they cannot disagree.

A bag is weighed by its term frequencies; then it can be projected onto a vocabulary, which drops unknown features
and multiplies the others by their importance; then it can be normalised.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from bayesmill.features.bags import Bags
from bayesmill.features.vocabulary import Projection
from bayesmill.kernel import Array, BoolArray, Float64Array, inline, kernel
from bayesmill.text import Tokens
from bayesmill.text.digits import has_digit
from bayesmill.text.scanner import EXTRA

COUNT, BINARY, LOGARITHM, SQUARE_ROOT = range(4)
NO_NORM = -1.0
EARLY_TOKENS = 32
_ONE_PLUS_LOG = np.array([0.0, *(1 + math.log(tf) for tf in range(1, 256))])


class Weighting(NamedTuple):
    tf: int = COUNT
    unit_length: bool = False  # over all the document's features, known or not
    early: bool = False  # a feature that starts a text, as titles do, counts three times; EARLY_TOKENS on, twice


class Norm(NamedTuple):
    """Values are divided by `(floor + sum of value ** p) ** (1 / p)`."""

    p: float = NO_NORM
    floor: float = 0.0
    logarithmic: bool = False  # Mahout's: ln(1 + value) / ln p takes the value's place above the line
    unknown: float = 0.0  # with p = 2: the squares of a text's unknown features are in the sum so many times


@kernel
def weigh(weighting: Weighting, tokens: Tokens, bags: Bags, documents: int) -> None:
    for entry in range(bags.starts[documents]):
        tf = bags.tf[entry]
        if weighting.tf == LOGARITHM:
            bags.values[entry] = _ONE_PLUS_LOG[tf] if tf < len(_ONE_PLUS_LOG) else 1 + math.log(tf)
        elif weighting.tf == SQUARE_ROOT:
            bags.values[entry] = math.sqrt(tf)
        else:
            bags.values[entry] = tf if weighting.tf == COUNT else 1
    if weighting.early:
        for document in range(documents):
            _boost_early(tokens, bags, document)
    if weighting.unit_length:
        normalise(Norm(2.0, 0.0, False, 0.0), bags.starts, documents, bags.values)


@inline
def _boost_early(tokens: Tokens, bags: Bags, document: int) -> None:
    """Extra words follow the text that they were cut from, and each stands for about two of its tokens."""
    origin, words = tokens.documents[document], tokens.documents[document + 1]
    while words > origin and tokens.kinds[words - 1] == EXTRA:
        words -= 1
    start, end = bags.starts[document], bags.starts[document + 1]
    firsts, values = bags.first[start:end], bags.values[start:end]
    for entry in range(len(values)):
        place = firsts[entry] - origin if firsts[entry] < words else 2 * (firsts[entry] - words)
        values[entry] *= early_boost(place)


@inline
def early_boost(place: Any) -> Any:
    return 1 + 2 * EARLY_TOKENS / (place + EARLY_TOKENS)


@kernel
def normalise(norm: Norm, starts: Array, documents: int, values: Array) -> None:
    if norm.p == NO_NORM:
        return
    for document in range(documents):
        own = values[starts[document] : starts[document + 1]]
        _divide(norm, own, len(own), 0.0)


@kernel
def normalise_counted(
    norm: Norm, ngrams: int, tokens: Tokens, bags: Bags, known: Projection, is_id: BoolArray, factors: Float64Array
) -> None:
    """As `normalise`, but phrases of over `ngrams` tokens add no length. Also gives each document's factor."""
    for document in range(len(known.starts) - 1):
        own = known.values[known.starts[document] : known.starts[document + 1]]
        if norm.p == NO_NORM:
            factors[document] = 1.0
            continue
        whole = plain_squares(ngrams, tokens, bags, document, is_id) if norm.unknown else 0.0
        factors[document] = _divide(norm, own, counted_items(ngrams, bags, known, document), whole)


@inline
def plain_squares(ngrams: int, tokens: Tokens, bags: Bags, document: int, is_id: BoolArray) -> float:
    """Of a document's counted features, but those that start or end in a token with a digit: ids are always new.

    `is_id` is scratch, with a place for each token.
    """
    first = bags.starts[document]
    end, has_ids = first_above(bags.order, first, bags.starts[document + 1], ngrams), False
    for token in range(np.uint64(tokens.documents[document]), np.uint64(tokens.documents[document + 1])):
        is_id[token] = found = has_digit(tokens, token)
        has_ids |= found
    total = _squares(bags.values[first:end])
    for entry in range(np.uint64(first), np.uint64(end if has_ids else first)):
        opening = np.uint64(bags.first[entry])
        if is_id[opening] | is_id[opening + np.uint64(bags.order[entry]) - np.uint64(1)]:
            total -= bags.values[entry] ** 2
    return total


@inline
def _squares(values: Float64Array) -> float:
    """In four sums, so that none waits for the one before."""
    a = b = c = d = 0.0
    for four in range(len(values) // 4):
        at = 4 * four
        a, b = a + values[at] * values[at], b + values[at + 1] * values[at + 1]
        c, d = c + values[at + 2] * values[at + 2], d + values[at + 3] * values[at + 3]
    for at in range(len(values) & ~3, len(values)):
        a += values[at] * values[at]
    return a + b + c + d


@inline
def counted_items(ngrams: int, bags: Bags, known: Projection, document: int) -> int:
    """How many of a document's items have up to `ngrams` tokens. They come first."""
    first, end = (
        known.starts[document],
        first_above(bags.order, bags.starts[document], bags.starts[document + 1], ngrams),
    )
    return int(first_above(known.entries, first, known.starts[document + 1], end - 1) - first)


@inline
def first_above(rising: Array, first: int, end: int, limit: int) -> int:
    if end == first or rising[end - 1] <= limit:
        return end
    while first < end:
        middle = (first + end) >> 1
        if rising[middle] > limit:
            end = middle
        else:
            first = middle + 1
    return first


@inline
def _divide(norm: Norm, values: Float64Array, counted: int, whole: float) -> float:
    """`whole` is what `plain_squares` gives."""
    length = _length(norm, values[:counted], whole)
    factor = 1 / length if length > 0 else 0.0
    if norm.logarithmic:
        for item in range(len(values)):
            values[item] = math.log1p(values[item]) / math.log(norm.p)
    for item in range(len(values)):
        values[item] *= factor
    return factor


@inline
def _length(norm: Norm, values: Array, whole: float) -> float:
    total = norm.floor
    if norm.p == 2:
        if norm.unknown:
            squares = _squares(values)
            return math.sqrt(total + squares + norm.unknown * max(whole - squares, 0.0))
        for item in range(len(values)):
            total += values[item] * values[item]
        return math.sqrt(total)
    for item in range(len(values)):
        size = abs(values[item])
        total = max(total, size) if norm.p == math.inf else total + (size**norm.p if size else 0.0)
    return total if norm.p == 0 or norm.p == math.inf else float(total ** (1 / norm.p))
