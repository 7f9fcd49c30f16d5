"""Some documents of a corpus, as tokens with their labels. The tuning sample and the examples are both of this type."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from bayesmill.corpus.records.batch import Coded, Strings, positions
from bayesmill.corpus.records.strings import as_lines, coded, of_lines
from bayesmill.counts import sparse
from bayesmill.kernel import Array, Int64Array, IntArray, UInt64Array

ITEM = np.dtype([("priority", "u8"), ("hash", "u8"), ("stratum", "i8"), ("copies", "i8"), ("weight", "i8")])


class Stratum(NamedTuple):
    """The documents of one fold that have the same labels."""

    fold: int
    labels: tuple[str, ...]  # sorted


@dataclass(frozen=True, eq=False)
class Sample:
    """Distinct (text, stratum) pairs, by priority. The texts are tokens, which `Analyzer.unfiltered` reads back."""

    strata: tuple[Stratum, ...]
    items: Array  # of ITEM; the weight is summed over the copies, in UNITs
    texts: Strings

    @classmethod
    def empty(cls) -> Self:
        return cls((), np.empty(0, ITEM), Strings.of([]))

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
        """Some records as they come, with a copy of their texts. `sorting.merged` sorts them and joins equal ones."""
        items = np.empty(len(texts), ITEM)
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
        items = np.empty(len(fold), ITEM)
        for name in _STORED:
            items[name] = sparse.checked(arrays[name], ITEM[name]).reshape(len(items))
        sparse.check_rows(starts, len(items), classes, len(labels))
        if ((fold < 0) | (fold >= folds) | (items["copies"] < 1) | (items["weight"] < 0)).any():
            raise ValueError("its sample does not fit its counts")
        strata, items["stratum"] = _strata(Coded(labels, classes.astype(np.int32), starts), fold)
        return cls(strata, items, of_lines(sparse.checked(arrays["texts"], np.uint8), len(items)))


_STORED = "priority", "hash", "copies", "weight"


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
