"""Drops stop words, numbers, short words and a segmenter's punctuation from scanned tokens."""

from typing import Any, NamedTuple

import numpy as np

from bayesmill.kernel import UInt64Array, inline, kernel
from bayesmill.text.characters import SYMBOL, WORD
from bayesmill.text.keys import extend_key
from bayesmill.text.scanner import Tokens

LONGEST_STOP_PHRASE = 8  # in tokens: read by characters, 我们 is a phrase of two


class Filters(NamedTuple):
    stop_keys: UInt64Array  # sorted
    stop_length: int  # the most tokens in a stop word
    numbers: bool
    symbols: bool
    min_length: int


@kernel
def filter_tokens(filters: Filters, tokens: Tokens, documents: int) -> int:
    """Close the gaps in place, so that n-grams bridge dropped tokens. Returns how many tokens are left."""
    kept = out = token = 0
    for document in range(documents):
        end = tokens.documents[document + 1]
        while token < end:
            dropped = _stop_phrase(filters, tokens.keys, token, end) or int(_is_unwanted(filters, tokens, token))
            if dropped:
                token += dropped
                continue
            start, stop = tokens.starts[token], tokens.starts[token + 1]
            tokens.starts[kept], tokens.kinds[kept], tokens.keys[kept] = out, tokens.kinds[token], tokens.keys[token]
            if len(tokens.spans):
                tokens.spans[kept, 0], tokens.spans[kept, 1] = tokens.spans[token, 0], tokens.spans[token, 1]
            for byte in range(start, stop):
                tokens.text[out] = tokens.text[byte]
                out += 1
            kept, token = kept + 1, token + 1
        tokens.documents[document + 1] = kept
    tokens.starts[kept] = out
    return kept


@inline
def _stop_phrase(filters: Filters, keys: UInt64Array, first: int, end: int) -> int:
    """The length of the longest stop word that starts at this token."""
    longest, key = 0, keys[first]
    for length in range(1, min(filters.stop_length, end - first) + 1):
        if length > 1:
            key = extend_key(key, keys[first + length - 1])
        if _contains(filters.stop_keys, key):
            longest = length
    return longest


@inline
def _contains(ordered: UInt64Array, key: Any) -> bool:
    low, size = 0, len(ordered)
    while size > 1:
        half = size >> 1
        low += half * (ordered[low + half] <= key)
        size -= half
    return bool(ordered[low] == key)


@inline
def _is_unwanted(filters: Filters, tokens: Tokens, token: int) -> bool:
    if tokens.kinds[token] != WORD:
        return bool(filters.symbols and tokens.kinds[token] == SYMBOL)
    length = digits = others = 0
    for at in range(np.int64(tokens.starts[token]), np.int64(tokens.starts[token + 1]) - 1):
        byte = tokens.text[at]
        length += byte & 0xC0 != 0x80
        digits += 48 <= byte <= 57
        others += byte >= 65  # what lies below, such as . , % - and :, may be part of a number
    return length < filters.min_length or (filters.numbers and digits > 0 and others == 0)
