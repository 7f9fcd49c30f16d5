"""The two decorators that mark Python for Numba, and the calls into its machine code.

Importing Numba takes longer than classifying a hundred thousand headlines, so it is imported only to compile. Other
runs load the machine code from the cache, and hand it one frame: room for the result, then a word for each number or
array among the arguments. Compiled code never allocates, so it needs nothing of Numba's or of Python's.
"""

import ctypes
import functools
import struct
import threading
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

import numpy as np

from bayesmill.kernel import cache

F = TypeVar("F", bound=Callable[..., Any])
Shape = tuple[Any, ...]  # the types of some arguments, as `_flatten` describes them

RESULT_WORDS = 4
# What kernels may call, and Numba has not been shown yet: the function as named, its source, and whether to inline it.
undeclared: list[tuple[Callable[..., Any], Callable[..., Any], bool]] = []

_NUMBA_CONVENTION = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
_loading = threading.Lock()


def kernel(function: F) -> F:
    """A loop that Python calls, with arrays, numbers, None and tuples of those. It runs without the GIL."""

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        return bind(call, *arguments)()

    undeclared.append((call, function, False))
    return cast(F, call)


def inline(function: F) -> F:
    """A helper that becomes part of the kernels that call it. Called from Python, it is plain Python."""
    undeclared.append((function, function, True))
    return function


def bind(compiled: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
    """A kernel with its frame filled in, for calls that differ only in what the arrays hold. One thread at a time."""
    words: list[Any] = []
    shape = _flatten(arguments, words)
    entry = _entries.get((compiled, shape)) or _load(compiled, shape, words)
    frame = entry.frame_type()
    entry.arguments.pack_into(frame, 8 * RESULT_WORDS, *words)
    return functools.partial(entry.run, frame, ctypes.addressof(frame), arguments)


class _Entry:
    def __init__(self, name: str, code: cache.MachineCode, words: list[Any]) -> None:
        self.arguments = struct.Struct("".join(map(_word_format, words)))
        self.frame_type = ctypes.c_uint64 * (RESULT_WORDS + len(words))
        self._name, self._function = name, _NUMBA_CONVENTION(cache.link(code))
        self._results = struct.Struct(code.result_format).unpack_from

    def run(self, frame: Any, address: int, kept_alive: Any) -> Any:
        if self._function(address, address, address) > 0:  # kernels raise nothing, unless NUMBA_BOUNDSCHECK is set
            raise IndexError(f"the kernel {self._name} went out of bounds")
        results = self._results(frame)
        return results[0] if len(results) == 1 else results or None


_entries: dict[tuple[Callable[..., Any], Shape], _Entry] = {}


def _load(compiled: Any, shape: Shape, words: list[Any]) -> _Entry:
    with _loading:
        if (compiled, shape) not in _entries:
            function = compiled.__wrapped__
            name = cache.entry_name(function, shape)
            if not (code := cache.read(name)):
                cache.announce_compilation()
                from bayesmill.kernel.compiler import compile_kernel

                cache.write(name, code := compile_kernel(function, shape))
            _entries[compiled, shape] = _Entry(function.__name__, code, words)
        return _entries[compiled, shape]


def _flatten(values: Iterable[Any], words: list[Any]) -> Shape:
    """Add the values' words, and return their types: (dtype, dimensions, contiguous) for an array, (class, types) for a
    tuple, and the class for a number or None."""
    shape: list[Any] = []
    for value in values:
        if isinstance(value, np.ndarray):
            words.append(id(value))
            shape.append((value.dtype, value.ndim, value.flags.c_contiguous))
        elif isinstance(value, tuple):
            shape.append((type(value), _flatten(value, words)))
        else:
            words.append(0 if value is None else value)
            shape.append(type(value))
    return tuple(shape)


def _word_format(word: Any) -> str:
    return "d" if isinstance(word, float | np.floating) else "Q" if isinstance(word, np.unsignedinteger) else "q"
