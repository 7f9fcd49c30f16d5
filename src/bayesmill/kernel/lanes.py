"""Several float32 values in one register, for kernels.

Numba vectorises long loops only, and tuning is made of short ones: four logarithms, four folds, twenty classes. In a
kernel, Lanes take +, -, * and / with numbers and with Lanes as wide. Indexes are flat, whatever an array's shape.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from bayesmill.kernel.arrays import Array, Float32Array, aligned_zeros
from bayesmill.kernel.registry import inline

LANES, WIDE = 4, 16
Lanes: TypeAlias = Any
_ROUNDER = 1.5 * 2**23  # adding this rounds a float32 to a whole number


def lanes(first: Any, second: Any, third: Any, fourth: Any) -> Lanes:
    """Four numbers."""


def lane(vector: Lanes, index: int) -> Any:
    """One of its numbers."""


def load(array: Float32Array, index: Any) -> Lanes:
    """LANES values from `array[index]` on."""


def load_wide(array: Array, index: Any) -> Lanes:
    """WIDE values from `array[index]` on. They may also be float64 or signed integers."""


def store(array: Float32Array, index: Any, vector: Lanes) -> Any:
    """Write all its values."""


def stretched(vector: Lanes) -> Lanes:
    """a, b, c, d as a, a, a, a, b, b, b, b, and so on."""


def tiled(vector: Lanes) -> Lanes:
    """a, b, c, d as a, b, c, d, a, b, c, d, and so on."""


def where_positive(test: Lanes, vector: Lanes) -> Lanes:
    """`vector` where `test` is above 0, and 0 elsewhere."""


def maximum(left: Lanes, right: Lanes) -> Lanes:
    """The greater of each pair."""


def power_of_two(vector: Lanes) -> Lanes:
    """2 to the power of whole numbers from -126 to 127."""


def folded(vector: Lanes) -> Lanes:
    """The sum of a wide vector's four quarters."""


def split(vector: Lanes) -> Any:
    """Positive numbers as (m, e), each being m * 2 ** e with m between √½ and √2."""


@inline
def total(vector: Lanes) -> Any:
    """The sum of LANES values."""
    return (lane(vector, 0) + lane(vector, 2)) + (lane(vector, 1) + lane(vector, 3))


@inline
def add_to(array: Float32Array, index: Any, vector: Lanes) -> None:
    """`array[index:][:LANES] += vector`."""
    store(array, index, load(array, index) + vector)


@inline
def add_to_wide(array: Float32Array, index: Any, vector: Lanes) -> None:
    """`array[index:][:WIDE] += vector`."""
    store(array, index, load_wide(array, index) + vector)


@inline
def log(vector: Lanes) -> Lanes:
    """Natural logarithms of positive numbers, by the series of 2 artanh; good to float32's precision."""
    mantissa, exponent = split(vector)
    ratio = (mantissa - 1) / (mantissa + 1)
    square = ratio * ratio
    return ratio * (2 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7)))) + exponent * math.log(2)


@inline
def repeated(number: Any) -> Lanes:
    """WIDE times."""
    return tiled(lanes(number, number, number, number))


@inline
def greatest(vector: Lanes) -> Any:
    """Of WIDE values."""
    found = lane(vector, 0)
    for index in range(1, WIDE):
        found = max(found, lane(vector, index))
    return found


@inline
def exp(vector: Lanes) -> Lanes:
    """Of WIDE numbers up to 0, within 2e-5 of its value. One below -87 counts as -87."""
    twos = maximum(vector, repeated(-87)) * (1 / math.log(2))
    whole = twos + _ROUNDER - _ROUNDER
    rest = (twos - whole) * math.log(2)
    return power_of_two(whole) * (1 + rest * (1 + rest * (1 / 2 + rest * (1 / 6 + rest * (1 / 24 + rest * (1 / 120))))))


@inline
def dot_product(left: Float32Array, left_at: int, right: Float32Array, right_at: int, length: int) -> Any:
    """`left[left_at:][:length] @ right[right_at:][:length]`, where `length` is a multiple of LANES."""
    sums, wide_sums = lanes(0, 0, 0, 0), tiled(lanes(0, 0, 0, 0))
    for step in range(length // WIDE):
        wide_sums = wide_sums + load_wide(left, left_at + WIDE * step) * load_wide(right, right_at + WIDE * step)
    for step in range(length // WIDE * LANES, length // LANES):
        sums = sums + load(left, left_at + LANES * step) * load(right, right_at + LANES * step)
    return total(sums + folded(wide_sums))


@inline
def add_scaled(
    target: Float32Array, target_at: int, source: Float32Array, source_at: int, length: int, factor: Any
) -> None:
    """`target[target_at:][:length] += factor * source[source_at:][:length]`, where `length` is a multiple of LANES."""
    for step in range(length // WIDE):
        add_to_wide(target, target_at + WIDE * step, load_wide(source, source_at + WIDE * step) * factor)
    for step in range(length // WIDE * LANES, length // LANES):
        add_to(target, target_at + LANES * step, load(source, source_at + LANES * step) * factor)


def padded(length: int, multiple: int = LANES) -> int:
    """`length`, rounded up to a multiple."""
    return -(-length // multiple) * multiple


def zeros(*shape: int) -> Float32Array:
    """Zeros that are aligned for wide vectors."""
    return aligned_zeros(shape, np.float32, 4 * WIDE)
