"""Links every word that has a vector to the similar words of the training texts, which are its lenders.

Only the lenders' vectors stay in memory. All others stream past them in blocks, one matrix product at a time.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from bayesmill.counts import Counts
from bayesmill.features import Vocabulary
from bayesmill.kernel import Float32Array, Int64Array, IntArray, inline, kernel
from bayesmill.methods.embedding.coverage import check_coverage
from bayesmill.progress import note, progress
from bayesmill.threads import in_order, slices
from bayesmill.vectors.words import Words, WordVectors, unit

MOST_RANK = 400_000  # a word further down its file counts only if the training texts have it
CENTRED_FROM = 1000  # words; the mean of fewer is part of what they mean
PRODUCT_CELLS = 1 << 23
_STRETCH = 64


class Links(NamedTuple):
    """Word w has the links from `starts[w]` up to `starts[w + 1]`."""

    starts: Int64Array
    lenders: IntArray  # a row of the counts
    similarities: Float32Array


@dataclass(frozen=True)
class Lenders:
    vectors: WordVectors
    vocabulary: Vocabulary  # of the counts
    rows: IntArray  # each lender's row in the counts, rising
    matrix: Float32Array  # centred, and of unit length
    centre: Float32Array
    words: int  # how many have vectors
    coverage: float

    @classmethod
    def among(cls, rows: IntArray, counts: Counts, vectors: WordVectors, how_many: Callable[[int], int] = int) -> Self:
        """Those of the counts' `rows` that have a vector, and of those `how_many(their number)`, the commonest."""
        vocabulary, frequency = Vocabulary.of(counts.keys), counts.document_frequency
        is_wanted, has_vector = np.zeros((2, len(counts.keys) + 1), bool)  # the last stands for an unknown word
        is_wanted[rows] = True
        found, matrices, sums, words = [], [], [], 0
        for block in vectors.blocks():
            places = vocabulary.find(block.keys)
            has_vector[places] = True
            found.append(places[is_wanted[places]])
            matrices.append(block.matrix[is_wanted[places]])
            sums.append(block.matrix.sum(axis=0, dtype=np.float64))
            words += len(block.keys)
        coverage = check_coverage(counts, vectors, has_vector[:-1], next(iter(vectors.tables())).words)
        rows = np.concatenate(found)
        kept = np.argsort(-frequency[rows], kind="stable")[: how_many(len(rows))]
        kept = kept[np.argsort(rows[kept])]
        # Trained vectors all lean one way, which would make any two words look alike.
        centre = (np.sum(sums, axis=0) / words * (words >= CENTRED_FROM)).astype(np.float32)
        matrix = unit(np.concatenate(matrices)[kept] - centre)
        return cls(vectors, vocabulary, rows[kept].astype(np.int32), matrix, centre, words, coverage)

    def link(self, least: float, most: int | None, jobs: int) -> Iterator[tuple[Words, Links]]:
        """Each word's `most` nearest lenders with a cosine of `least` or more. A word is its own, at exactly 1."""
        with progress("Finding neighbours", self.words) as advance:
            calls = (partial(self._link, words, least, most) for words in self._blocks(most))
            for words, links in in_order(calls, jobs):
                advance(len(words.keys))
                yield words, links

    def _blocks(self, most: int | None) -> Iterator[Words]:
        """Blocks small enough that their links fit in bounded memory, however many pass the threshold."""
        size, left_out = max(1, PRODUCT_CELLS // max(most or len(self.rows), 1)), 0
        for block in self.vectors.blocks():
            rows = np.flatnonzero((block.ranks < MOST_RANK) | (self.vocabulary.find(block.keys) >= 0))
            left_out += len(block.keys) - len(rows)
            yield from (block.take(rows[part]) for part in slices(len(rows), size))
        if left_out:
            note(f"Left out {left_out:,} vectors: past the first {MOST_RANK:,}, only the training texts' words count.")

    def _link(self, words: Words, least: float, most: int | None) -> tuple[Words, Links]:
        count, width = len(words.keys), len(self.rows)
        rows = self.vocabulary.find(words.keys)
        own = np.where(np.isin(rows, self.rows), self.rows.searchsorted(rows), -1)
        room = count * min(most or width, width)
        links = Links(np.zeros(count + 1, np.int64), np.empty(room, np.int32), np.empty(room, np.float32))
        step = max(1, PRODUCT_CELLS // max(width, 1))
        matrix, product = unit(words.matrix - self.centre), np.empty((min(step, count), width), np.float32)
        for part in slices(count, step):
            cosines = np.matmul(matrix[part], self.matrix.T, out=product[: part.stop - part.start])
            _select(cosines, own[part], least, most or width, links._replace(starts=links.starts[part.start :]))
        end = links.starts[-1]
        return words, Links(links.starts, self.rows[links.lenders[:end]], links.similarities[:end].copy())


_ALMOST_ONE = np.nextafter(np.float32(1), np.float32(0))  # so that a threshold of 1 leaves each word only itself


@kernel
def _select(cosines: Float32Array, own: IntArray, least: float, most: int, links: Links) -> None:
    for word in range(len(cosines)):
        row, bar = cosines[word], np.float32(max(least, 1e-6))
        first = end = links.starts[word]
        if own[word] >= 0:
            row[own[word]] = 1
        for stretch in range(0, len(row), _STRETCH):
            if stretch + _STRETCH <= len(row) and not _any_reaches(row, stretch, bar):
                continue
            for lender in range(stretch, min(stretch + _STRETCH, len(row))):
                cosine = row[lender] if lender == own[word] else min(row[lender], _ALMOST_ONE)
                if cosine >= bar:
                    if end - first < most:
                        place, end = end, end + 1
                    else:
                        place = _weakest(links.similarities, first, end)
                    links.lenders[place], links.similarities[place] = lender, cosine
                    if end - first == most:
                        bar = links.similarities[_weakest(links.similarities, first, end)]
        links.starts[word + 1] = end


@inline
def _any_reaches(row: Float32Array, first: int, bar: np.float32) -> bool:
    """Nearly every stretch is all below the bar, and a loop with no early exit finds that in vector instructions."""
    found = False
    for step in range(_STRETCH):
        found |= row[np.uint64(first + step)] >= bar
    return found


@inline
def _weakest(similarities: Float32Array, first: int, end: int) -> int:
    weakest = first
    for link in range(first + 1, end):
        weakest = link if similarities[link] < similarities[weakest] else weakest
    return weakest
