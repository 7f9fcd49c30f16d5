"""Puts letters and their accents together again, for text that people will read."""

import unicodedata

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.corpus.records.strings import concatenate
from bayesmill.kernel import BoolArray, Int64Array, UInt8Array, kernel


def compose(strings: Strings) -> Strings:
    """In Unicode's normal form C. Python is slow at this, so it is spared the strings of ASCII and Han."""
    has_others = np.empty(len(strings), bool)
    _find_others(strings.data, strings.starts, strings.ends, has_others)
    rows = np.flatnonzero(has_others)
    if not len(rows):
        return strings
    places = np.arange(len(strings))
    places[rows] = len(strings) + np.arange(len(rows))
    composed = Strings.of(unicodedata.normalize("NFC", string) for string in strings.take(rows).tolist())
    return concatenate([strings, composed]).take(places)


@kernel
def _find_others(data: UInt8Array, starts: Int64Array, ends: Int64Array, has_others: BoolArray) -> None:
    for row in range(len(starts)):
        found = False
        for at in range(np.uint64(starts[row]), np.uint64(ends[row])):
            found |= (data[at] >= 0xC0) & ((data[at] < 0xE4) | (data[at] > 0xE9))  # Han begins with 0xE4 to 0xE9
        has_others[row] = found
