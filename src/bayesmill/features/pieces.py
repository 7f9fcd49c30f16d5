"""Pieces of words: runs of two to four characters, in which a space stands for the word's edge.

A piece has its word's value. So a common word's pieces are added into its own weights once, and only rare and
unknown words are cut when a text is scored.
"""

from typing import NamedTuple, Self

import numpy as np

from bayesmill.features.bags import Bags
from bayesmill.features.vocabulary import Projection
from bayesmill.kernel import Float64Array, Int64Array, UInt8Array, UInt32Array, UInt64Array, inline, kernel
from bayesmill.text import Tokens
from bayesmill.text.buffers import Allocator
from bayesmill.text.characters import WORD
from bayesmill.text.keys import extend_key

PIECES_A_BYTE = 3  # a word of n characters has 3n pieces
LONGEST_WORD = 24  # characters; a longer one is an address or a code, and is not cut
EDGE = np.uint64(32)
SEED = np.uint64(1)  # keeps the pieces' keys apart from those of n-grams


class Pieces(NamedTuple):
    """Document d has the pieces from `starts[d]` up to `starts[d + 1]`. A piece may occur several times."""

    starts: Int64Array
    keys: UInt64Array
    values: Float64Array
    entries: UInt32Array  # the word's place in the bags

    @classmethod
    def of_size(cls, documents: int, size: int, empty: Allocator = np.empty) -> Self:
        """Room for texts of `size` bytes in all."""
        columns = (empty(PIECES_A_BYTE * size + 1, dtype) for dtype in (np.uint64, np.float64, np.uint32))
        return cls(np.empty(documents + 1, np.int64), *columns)


class Cutting(NamedTuple):
    """Which words are cut: those that the vocabulary lacks, and those whose commonness is under `below`."""

    below: int  # 0 for a model without pieces
    commonness: UInt8Array


def piece_names(word: str) -> list[str]:
    """In the order of their keys. As in a dictionary, a hyphen stands where the word goes on."""
    marked = f" {word} "
    spans = ((end - size, end) for end in range(2, len(marked) + 1) for size in (2, 3, 4) if size <= end)
    return ["-" * (start > 0) + marked[start:end].strip(" ") + "-" * (end < len(marked)) for start, end in spans]


@kernel
def cut_words(
    cutting: Cutting,
    tokens: Tokens,
    bags: Bags,
    known: Projection,
    starts: Int64Array,
    ends: Int64Array,
    factors: Float64Array,
    out: Pieces,
) -> None:
    """`starts` and `ends` are the texts', whose sizes bound their pieces. Values are multiplied by `factors`."""
    count = 0
    for document in range(len(starts)):
        out.starts[document] = count
        item, room = known.starts[document], count + PIECES_A_BYTE * (ends[document] - starts[document])
        for entry in range(bags.starts[document], bags.starts[document + 1]):
            if bags.order[entry] > 1:
                break
            if item < known.starts[document + 1] and known.entries[item] == entry:
                item += 1
                if cutting.commonness[known.rows[item - 1]] >= cutting.below:
                    continue
            token = bags.first[entry]
            word = tokens.text[tokens.starts[token] : tokens.starts[token + 1] - 1]
            length = _characters(word)
            if tokens.kinds[token] == WORD and 2 <= length <= LONGEST_WORD and count + PIECES_A_BYTE * length <= room:
                first, count = count, _list_pieces(word, out.keys, count)
                for piece in range(np.uint64(first), np.uint64(count)):
                    out.values[piece], out.entries[piece] = bags.values[entry] * factors[document], entry
    out.starts[len(starts)] = count


@inline
def _characters(word: UInt8Array) -> int:
    """0 for a number. Its pieces would only tell where a row stood in a sorted file."""
    count, has_letter = 0, False
    for byte in range(np.uint64(len(word))):
        count += (word[byte] & 0xC0 != 0x80) | (byte == 0)
        has_letter |= (word[byte] < 48) | (word[byte] > 57)
    return count * has_letter


@inline
def _list_pieces(word: UInt8Array, keys: UInt64Array, count: int) -> int:
    """`one`, `two` and `three` are the keys of the runs that end at the character before."""
    one, two, three = extend_key(SEED, EDGE), SEED, SEED
    at = seen = 0
    while at <= len(word):
        character = np.uint64(word[at]) if at < len(word) else EDGE
        at += 1
        while at < len(word) and word[at] & 0xC0 == 0x80:
            character, at = character << np.uint64(8) | np.uint64(word[at]), at + 1
        four, three, two = extend_key(three, character), extend_key(two, character), extend_key(one, character)
        one, seen = extend_key(SEED, character), seen + 1
        keys[count] = two
        if seen >= 2:
            keys[count + 1] = three
        if seen >= 3:
            keys[count + 2] = four
        count += min(seen, 3)
    return count


@kernel
def append_pieces(pieces: Pieces, found: Projection, known: Projection) -> None:
    """Put each document's known pieces after its other items, with their words' entries. In place, from the end."""
    for document in range(len(pieces.starts) - 2, -1, -1):
        first, end, shift = known.starts[document], known.starts[document + 1], found.starts[document]
        for piece in range(np.uint64(shift), np.uint64(found.starts[document + 1])):
            _move(found, np.uint64(piece), known, np.uint64(end) + piece)
            known.entries[np.uint64(end) + piece] = pieces.entries[found.entries[piece]]
        if shift:
            for item in range(end - 1, first - 1, -1):
                _move(known, np.uint64(item), known, np.uint64(item + shift))
        known.starts[document + 1] = end + found.starts[document + 1]


@inline
def _move(source: Projection, item: np.uint64, target: Projection, place: np.uint64) -> None:
    target.rows[place], target.entries[place] = source.rows[item], source.entries[item]
    target.values[place], target.cells[place] = source.values[item], source.cells[item]
