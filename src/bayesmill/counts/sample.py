"""Some documents of a corpus, as tokens with their labels. The tuning sample and the examples are both of this type."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayesmill.corpus.records.batch import Coded, Strings, positions
from bayesmill.corpus.records.strings import as_lines, of_lines
from bayesmill.counts import sparse
from bayesmill.kernel import Array, Int64Array, IntArray, UInt64Array

ITEM = np.dtype([("priority", "u8"), ("hash", "u8"), ("fold", "i8"), ("copies", "i8"), ("weight", "i8")])


@dataclass(frozen=True, eq=False)
class Sample:
    """Distinct (text, fold, labels), by priority. The texts are tokens, which `Analyzer.unfiltered` reads back."""

    items: Array  # of ITEM; the weight is summed over the copies, in UNITs
    texts: Strings
    coded_labels: Coded  # a label or a list for each item. Many samples may share one long list of names

    @classmethod
    def empty(cls) -> Self:
        return cls(np.empty(0, ITEM), Strings.of([]), Coded.of([]))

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
        items["priority"], items["hash"], items["copies"], items["weight"] = priorities, hashes, 1, weights
        items["fold"] = folds
        return cls(items, as_lines(texts), labels)

    def __len__(self) -> int:
        return len(self.items)

    def take(self, rows: Array) -> Self:
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        return type(self)(self.items.take(rows), self.texts.take(rows), self.coded_labels.take(rows))

    def copy(self, rows: Array) -> Self:
        """As `take`, but it does not keep the other texts in memory."""
        kept = self.take(rows)
        return replace(kept, texts=as_lines(kept.texts))

    @property
    def nbytes(self) -> int:
        texts = self.texts
        return sum(own.nbytes for own in (self.items, texts.data, texts.starts, texts.ends, self.coded_labels.codes))

    def split(self, parts: int) -> Iterator[Self]:
        """By hash, so that the parts are of about equal size and copies fall in the same one."""
        shares = (self.items["hash"] % parts).astype(np.min_scalar_type(parts))  # narrow: a radix sort
        return map(
            self.take, np.split(np.argsort(shares, kind="stable"), np.bincount(shares, minlength=parts).cumsum()[:-1])
        )

    def labels(self) -> Coded:
        """Each item's list of labels."""
        return replace(self.coded_labels, starts=self.coded_labels.bounds)

    def classes(self, labels: Sequence[str]) -> Int64Array:
        """Where each item has one label, its place among `labels`."""
        own = self.coded_labels
        return positions(own.names, labels)[own.codes if own.starts is None else own.codes[own.starts[:-1]]]

    def relabelled(self, new_labels: Mapping[str, str]) -> Self:
        """Some items may then be equal, or out of order."""
        own = self.coded_labels
        return replace(self, coded_labels=own.renamed(new_labels.get(name, name) for name in own.names))

    def without_fold(self, fold: int) -> Self:
        """With the other folds as one. Some items may then be equal, or out of order."""
        rest = self.take(self.items["fold"] != fold)
        rest.items["fold"] = 0
        return rest

    def labelled(self) -> Self:
        return self.take(np.diff(self.coded_labels.bounds) > 0)

    def to_arrays(self, labels: Sequence[str]) -> dict[str, Array]:
        """Each item has its fold, and the classes from `class_starts[i]` up to `class_starts[i + 1]`."""
        own = self.coded_labels
        return {
            **{name: self.items[name] for name in _STORED},
            "fold": self.items["fold"],
            "class_starts": own.bounds,
            "classes": positions(own.names, labels)[own.codes] if len(own.codes) else np.empty(0, np.int64),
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
        items["fold"] = fold
        texts = of_lines(sparse.checked(arrays["texts"], np.uint8), len(items))
        return cls(items, texts, compacted(Coded(labels, classes.astype(np.int32), starts)))


_STORED = "priority", "hash", "copies", "weight"


def compacted(labels: Coded) -> Coded:
    """With only the names that occur, in the same order, and with no `starts` if every list has one label."""
    is_used = np.bincount(labels.codes) > 0
    names = [labels.names[code] for code in np.flatnonzero(is_used).tolist()]
    are_single = labels.starts is None or (np.diff(labels.starts) == 1).all()
    codes = np.cumsum(is_used, dtype=np.int32) - np.int32(1)
    return Coded(names, codes[labels.codes], None if are_single else labels.starts)
