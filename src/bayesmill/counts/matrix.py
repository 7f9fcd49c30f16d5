"""CountMatrix: a sparse table of masses and documents, with a row for each feature."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from bayesmill.corpus.records.batch import take_rows
from bayesmill.counts import sparse
from bayesmill.counts.sparse import sort_classes
from bayesmill.kernel import Array, Int32Array, Int64Array, IntArray, kernel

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

    def take(self, rows: IntArray) -> Self:
        starts, cells = take_rows(self.starts, rows)
        return self._replace(
            starts=starts, columns=self.columns[cells], mass=self.mass[cells], documents=self.documents[cells]
        )

    def without_empty(self, kept_rows: IntArray) -> Self:
        """As `take`, where all the other rows are empty."""
        return self._replace(starts=np.append(self.starts[kept_rows], self.starts[-1]))

    def without_totals(self) -> Self:
        zeros = np.zeros_like(self.column_documents)
        return self._replace(column_documents=zeros, column_weight=zeros)

    def regroup(self, new_columns: IntArray, width: int) -> Self:
        """With column c added into `new_columns[c]`, or dropped for -1."""
        new, kept = self.zeros(len(self.starts) - 1, len(self.columns), width), new_columns >= 0
        np.add.at(new.column_documents, new_columns[kept], self.column_documents[kept])
        np.add.at(new.column_weight, new_columns[kept], self.column_weight[kept])
        _regroup(self, new_columns.astype(np.int32), np.zeros((2, width), np.int64), new)
        cells = slice(new.starts[-1])
        return new._replace(columns=new.columns[cells], mass=new.mass[cells], documents=new.documents[cells])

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
def _regroup(old: CountMatrix, new_columns: Int32Array, sums: Int64Array, new: CountMatrix) -> None:
    mass_sums, document_sums, count = sums[0], sums[1], 0
    for row in range(len(old.starts) - 1):
        first = new.starts[row] = count
        for cell in range(old.starts[row], old.starts[row + 1]):
            target = new_columns[old.columns[cell]]
            if target >= 0:
                new.columns[count] = target
                count += document_sums[target] == 0
                mass_sums[target] += old.mass[cell]
                document_sums[target] += old.documents[cell]
        sort_classes(new.columns[first:count], document_sums)
        for cell in range(first, count):
            target = new.columns[cell]
            new.mass[cell], new.documents[cell] = mass_sums[target], document_sums[target]
            mass_sums[target] = document_sums[target] = 0
    new.starts[len(old.starts) - 1] = count
