"""The documents that `auto` tunes itself on: a sample that is the same however the corpus is cut or ordered.

Every document has a priority that its near-copies share. A document stays while those before it fit the budget, or
those of its class fit a quota. Both rules only ever drop more as documents and classes are added, so samples merge.
"""

import threading
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from bayesmill.corpus.records.batch import Coded, Strings
from bayesmill.counts.sample import Sample, Stratum
from bayesmill.counts.sorting import merged
from bayesmill.kernel import Array, BoolArray, Int64Array, IntArray, UInt64Array, kernel, mix
from bayesmill.text import Tokens
from bayesmill.text.digits import has_digit
from bayesmill.text.keys import GOLDEN, extend_key

BUDGET = 24 << 20  # bytes of text
DOCUMENT_COST = 400  # what a document costs besides its bytes, so that short ones are limited in number too
LONGEST_TEXT = 1 << 20
_QUOTA_DIVISOR = 2  # a class's quota is its equal share of half the budget
_SIGNED_TOKENS = 128
_LAST = np.iinfo(np.uint64).max

# By fold and label, the last priority that could stay. None stands for the documents with no label or several.
Cutoffs: TypeAlias = dict[tuple[int, str | None], int]


class Sampler:
    """Collects candidates from any number of threads, and thins them out now and then."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._parts: list[Sample] = []
        self._cost, self._cost_limit = 0, 2 * BUDGET
        self._cutoffs: Cutoffs = {}

    def add(
        self, tokens: Tokens, texts: Strings, hashes: UInt64Array, labels: Coded, folds: IntArray, weights: Int64Array
    ) -> None:
        """A record's labels must be distinct."""
        priorities = np.empty(len(texts), np.uint64)
        _prioritise(tokens, hashes, priorities)
        known, names = self._cutoffs, [*labels.names, None]
        cutoffs = [[known.get((fold, name), _LAST) for name in names] for fold in range(folds.max() + 1)]
        may_stay = priorities <= np.array(cutoffs, np.uint64)[folds, _only_codes(labels)]
        rows = np.flatnonzero(may_stay & (texts.ends - texts.starts <= LONGEST_TEXT))
        texts, labels = texts.take(rows), labels.take(rows)
        self.add_sample(Sample.of(texts, priorities[rows], hashes[rows], labels, folds[rows], weights[rows]))

    def add_sample(self, sample: Sample) -> None:
        if not len(sample):
            return
        with self._lock:
            self._parts.append(sample)
            self._cost += int(_costs(sample.texts).sum())
            if self._cost > self._cost_limit:
                kept, self._cutoffs = _thinned(self._parts)
                self._parts, self._cost = [kept], int(_costs(kept.texts).sum())
                self._cost_limit = self._cost + max(self._cost, BUDGET)

    def finish(self) -> Sample:
        return _thinned(self._parts)[0] if self._parts else Sample.empty()


def regrouped(sample: Sample, new_stratum: Callable[[Stratum], Stratum | None]) -> Sample:
    """With each document in another stratum, or left out for None, and within the budget again."""
    return _thinned([sample.moved(new_stratum)])[0]


def _thinned(parts: Sequence[Sample]) -> tuple[Sample, Cutoffs]:
    """One sample of all the parts, and its cutoffs."""
    whole = merged(parts)
    stays, cutoffs = _thin(whole.items, _costs(whole.texts), whole.strata)
    return whole if stays.all() else whole.take(np.flatnonzero(stays)), cutoffs


def _thin(items: Array, costs: Int64Array, strata: Sequence[Stratum]) -> tuple[BoolArray, Cutoffs]:
    """Which of the sorted items stay, and the last priorities that still could."""
    own, folds = items["stratum"], np.array([stratum.fold for stratum in strata], np.int64)
    is_single = np.array([len(stratum.labels) == 1 for stratum in strata], bool)
    classes = np.bincount(folds, is_single).astype(np.int64).clip(1)
    quotas = np.maximum(BUDGET // (_QUOTA_DIVISOR * classes), 1)[folds] * is_single
    stays, lasts = np.zeros(len(items), bool), []
    for pool_of, limits in ((folds, BUDGET), (np.arange(len(strata)), quotas[own])):
        spent, last = _sums_before(pool_of[own], costs), np.full(pool_of.max(initial=0) + 1, _LAST, np.uint64)
        filling = items.compress((spent < limits) & (spent + costs >= limits))
        last[pool_of[filling["stratum"]]] = filling["priority"]
        stays |= spent < limits
        lasts.append(last.tolist())
    of_fold, of_stratum = lasts
    cutoffs: Cutoffs = {(fold, None): last for fold, last in enumerate(of_fold)}
    for (fold, labels), last in zip(strata, of_stratum, strict=False):
        if len(labels) == 1:
            cutoffs[fold, labels[0]] = max(last, of_fold[fold])
    return stays, cutoffs


def _only_codes(labels: Coded) -> IntArray:
    """The code of each record that has one label, and `len(labels.names)` for the others."""
    if labels.starts is None:
        return labels.codes
    codes = np.append(labels.codes, len(labels.names))
    return codes.take(np.where(np.diff(labels.starts) == 1, labels.starts[:-1], -1))


def _costs(texts: Strings) -> Array:
    costs: Array = texts.ends - texts.starts + DOCUMENT_COST
    return costs


def _sums_before(groups: Array, values: Array) -> Array:
    """For each item, the sum of the values of the earlier items in its group."""
    order = np.argsort(groups.astype(np.min_scalar_type(groups.max(initial=0))), kind="stable")  # narrow: a radix sort
    before = np.cumsum(values[order]) - values[order]
    sums: Array = np.empty_like(before)
    sums[order] = before - before[groups[order].searchsorted(groups[order])]
    return sums


@kernel
def _prioritise(tokens: Tokens, hashes: Array, priorities: Array) -> None:
    """Two MinHashes of the opening bigrams. Tokens that look like ids are passed over: copies differ in those."""
    for document in range(len(hashes)):
        first = tokens.documents[document]
        least = other = previous = np.uint64(_LAST)
        for token in range(first, min(first + _SIGNED_TOKENS, tokens.documents[document + 1])):
            if has_digit(tokens, token):
                continue
            bigram, previous = extend_key(previous, tokens.keys[token]), tokens.keys[token]
            least, other = min(least, bigram), min(other, bigram * GOLDEN)
        priorities[document] = hashes[document] if least == np.uint64(_LAST) else mix(mix(least) + other)
        if first == tokens.documents[document + 1]:  # always sampled, so that a flood of empty texts shows
            priorities[document] = 0
