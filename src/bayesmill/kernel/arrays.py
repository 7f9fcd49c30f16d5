"""NumPy arrays by their dtype, so that mypy checks what a kernel is given."""

import math
from typing import Any, TypeAlias, TypeVar

import numpy as np

Scalar = TypeVar("Scalar", bound=np.generic)
ArrayOf: TypeAlias = np.ndarray[Any, np.dtype[Scalar]]  # numpy.typing.NDArray, which takes longer to import

BoolArray: TypeAlias = ArrayOf[np.bool_]
UInt8Array: TypeAlias = ArrayOf[np.uint8]
UInt16Array: TypeAlias = ArrayOf[np.uint16]
UInt32Array: TypeAlias = ArrayOf[np.uint32]
UInt64Array: TypeAlias = ArrayOf[np.uint64]
Int32Array: TypeAlias = ArrayOf[np.int32]
Int64Array: TypeAlias = ArrayOf[np.int64]
IntArray: TypeAlias = ArrayOf[np.integer[Any]]  # of any width
Float32Array: TypeAlias = ArrayOf[np.float32]
Float64Array: TypeAlias = ArrayOf[np.float64]
FloatArray: TypeAlias = ArrayOf[np.floating[Any]]  # of any width
Array: TypeAlias = ArrayOf[Any]  # only for code that takes every dtype


def aligned_zeros(shape: tuple[int, ...], dtype: type[Scalar] | np.dtype[Scalar], alignment: int) -> ArrayOf[Scalar]:
    """Zeros whose address is a multiple of `alignment` bytes.

    NumPy only promises 16 bytes, so a vector or a record may straddle two cache lines.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + alignment, np.uint8)
    start: int = -memory.__array_interface__["data"][0] % alignment
    return np.ndarray(shape, dtype, memory, start)
