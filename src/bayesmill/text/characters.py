"""What each code point is, and what it folds to.

The table is a file, fixed at Unicode 15.1, because `unicodedata` differs between Pythons and a model must read text
the same way everywhere. Folding is compatibility decomposition (NFKD) and case folding.
"""

import functools
from importlib import resources
from typing import NamedTuple

import numpy as np

from bayesmill.kernel import BoolArray, UInt8Array, UInt32Array, inline

# Kinds of code point. WORD, CHARACTER and SYMBOL are kinds of token too.
SPACE = 0
WORD = 1  # letters and digits, which run together
CHARACTER = 2  # of a script written without spaces: a token each
SYMBOL = 3  # punctuation and emoji
MARK = 4  # belongs to whatever is before it
CONTROL = 5  # parts words, and is never a token
IGNORED = 6  # soft hyphens, joiners, variation selectors

GROWTH = 4  # folded tokens and their spaces take at most this many bytes for each byte of text
REPLACEMENT = 0xFFFD
NUMBER_DIGITS = 4  # a feature with so many is a number, which may be a secret
_ZEROS = (  # each starts a run of ten decimal digits
    "30 660 6F0 7C0 966 9E6 A66 AE6 B66 BE6 C66 CE6 D66 DE6 E50 ED0 F20 1040 1090 17E0 1810 1946 19D0 1A80 1A90 1B50 "
    "1BB0 1C40 1C50 A620 A8D0 A900 A9D0 A9F0 AA50 ABF0 FF10 104A0 10D30 11066 110F0 11136 111D0 112F0 11450 114D0 "
    "11650 116C0 11730 118E0 11950 11C50 11D50 11DA0 11F50 16A60 16AC0 16B50 1D7CE 1D7D8 1D7E2 1D7EC 1D7F6 1E140 "
    "1E2F0 1E4F0 1E950 1FBF0"
)


class Characters(NamedTuple):
    table: UInt32Array  # where each block of 128 code points starts, then the distinct blocks of entries
    folds: UInt32Array  # code points that others fold to
    quick: UInt32Array  # up to U+FFFF: kind << 26 | length << 24 | folded UTF-8; 0 if it may be part of a word


@functools.cache
def characters() -> Characters:
    with (resources.files("bayesmill.text") / "unicode_table.npz").open("rb") as file, np.load(file) as arrays:
        return Characters(arrays["table"], arrays["folds"], arrays["quick"])


def digit_table() -> BoolArray:
    """Whether each code point is a decimal digit, in any script."""
    is_digit = np.zeros(0x110000, np.bool_)
    is_digit[np.add.outer([int(zero, 16) for zero in _ZEROS.split()], np.arange(10))] = True
    return is_digit


@inline
def count_digits(is_digit: BoolArray, data: UInt8Array, start: int, end: int) -> int:
    at, digits = int(np.int64(start)), 0
    while at < end:
        code, at = decode(data, at, int(np.int64(end)))
        digits += is_digit[np.uint64(code)]
    return digits


@inline
def entry_of(characters: Characters, code: int) -> int:
    return int(np.int64(characters.table[characters.table[code >> 7] + (code & 127)]))


@inline
def kind_of(entry: int) -> int:
    return entry & 7


@inline
def combining_class(entry: int) -> int:
    return entry >> 3 & 255


@inline
def fold_span(entry: int) -> tuple[int, int]:
    """Where in `folds` the folded form starts, and its length: 0 for a code point that stays as it is."""
    return entry >> 14, entry >> 11 & 7


@inline
def decode(data: UInt8Array, at: int, end: int) -> tuple[int, int]:
    """The code point at `at` and the position after it. Invalid UTF-8 stays in bounds and reads as U+FFFD."""
    lead = int(np.int64(data[at]))
    if lead < 0x80:
        return lead, at + 1
    size = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    if lead < 0xC2 or at + size > end:
        return REPLACEMENT, at + 1
    code = lead & (0x7F >> size)
    for following in range(at + 1, at + size):
        code = code << 6 | data[following] & 0x3F
    return (code if code < 0x110000 else REPLACEMENT), at + size


@inline
def encode(code: int, out: UInt8Array, at: int) -> int:
    if code < 0x80:
        out[at] = code
        return at + 1
    size = 2 if code < 0x800 else 3 if code < 0x10000 else 4
    for following in range(at + size - 1, at, -1):
        out[following] = 0x80 | code & 0x3F
        code >>= 6
    out[at] = (0xF00 >> size) & 0xFF | code
    return at + size
