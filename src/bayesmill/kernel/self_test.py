"""Checks what `frame` and `compiler` assume of Python, NumPy and Numba, before a process compiles its first kernel."""

import ctypes
import sys
from typing import Any

import numpy as np

from bayesmill.kernel import frame
from bayesmill.kernel.arrays import Float64Array, Int32Array
from bayesmill.kernel.compiler import compile_kernel


def self_test() -> None:
    """Raise an exception if an assumption is wrong. Machine code runs last, when it can no longer crash."""
    source, target = np.arange(12, dtype=np.int32).reshape(3, 4)[::-1, 1::2], np.zeros(1)
    source.flags.writeable = False
    if not (_has_expected_layout(source) and _has_expected_layout(target)):
        raise TypeError(f"the arrays of NumPy {np.__version__} are not laid out as expected")

    words: list[Any] = []
    arguments = (None, source), 0.5, target
    code = compile_kernel(_probe, frame.flatten(arguments, words))
    call = frame.LinkedKernel("probe", code, words).bind(arguments, words)
    if call() != (3, -0.5) or target[0] != source[1, 1] * 0.5:
        raise TypeError("arguments or results are not passed as expected")

    target.flags.writeable = False
    try:
        call()
    except ValueError:
        return
    raise TypeError("a store to a read-only array went unnoticed")


def _probe(nested: tuple[None, Int32Array], factor: float, target: Float64Array) -> tuple[int, float]:
    target[0] = nested[1][1, 1] * factor
    return nested[1].shape[0], -factor


def _has_expected_layout(array: Int32Array | Float64Array) -> bool:
    if (sys.implementation.name, sys.maxsize, sys.byteorder) != ("cpython", 2**63 - 1, "little"):
        return False
    words = (ctypes.c_uint64 * (frame.FLAGS + 1)).from_address(id(array))
    ndim, flags = (ctypes.c_int(words[field]).value for field in (frame.NDIM, frame.FLAGS))
    if (words[frame.DATA], ndim, flags) != (array.ctypes.data, array.ndim, array.flags.num):
        return False  # so the other words may not be addresses
    shape, strides = (tuple((ctypes.c_int64 * ndim).from_address(words[at])) for at in (frame.SHAPE, frame.STRIDES))
    return (shape, strides, bool(flags & frame.WRITEABLE)) == (array.shape, array.strides, array.flags.writeable)
