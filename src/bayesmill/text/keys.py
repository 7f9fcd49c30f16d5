"""A feature's key is a 64-bit hash of its text. Models store keys, so these functions cannot change."""

from typing import Any

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.kernel import Int64Array, UInt8Array, UInt64Array, inline, kernel, load_word, mix

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
# Indexed by how many of a sixteen-byte block's bytes count: the masks of its two words.
_LOW = np.array([(1 << 8 * min(size, 8)) - 1 for size in range(17)], np.uint64)
_HIGH = np.array([(1 << 8 * max(size - 8, 0)) - 1 for size in range(17)], np.uint64)


@inline
def block_key(key: Any, low: Any, high: Any, size: int) -> Any:
    """Add a token's next sixteen bytes, of which `size` count, to its key so far. A token holds no NUL to pad with."""
    at = np.uint64(min(size, 16))
    return mix(key * GOLDEN + (low & _LOW[at]) + mix(high & _HIGH[at]))


@inline
def token_key(text: UInt8Array, start: int, end: int) -> Any:
    key = np.uint64(0)
    for at in range(start, end, 16):
        key = block_key(key, load_word(text, at), load_word(text, at + 8), end - at)
    return key


@inline
def extend_key(key: Any, last: Any) -> Any:
    """The key of an n-gram, from those of its first tokens and of its last."""
    return mix(key * GOLDEN + last)


@kernel
def join_keys(documents: Int64Array, token_keys: UInt64Array, keys: UInt64Array) -> None:
    """Give each document the key of all its tokens as one n-gram, or 0 when it has none."""
    for document in range(len(keys)):
        first, end = documents[document], documents[document + 1]
        key = token_keys[first] if end > first else np.uint64(0)
        for token in range(first + 1, end):
            key = extend_key(key, token_keys[token])
        keys[document] = key


def content_hashes(texts: Strings) -> UInt64Array:
    """A uint64 for each text, equal for equal texts."""
    hashes = np.empty(len(texts), np.uint64)
    _hash_contents(texts.data, texts.starts, texts.ends, hashes)
    return hashes


@kernel
def _hash_contents(data: UInt8Array, starts: Int64Array, ends: Int64Array, hashes: UInt64Array) -> None:
    for text in range(len(starts)):
        at, end = starts[text], ends[text]
        state = np.uint64(end - at)
        while at + 8 <= end:  # mixing the word, not the state, keeps the chain of dependent instructions short
            state = (state ^ mix(load_word(data, at))) * GOLDEN
            at += 8
        tail = np.uint64(0)
        for byte in range(at, end):
            tail = tail << np.uint64(8) | np.uint64(data[byte])
        hashes[text] = mix(mix(state + GOLDEN) ^ tail)
