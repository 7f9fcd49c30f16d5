"""Another program's words, as the features of an analyzer."""

from typing import NamedTuple

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.kernel import Int64Array, UInt64Array
from bayesmill.text import Analyzer, content_hashes

PRIOR, UNKNOWN = "__PRIOR__", "__UNK__"  # the words that a text model reserves


class Features(NamedTuple):
    keys: UInt64Array  # words that the analyzer folds together have the same
    names: Strings  # as the analyzer spells them
    tokens: Int64Array  # how many the analyzer finds in each


def analyzer_named(tokenizer: str, ngrams: int = 1) -> Analyzer:
    """It filters nothing: what the model lacks is skipped anyway."""
    return Analyzer(tokenizer, ngrams, punctuation=tokenizer in ("unicode", "jieba"))


def features_of(words: Strings, tokenizer: str) -> Features:
    analyzer = analyzer_named(tokenizer)
    tokens = analyzer.tokens(words)
    return Features(analyzer.keys_of(words), tokens.texts(), np.diff(tokens.documents))


def places_of(word: str, hashes: UInt64Array) -> Int64Array:
    """Where a word is among others, given their `content_hashes`."""
    return np.flatnonzero(hashes == content_hashes(Strings.of([word])))


def distinct(keys: UInt64Array) -> tuple[Int64Array, Int64Array]:
    """A place of each distinct key, in the keys' order, and each key's number among those."""
    unique, numbers = np.unique(keys, return_inverse=True)  # `return_index` would take a slower, stable sort
    places = np.empty(len(unique), np.int64)
    places[numbers] = np.arange(len(keys))
    return places, numbers
