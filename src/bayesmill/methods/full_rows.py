"""Pads the rows of common features with zeros, since a row with every class is scored several times as fast."""

import numpy as np

from bayesmill.counts.sparse import SparseMatrix
from bayesmill.kernel import Array, Int32Array, IntArray, UInt32Array, kernel

_MOST_GROWTH = 4  # so the table still follows the non-zero cells


def fill_common_rows(
    matrix: SparseMatrix, lenders: Int32Array, frequency: Array, width: int
) -> tuple[SparseMatrix, Int32Array]:
    """The matrix in the types that a model stores, and its cells' `lenders`, which may be empty."""
    old, starts = matrix._replace(starts=np.asarray(matrix.starts, np.int64)), np.empty(len(matrix.starts), np.uint32)
    count = _place_rows(old.starts, frequency, width, starts)
    classes: Array = np.empty(count, np.uint16 if width <= 1 << 16 else np.uint32)
    new = SparseMatrix(starts, classes, np.zeros(count, old.values.dtype))
    new_lenders = np.full(count if len(lenders) else 0, -1, np.int32)
    _copy_rows(old, lenders, width, new, new_lenders)
    return new, new_lenders


@kernel
def _place_rows(starts: IntArray, frequency: Array, width: int, new_starts: UInt32Array) -> int:
    count = 0
    for row in range(len(frequency)):
        new_starts[row], length = count, starts[row + 1] - starts[row]
        count += width if (length * _MOST_GROWTH >= width) & (frequency[row] >= 2 * width) else length
    new_starts[len(frequency)] = count
    return count


@kernel
def _copy_rows(old: SparseMatrix, lenders: Int32Array, width: int, new: SparseMatrix, new_lenders: Int32Array) -> None:
    starts, classes, values = old
    new_starts, new_classes, new_values = new
    for row in range(len(starts) - 1):
        first = np.int64(new_starts[row])
        is_full = new_starts[row + 1] - first == width
        if is_full:
            for label in range(width):
                new_classes[first + label] = label
        for cell in range(starts[row], starts[row + 1]):
            place = first + (classes[cell] if is_full else cell - starts[row])
            new_classes[place], new_values[place] = classes[cell], values[cell]
            if len(lenders):
                new_lenders[place] = lenders[cell]
