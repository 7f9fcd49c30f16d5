"""Some documents of a corpus, as tokens with their labels. The tuning sample and the examples are both of this type."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from bayesmill.corpus.records.batch import Coded, Strings, positions
from bayesmill.corpus.records.strings import as_lines, coded, of_lines
from bayesmill.counts import sparse
from bayesmill.kernel import Array, BoolArray, Int64Array, IntArray, UInt8Array, UInt64Array, kernel, prefetch

_ITEM = np.dtype([("priority", "u8"), ("hash", "u8"), ("stratum", "i8"), ("copies", "i8"), ("weight", "i8")])
_PRIORITY, _HASH, _STRATUM, _COPIES, _WEIGHT = range(5)  # the same fields, as kernels see them
_AHEAD = 12  # items
_LAST = np.uint64(np.iinfo(np.uint64).max)


class Stratum(NamedTuple):
    """The documents of one fold that have the same labels."""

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

    @classmethod
    def of(
        cls,
        texts: Strings,
        priorities: UInt64Array,
        hashes: UInt64Array,
        labels: Coded,
        folds: IntArray,
        weights: Int64Array,
    ) -> Self:
        """Some records as they come, with a copy of their texts. `merged` sorts them and joins equal ones."""
        items = np.empty(len(texts), _ITEM)
        strata, items["stratum"] = _strata(labels, folds)
        items["priority"], items["hash"], items["copies"], items["weight"] = priorities, hashes, 1, weights
        return cls(strata, items, as_lines(texts))

    def __len__(self) -> int:
        return len(self.items)

    def take(self, rows: Array) -> Self:
        return type(self)(
            self.strata, self.items.take(np.flatnonzero(rows) if rows.dtype == bool else rows), self.texts.take(rows)
        )

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (self.items, self.texts.data, self.texts.starts, self.texts.ends))

    def split(self, parts: int) -> Iterator[Self]:
        """By hash, so that the parts are of about equal size and copies fall in the same one."""
        shares = (self.items["hash"] % parts).astype(np.min_scalar_type(parts))  # narrow: a radix sort
        return map(
            self.take, np.split(np.argsort(shares, kind="stable"), np.bincount(shares, minlength=parts).cumsum()[:-1])
        )

    def labels(self) -> Coded:
        """Each item's list of labels."""
        return Coded.of_lists([stratum.labels for stratum in self.strata]).take(self.items["stratum"])

    def classes(self, labels: Sequence[str]) -> Int64Array:
        """Where each item has one label, its place among `labels`."""
        return positions([own[0] for _, own in self.strata], labels).take(self.items["stratum"])

    def moved(self, new_stratum: Callable[[Stratum], Stratum | None]) -> Self:
        """With each item in another stratum, or left out for None. Some may then be equal, or out of order."""
        strata = list(map(new_stratum, self.strata))
        kept = self if all(strata) else self.take(np.array(list(map(bool, strata)))[self.items["stratum"]])
        return type(self)(tuple(stratum or Stratum(0, ()) for stratum in strata), kept.items, kept.texts)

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


def only_codes(labels: Coded) -> IntArray:
    """The code of each record that has one label, and `len(labels.names)` for the others."""
    if labels.starts is None:
        return labels.codes
    codes = np.append(labels.codes, len(labels.names))
    return codes.take(np.where(np.diff(labels.starts) == 1, labels.starts[:-1], -1))


def _strata(labels: Coded, folds: IntArray) -> tuple[tuple[Stratum, ...], Int64Array]:
    """The strata of some records, not all distinct, and each record's place among them."""
    if labels.starts is None:
        codes, width = labels.codes, len(labels.names)
    else:  # equal lists are equal bytes
        own, starts = np.ascontiguousarray(labels.codes), labels.starts * labels.codes.itemsize
        lists = coded(Strings(own.view(np.uint8), starts[:-1], starts[1:]))
        codes, width = lists.codes, len(lists.names)
    pairs, records = folds.astype(np.int64) * width + codes, np.full((int(folds.max(initial=0)) + 1) * width, -1)
    records[pairs] = np.arange(len(pairs))
    found = records[records >= 0]
    strata = zip(folds[found].tolist(), labels.take(found).lists(), strict=True)
    return tuple(Stratum(fold, tuple(sorted(set(own)))) for fold, own in strata), np.cumsum(records >= 0)[pairs] - 1


