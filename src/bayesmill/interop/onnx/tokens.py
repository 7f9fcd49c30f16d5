"""From characters to tokens and their keys."""

from typing import NamedTuple, Self

import numpy as np

from bayesmill.interop.onnx import arrays
from bayesmill.interop.onnx.characters import END
from bayesmill.interop.onnx.graph import Tensor, Tensors
from bayesmill.interop.onnx.utf8 import little_endian
from bayesmill.text.characters import MARK, WORD
from bayesmill.text.digits import digit_flags
from bayesmill.text.keys import block_key

_WORD_BYTES, _BLOCK_BYTES = 8, 16
_MASKS = np.array([256**size - 1 for size in range(_WORD_BYTES + 1)], np.uint64)


class Tokens(NamedTuple):
    documents: Tensor
    starts: Tensor  # among the codes
    ends: Tensor
    kinds: Tensor
    keys: Tensor
    has_digit: Tensor  # among its first eight bytes

    def take(self, index: Tensor) -> Self:
        return type(self)(*(column[index] for column in self))

    def count_characters(self, is_counted: Tensor) -> Tensor:
        return arrays.sums_between(is_counted, self.starts, self.ends)


def find_tokens(codes: Tensor, kinds: Tensor) -> Tokens:
    """Cut before each character that does not continue a token, and keep the parts that are no spaces."""
    is_word = kinds == WORD
    continues = (is_word & arrays.concatenate([False], is_word)[:-1]) | (kinds == MARK)
    cuts = arrays.nonzero(~continues)
    parts = arrays.nonzero(kinds[cuts])
    starts, ends, documents = cuts[parts], cuts[parts + 1], arrays.cumsum(codes[cuts] == END)[parts]

    encoded, sizes = little_endian(codes)
    places = arrays.offsets(sizes)
    words = _words(encoded, places)
    first, end = places[starts], places[ends]
    has_digit = digit_flags(_load(words, first, end)) > 0
    return Tokens(documents, starts, ends, kinds[starts], _keys(words, first, end), has_digit)


def _words(encoded: Tensor, places: Tensor) -> Tensor:
    """For each byte of the folded text, the eight from there on as a uint64, without a character that began before."""
    words = arrays.scatter(arrays.full(places[-1] + 2 * _BLOCK_BYTES, 0, np.uint64), places[:-1], encoded)
    for width in 1, 2, 4:
        words = words[:-width] + words[width:] * 256**width
    return words


def _load(words: Tensor, at: Tensor, end: Tensor) -> Tensor:
    return words[at] & _mask(end - at)


def _load_within(words: Tensor, at: Tensor, end: Tensor) -> Tensor:
    """From a byte that may be in the middle of a character. The word four bytes before has the rest of that."""
    return (words[at] | words[at - 4] >> 32) & _mask(end - at)


def _mask(sizes: Tensor) -> Tensor:
    return arrays.take(_MASKS, sizes.apply("Clip", 0, _WORD_BYTES))


def _keys(words: Tensor, first: Tensor, end: Tensor) -> Tensor:
    """The first block of all tokens, and then a block at a time of the few that are longer."""
    high = _load_within(words, first + _WORD_BYTES, end)
    keys = block_key(np.uint64(0), _load(words, first, end), high, _BLOCK_BYTES)
    long = arrays.nonzero(end - first > _BLOCK_BYTES)

    def add_block(left: Tensor, at: Tensor, end: Tensor, keys: Tensor) -> Tensors:
        low, high = (_load_within(words, start, end) for start in (at, at + _WORD_BYTES))
        keys, at = arrays.scatter(keys, left, block_key(keys[left], low, high, _BLOCK_BYTES)), at + _BLOCK_BYTES
        longer = arrays.nonzero(at < end)
        return left[longer], at[longer], end[longer], keys

    def complete(keys: Tensor) -> Tensors:
        state = arrays.arange(long.size), first[long] + _BLOCK_BYTES, end[long], keys[long]
        return [arrays.scatter(keys, long, keys.graph.loop(lambda left, *_: left.size > 0, add_block, *state)[-1])]

    return words.graph.when(long.size > 0, complete, keys)[0]
