"""The documents that `auto` tunes itself on: a sample that is the same however the corpus is cut or ordered.

Every document has a priority that its near-copies share. A document stays while those before it fit the budget, or
those of its class fit a quota. Both rules only ever drop more as documents and classes are added, so samples merge.
"""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from bayesmill.corpus.records.batch import Coded, Strings, positions
from bayesmill.corpus.records.strings import as_lines, concatenate, of_lines, order_with_ties
from bayesmill.counts import sparse
from bayesmill.kernel import Array, BoolArray, Int64Array, IntArray, UInt64Array, inline, kernel, load_word, mix
from bayesmill.text import Tokens
from bayesmill.text.keys import GOLDEN, extend_key

BUDGET = 24 << 20  # bytes of text
DOCUMENT_COST = 400  # what a document costs besides its bytes, so that short ones are limited in number too
LONGEST_TEXT = 1 << 20
_QUOTA_DIVISOR = 2  # a class's quota is its equal share of half the budget
_SIGNED_TOKENS = 128
_ONES = np.uint64(0x0101010101010101)
_LAST = np.iinfo(np.uint64).max

_ITEM = np.dtype([("priority", "u8"), ("hash", "u8"), ("stratum", "i8"), ("copies", "i8"), ("weight", "i8")])
# By fold and label, the last priority that could stay. None stands for the documents with no label or several.
Cutoffs: TypeAlias = dict[tuple[int, str | None], int]


class Stratum(NamedTuple):
    """The documents of one fold that have the same labels. Each fold has a budget, and each single label a quota."""

    fold: int
    labels: tuple[str, ...]  # sorted


@dataclass(frozen=True, eq=False)
class Sample:
    """Distinct (text, stratum) pairs, by priority. The texts are tokens, which `Analyzer.unfiltered` reads back."""

    strata: tuple[Stratum, ...]
    items: Array  # of _ITEM; the weight is summed over the copies, in UNITs
    texts: Strings

    @classmethod
    def empty(cls) -> Self:
        return cls((), np.empty(0, _ITEM), Strings.of([]))

    def __len__(self) -> int:
        return len(self.items)

    def take(self, rows: Array) -> Self:
        return type(self)(self.strata, self.items[rows], self.texts.take(rows))

    def labels(self) -> Coded:
        """Each item's list of labels."""
        return Coded.of_lists([stratum.labels for stratum in self.strata]).take(self.items["stratum"])

    def classes(self, labels: Sequence[str]) -> Int64Array:
        """Where each item has one label, its place among `labels`."""
        return positions([own[0] for _, own in self.strata], labels).take(self.items["stratum"])

    def regroup(self, new_strata: Sequence[Stratum | None]) -> "Sample":
        """With the items of stratum s moved to `new_strata[s]`, or left out for None."""
        kept = self.take(np.array([stratum is not None for stratum in new_strata], bool)[self.items["stratum"]])
        return _merge([replace(kept, strata=tuple(stratum or Stratum(0, ()) for stratum in new_strata))])[0]

    def to_arrays(self, labels: Sequence[str]) -> dict[str, Array]:
        """Each item has its fold, and the classes from `class_starts[i]` up to `class_starts[i + 1]`."""
        own, folds = self.labels(), np.array([stratum.fold for stratum in self.strata], np.int64)
        assert own.starts is not None
        return {
            **{name: self.items[name] for name in _STORED},
            "fold": folds[self.items["stratum"]],
            "class_starts": own.starts,
            "classes": positions(own.names, labels)[own.codes],
            "texts": as_lines(self.texts).data,
        }

    @classmethod
    def from_arrays(cls, labels: Sequence[str], arrays: Mapping[str, Array], folds: int = 1) -> Self:
        fold, starts, classes = (sparse.checked(arrays[name], np.int64) for name in ("fold", "class_starts", "classes"))
        items = np.empty(len(fold), _ITEM)
        for name in _STORED:
            items[name] = sparse.checked(arrays[name], _ITEM[name]).reshape(len(items))
        sparse.check_rows(starts, len(items), classes, len(labels))
        if ((fold < 0) | (fold >= folds) | (items["copies"] < 1) | (items["weight"] < 0)).any():
            raise ValueError("its sample does not fit its counts")
        strata, items["stratum"] = _strata(Coded(labels, classes.astype(np.int32), starts), fold)
        return cls(strata, items, of_lines(sparse.checked(arrays["texts"], np.uint8), len(items)))


_STORED = "priority", "hash", "copies", "weight"


