"""Mahout's dictionary: terms that occur often enough, and n-grams whose words go together more than by chance."""

from typing import NamedTuple

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.corpus.records.scanner import SPACE
from bayesmill.corpus.records.strings import alphabetical_order
from bayesmill.counts import UNIT, Counts
from bayesmill.kernel import Array, Float64Array, Int64Array, UInt64Array
from bayesmill.text import Analyzer


class Dictionary(NamedTuple):
    """In the order of Mahout's columns: words, then n-grams, each by their bytes."""

    rows: Int64Array  # of the terms in the counts
    evidence: Float64Array  # a word's occurrences, or an n-gram's log-likelihood ratio


def choose_terms(counts: Counts, analyzer: Analyzer, min_support: int, min_llr: float) -> Dictionary:
    """`counts` has one class, so a cell for each term."""
    names, occurrences = counts.names, (counts.mass // UNIT).astype(np.float64)
    spaces = np.append(-1, np.flatnonzero(names.data == SPACE))
    last_spaces = spaces[np.searchsorted(spaces, names.ends) - 1]
    is_word = ~counts.is_phrase
    ngrams, evidence = np.flatnonzero(~is_word), occurrences.copy()
    heads = analyzer.keys_of(Strings(names.data, names.starts[ngrams], last_spaces[ngrams]))
    tails = analyzer.keys_of(Strings(names.data, last_spaces[ngrams] + 1, names.ends[ngrams]))
    evidence[ngrams] = _collocation(occurrences[ngrams], heads, tails)

    chosen = (occurrences >= min_support) & (is_word | (evidence >= np.float32(min_llr)))
    groups = (np.flatnonzero(chosen & is_word), np.flatnonzero(chosen & ~is_word))
    rows = np.concatenate([group[alphabetical_order(names.take(group))] for group in groups])
    return Dictionary(rows, evidence[rows])


def _collocation(both: Float64Array, heads: UInt64Array, tails: UInt64Array) -> Float64Array:
    """Dunning's log-likelihood ratio, over the table of n-grams with or without this head and this tail."""
    with_head, with_tail, total = _sum_by(heads, both), _sum_by(tails, both), both.sum()
    cells = (both, with_head - both, with_tail - both, total - with_head - with_tail + both)
    margins = _entropy(with_head, total - with_head) + _entropy(with_tail, total - with_tail)
    ratio: Float64Array = np.maximum(2 * (margins - _entropy(*cells)), 0)
    return ratio


def _sum_by(keys: UInt64Array, values: Float64Array) -> Array:
    groups = np.unique(keys, return_inverse=True)[1]
    return np.bincount(groups, values)[groups]


def _entropy(*parts: Float64Array) -> Float64Array:
    """Not divided by the total."""
    entropy: Float64Array = _x_log_x(np.sum(parts, axis=0)) - np.sum([_x_log_x(part) for part in parts], axis=0)
    return entropy


def _x_log_x(x: Float64Array) -> Float64Array:
    product: Float64Array = x * np.log(np.maximum(x, 1))
    return product
