"""How hot loops are compiled and called, and the machine instructions that they share."""

from bayesmill.kernel.calling import bind, inline, kernel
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
from bayesmill.kernel.types import Array, aligned_zeros

__all__ = [
    "DOUBLES",
    "Array",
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
