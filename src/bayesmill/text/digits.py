"""Tokens with digits are often ids, which tell nothing about a text."""

import numpy as np

from bayesmill.kernel import inline, load_word
from bayesmill.text.scanner import Tokens

_ONES = np.uint64(0x0101010101010101)


@inline
def has_digit(tokens: Tokens, token: int | np.uint64) -> bool:
    """Among a token's first eight bytes, all at once: a digit's distance from "0" borrows when 10 is taken from it."""
    start = int(np.int64(tokens.starts[np.uint64(token)]))
    length = tokens.starts[np.uint64(token) + np.uint64(1)] - start - 1
    distances = load_word(tokens.text, start) ^ _ONES * np.uint64(48)
    distances |= ~np.uint64(0) << np.uint64(8 * min(length, 8) - 1) << np.uint64(1)  # the bytes past its end
    return bool((distances - _ONES * np.uint64(10)) & ~distances & _ONES * np.uint64(128))