def _only_codes(labels: Coded) -> IntArray:
    """The code of each record that has one label, and `len(labels.names)` for the others."""
    if labels.starts is None:
        return labels.codes
    codes = np.append(labels.codes, len(labels.names))
    return codes.take(np.where(np.diff(labels.starts) == 1, labels.starts[:-1], -1))


def _strata(labels: Coded, folds: IntArray) -> tuple[tuple[Stratum, ...], Int64Array]:
    """The strata of some records, not all distinct, and each record's place among them."""
    codes, width = _only_codes(labels), len(labels.names) + 1
    is_single, places = codes < len(labels.names), np.empty(len(codes), np.int64)
    pairs, places[is_single] = np.unique((folds * width + codes)[is_single], return_inverse=True)
    others = np.flatnonzero(~is_single)
    places[others] = len(pairs) + np.arange(len(others))
    lists = zip(folds[others].tolist(), labels.take(others).lists(), strict=True)
    singles = (Stratum(pair // width, (labels.names[pair % width],)) for pair in pairs.tolist())
    return (*singles, *(Stratum(fold, tuple(sorted(set(own)))) for fold, own in lists)), places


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
        items = np.ones(len(rows), _ITEM)
        strata, items["stratum"] = _strata(labels.take(rows), folds[rows])
        items["priority"], items["hash"], items["weight"] = priorities[rows], hashes[rows], weights[rows]
        self.add_sample(Sample(strata, items, as_lines(texts.take(rows))))

    def add_sample(self, sample: Sample) -> None:
        if not len(sample):
            return
        with self._lock:
            self._parts.append(sample)
            self._cost += int(_costs(sample.texts).sum())
            if self._cost > self._cost_limit:
                merged, self._cutoffs = _merge(self._parts)
                self._parts, self._cost = [merged], int(_costs(merged.texts).sum())
                self._cost_limit = self._cost + max(self._cost, BUDGET)

    def finish(self) -> Sample:
        return _merge(self._parts)[0] if self._parts else Sample.empty()


def _merge(parts: Sequence[Sample]) -> tuple[Sample, Cutoffs]:
    """One sample of all the parts, and its cutoffs."""
    present = [np.flatnonzero(np.bincount(part.items["stratum"])).tolist() for part in parts]
    strata = sorted({part.strata[code] for part, codes in zip(parts, present, strict=True) for code in codes})
    items = np.concatenate([part.items for part in parts])
    items["stratum"] = np.concatenate([positions(part.strata, strata)[part.items["stratum"]] for part in parts])
    order = _by_priority(items)
    items, distinct = items.take(order), np.ones(len(order), bool)
    distinct[1:] = (items["hash"][1:] != items["hash"][:-1]) | (items["stratum"][1:] != items["stratum"][:-1])
    firsts = np.flatnonzero(distinct)
    for field in ("copies", "weight"):
        items[field][firsts] = np.add.reduceat(items[field], firsts)
    items, order = items.take(firsts), order[firsts]

    costs = np.concatenate([_costs(part.texts) for part in parts])[order]
    stays, cutoffs = _thin(items, costs, strata)
    is_source = np.zeros(len(distinct), bool)
    is_source[order[stays]] = True
    sources = np.split(is_source, np.cumsum([len(part) for part in parts[:-1]]))
    texts = concatenate([as_lines(part.texts.take(own)) for part, own in zip(parts, sources, strict=True)])
    return Sample(tuple(strata), items.compress(stays), texts.take(np.cumsum(is_source)[order[stays]] - 1)), cutoffs


def _by_priority(items: Array) -> Array:
    """Then by hash and stratum. Sorting by one number is many times as fast, and leaves few ties."""
    order, tied = order_with_ties(items["priority"])
    rest = items.take(order[tied])
    order[tied] = order[tied][np.lexsort((rest["stratum"], rest["hash"], rest["priority"]))]
    return order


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


@inline
def has_digit(tokens: Tokens, token: int) -> bool:
    """Among a token's first eight bytes, all at once: a digit's distance from "0" borrows when 10 is taken from it."""
    start = int(np.int64(tokens.starts[token]))
    length = tokens.starts[token + 1] - start - 1
    distances = load_word(tokens.text, start) ^ _ONES * np.uint64(48)
    distances |= ~np.uint64(0) << np.uint64(8 * min(length, 8) - 1) << np.uint64(1)  # the bytes past its end
    return bool((distances - _ONES * np.uint64(10)) & ~distances & _ONES * np.uint64(128))
