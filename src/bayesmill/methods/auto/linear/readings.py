"""The two sets of features that linear views read: words with phrases, and pieces of words."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.counts import Counts
from bayesmill.features import Extractor, Vocabulary
from bayesmill.kernel import BoolArray, Int64Array, UInt64Array
from bayesmill.methods.auto.linear import matrix as matrices
from bayesmill.methods.auto.linear.matrix import VALUE_STEP, DocumentMatrix
from bayesmill.methods.auto.linear.training_set import TrainingSet
from bayesmill.methods.weights import commonness_of

LONGEST_PHRASE = 5
MOST_ITEMS = 90_000_000  # in the matrix of phrases, if longer ones are to be read
PIECE_BYTES = 12_000_000  # of all texts that pieces are learned from, with up to 32 classes
PIECE_WORDS = 200_000  # the commonest, whose pieces are features
PIECE_SCALE = 0.22  # a word has some twenty pieces, so this gives a text's pieces about the length of its words
LEAST_PIECES = 0.3  # for each token, or there are too few words for pieces to matter
LONG_TEXT = 150  # tokens; where the mean text has more, its words say all that their pieces would
_PROBED_TEXTS = 256


@dataclass(frozen=True)
class Phrases:
    """The counted features and the longer phrases that enough documents have."""

    keys: UInt64Array
    is_counted: BoolArray
    extractor: Extractor
    counted_ngrams: int

    @classmethod
    def of(cls, counts: Counts, training: TrainingSet, extractor: Extractor, jobs: int) -> Self:
        counted, least = extractor.ngrams, training.least_documents
        keys = counts.keys[counts.document_frequency >= least]
        texts, longer = training.texts, keys[:0]
        extractor = extractor._replace(ngrams=_longest_phrase(counts, texts, counted))
        if extractor.ngrams > counted:
            step = max(least // 2, 1)  # a phrase that many texts have is found in a part of them too
            some = [part.take(np.arange(0, len(part), step)) for part in texts]
            longer = matrices.longer_phrases(some, extractor, counted, math.ceil(least / step), jobs)
        places = keys.searchsorted(longer)
        keys, is_counted = np.insert(keys, places, longer), np.insert(np.ones(len(keys), bool), places, False)
        return cls(keys, is_counted, extractor, counted)

    def for_training(self, training: TrainingSet, jobs: int) -> DocumentMatrix:
        return matrices.phrase_matrix(
            training.texts, self.extractor, self.counted_ngrams, Vocabulary.of(self.keys), jobs
        )


@dataclass(frozen=True)
class Pieces:
    """The pieces that two of the counted words have."""

    keys: UInt64Array
    vocabulary: Vocabulary
    extractor: Extractor

    @classmethod
    def of(cls, counts: Counts, training: TrainingSet, extractor: Extractor, jobs: int) -> Self | None:
        tokens = _tokens(probe := training.texts[0].take(slice(_PROBED_TEXTS)))
        if tokens > LONG_TEXT * len(probe) or len(matrices.piece_keys(probe, extractor, 1)) < LEAST_PIECES * tokens:
            return None
        words = np.flatnonzero(~counts.is_phrase)
        if len(words) > PIECE_WORDS:
            words = words[np.argsort(~commonness_of(counts.document_frequency[words]), kind="stable")[:PIECE_WORDS]]
        keys = matrices.repeated(matrices.piece_keys(counts.names.take(words), extractor, jobs), 2)
        return cls(keys, Vocabulary.of(keys), extractor) if len(keys) else None

    def for_training(self, training: TrainingSet, phrases: DocumentMatrix, jobs: int) -> DocumentMatrix:
        texts = training.first_texts(PIECE_BYTES / math.sqrt(max(training.classes / 32, 1)))
        matrix = matrices.piece_matrix(texts, self.extractor, self.vocabulary, jobs)
        return matrix._replace(scales=phrases.scales[: len(matrix.scales)] * np.float32(PIECE_SCALE))

    def of_words(self, words: Strings, jobs: int) -> tuple[Int64Array, DocumentMatrix]:
        """The words that have a known piece, and a matrix with a 1 for each such piece of each word."""
        matrix = matrices.piece_matrix([words], self.extractor, self.vocabulary, jobs)
        matrix.values[: matrix.ends.max(initial=0)] = round(1 / VALUE_STEP)
        return np.flatnonzero(matrix.ends > matrix.starts), matrix


def _longest_phrase(counts: Counts, texts: list[Strings], counted: int) -> int:
    """Three tokens, or up to five where a token says as little as a letter; fewer where there is too much text."""
    mass = counts.feature_mass[~counts.is_phrase] + 1e-9
    bits = float(-(mass / mass.sum() * np.log2(mass / mass.sum())).sum())
    wanted, affordable = min(max(round(12 - bits), 3), LONGEST_PHRASE), MOST_ITEMS / (sum(map(_tokens, texts)) + 1)
    return counted if counted == 1 else max(counted, min(wanted, int(affordable)))


def _tokens(texts: Strings) -> float:
    """Judged by the spaces in the first few."""
    few, sizes = texts.take(slice(_PROBED_TEXTS)), texts.ends - texts.starts
    spaces = sum(bytes(text).count(b" ") + 1 for text in few.views())
    return float(spaces * sizes.sum() / max(sizes[:_PROBED_TEXTS].sum(), 1))
