"""The keys of consecutive items: tokens in phrases and stop words, and characters in pieces."""

from collections.abc import Iterator
from typing import NamedTuple, Self

from bayesmill.interop.onnx import arrays
from bayesmill.interop.onnx.graph import Tensor
from bayesmill.text.keys import extend_key


class Ngrams(NamedTuple):
    lengths: Tensor
    starts: Tensor
    keys: Tensor

    @classmethod
    def of_length(cls, length: int, starts: Tensor, keys: Tensor) -> Self:
        return cls(arrays.full(starts.size, length), starts, keys)

    @classmethod
    def joined(cls, *parts: Self) -> Self:
        return cls(*map(arrays.concatenate, *parts))


def ngrams(keys: Tensor, items: Tensor, are_linked: Tensor, longest: int) -> Iterator[Ngrams]:
    """Those of each length from 2.

    `keys` are those of the items alone, and `are_linked` says of each item but the last whether the next may join it.
    """
    is_whole = are_linked
    for length in range(2, longest + 1):
        keys, starts = extend_key(keys[:-1], items[length - 1 :]), arrays.nonzero(is_whole)
        yield Ngrams.of_length(length, starts, keys[starts])
        is_whole = is_whole[:-1] & is_whole[1:]
