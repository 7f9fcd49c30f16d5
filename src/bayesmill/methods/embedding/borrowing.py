"""Sums each word's lenders' rows, by similarity: a product of two sparse matrices that remembers who gave most."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from bayesmill.corpus.records.batch import take_rows
from bayesmill.counts import sparse
from bayesmill.counts.sparse import sort_classes
from bayesmill.kernel import Array, kernel
from bayesmill.methods.embedding.neighbours import Links


class Cells(NamedTuple):
    """Row r has the cells from `starts[r]` up to `starts[r + 1]`, in class order."""

    starts: Array  # int64
    classes: Array  # int32
    values: Array  # float64
    lenders: Array  # int32: the row of the counts that most of the value came from

    def take(self, rows: Array) -> "Cells":
        starts, cells = take_rows(self.starts, rows)
        return Cells(starts, self.classes[cells], self.values[cells], self.lenders[cells])

    def where(self, keep: Array) -> "Cells":
        """The same rows, with only some of their cells."""
        starts = np.append(0, np.cumsum(keep))[self.starts]
        return Cells(starts, self.classes[keep], self.values[keep], self.lenders[keep])

    def for_cells(self, by_row: Array) -> Array:
        return np.repeat(by_row, np.diff(self.starts))

    def scaled(self, by_class: Array) -> "Cells":
        return self._replace(values=self.values * by_class[self.classes])

    def numbers(self, classes: int) -> Array:
        """Each cell's place in the dense table. They rise, so cells can be searched for."""
        numbers: Array = self.for_cells(np.arange(len(self.starts) - 1) * classes) + self.classes
        return numbers

    def plus(self, rows: Array, other: "Cells", classes: int) -> "Cells":
        """With the other's rows added to these `rows`, which rise. A cell that was there keeps its lender."""
        own, targets = np.append(self.numbers(classes), np.iinfo(np.int64).max), other.for_cells(rows)
        at = own.searchsorted(targets * classes + other.classes)
        is_new, values = own[at] != targets * classes + other.classes, self.values.copy()
        values[at[~is_new]] += other.values[~is_new]
        starts = self.starts + np.cumsum(np.bincount(targets[is_new] + 1, minlength=len(self.starts)))
        columns = zip((self.classes, values, self.lenders), other[1:], strict=True)
        return Cells(starts, *(np.insert(old, at[is_new], new[is_new]) for old, new in columns))


Table = TypeVar("Table", Cells, Links)


class _Tally(NamedTuple):
    """For each class, while one word is summed."""

    sums: Array
    largest: Array
    lenders: Array


def stack(parts: Sequence[Table]) -> Table:
    lengths = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
    _, *columns = zip(*parts, strict=True)
    return type(parts[0])(np.cumsum(lengths), *map(np.concatenate, columns))


def borrow(links: Links, lent: Cells, classes: int) -> Cells:
    """A row for each word. The links' lenders are rows of `lent`, whose values are above 0."""
    offered = sparse.row_sums(links.starts, lent.starts[links.lenders + 1] - lent.starts[links.lenders])
    room = np.minimum(offered, classes).sum()
    out = Cells(np.zeros_like(links.starts), np.empty(room, np.int32), np.empty(room), np.empty(room, np.int32))
    _borrow(links, lent, _Tally(np.zeros(classes), np.zeros(classes), np.zeros(classes, np.int32)), out)
    return Cells(out.starts, *(column[: out.starts[-1]] for column in out[1:]))


@kernel
def _borrow(links: Links, lent: Cells, tally: _Tally, out: Cells) -> None:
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
