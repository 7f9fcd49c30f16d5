"""Texts as a matrix of documents by features, which a learner can read many times in any order."""

import threading
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.features import Bags, Extractor, Projection, Run, Vocabulary, projected
from bayesmill.features.pieces import PIECES_A_BYTE, Cutting, Pieces, cut_words
from bayesmill.features.vocabulary import project
from bayesmill.features.weighting import counted_items
from bayesmill.kernel import BoolArray, Float32Array, Int64Array, UInt16Array, UInt32Array, UInt64Array, kernel
from bayesmill.methods.auto.documents import FLOOR
from bayesmill.text import Tokens
from bayesmill.text.characters import NUMBER_DIGITS, count_digits, digit_table
from bayesmill.text.stretches import Stretch
from bayesmill.threads import run_all

VALUE_STEP = 1 / 1024  # values are stored in 16 bits; the largest that a text can give is under 64
_RANGE_BITS = 6  # keys are sorted in ranges, which threads share and which fit the cache


class DocumentMatrix(NamedTuple):
    """Document d has the items from `starts[d]` up to `ends[d]`. Those from `splits[d]` on were not counted."""

    starts: Int64Array
    splits: Int64Array
    ends: Int64Array
    scales: Float32Array  # times its values, what a model would score
    columns: UInt32Array
    values: UInt16Array

    def take(self, rows: slice | Int64Array) -> "DocumentMatrix":
        starts, splits, ends, scales, columns, values = self
        return DocumentMatrix(starts[rows], splits[rows], ends[rows], scales[rows], columns, values)


def longer_phrases(texts: Sequence[Strings], extractor: Extractor, counted: int, least: int, jobs: int) -> UInt64Array:
    """The sorted keys of the phrases of over `counted` tokens that `least` texts or more have."""
    is_digit = digit_table()

    def list_keys(run: Run, _texts: Strings, _rows: slice) -> list[UInt64Array]:
        keys, digits = np.empty(run.bags.starts[-1] + 1, np.uint64), np.empty(run.tokens.documents[-1] + 1, np.int64)
        keys = keys[: _list_longer(run.tokens, run.bags, counted, is_digit, digits, keys)]
        ranged, ends = np.empty_like(keys), np.zeros(1 << _RANGE_BITS, np.int64)
        _group_by_range(keys, ranged, ends)
        return np.split(ranged, ends[:-1])

    def keep(parts: Sequence[UInt64Array]) -> UInt64Array:
        return repeated(np.concatenate(parts), least)

    by_range = zip(*extractor.map_runs(texts, list_keys, jobs), strict=True)
    return np.concatenate(run_all((partial(keep, parts) for parts in by_range), jobs))


def repeated(keys: UInt64Array, least: int) -> UInt64Array:
    """Those that occur `least` times or more, once each. It sorts its argument."""
    keys.sort()
    return keys[: _keep_repeated(keys, least)].copy()


def phrase_matrix(
    texts: Sequence[Strings], extractor: Extractor, counted: int, vocabulary: Vocabulary, jobs: int
) -> DocumentMatrix:
    rows = _Builder(texts, extractor.ngrams)

    def add(run: Run, _texts: Strings, own: slice) -> None:
        known = projected(run, vocabulary)
        _measure(counted, run.bags, known, rows.append(known, own))

    list(extractor.map_runs(texts, add, jobs))
    return rows.matrix


def piece_matrix(texts: Sequence[Strings], extractor: Extractor, vocabulary: Vocabulary, jobs: int) -> DocumentMatrix:
    """The scales leave the values as they were weighed."""
    rows = _Builder(texts, PIECES_A_BYTE)

    def add(run: Run, own_texts: Strings, own: slice) -> None:
        pieces = _pieces(run, own_texts)
        known = Projection.of_size(len(run), pieces.starts[-1])
        project(vocabulary, pieces.starts, len(run), pieces.keys, pieces.values, known)
        rows.append(known, own)

    list(extractor._replace(ngrams=1).map_runs(texts, add, jobs))
    return rows.matrix


