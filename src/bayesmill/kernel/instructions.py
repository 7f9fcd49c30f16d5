"""Machine instructions that Numba does not offer. Only kernels can call them; `lowering` says what each becomes.

An array that they touch needs as much padding as they read or write. Only NUMBA_BOUNDSCHECK=1 checks that.
"""

from typing import Any

import numpy as np

from bayesmill.kernel.arrays import Array, Float64Array, FloatArray, Int64Array, UInt8Array
from bayesmill.kernel.registry import inline

DOUBLES = 8


def prefetch(array: Array, index: Any) -> Any:
    """Start loading `array[index]` into the cache. Any index is safe."""


def load_word(array: UInt8Array, index: Any) -> Any:
    """The eight bytes at `array[index]`, as a little-endian uint64."""


def store_word(array: UInt8Array, index: Any, word: Any) -> Any:
    """Write eight bytes at `array[index]`."""


def bytes_between(array: UInt8Array, index: Any, lowest: int, highest: int) -> Any:
    """Bit i of the result says whether `lowest <= array[index + i] <= highest`, for 64 bytes at once."""


def add_doubles(sums: Float64Array, at: Any, values: FloatArray, start: Any, factor: float) -> Any:
    """`sums[at:][:DOUBLES] += factor * values[start:][:DOUBLES]`, in float64, rounded as the plain loop would be."""


def atomic_add(array: Int64Array, index: Any, amount: int) -> Any:
    """Add to `array[index]` in one step, and return what it held. A thread that reads the sum sees earlier writes."""


def atomic_load(array: Int64Array, index: Any) -> Any:
    """`array[index]`, as other threads have left it by `atomic_add`."""


def trailing_zeros(word: Any) -> Any:
    """The position of the lowest set bit, or 64 when there is none."""


@inline
def mix(word: Any) -> Any:
    """Scramble a uint64, one to one (the finaliser of SplitMix64). Models store its results, so it cannot change."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))
