"""Another program's words, as the features of an analyzer."""

from typing import NamedTuple

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.kernel import Array
from bayesmill.text import Analyzer, content_hashes

PRIOR, UNKNOWN = "__PRIOR__", "__UNK__"  # the words that a text model reserves


class Features(NamedTuple):
    keys: Array  # uint64; words that the analyzer folds together have the same
    names: Strings  # as the analyzer spells them
    tokens: Array  # int64: how many the analyzer finds in each


def analyzer_named(tokenizer: str, ngrams: int = 1) -> Analyzer:
    """It filters nothing: what the model lacks is skipped anyway."""
    return Analyzer(tokenizer, ngrams, punctuation=tokenizer in ("unicode", "jieba"))


def features_of(words: Strings, tokenizer: str) -> Features:
    analyzer = analyzer_named(tokenizer)
    tokens = analyzer.tokens(words)
    return Features(analyzer.keys_of(words), tokens.texts(), np.diff(tokens.documents))


def places_of(word: str, hashes: Array) -> Array:
    """Where a word is among others, given their `content_hashes`."""
    return np.flatnonzero(hashes == content_hashes(Strings.of([word])))


def distinct(keys: Array) -> tuple[Array, Array]:
    """A place of each distinct key, in the keys' order, and each key's number among those."""
    unique, numbers = np.unique(keys, return_inverse=True)  # `return_index` would take a slower, stable sort
    places = np.empty(len(unique), np.int64)
    places[numbers] = np.arange(len(keys))
    return places, numbers
