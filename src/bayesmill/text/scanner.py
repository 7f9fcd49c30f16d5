"""Cuts UTF-8 text into tokens and folds them."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.kernel import (
    Int64Array,
    IntArray,
    UInt8Array,
    UInt32Array,
    UInt64Array,
    bytes_between,
    inline,
    kernel,
    load_word,
    store_word,
    trailing_zeros,
)
from bayesmill.text.buffers import Allocator
from bayesmill.text.characters import (
    CHARACTER,
    CONTROL,
    GROWTH,
    IGNORED,
    MARK,
    SPACE,
    SYMBOL,
    WORD,
    Characters,
    combining_class,
    decode,
    encode,
    entry_of,
    fold_span,
    kind_of,
)
from bayesmill.text.keys import block_key, token_key
from bayesmill.text.variants import FIRST_HAN, LAST_HAN

# Ways to read a text.
BY_SCRIPT = 0  # words, or characters where a script has no spaces; folded
VERBATIM = 1  # only white space parts tokens, and nothing is folded but a model's Chinese variants
SEGMENTED = 2  # a segmenter's output: only white space parts tokens; folded

EXTRA_WORDS = 0xFF  # a byte that UTF-8 never has: what follows it is a segmenter's words for the text before it
EXTRA = 4  # the kind of those tokens, which form no n-grams

MOST_PLACES_MOVED = 8  # by a mark, into canonical order: no language stacks more, and a limit keeps the work linear
WINDOW = 64
PADDING = 32  # tokens are copied and hashed sixteen bytes at a time
LOWER_CASE = np.uint64(0x2020202020202020)  # ASCII digits have this bit already
ONE = np.uint64(1)
PENDING = np.uint64(0)  # the key of a token that may yet grow, which is hashed once all are complete


def _as_words(texts: Iterable[str]) -> UInt64Array:
    return np.array([int.from_bytes(text.encode(), "little") for text in texts], np.uint64)


_FIRST_SYLLABLE = 0xAC00  # Hangul's are in the order of their first, second and final jamo
_JAMO_PAIRS = _as_words(chr(0x1100 + first) + chr(0x1161 + second) for first in range(19) for second in range(21))
_FINAL_JAMO = _as_words([" ", *(chr(0x11A8 + final) + " " for final in range(27))])  # and the space after a token


class Tokens(NamedTuple):
    """Token t is `text[starts[t]:starts[t + 1] - 1]`. One space follows each, so an n-gram's text is a slice too."""

    documents: Int64Array  # document d has the tokens from documents[d] up to documents[d + 1]
    text: UInt8Array
    starts: UInt32Array
    kinds: UInt8Array
    spans: UInt32Array  # (tokens, 2): the bytes of its document that each token was read from; or empty
    keys: UInt64Array  # a hash of each token's text

    @classmethod
    def of_size(cls, documents: int, size: int, empty: Allocator = np.empty, spans: bool = False) -> Self:
        """Room for the worst case of `size` bytes. The system only provides the pages that get used."""
        return cls(
            np.empty(documents + 1, np.int64),
            empty(GROWTH * size + PADDING, np.uint8),
            empty(size + 1, np.uint32),
            empty(size, np.uint8),
            np.empty((size if spans else 0, 2), np.uint32),
            empty(size, np.uint64),
        )

    def texts(self) -> Strings:
        """Each document as its tokens with spaces between. `Analyzer.unfiltered` reads that as the same tokens."""
        text, bounds = self.text, self.starts[self.documents].astype(np.int64)
        lasts = self.documents[1:][bounds[1:] > bounds[:-1]] - 1
        if (self.kinds[lasts] == EXTRA).any():
            text = text[: bounds[-1] + PADDING].copy()
            text[self.starts[1 + np.flatnonzero(self.kinds[1 : self.documents[-1]] == EXTRA)] - 1] = EXTRA_WORDS
        return Strings(text, bounds[:-1], np.maximum(bounds[1:] - 1, bounds[:-1]))

    def names(self, firsts: IntArray, lengths: IntArray | int = 1) -> Strings:
        """The texts of the n-grams that start at these tokens."""
        starts, ends = self.starts[firsts].astype(np.int64), self.starts[firsts + lengths].astype(np.int64)
        return Strings(self.text, starts, ends - 1)


@kernel
def scan(
    characters: Characters,
    mode: int,
    symbols: bool,
    data: UInt8Array,
    starts: Int64Array,
    ends: Int64Array,
    tokens: Tokens,
) -> int:
    """Fill `tokens`, and return how many there are."""
    count = out = 0
    for document in range(len(starts)):
        tokens.documents[document] = count
        count, out = _scan_text(
            characters, mode, symbols, data[starts[document] :], ends[document] - starts[document], tokens, count, out
        )
    tokens.documents[len(starts)] = count
    tokens.starts[count] = out
    for token in range(count):
        if tokens.keys[token] == PENDING:
            tokens.keys[token] = token_key(tokens.text, tokens.starts[token], tokens.starts[token + 1] - 1)
    return count


