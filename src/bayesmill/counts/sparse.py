"""Operations on a table stored by rows: row r has the cells from `starts[r]` up to `starts[r + 1]`."""

from typing import Any, NamedTuple

import numpy as np

from bayesmill.kernel import Array, Float64Array, FloatArray, IntArray, inline, kernel
from bayesmill.threads import map_slices


class SparseMatrix(NamedTuple):
    """In SciPy's CSR layout. Within a row, the columns rise."""

    starts: IntArray
    columns: IntArray
    values: FloatArray


def row_sums(starts: IntArray, values: Array, jobs: int = 1) -> Array:
    sums = np.empty(len(starts) - 1, values.dtype)
    map_slices(lambda rows: _sum_rows(starts[rows.start :], values, sums[rows]), len(sums), jobs)
    return sums


def column_sums(columns: IntArray, values: Array, width: int) -> Float64Array:
    """As floats, added in the cells' order."""
    sums = np.zeros(width)
    _sum_columns(columns, values, sums)
    return sums


def checked(array: Array, *dtypes: Any) -> Array:
    if array.ndim != 1 or array.dtype not in dtypes:
        raise ValueError("an array has the wrong type")
    return array


def check_rows(starts: IntArray, rows: int, columns: IntArray, width: int) -> None:
    """Raises ValueError unless these are the rows of a sparse matrix."""
    if len(starts) != rows + 1 or starts[0] != 0 or starts[-1] != len(columns) or (starts[1:] < starts[:-1]).any():
        raise ValueError("its rows do not fit its cells")
    if len(columns) and not 0 <= columns.min() <= columns.max() < width:
        raise ValueError("a cell names a class that does not exist")
    if _falls_within_rows(starts, columns):
        raise ValueError("the classes of a row are out of order")


def rises(values: Array) -> bool:
    return bool((values[1:] > values[:-1]).all())


@kernel
def _falls_within_rows(starts: IntArray, columns: IntArray) -> int:
    """All the falls, less those between rows: no loop then ends at a place that the processor cannot predict."""
    falls = 0
    for cell in range(np.uint64(1), np.uint64(len(columns))):
        falls += columns[cell] <= columns[cell - np.uint64(1)]
    for row in range(np.uint64(1), np.uint64(len(starts) - 1)):
        first = np.uint64(starts[row])
        if (first > 0) & (starts[row] < starts[row + np.uint64(1)]):
            falls -= columns[first] <= columns[first - np.uint64(1)]
    return falls


@kernel
def _sum_rows(starts: IntArray, values: Array, sums: Array) -> None:
    for row in range(len(sums)):
        sums[row] = 0
        for cell in range(starts[row], starts[row + 1]):
            sums[row] += values[cell]


@kernel
def _sum_columns(columns: IntArray, values: Array, sums: Float64Array) -> None:
    for cell in range(len(columns)):
        sums[columns[cell]] += values[cell]


@inline
def sort_classes(classes: IntArray, sums: Array) -> None:
    """Sort the classes whose sums are above 0: by insertion when they are few, and else by reading off the sums."""
    if len(classes) ** 2 > len(sums):
        count = 0
        for label in range(len(sums)):
            if sums[label] > 0:
                classes[count] = label
                count += 1
        return
    for known in range(1, len(classes)):
        label, place = classes[known], known
        while place and classes[place - 1] > label:
            classes[place] = classes[place - 1]
            place -= 1
        classes[place] = label
