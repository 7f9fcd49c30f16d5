"""Pads the rows of common features with zeros, since a row with every class is scored several times as fast."""

import numpy as np

from bayesmill.kernel import Array, kernel

_MOST_GROWTH = 4  # so the table still follows the non-zero cells


def fill_common_rows(
    starts: Array, classes: Array, values: Array, lenders: Array, frequency: Array, width: int
) -> tuple[Array, Array, Array, Array]:
    """The table in the types that a model stores. `lenders` may be empty."""
    starts, new_starts = np.asarray(starts, np.int64), np.empty(len(starts), np.uint32)
    count = _place_rows(starts, frequency, width, new_starts)
    old = classes, values, lenders
    new = (
        np.empty(count, np.uint16 if width <= 1 << 16 else np.uint32),
        np.zeros(count, values.dtype),
        np.full(count if len(lenders) else 0, -1, np.int32),
    )
    _copy_rows(starts, old, new_starts, width, new)
    return new_starts, *new


@kernel
def _place_rows(starts: Array, frequency: Array, width: int, new_starts: Array) -> int:
    count = 0
    for row in range(len(frequency)):
        new_starts[row], length = count, starts[row + 1] - starts[row]
        count += width if (length * _MOST_GROWTH >= width) & (frequency[row] >= 2 * width) else length
    new_starts[len(frequency)] = count
    return count


@kernel
def _copy_rows(starts: Array, old: tuple[Array, ...], new_starts: Array, width: int, new: tuple[Array, ...]) -> None:
    classes, values, lenders = old
    new_classes, new_values, new_lenders = new
    for row in range(len(starts) - 1):
        first = np.int64(new_starts[row])
        is_full = new_starts[row + 1] - first == width
        for label in range(width if is_full else 0):
            new_classes[first + label] = label
        for cell in range(starts[row], starts[row + 1]):
            place = first + (classes[cell] if is_full else cell - starts[row])
            new_classes[place], new_values[place] = classes[cell], values[cell]
            if len(lenders):
                new_lenders[place] = lenders[cell]
