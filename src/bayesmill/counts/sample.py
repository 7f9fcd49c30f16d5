"""The documents that `auto` tunes itself on: a sample that is the same however the corpus is cut or ordered.

Every document has a priority that its near-copies share. A document stays while those before it fit the budget, or
those of its class fit a quota. Both rules only ever drop more as documents and classes are added, so samples merge.
"""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bayesmill.corpus.records.batch import Strings, positions
from bayesmill.corpus.records.strings import as_lines, concatenate, of_lines, order_with_ties
from bayesmill.counts import sparse
from bayesmill.features import Run
from bayesmill.kernel import Array, inline, kernel, load_word, mix
from bayesmill.text import Tokens
from bayesmill.text.keys import GOLDEN, extend_key

BUDGET = 24 << 20  # bytes of text
DOCUMENT_COST = 400  # what a document costs besides its bytes, so that short ones are limited in number too
LONGEST_TEXT = 1 << 20
_QUOTA_DIVISOR = 2  # a class's quota is its equal share of half the budget
_SIGNED_TOKENS = 128
_ONES = np.uint64(0x0101010101010101)
_LAST = np.iinfo(np.uint64).max

_ITEM = np.dtype([("priority", "u8"), ("hash", "u8"), ("label", "i8"), ("copies", "i8"), ("weight", "i8")])


@dataclass(frozen=True, eq=False)
class Sample:
    """Distinct (text, label) pairs, by priority. The texts are tokens, which `Analyzer.unfiltered` reads back."""

    labels: tuple[str, ...]  # sorted; "FOLD<TAB>LABEL" gives each fold a budget of its own
    items: Array  # of _ITEM; the weight is summed over the copies, in UNITs
    texts: Strings

    @classmethod
    def empty(cls) -> Self:
        return cls((), np.empty(0, _ITEM), Strings.of([]))

    def __len__(self) -> int:
        return len(self.items)

    def classes(self, labels: Sequence[str]) -> Array:
        """Each item's place among `labels`, which need only have those in use."""
        classes: Array = positions(self.labels, labels)[self.items["label"]]
        return classes

    def relabelled(self, new_labels: Mapping[str, str | None]) -> "Sample":
        labels = [new_labels[label] for label in self.labels]
        kept = np.array([label is not None for label in labels], bool)[self.items["label"]]
        return _merge(
            [Sample(tuple(label or "" for label in labels), self.items.compress(kept), self.texts.take(kept))]
        )[0]

    def to_arrays(self, labels: Sequence[str]) -> dict[str, Array]:
        fields = {name: self.items[name] for name in _ITEM.names or ()}
        return {**fields, "label": self.classes(labels), "texts": as_lines(self.texts).data}

    @classmethod
    def from_arrays(cls, labels: Sequence[str], arrays: Mapping[str, Array]) -> Self:
        items = np.empty(len(arrays["label"]), _ITEM)
        for name in _ITEM.names or ():
            items[name] = sparse.checked(arrays[name], _ITEM[name])
        if len(items) and not 0 <= items["label"].min() <= items["label"].max() < len(labels):
            raise ValueError("its sample names a class that does not exist")
        return cls(tuple(labels), items, of_lines(arrays["texts"], len(items)))


class Sampler:
    """Collects candidates from any number of threads, and thins them out now and then."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._parts: list[Sample] = []
        self._cost, self._cost_limit = 0, 2 * BUDGET
        self._cutoffs: dict[str, int] = {}  # no later priority can stay in this class

    def add(self, run: Run, texts: Strings, hashes: Array, labels: Sequence[str], codes: Array, weights: Array) -> None:
        priorities = np.empty(len(run), np.uint64)
        _prioritise(run.tokens, hashes, priorities)
        cutoffs = np.array([self._cutoffs.get(label, _LAST) for label in labels], np.uint64)
        rows = np.flatnonzero((priorities <= cutoffs[codes]) & (texts.ends - texts.starts <= LONGEST_TEXT))
        items = np.ones(len(rows), _ITEM)
        present, items["label"] = np.unique(codes[rows], return_inverse=True)
        items["priority"], items["hash"], items["weight"] = priorities[rows], hashes[rows], weights[rows]
        self.add_sample(Sample(tuple(labels[code] for code in present.tolist()), items, as_lines(texts.take(rows))))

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


def _merge(parts: Sequence[Sample]) -> tuple[Sample, dict[str, int]]:
    """One sample of all the parts, and the cutoffs of the classes that are full."""
    present = [np.flatnonzero(np.bincount(part.items["label"])).tolist() for part in parts]
    labels = sorted({part.labels[code] for part, codes in zip(parts, present, strict=True) for code in codes})
    items = np.concatenate([part.items for part in parts])
    items["label"] = np.concatenate([part.classes(labels) for part in parts])
    order = _by_priority(items)
    items, distinct = items.take(order), np.ones(len(order), bool)
    distinct[1:] = (items["hash"][1:] != items["hash"][:-1]) | (items["label"][1:] != items["label"][:-1])
    firsts = np.flatnonzero(distinct)
    for field in ("copies", "weight"):
        items[field][firsts] = np.add.reduceat(items[field], firsts)
    items, order = items.take(firsts), order[firsts]

    costs = np.concatenate([_costs(part.texts) for part in parts])[order]
    stays, cutoffs = _thin(items, costs, labels)
    is_source = np.zeros(len(distinct), bool)
    is_source[order[stays]] = True
    sources = np.split(is_source, np.cumsum([len(part) for part in parts[:-1]]))
    texts = concatenate([as_lines(part.texts.take(own)) for part, own in zip(parts, sources, strict=True)])
    return Sample(tuple(labels), items.compress(stays), texts.take(np.cumsum(is_source)[order[stays]] - 1)), cutoffs


def _by_priority(items: Array) -> Array:
    """Then by hash and label. Sorting by one number is many times as fast, and leaves few ties."""
    order, tied = order_with_ties(items["priority"])
    rest = items.take(order[tied])
    order[tied] = order[tied][np.lexsort((rest["label"], rest["hash"], rest["priority"]))]
    return order


def _thin(items: Array, costs: Array, labels: Sequence[str]) -> tuple[Array, dict[str, int]]:
    """Which of the sorted items stay, and for each class the last priority that still could."""
    classes, fold_of = (
        items["label"],
        np.unique([label.rpartition("\t")[0] for label in labels], return_inverse=True)[1],
    )
    quotas = np.maximum(BUDGET // (_QUOTA_DIVISOR * np.bincount(fold_of)), 1)[fold_of]
    stays, cutoffs = np.zeros(len(items), bool), np.zeros(len(labels), np.uint64)
    for pool_of, limits in ((fold_of, BUDGET), (np.arange(len(labels)), quotas[classes])):
        spent, last = _sums_before(pool_of[classes], costs), np.full(len(labels), _LAST, np.uint64)
        filling = items.compress((spent < limits) & (spent + costs >= limits))
        last[pool_of[filling["label"]]] = filling["priority"]
        stays, cutoffs = stays | (spent < limits), np.maximum(cutoffs, last[pool_of])
    return stays, dict(zip(labels, cutoffs.tolist(), strict=True))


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