def piece_keys(texts: Strings, extractor: Extractor, jobs: int) -> UInt64Array:
    """Of all the texts' words, with repeats."""

    def list_keys(run: Run, own_texts: Strings, _rows: slice) -> UInt64Array:
        pieces = _pieces(run, own_texts)
        return pieces.keys[: pieces.starts[-1]].copy()

    return np.concatenate([np.empty(0, np.uint64), *extractor._replace(ngrams=1).map_runs([texts], list_keys, jobs)])


def _pieces(run: Run, texts: Strings) -> Pieces:
    pieces, nothing = Pieces.of_size(len(run), *Stretch.whole(texts).room), Projection.of_size(len(run), 0)
    nothing.starts[:] = 0  # so every word is unknown, and is cut
    cutting = Cutting(1, np.empty(0, np.uint8))
    cut_words(cutting, run.tokens, run.bags, nothing, texts.starts, texts.ends, np.ones(len(run)), pieces)
    return pieces


class _Builder:
    """Threads append their documents' items wherever there is room, so nothing is copied twice."""

    def __init__(self, texts: Sequence[Strings], items_a_byte: int) -> None:
        count, room = sum(map(len, texts)), items_a_byte * sum(Stretch.whole(part).size for part in texts) + 1
        starts, splits, ends = np.empty((3, count), np.int64)
        scales = np.full(count, VALUE_STEP, np.float32)
        # The system only provides the pages that get used.
        self.matrix = DocumentMatrix(starts, splits, ends, scales, np.empty(room, np.uint32), np.empty(room, np.uint16))
        self._used, self._lock = 0, threading.Lock()

    def append(self, known: Projection, rows: slice) -> DocumentMatrix:
        with self._lock:
            first, self._used = self._used, self._used + int(known.starts[-1])
        _store(known, first, own := self.matrix.take(rows))
        return own


@kernel
def _store(known: Projection, first: int, out: DocumentMatrix) -> None:
    for document in range(len(out.starts)):
        out.starts[document] = first + known.starts[document]
        out.splits[document] = out.ends[document] = first + known.starts[document + 1]
    columns, values = out.columns[first:], out.values[first:]
    for item in range(np.uint64(known.starts[len(out.starts)])):
        columns[item], values[item] = known.rows[item], np.int32(known.values[item] / VALUE_STEP + 0.5)


@kernel
def _measure(counted: int, bags: Bags, known: Projection, out: DocumentMatrix) -> None:
    for document in range(len(out.starts)):
        count, square = counted_items(counted, bags, known, document), FLOOR
        for value in known.values[known.starts[document] :][:count]:
            square += value * value
        out.splits[document], out.scales[document] = out.starts[document] + count, VALUE_STEP / np.sqrt(square)


@kernel
def _list_longer(
    tokens: Tokens, bags: Bags, counted: int, is_digit: BoolArray, digits: Int64Array, keys: UInt64Array
) -> int:
    """A phrase with several digits may be a secret, whose hash could be searched for, so it is left out."""
    digits[0] = 0
    for token in range(len(digits) - 1):
        digits[token + 1] = digits[token] + count_digits(
            is_digit, tokens.text, tokens.starts[token], tokens.starts[token + 1]
        )
    count = np.uint64(0)
    for entry in range(np.uint64(bags.starts[-1])):
        first, order = bags.first[entry], bags.order[entry]
        keys[count] = bags.keys[entry]
        count += np.uint64((order > counted) & (digits[first + order] - digits[first] < NUMBER_DIGITS))
    return int(np.int64(count))


@kernel
def _group_by_range(keys: UInt64Array, out: UInt64Array, ends: Int64Array) -> None:
    shift = np.uint64(64 - _RANGE_BITS)
    for key in keys:
        ends[key >> shift] += 1
    first = 0
    for own in range(len(ends)):
        ends[own], first = first, first + ends[own]
    for key in keys:
        out[np.uint64(ends[key >> shift])] = key
        ends[key >> shift] += 1


@kernel
def _keep_repeated(keys: UInt64Array, least: int) -> int:
    count, times, before = 0, 0, np.uint64(0)
    for place in range(len(keys)):
        key = keys[count] = keys[place]
        times, before = times * (key == before) + 1, key
        count += times == least
    return count
