"""Lucene's StandardAnalyzer, as Mahout runs it: UAX #29 word breaks, lower case, and 33 stop words.

Mahout 0.13 has Lucene 5.5; 0.9 to 0.12 have Lucene 4.6, the `legacy` here. What each code point is to them is in
lucene5.txt and lucene4.txt, so the tokens do not depend on Python's Unicode version.
"""

import functools
from importlib import resources
from typing import NamedTuple

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.kernel import Int32Array, Int64Array, UInt8Array, UInt64Array, inline, kernel, load_word
from bayesmill.text.characters import decode, encode

STOP_WORDS = (
    "a an and are as at be but by for if in into is it no not of on or such that the their then there these they this "
    "to was will with"
)
LONGEST_TOKEN = 255  # in UTF-16 units: Lucene 5 cuts a longer word into pieces, and Lucene 4 drops it

# Kinds of code point. COMPLEX is Thai and its like, whose runs are never broken. A CONNECTOR is an underscore.
KINDS = (
    *("OTHER", "LETTER", "HEBREW", "DIGIT", "KATAKANA", "CONNECTOR", "IDEOGRAPH", "COMPLEX", "COMPLEX_MARK", "MARK"),
    *("MID_LETTER", "MID_DIGIT", "MID_BOTH", "APOSTROPHE", "QUOTE"),
)
KIND_BITS = 4
KIND_MASK = (1 << KIND_BITS) - 1
CONNECTOR = KINDS.index("CONNECTOR")

# States of the automaton that finds the longest word. A word may end in those from IN_LETTERS on.
STUCK, START, LEADING, LETTER_GAP, DIGIT_GAP, QUOTE_GAP = range(6)
IN_LETTERS, IN_HEBREW, QUOTED, IN_DIGITS, IN_KATAKANA, CONNECTED, IN_COMPLEX, IN_IDEOGRAPH = range(6, 14)

_RUN_ON = {"LETTER": IN_LETTERS, "HEBREW": IN_HEBREW, "DIGIT": IN_DIGITS, "CONNECTOR": CONNECTED}
_ANY_WORD = _RUN_ON | {"KATAKANA": IN_KATAKANA}
_AFTER_LETTER = _RUN_ON | dict.fromkeys(("MID_LETTER", "MID_BOTH", "APOSTROPHE"), LETTER_GAP)
_COMPLEX = {"COMPLEX": IN_COMPLEX, "COMPLEX_MARK": IN_COMPLEX}
_MOVES = {
    START: _ANY_WORD | _COMPLEX | {"CONNECTOR": LEADING, "IDEOGRAPH": IN_IDEOGRAPH},
    LEADING: _ANY_WORD | {"CONNECTOR": LEADING},
    LETTER_GAP: {"LETTER": IN_LETTERS, "HEBREW": IN_LETTERS},
    DIGIT_GAP: {"DIGIT": IN_DIGITS},
    QUOTE_GAP: {"HEBREW": QUOTED},
    IN_LETTERS: _AFTER_LETTER,
    IN_HEBREW: _AFTER_LETTER | {"APOSTROPHE": QUOTED, "QUOTE": QUOTE_GAP},
    QUOTED: _RUN_ON,
    IN_DIGITS: _RUN_ON | dict.fromkeys(("MID_DIGIT", "MID_BOTH", "APOSTROPHE"), DIGIT_GAP),
    IN_KATAKANA: {"KATAKANA": IN_KATAKANA, "CONNECTOR": CONNECTED},
    CONNECTED: _ANY_WORD,
    IN_COMPLEX: _COMPLEX,
    IN_IDEOGRAPH: {},
}

STOP_SLOTS = 108  # the smallest modulus at which no two stop words, read as integers, collide
WORD_BYTES = 8
UNLIMITED = 1 << 62


class Grammar(NamedTuple):
    characters: Int32Array  # for each code point: the step to its lower case, above its kind
    moves: UInt8Array  # the next state, at state << KIND_BITS | kind
    stop_words: UInt64Array
    lookahead: int  # how many UTF-16 units the automaton may read for one word


