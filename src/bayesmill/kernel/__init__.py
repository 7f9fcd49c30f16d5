"""How hot loops are compiled and called, and the machine instructions that they share."""

from bayesmill.kernel.arrays import (
    Array,
    ArrayOf,
    BoolArray,
    Float32Array,
    Float64Array,
    FloatArray,
    Int32Array,
    Int64Array,
    IntArray,
    UInt8Array,
    UInt16Array,
    UInt32Array,
    UInt64Array,
    aligned_zeros,
)
from bayesmill.kernel.calling import bind, kernel
from bayesmill.kernel.instructions import (
    DOUBLES,
    add_doubles,
    bytes_between,
    load_word,
    mix,
    prefetch,
    store_word,
    trailing_zeros,
)
from bayesmill.kernel.registry import inline

__all__ = [
    "DOUBLES",
    "Array",
    "ArrayOf",
    "BoolArray",
    "Float32Array",
    "Float64Array",
    "FloatArray",
    "Int32Array",
    "Int64Array",
    "IntArray",
    "UInt8Array",
    "UInt16Array",
    "UInt32Array",
    "UInt64Array",
    "add_doubles",
    "aligned_zeros",
    "bind",
    "bytes_between",
    "inline",
    "kernel",
    "load_word",
    "mix",
    "prefetch",
    "store_word",
    "trailing_zeros",
]
