"""Counts of (label, number) pairs. They add exactly, in any order, and take room only for the pairs that occur."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bayesmill.corpus.records.batch import positions
from bayesmill.kernel import Int64Array, IntArray

COLUMN_BITS = 40


@dataclass(frozen=True)
class SparseRows:
    """A table of counts with a row for each label. A cell is one integer, so that one plain sort orders them all."""

    labels: tuple[str, ...]  # sorted
    cells: Int64Array  # ascending: row << COLUMN_BITS | column
    counts: Int64Array

    @classmethod
    def count(cls, labels: Sequence[str], rows: IntArray, columns: IntArray) -> Self:
        """How often each (rows[i], columns[i]) occurs. `labels` names the rows, in any order."""
        used = np.flatnonzero(np.bincount(rows, minlength=len(labels))).tolist()
        names = sorted({labels[row] for row in used})
        cells = positions(labels, names)[rows] << COLUMN_BITS | columns
        return cls(tuple(names), *np.unique(cells, return_counts=True))

    @property
    def rows(self) -> Int64Array:
        return self.cells >> COLUMN_BITS

    @property
    def columns(self) -> Int64Array:
        return self.cells & ((1 << COLUMN_BITS) - 1)

    def __add__(self, other: Self) -> Self:
        labels = self.labels if self.labels == other.labels else tuple(sorted({*self.labels, *other.labels}))
        cells = np.concatenate([self._cells_under(labels), other._cells_under(labels)])
        order = np.argsort(cells, kind="stable")  # a merge of two sorted runs, in linear time
        cells, counts = cells[order], np.concatenate([self.counts, other.counts])[order]
        firsts = np.flatnonzero(np.diff(cells, prepend=-1))
        return type(self)(labels, cells[firsts], np.add.reduceat(counts, firsts))

    def head(self, length: int) -> Self:
        """Only the first `length` cells of each row."""
        rows = self.rows
        row_starts = np.searchsorted(rows, np.arange(len(self.labels)))
        kept = np.arange(len(rows)) - row_starts[rows] < length
        return type(self)(self.labels, self.cells[kept], self.counts[kept])

    def _cells_under(self, labels: tuple[str, ...]) -> Int64Array:
        if labels == self.labels:
            return self.cells
        cells: Int64Array = positions(self.labels, labels)[self.rows] << COLUMN_BITS | self.columns
        return cells