@inline
def _scan_text(
    characters: Characters, mode: int, symbols: bool, data: UInt8Array, end: int, tokens: Tokens, count: int, out: int
) -> tuple[int, int]:
    at, open_kind, word_kind = 0, SPACE, WORD  # `open_kind` is that of the last token, while it can still grow
    while at < end:
        before, lead = at, data[at]
        if lead < 0x80:
            if open_kind != WORD and mode != SEGMENTED and at + WINDOW + PADDING <= len(data):
                at, count, out = _scan_ascii(mode, symbols, data, at, end, tokens, count, out)
                if at > before:
                    open_kind = SPACE
                    continue
        elif lead >> 4 == 0xE and mode == BY_SCRIPT:
            at, count, out, last_kind = _scan_characters(characters.quick, symbols, data, at, end, tokens, count, out)
            if at == before:
                at, count, out, last_kind = _scan_hangul(data, at, end, tokens, count, out)
            if at > before:
                open_kind = last_kind
                continue
        elif lead == EXTRA_WORDS:
            at, mode, open_kind, word_kind = at + 1, SEGMENTED, SPACE, EXTRA
            continue

        code, at = decode(data, at, end)
        may_fold = mode != VERBATIM or FIRST_HAN <= code <= LAST_HAN
        first, length = fold_span(entry_of(characters, code)) if may_fold else (0, 0)
        for piece in range(max(length, 1)):
            if length:
                code = characters.folds[first + piece]
            entry = entry_of(characters, code)
            kind = kind_in_mode(kind_of(entry), mode, symbols)
            if kind == IGNORED or (kind == MARK and open_kind == SPACE):
                continue
            if kind == SPACE:
                open_kind = SPACE
                continue
            if kind == MARK:
                out = _add_mark(characters, code, combining_class(entry), tokens.text, out - 1)
            elif open_kind != SPACE and (mode == SEGMENTED or kind == open_kind == WORD):
                out = encode(code, tokens.text, out - 1)
                if kind == WORD:  # "C++" is a word, though "++" is not
                    tokens.kinds[count - 1] = word_kind
            else:
                _begin(tokens, count, word_kind if kind == WORD else kind, out, PENDING, before, at)
                out = encode(code, tokens.text, out)
                count, open_kind = count + 1, kind
            tokens.text[out], tokens.keys[count - 1] = 0x20, PENDING
            if len(tokens.spans):
                tokens.spans[count - 1, 1] = at
            out += 1
    return count, out


@inline
def _begin(tokens: Tokens, token: int, kind: int, out: int, key: Any, start: int, end: int) -> None:
    index = np.uint64(token)  # unsigned, so that Numba leaves out its test for negative indexes
    tokens.starts[index], tokens.kinds[index], tokens.keys[index] = out, kind, key
    if len(tokens.spans):
        tokens.spans[index, 0], tokens.spans[index, 1] = start, end


@inline
def kind_in_mode(kind: int, mode: int, symbols: bool) -> int:
    if mode == VERBATIM:
        return SPACE if kind == SPACE else WORD
    if kind == CONTROL or (kind == SYMBOL and mode == BY_SCRIPT and not symbols):
        return SPACE
    return WORD if kind == CHARACTER and mode == SEGMENTED else kind


@inline
def _scan_characters(
    quick: UInt32Array, symbols: bool, data: UInt8Array, at: int, end: int, tokens: Tokens, count: int, out: int
) -> tuple[int, int, int, int]:
    """Take three-byte characters and punctuation, which is nearly all of Chinese, with no branch on which is which."""
    wanted, open_kind, last = 1 << CHARACTER | symbols << SYMBOL, SPACE, min(end - 3, len(data) - 8)
    while at <= last:
        word = np.int64(load_word(data, at))
        entry = int(np.int64(quick[np.uint64(_three_byte_code(word))]))
        if word & 0xF0 != 0xE0 or entry == 0:
            break
        text, size, kind = np.uint64(entry & 0xFFFFFF), entry >> 24 & 3, entry >> 26
        store_word(tokens.text, out, text | np.uint64(0x20 << 8 * size))
        _begin(tokens, count, kind, out, block_key(PENDING, text, PENDING, 8), at, at + 3)
        kept = wanted >> kind & 1
        at, count, out, open_kind = at + 3, count + kept, out + kept * (size + 1), kept * kind
        if word >> 24 & 0xFF == 0x20:  # as after every character of a sampled or segmented text
            at, open_kind = at + 1, SPACE
    return at, count, out, open_kind


