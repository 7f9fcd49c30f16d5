"""NumPy arrays as kernels take them. Their element types are given where they are declared."""

import math
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, Any]


def aligned_zeros(shape: tuple[int, ...], dtype: Any, alignment: int) -> Array:
    """NumPy only promises 16 bytes of alignment, so a vector or a record may straddle two cache lines."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + alignment, np.uint8)
    start: int = -memory.__array_interface__["data"][0] % alignment
    return np.ndarray(shape, dtype, memory, start)
