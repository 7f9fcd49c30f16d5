"""Tokens with digits are often ids, which tell nothing about a text."""

from typing import Any

import numpy as np

from bayesmill.kernel import inline, load_word
from bayesmill.text.scanner import Tokens

_ONES = np.uint64(0x0101010101010101)


@inline
def has_digit(tokens: Tokens, token: int | np.uint64) -> bool:
    """Among a token's first eight bytes."""
    start = int(np.int64(tokens.starts[np.uint64(token)]))
    length = tokens.starts[np.uint64(token) + np.uint64(1)] - start - 1
    past_end = ~np.uint64(0) << np.uint64(8 * min(length, 8) - 1) << np.uint64(1)
    return bool(digit_flags(load_word(tokens.text, start) | past_end))


@inline
def digit_flags(word: Any) -> Any:
    """Not 0 if one of these eight bytes is a digit: its distance from "0" borrows when 10 is taken from it."""
    distances = word ^ _ONES * np.uint64(48)
    return (distances - _ONES * np.uint64(10)) & ~distances & _ONES * np.uint64(128)