def segment(texts: Strings, legacy: bool = False) -> Strings:
    """Each text's tokens, with one space after each."""
    # Lower case and a space add at most one byte for each byte read.
    out = np.empty(2 * int((texts.ends - texts.starts).sum()) + WORD_BYTES, np.uint8)
    bounds = np.zeros(len(texts) + 1, np.int64)
    _segment(_grammar(legacy), texts.data, texts.starts, texts.ends, out, bounds)
    return Strings(out[: bounds[-1]], bounds[:-1], bounds[1:])


@functools.cache
def _grammar(legacy: bool) -> Grammar:
    table = resources.files("bayesmill.text") / ("lucene4.txt" if legacy else "lucene5.txt")
    runs = [line.split() for line in table.read_text("ascii").splitlines()[1:]]
    entries = np.array([int(step) << KIND_BITS | KINDS.index(kind) for _, kind, step in runs], np.int32)
    characters = np.repeat(entries, np.diff([int(first, 16) for first, _, _ in runs], append=0x110000))

    moves = np.full((len(_MOVES) + 1, 1 << KIND_BITS), STUCK, np.uint8)
    for state, targets in _MOVES.items():
        takes_marks = state != START and not (legacy and state == IN_COMPLEX)
        for kind, target in (dict.fromkeys(("MARK", "COMPLEX_MARK") if takes_marks else (), state) | targets).items():
            moves[state, KINDS.index(kind)] = target

    stop_words = np.zeros(STOP_SLOTS, np.uint64)
    for word in STOP_WORDS.split():
        packed = int.from_bytes(word.encode(), "little")
        stop_words[packed % STOP_SLOTS] = packed
    return Grammar(characters, moves.ravel(), stop_words, UNLIMITED if legacy else LONGEST_TOKEN)


@kernel
def _segment(
    grammar: Grammar, data: UInt8Array, starts: Int64Array, ends: Int64Array, out: UInt8Array, bounds: Int64Array
) -> None:
    filled = 0
    for text in range(len(starts)):
        at, end = starts[text], ends[text]
        barren = 0  # connectors before here lead to no word; without it, a long rule of underscores is quadratic
        while at < end:
            code, following = decode(data, at, end)
            kind = grammar.characters[np.uint64(code)] & KIND_MASK
            if grammar.moves[np.uint64(START << KIND_BITS | kind)] == STUCK or (kind == CONNECTOR and at < barren):
                at = following
                continue
            word_end, word_filled, units, stuck_at = _longest_word(grammar, data, at, end, out, filled)
            if word_end == at:
                at, barren = following, stuck_at
                continue
            out[np.uint64(word_filled)] = 0x20
            if units <= LONGEST_TOKEN and not _is_stop_word(grammar, out, filled, word_filled - filled):
                filled = word_filled + 1
            at = word_end
        bounds[text + 1] = filled


@inline
def _longest_word(
    grammar: Grammar, data: UInt8Array, at: int, end: int, out: UInt8Array, filled: int
) -> tuple[int, int, int, int]:
    """Copy it in lower case. Returns its end in `data` and in `out`, its units, and where the automaton got stuck."""
    state, units = START, 0
    word_end, word_filled, word_units = at, filled, 0
    while at < end:
        code, following = decode(data, at, end)
        entry = grammar.characters[np.uint64(code)]
        state = int(np.int64(grammar.moves[np.uint64(state << KIND_BITS | entry & KIND_MASK)]))
        if state == STUCK:
            break
        units += 1 + (code > 0xFFFF)
        if units > grammar.lookahead:
            return word_end, word_filled, word_units, 0  # not stuck: a later start may still reach a word
        at, filled = following, encode(code + (entry >> KIND_BITS), out, filled)
        if state >= IN_LETTERS:
            word_end, word_filled, word_units = at, filled, units
    return word_end, word_filled, word_units, at


@inline
def _is_stop_word(grammar: Grammar, out: UInt8Array, start: int, size: int) -> bool:
    packed = load_word(out, start) & ~np.uint64(0) >> np.uint64(8 * max(WORD_BYTES - size, 0))
    return bool(grammar.stop_words[packed % np.uint64(STOP_SLOTS)] == packed)
