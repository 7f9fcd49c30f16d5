"""Stratified folds for a corpus that is only ever streamed.

A document's fold is a function of its text alone, so equal texts share a fold even under different labels, and neither
row order nor the engine matters. A seeded hash gives each text a priority. A first pass collects each class's lowest
priorities, and those are assigned evenly. That is every text of a small class, where chance would be visibly unfair;
the remaining texts of a large class fall by their priorities, which is even to a percent or two.
"""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from bayesmill.corpus.records.batch import Coded
from bayesmill.evaluation.sparse import COLUMN_BITS, SparseRows
from bayesmill.kernel import Int64Array, UInt64Array, kernel

UNASSIGNED = -1
_SAMPLE_SIZE = 1 << 16  # texts, shared among the classes
_LEAST_A_CLASS = 256
_SIEVE_BITS = 22


def _priorities(hashes: UInt64Array, seed: int) -> Int64Array:
    """Multiply-shift hashing, with an odd multiplier drawn from the seed."""
    multiplier = int.from_bytes(hashlib.sha256(str(seed).encode()).digest()[:8]) | 1
    priorities: Int64Array = (hashes * np.uint64(multiplier) >> np.uint64(64 - COLUMN_BITS)).view(np.int64)
    return priorities


@dataclass(frozen=True)
class PrioritySample:
    """Each class's lowest priorities, with the number of documents that hold each. They add in any order."""

    priorities: SparseRows
    seed: int

    @classmethod
    def of(cls, labels: Coded, hashes: UInt64Array, seed: int) -> Self:
        """A text is in the class of each of its labels. Those with none make one more class."""
        names, classes, priorities = labels.names, labels.codes, _priorities(hashes, seed)
        if labels.starts is not None:
            unlabelled = np.flatnonzero(np.diff(labels.starts) == 0)
            names, classes = [*names, ""], np.append(classes, np.full(len(unlabelled), len(names)))
            priorities = priorities[np.append(labels.rows, unlabelled)]
        return cls._trimmed(SparseRows.count(names, classes, priorities), seed)

    @classmethod
    def _trimmed(cls, priorities: SparseRows, seed: int) -> Self:
        # The quota only falls as classes turn up, so a part never drops a priority that the whole would keep.
        return cls(priorities.head(max(_SAMPLE_SIZE // max(len(priorities.labels), 1), _LEAST_A_CLASS)), seed)

    def __add__(self, other: Self) -> Self:
        return self._trimmed(self.priorities + other.priorities, self.seed)

    def ordered(self, most_copied_first: bool = False) -> "OrderedSample":
        rows, copies = self.priorities.rows, self.priorities.counts
        sizes = np.bincount(rows)
        ranks = np.argsort(np.argsort(sizes, kind="stable"))
        order = np.lexsort((-copies * most_copied_first, ranks[rows]))
        priorities, texts = np.unique(self.priorities.columns[order], return_inverse=True)
        return OrderedSample(np.append(0, np.cumsum(np.sort(sizes))), texts, copies[order], priorities)

    def folds(self, folds: int) -> "Folds":
        ordered = self.ordered(most_copied_first=True)
        fold_of = np.full(len(ordered.priorities), UNASSIGNED)
        _assign(ordered, np.zeros(folds, np.int64), np.zeros(folds, np.int64), fold_of)
        return Folds(folds, self.seed, ordered.priorities, fold_of)


class OrderedSample(NamedTuple):
    """A sample in the order of assignment: the smallest class first. A text under two labels is two items."""

    starts: Int64Array  # of each class's items
    texts: Int64Array  # each item's place in `priorities`
    copies: Int64Array
    priorities: Int64Array  # distinct and sorted


@kernel
def _assign(ordered: OrderedSample, in_class: Int64Array, sizes: Int64Array, fold_of: Int64Array) -> None:
    """Give each text to the fold that has least of its class, and then least in all."""
    for label in range(len(ordered.starts) - 1):
        own = range(ordered.starts[label], ordered.starts[label + 1])
        for item in own:
            if fold_of[ordered.texts[item]] != UNASSIGNED:
                in_class[fold_of[ordered.texts[item]]] += ordered.copies[item]
        for item in own:
            if fold_of[ordered.texts[item]] == UNASSIGNED:
                least = 0
                for fold in range(1, len(in_class)):
                    least = fold if (in_class[fold], sizes[fold]) < (in_class[least], sizes[least]) else least
                fold_of[ordered.texts[item]] = least
                in_class[least] += ordered.copies[item]
        for fold in range(len(in_class)):
            sizes[fold], in_class[fold] = sizes[fold] + in_class[fold], 0


class Folds:
    """Which fold each text belongs to."""

    def __init__(self, count: int, seed: int, assigned_priorities: Int64Array, assigned_folds: Int64Array) -> None:
        self.count, self.seed = count, seed
        self._priorities, self._folds = assigned_priorities, assigned_folds
        self._sieve = np.zeros(1 << _SIEVE_BITS, bool)  # spares most texts of a large corpus the binary search
        self._sieve[assigned_priorities >> (COLUMN_BITS - _SIEVE_BITS)] = True

    @property
    def assigned(self) -> int:
        """How many distinct texts were assigned."""
        return len(self._priorities)

    def of(self, hashes: UInt64Array) -> Int64Array:
        """The fold of each text, from its content hash."""
        priorities = _priorities(hashes, self.seed)
        folds: Int64Array = priorities % self.count
        rows = np.flatnonzero(self._sieve[priorities >> (COLUMN_BITS - _SIEVE_BITS)])
        places = np.minimum(np.searchsorted(self._priorities, priorities[rows]), self.assigned - 1)
        found = self._priorities[places] == priorities[rows]
        folds[rows[found]] = self._folds[places[found]]
        return folds