def merged(parts: Sequence[Sample], last: np.uint64 = _LAST) -> Sample:
    """The items of all the parts up to a priority, by priority, hash and stratum. Copies become one item."""
    rows = [np.flatnonzero(part.items["priority"] <= last) for part in parts]
    bounds = np.cumsum([0, *map(len, rows)]).tolist()
    spans = list(map(slice, bounds, bounds[1:]))
    present = [np.flatnonzero(np.bincount(part.items["stratum"][own])) for part, own in zip(parts, rows, strict=True)]
    strata = sorted({part.strata[code] for part, codes in zip(parts, present, strict=True) for code in codes.tolist()})
    numbers = {stratum: number for number, stratum in enumerate(strata)}

    priorities, hashes = np.empty((2, bounds[-1]), np.uint64)
    codes, lengths = np.empty((2, bounds[-1]), np.int32)
    for part, own, span in zip(parts, rows, spans, strict=True):
        priorities[span], hashes[span] = part.items["priority"][own], part.items["hash"][own]
        new_codes = np.array([numbers.get(stratum, -1) for stratum in part.strata], np.int32)
        codes[span], lengths[span] = new_codes[part.items["stratum"][own]], (part.texts.ends - part.texts.starts)[own]
    order, is_first = _sorted(priorities, hashes, codes)
    places = priorities.view(np.int64)  # whose memory is free now
    places[order] = np.cumsum(is_first) - 1
    ends = np.append(0, lengths[order[is_first]]).cumsum()

    items, data = np.zeros(len(ends) - 1, _ITEM), np.empty(ends[-1], np.uint8)
    for part, own, span in zip(parts, rows, spans, strict=True):
        texts = part.texts
        _place(_table(part.items), texts.data, texts.starts, own, codes[span], places[span], _table(items), data, ends)
    return Sample(tuple(strata), items, Strings(data, ends[:-1], ends[1:]))


def _sorted(priorities: UInt64Array, hashes: UInt64Array, strata: IntArray) -> tuple[Int64Array, BoolArray]:
    """The order, and which items in it are no copy of the one before. Sorting by one number is many times as fast."""
    order, is_first = np.argsort(priorities), np.ones(len(priorities), bool)
    is_mixed = np.zeros(len(order), bool)
    if _mark(order, priorities, hashes, strata, is_first.view(np.uint8), is_mixed.view(np.uint8)):
        rest = order[is_mixed]
        order[is_mixed] = rest[np.lexsort((strata[rest], hashes[rest], priorities[rest]))]
        _mark(order, priorities, hashes, strata, is_first.view(np.uint8), is_mixed.view(np.uint8))
    return order, is_first


def _table(items: Array) -> Int64Array:
    return items.view(np.int64).reshape(-1, _ITEM.itemsize // 8)


@kernel
def _mark(
    order: Int64Array,
    priorities: UInt64Array,
    hashes: UInt64Array,
    strata: IntArray,
    is_first: UInt8Array,
    is_mixed: UInt8Array,
) -> int:
    """Marks the items whose priority an unequal item has too, and returns how many there are."""
    marked = unmarked = 0
    for place in range(1, len(order)):
        prefetch(priorities, order[min(place + _AHEAD, len(order) - 1)])
        item, before = order[place], order[place - 1]
        if priorities[item] != priorities[before]:
            unmarked = place
            continue
        is_first[place] = hashes[item] != hashes[before] or strata[item] != strata[before]
        if is_first[place] or is_mixed[place - 1]:
            for tied in range(unmarked, place + 1):
                is_mixed[tied] = 1
            marked, unmarked = marked + place + 1 - unmarked, place + 1
    return marked


@kernel
def _place(
    source: Int64Array,
    source_data: UInt8Array,
    source_starts: Int64Array,
    rows: Int64Array,
    strata: IntArray,
    places: Int64Array,
    items: Int64Array,
    data: UInt8Array,
    bounds: Int64Array,
) -> None:
    """Adds some rows of a part to the items at their places. The first copy brings its text."""
    for index in range(len(rows)):
        far, near = places[min(index + 2 * _AHEAD, len(rows) - 1)], places[min(index + _AHEAD, len(rows) - 1)]
        prefetch(bounds, far)
        prefetch(items[near], _COPIES)
        prefetch(data, bounds[near])
        prefetch(data, bounds[near + 1])
        row, place = rows[index], places[index]
        if not items[place, _COPIES]:
            items[place, _PRIORITY], items[place, _HASH] = source[row, _PRIORITY], source[row, _HASH]
            items[place, _STRATUM] = strata[index]
            start, at = np.uint64(source_starts[row]), np.uint64(bounds[place])
            for step in range(np.uint64(bounds[place + 1] - bounds[place])):
                data[at + step] = source_data[start + step]
        items[place, _COPIES] += source[row, _COPIES]
        items[place, _WEIGHT] += source[row, _WEIGHT]
