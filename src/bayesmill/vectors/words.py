"""Word vectors under the keys that an analyzer gives their words."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.kernel import Float32Array, Float64Array, Int64Array, IntArray, UInt64Array
from bayesmill.text import Analyzer
from bayesmill.vectors.files import VectorTable

HAN = "\u3400-\u9fff\U00020000-\U0003ffff"
_CHINESE_SHARE = 0.05  # vectors for other languages have a few Chinese words too


class Words(NamedTuple):
    keys: UInt64Array
    names: list[str]  # as the analyzer folds them
    ranks: Int64Array  # each one's row in its file, which has the most frequent first
    matrix: Float32Array  # rows of unit length
    lengths: Float64Array  # what those were

    def take(self, rows: IntArray) -> "Words":
        names = [self.names[row] for row in rows.tolist()]
        return Words(self.keys[rows], names, self.ranks[rows], self.matrix[rows], self.lengths[rows])


@dataclass(frozen=True)
class WordVectors:
    """Vectors that can be passed over any number of times, without all being in memory."""

    name: str  # for messages
    tables: Callable[[], Iterable[VectorTable]]
    analyzer: Analyzer

    def blocks(self) -> Iterator[Words]:
        """The words that the analyzer can give as one token. Of those that fold alike, the first counts."""
        reader = replace(self.analyzer, ngrams=1)
        if reader.extra_words:
            reader = replace(reader, tokenizer="jieba", extra_words=False, punctuation=False)
        seen: set[int] = set()
        first_rank = 0
        for words, matrix in self.tables():
            rows, keys, names = [], [], []
            zeros = set(np.flatnonzero(~matrix.any(axis=1)).tolist())
            for row, key, name in _single_tokens(reader, words):
                if key not in seen and row not in zeros and self.is_word(name):
                    seen.add(key)
                    rows.append(row)
                    keys.append(key)
                    names.append(name)
            ranks, kept = first_rank + np.array(rows, np.int64), matrix[rows]
            yield Words(np.array(keys, np.uint64), names, ranks, unit(kept), _lengths(kept))
            first_rank += len(words)

    def is_word(self, name: str) -> bool:
        """Beside jieba's words, a lone character stands for all its uses, and not for the word that it can also be."""
        return not (self.analyzer.extra_words and len(name) == 1 and not name.isascii())


def are_chinese(words: list[str]) -> bool:
    """Whether these include enough words of several characters that only a segmenter would find."""
    chinese_word = re.compile(f"[{HAN}]{{2}}")  # not at import: a range this wide is slow to compile
    return sum(bool(chinese_word.match(word)) for word in words) > _CHINESE_SHARE * len(words)


def unit(matrix: Float32Array) -> Float32Array:
    scaled: Float32Array = matrix * (1 / np.maximum(_lengths(matrix), 1e-30)).astype(np.float32)[:, None]
    return scaled


def _lengths(matrix: Float32Array) -> Float64Array:
    lengths: Float64Array = np.sqrt(np.einsum("ij,ij->i", matrix, matrix, dtype=np.float64))
    return lengths


def _single_tokens(reader: Analyzer, words: list[str]) -> Iterator[tuple[int, int, str]]:
    """The row, key and folded text of each word that is one whole token, as "Paris" is and "</s>" is not."""
    strings = Strings.of(words)
    documents, text, starts, _, spans, keys = reader.tokens(strings, spans=True)
    rows = np.flatnonzero(np.diff(documents) == 1)
    tokens = documents[rows]
    is_whole = spans[tokens, 1] - spans[tokens, 0] == strings.ends[rows] - strings.starts[rows]
    rows, tokens = rows[is_whole], tokens[is_whole]
    names = Strings(text, starts[tokens], starts[tokens + 1] - 1).tolist()
    return zip(rows.tolist(), keys[tokens].tolist(), names, strict=True)
