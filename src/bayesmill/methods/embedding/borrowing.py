"""Sums each word's lenders' rows, by similarity: a product of two sparse matrices that remembers who gave most."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from bayesmill.corpus.records.batch import take_rows
from bayesmill.counts import sparse
from bayesmill.counts.sparse import sort_classes
from bayesmill.kernel import Array, BoolArray, Float64Array, FloatArray, Int32Array, Int64Array, IntArray, kernel
from bayesmill.methods.embedding.neighbours import Links


class LentMatrix(NamedTuple):
    """Row r has the cells from `starts[r]` up to `starts[r + 1]`, in class order."""

    starts: Int64Array
    classes: Int32Array
    values: Float64Array
    lenders: Int32Array  # the row of the counts that most of the value came from

    def take(self, rows: IntArray) -> "LentMatrix":
        starts, cells = take_rows(self.starts, rows)
        return LentMatrix(starts, self.classes[cells], self.values[cells], self.lenders[cells])

    def where(self, keep: BoolArray) -> "LentMatrix":
        """The same rows, with only some of their cells."""
        starts = np.append(0, np.cumsum(keep))[self.starts]
        return LentMatrix(starts, self.classes[keep], self.values[keep], self.lenders[keep])

    def for_cells(self, by_row: Array) -> Array:
        return np.repeat(by_row, np.diff(self.starts))

    def scaled(self, by_class: FloatArray) -> "LentMatrix":
        return self._replace(values=self.values * by_class[self.classes])

    def numbers(self, classes: int) -> Int64Array:
        """Each cell's place in the dense table. They rise, so cells can be searched for."""
        return np.add(self.for_cells(np.arange(len(self.starts) - 1) * classes), self.classes, dtype=np.int64)

    def plus(self, rows: IntArray, other: "LentMatrix", classes: int) -> "LentMatrix":
        """With the other's rows added to these `rows`, which rise. A cell that was there keeps its lender."""
        own, targets = np.append(self.numbers(classes), np.iinfo(np.int64).max), other.for_cells(rows)
        at = own.searchsorted(targets * classes + other.classes)
        is_new, values = own[at] != targets * classes + other.classes, self.values.copy()
        values[at[~is_new]] += other.values[~is_new]
        starts = self.starts + np.cumsum(np.bincount(targets[is_new] + 1, minlength=len(self.starts)))
        columns: Iterable[tuple[Array, Array]] = zip((self.classes, values, self.lenders), other[1:], strict=True)
        return LentMatrix(starts, *(np.insert(old, at[is_new], new[is_new]) for old, new in columns))


Matrix = TypeVar("Matrix", LentMatrix, Links)


class _Tally(NamedTuple):
    """For each class, while one word is summed."""

    sums: Float64Array
    largest: Float64Array
    lenders: Int32Array


def stack(parts: Sequence[Matrix]) -> Matrix:
    lengths = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
    _, *columns = zip(*parts, strict=True)
    return type(parts[0])(np.cumsum(lengths), *map(np.concatenate, columns))


def borrow(links: Links, lent: LentMatrix, classes: int) -> LentMatrix:
    """A row for each word. The links' lenders are rows of `lent`, whose values are above 0."""
    offered = sparse.row_sums(links.starts, lent.starts[links.lenders + 1] - lent.starts[links.lenders])
    room = np.minimum(offered, classes).sum()
    out = LentMatrix(np.zeros_like(links.starts), np.empty(room, np.int32), np.empty(room), np.empty(room, np.int32))
    _borrow(links, lent, _Tally(np.zeros(classes), np.zeros(classes), np.zeros(classes, np.int32)), out)
    cells = slice(out.starts[-1])
    return LentMatrix(out.starts, out.classes[cells], out.values[cells], out.lenders[cells])


@kernel
def _borrow(links: Links, lent: LentMatrix, tally: _Tally, out: LentMatrix) -> None:
    for word in range(len(links.starts) - 1):
        first = end = out.starts[word]
        for link in range(links.starts[word], links.starts[word + 1]):
            lender = links.lenders[link]
            for cell in range(lent.starts[lender], lent.starts[lender + 1]):
                label, share = lent.classes[cell], links.similarities[link] * lent.values[cell]
                if tally.sums[label] == 0 and share > 0:
                    out.classes[end] = label
                    end += 1
                tally.sums[label] += share
                if share > tally.largest[label]:
                    tally.largest[label], tally.lenders[label] = share, lent.lenders[cell]
        sort_classes(out.classes[first:end], tally.sums)
        for cell in range(first, end):
            label = out.classes[cell]
            out.values[cell], out.lenders[cell] = tally.sums[label], tally.lenders[label]
            tally.sums[label] = tally.largest[label] = 0
        out.starts[word + 1] = end
