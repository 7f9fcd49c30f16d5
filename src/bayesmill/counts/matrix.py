"""CountMatrix: a sparse table of masses and documents, with a row for each feature."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Self

import numpy as np

from bayesmill.counts import sparse
from bayesmill.counts.sparse import sort_classes
from bayesmill.kernel import Array, Int32Array, Int64Array, IntArray, kernel
from bayesmill.threads import map_slices

_MOST_DOCUMENTS = 1 << 40


class CountMatrix(NamedTuple):
    """Row r has the cells from `starts[r]` up to `starts[r + 1]`, in column order. A cell has a document or more."""

    starts: Int64Array
    columns: Int32Array
    mass: Int64Array
    documents: Int64Array
    column_documents: Int64Array  # also those that have no feature
    column_weight: Int64Array

    @classmethod
    def zeros(cls, rows: int, cells: int, width: int) -> Self:
        sizes = rows + 1, cells, cells, cells, width, width
        return cls(*map(np.zeros, sizes, _TYPES))

    def take(self, rows: IntArray, jobs: int = 1) -> Self:
        chosen = np.ascontiguousarray(rows, np.int64)

        def count(part: slice, ends: Int64Array) -> None:
            _count_taken(self.starts, chosen[part], ends)

        return self._rebuilt(len(rows), count, lambda part, new: _take(self, chosen[part], new), jobs)

    def without_empty(self, kept_rows: IntArray) -> Self:
        """As `take`, where all the other rows are empty."""
        return self._replace(starts=np.append(self.starts[kept_rows], self.starts[-1]))

    def without_totals(self) -> Self:
        zeros = np.zeros_like(self.column_documents)
        return self._replace(column_documents=zeros, column_weight=zeros)

    def regroup(self, new_columns: IntArray, width: int, jobs: int = 1) -> Self:
        """With column c added into `new_columns[c]`, or dropped for -1."""
        totals, kept, targets = np.zeros((2, width), np.int64), new_columns >= 0, new_columns.astype(np.int32)
        np.add.at(totals[0], new_columns[kept], self.column_documents[kept])
        np.add.at(totals[1], new_columns[kept], self.column_weight[kept])

        def count(part: slice, ends: Int64Array) -> None:
            _count_regrouped(self.starts[part.start :], self.columns, targets, np.full(width + 1, -1), ends)

        def fill(part: slice, new: CountMatrix) -> None:
            _regroup(self._replace(starts=self.starts[part.start :]), targets, np.zeros((2, width), np.int64), new)

        new = self._rebuilt(len(self.starts) - 1, count, fill, jobs)
        return new._replace(column_documents=totals[0], column_weight=totals[1])

    def _rebuilt(
        self, rows: int, count: Callable[[slice, Int64Array], None], fill: Callable[[slice, Self], None], jobs: int
    ) -> Self:
        """For each slice of the new rows, `count` writes where they end if the first starts at 0. Once all are placed,
        `fill` writes their cells, into a matrix of just those rows."""
        starts = np.zeros(rows + 1, np.int64)

        def measure(part: slice) -> tuple[int, int]:
            count(part, starts[1:][part])
            return part.start, int(starts[part.stop])

        firsts, cells = {}, 0
        for row, size in map_slices(measure, rows, jobs):
            firsts[row], cells = cells, cells + size
        columns, mass, documents = np.empty(cells, np.int32), np.empty(cells, np.int64), np.empty(cells, np.int64)
        new = self._replace(starts=starts, columns=columns, mass=mass, documents=documents)

        def write(part: slice) -> None:
            starts[1:][part] += firsts[part.start]
            fill(part, new._replace(starts=np.append(firsts[part.start], starts[1:][part])))

        map_slices(write, rows, jobs)
        return new

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], rows: int, width: int) -> Self:
        """Raises ValueError or KeyError unless they could be the counts of a corpus."""
        own = cls(*(sparse.checked(arrays[name], dtype) for name, dtype in zip(cls._fields, _TYPES, strict=True)))
        sparse.check_rows(own.starts, rows, own.columns, width)
        if not (
            len(own.column_documents) == len(own.column_weight) == width
            and len(own.mass) == len(own.documents) == len(own.columns)
            and 0 < own.documents.min(initial=1) <= own.documents.max(initial=1) < _MOST_DOCUMENTS
            and min(array.min(initial=0) for array in (own.mass, own.column_documents, own.column_weight)) >= 0
        ):
            raise ValueError("its counts do not fit together")
        return own


_TYPES = np.int64, np.int32, np.int64, np.int64, np.int64, np.int64


@kernel
def _count_taken(starts: Int64Array, rows: Int64Array, ends: Int64Array) -> None:
    count = 0
    for place in range(len(rows)):
        count += starts[rows[place] + 1] - starts[rows[place]]
        ends[place] = count


@kernel
def _take(old: CountMatrix, rows: Int64Array, new: CountMatrix) -> None:
    """Rows that follow each other are copied by one loop: the end of a row's own would be mispredicted."""
    first = 0
    for place in range(len(rows)):
        if place + 1 == len(rows) or rows[place + 1] != rows[place] + 1:
            source, target = np.uint64(old.starts[rows[first]]), np.uint64(new.starts[first])
            for step in range(np.uint64(new.starts[place + 1] - new.starts[first])):
                new.columns[target + step], new.mass[target + step] = (
                    old.columns[source + step],
                    old.mass[source + step],
                )
                new.documents[target + step] = old.documents[source + step]
            first = place + 1


@kernel
def _count_regrouped(
    starts: Int64Array, columns: Int32Array, new_columns: Int32Array, last_rows: Int64Array, ends: Int64Array
) -> None:
    """`last_rows` has the last row that had each new column, after a place for the dropped ones."""
    count = 0
    for row in range(len(ends)):
        last_rows[0] = row
        for cell in range(starts[row], starts[row + 1]):
            place = new_columns[columns[cell]] + 1
            count += last_rows[place] != row
            last_rows[place] = row
        ends[row] = count


@kernel
def _regroup(old: CountMatrix, new_columns: Int32Array, sums: Int64Array, new: CountMatrix) -> None:
    mass_sums, document_sums = sums[0], sums[1]
    for row in range(len(new.starts) - 1):
        first = count = new.starts[row]
        for cell in range(old.starts[row], old.starts[row + 1]):
            target = new_columns[old.columns[cell]]
            if target >= 0:
                if document_sums[target] == 0:
                    new.columns[count] = target
                    count += 1
                mass_sums[target] += old.mass[cell]
                document_sums[target] += old.documents[cell]
        sort_classes(new.columns[first:count], document_sums)
        for cell in range(first, count):
            target = new.columns[cell]
            new.mass[cell], new.documents[cell] = mass_sums[target], document_sums[target]
            mass_sums[target] = document_sums[target] = 0
