"""The documents that `auto` tunes itself on: a sample that is the same however the corpus is cut or ordered.

Every document has a priority that its near-copies share. A document stays while those before it fit the budget, or
those of its class fit a quota. Both rules only ever drop more as documents and classes are added, so samples merge.
Past MOST_QUOTAS labels no class has a quota, since one document of each would then outgrow the budget.
"""

import threading
from collections.abc import Collection, Sequence

import numpy as np

from bayesmill.corpus.records.batch import Coded, Strings, positions
from bayesmill.counts.sample import Sample
from bayesmill.counts.sorting import merged
from bayesmill.kernel import Array, BoolArray, Int64Array, IntArray, UInt64Array, kernel, mix
from bayesmill.text import Tokens
from bayesmill.text.digits import has_digit
from bayesmill.text.keys import GOLDEN, extend_key

BUDGET = 24 << 20  # bytes of text
DOCUMENT_COST = 400  # what a document costs besides its bytes, so that short ones are limited in number too
LONGEST_TEXT = 1 << 20
_QUOTA_DIVISOR = 2  # a class's quota is its equal share of half the budget
MOST_QUOTAS = 4096
_SIGNED_TOKENS = 128
_LAST = np.iinfo(np.uint64).max


class Sampler:
    """Collects candidates from any number of threads, and thins them out now and then.

    `labels` are all those of the corpus so far, which the caller adds to before it adds their documents.
    """

    def __init__(self, labels: Collection[str]) -> None:
        self._labels = labels
        self._lock = threading.Lock()
        self._parts: list[Sample] = []
        self._cost, self._cost_limit = 0, 2 * BUDGET
        # The last priority that could stay, by fold and by `_class_columns`. The last of each stands for later ones.
        self._cutoffs = np.full((1, 1), _LAST, np.uint64)

    def add(
        self, tokens: Tokens, texts: Strings, hashes: UInt64Array, labels: Coded, folds: IntArray, weights: Int64Array
    ) -> None:
        """A record's labels must be distinct, and coded by their places among the sampler's."""
        priorities = np.empty(len(texts), np.uint64)
        _prioritise(tokens, hashes, priorities)
        cutoffs = self._cutoffs
        places = np.ravel_multi_index((folds, _class_columns(labels)), cutoffs.shape, mode="clip")
        may_stay = priorities <= cutoffs.take(places)
        rows = np.flatnonzero(may_stay & (texts.ends - texts.starts <= LONGEST_TEXT))
        texts, labels = texts.take(rows), labels.take(rows)
        self.add_sample(Sample.of(texts, priorities[rows], hashes[rows], labels, folds[rows], weights[rows]))

    def add_sample(self, sample: Sample) -> None:
        if not len(sample):
            return
        with self._lock:
            self._parts.append(sample)
            self._cost += int(_costs(sample.texts).sum())
            if self._cost <= self._cost_limit:
                return
            parts, self._parts, self._cost = self._parts, [], 0
        kept, self._cutoffs = _thinned(parts, tuple(self._labels))  # what some of the documents rule out, all do
        cost = int(_costs(kept.texts).sum())
        with self._lock:
            self._parts.append(kept)
            self._cost, self._cost_limit = self._cost + cost, cost + max(cost, BUDGET)

    @property
    def nbytes(self) -> int:
        """Or somewhat more."""
        return self._cost

    def finish(self, jobs: int = 1) -> Sample:
        return _thinned(self._parts, tuple(self._labels), jobs)[0]


def has_quotas(labels: Collection[str]) -> bool:
    """Whether a sample has more than its share of the rare classes. Otherwise it may lack some."""
    return len(labels) <= MOST_QUOTAS


def resampled(sample: Sample, labels: Sequence[str], jobs: int = 1) -> Sample:
    """In order and within the budget again, after its folds or labels have changed."""
    return _thinned([sample], labels, jobs)[0]


def _thinned(parts: Sequence[Sample], labels: Sequence[str], jobs: int = 1) -> tuple[Sample, UInt64Array]:
    """One sample of all the parts, and its cutoffs."""
    whole = merged(parts, jobs=jobs)
    folds, costs, priorities = whole.items["fold"], _costs(whole.texts), whole.items["priority"]
    rows = int(folds.max(initial=0)) + 2
    stays, lasts = _fill(folds, np.full(rows, BUDGET), costs, priorities)
    cutoffs = lasts[:, None]
    if has_quotas(labels):
        width, own = len(labels) + 2, whole.coded_labels
        own = Coded(labels, positions(own.names, labels).astype(np.int32)[own.codes], own.starts)
        pools = folds * width + _class_columns(own)
        is_present = np.bincount(pools, minlength=rows * width).reshape(rows, width) > 0
        classes = is_present[:, 1:].sum(axis=1, keepdims=True).clip(1)
        quotas = np.maximum(BUDGET // (_QUOTA_DIVISOR * classes), 1) * (np.arange(width) > 0)
        in_quota, lasts = _fill(pools, quotas.ravel(), costs, priorities)
        stays, cutoffs = stays | in_quota, np.maximum(cutoffs, lasts.reshape(rows, width))
    return whole if stays.all() else whole.copy(stays), cutoffs


def _fill(pools: Int64Array, limits: Int64Array, costs: Array, priorities: Array) -> tuple[BoolArray, UInt64Array]:
    """Which of the sorted items fit the limits of their pools, and for each pool the last priority that still could."""
    spent, own = _sums_before(pools, costs), limits[pools]
    lasts, filling = np.where(limits > 0, np.uint64(_LAST), np.uint64(0)), (spent < own) & (spent + costs >= own)
    lasts[pools[filling]] = priorities[filling]
    return spent < own, lasts


def _class_columns(labels: Coded) -> IntArray:
    """For a record with one label its code plus one, and 0 for the others."""
    if labels.starts is None:
        return labels.codes + 1
    return np.append(labels.codes + 1, 0).take(np.where(np.diff(labels.starts) == 1, labels.starts[:-1], -1))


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