@inline
def _scan_hangul(
    data: UInt8Array, at: int, end: int, tokens: Tokens, count: int, out: int
) -> tuple[int, int, int, int]:
    """Take syllables and the spaces after them. Each folds to two or three jamo, which is too long for `quick`."""
    last, spaces, finals = min(end - 3, len(data) - 8), 0, np.uint64(len(_FINAL_JAMO))
    while at <= last:
        word = np.int64(load_word(data, at))
        syllable = np.uint64(_three_byte_code(word) - _FIRST_SYLLABLE)
        if word & 0xF0 != 0xE0 or syllable >= np.uint64(len(_JAMO_PAIRS)) * finals:
            break
        final = _FINAL_JAMO[syllable % finals]
        low, high = _JAMO_PAIRS[syllable // finals] | final << np.uint64(48), final >> np.uint64(16)
        size, spaces = 6 + 3 * (high != 0), int(word >> 24 & 0xFF == 0x20)
        store_word(tokens.text, out, low)
        store_word(tokens.text, out + 8, high)
        _begin(tokens, count, CHARACTER, out, block_key(PENDING, low, high, size), at, at + 3)
        at, count, out = at + 3 + spaces, count + 1, out + size + 1
    return at, count, out, SPACE if spaces else CHARACTER


@inline
def _three_byte_code(word: Any) -> Any:
    return (word & 0xF) << 12 | word >> 2 & 0xFC0 | word >> 16 & 0x3F


@inline
def _scan_ascii(
    mode: int, symbols: bool, data: UInt8Array, at: int, end: int, tokens: Tokens, count: int, out: int
) -> tuple[int, int, int]:
    """Take the whole ASCII tokens among the next 64 bytes. Bit masks find them with no branch for each byte."""
    limit = min(trailing_zeros(bytes_between(data, at, 0x80, 0xFF)), end - at)
    inside = ~np.uint64(0) >> np.uint64(WINDOW - limit)
    if mode == VERBATIM:
        letters = ~(bytes_between(data, at, 9, 13) | bytes_between(data, at, 28, 32) | bytes_between(data, at, 0, 0))
    else:
        letters = bytes_between(data, at, 48, 57) | bytes_between(data, at, 65, 90) | bytes_between(data, at, 97, 122)
    letters &= inside
    lone = bytes_between(data, at, 33, 126) & ~letters & inside if symbols else np.uint64(0)
    firsts, lasts = letters & ~(letters << ONE) | lone, letters & ~(letters >> ONE) | lone
    # The last token may have more letters or an accent to come, unless the text ends or a Han character follows.
    may_go_on = at + limit < end and not (mode == BY_SCRIPT and 0xE5 <= data[at + limit] <= 0xE9)
    while firsts:
        start, stop = trailing_zeros(firsts), trailing_zeros(lasts) + 1
        if stop == limit and may_go_on:
            return at + start, count, out
        is_symbol = int(np.int64(lone >> np.uint64(start) & ONE))
        fold = LOWER_CASE * np.uint64((mode != VERBATIM) & (is_symbol == 0))
        done, key = 0, np.uint64(0)
        while True:  # nearly every token is one block, so the processor predicts this loop
            low, high = load_word(data, at + start + done) | fold, load_word(data, at + start + done + 8) | fold
            store_word(tokens.text, out + done, low)
            store_word(tokens.text, out + done + 8, high)
            key, done = block_key(key, low, high, stop - start - done), done + 16
            if done >= stop - start:
                break
        _begin(tokens, count, WORD + is_symbol * (SYMBOL - WORD), out, key, at + start, at + stop)
        count, out = count + 1, out + stop - start + 1
        tokens.text[np.uint64(out - 1)] = 0x20
        firsts, lasts = firsts & (firsts - ONE), lasts & (lasts - ONE)
    return at + limit, count, out


@inline
def _add_mark(characters: Characters, mark: int, order: int, text: UInt8Array, end: int) -> int:
    """Append a mark in canonical order, so that accents typed in any order give one token."""
    new_end = encode(mark, text, end)
    size, place = new_end - end, end
    for _ in range(MOST_PLACES_MOVED if order else 0):
        previous = place - 1
        while text[previous] & 0xC0 == 0x80:
            previous -= 1
        if combining_class(entry_of(characters, decode(text, previous, place)[0])) <= order:
            break
        for byte in range(place - 1, previous - 1, -1):
            text[byte + size] = text[byte]
        place = previous
        encode(mark, text, place)
    return new_end
