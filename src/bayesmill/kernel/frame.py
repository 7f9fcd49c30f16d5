"""The calling convention between Python and machine code.

A call passes one frame of 64-bit words: room for the results, then a word for each number or array among the
arguments. An array's word is the address of its Python object, from which the machine code reads the rest.
"""

import ctypes
import functools
import struct
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding as llvm

Signature = tuple[Any, ...]  # the types of some arguments, as `flatten` describes them

RESULT_WORDS = 4
READ_ONLY_STATUS = 2  # plus the place of the array's word. Numba's own statuses are 1 for an exception, and below

# Fields of NumPy's PyArrayObject, in words from its start, and the bit of its flags that allows writing.
DATA, NDIM, SHAPE, STRIDES, FLAGS = (object.__basicsize__ // 8 + field for field in (0, 1, 2, 3, 6))
WRITEABLE = 0x400

# Numba's convention: a status is returned, and the addresses for the result and an exception precede the arguments.
_ENTRY_POINT = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
_linkers: list[Any] = []  # each owns the memory of one kernel


class MachineCode(NamedTuple):
    """A kernel compiled for one signature."""

    symbol: str
    result_format: str  # for `struct`
    object_file: bytes


class LinkedKernel:
    """Machine code that is ready to run in this process.

    Args:
        name: The kernel's name, for errors.
        code: What to link.
        words: The words of any call with the code's signature.
    """

    def __init__(self, name: str, code: MachineCode, words: list[Any]) -> None:
        self._name, self._function = name, _ENTRY_POINT(_link(code))
        self._frame_type = ctypes.c_uint64 * (RESULT_WORDS + len(words))
        self._write_arguments = struct.Struct("".join(map(_word_format, words))).pack_into
        self._read_results = struct.Struct(code.result_format).unpack_from

    def bind(self, arguments: tuple[Any, ...], words: list[Any]) -> functools.partial[Any]:
        """A call with a frame of its own. It holds `arguments`, so that the addresses among `words` stay valid."""
        frame = self._frame_type()
        self._write_arguments(frame, 8 * RESULT_WORDS, *words)
        return functools.partial(self._run, frame, ctypes.addressof(frame), arguments)

    def _run(self, frame: Any, address: int, arguments: tuple[Any, ...]) -> Any:
        if (status := self._function(address, address, address)) > 0:
            if status >= READ_ONLY_STATUS:
                path = _paths(arguments)[status - READ_ONLY_STATUS]
                raise ValueError(f"the kernel {self._name} writes to arguments{path}, which is read-only")
            raise IndexError(f"the kernel {self._name} went out of bounds")  # only with NUMBA_BOUNDSCHECK
        results = self._read_results(frame)
        return results[0] if len(results) == 1 else results or None


def flatten(values: Iterable[Any], words: list[Any]) -> Signature:
    """Append the values' words to `words`, and return their types.

    A type is (dtype, ndim, is contiguous) for an array, (class, types) for a tuple, and the class for a number or None.
    """
    signature: list[Any] = []
    for value in values:
        if isinstance(value, np.ndarray):
            words.append(id(value))
            signature.append((value.dtype, value.ndim, value.flags.c_contiguous))
        elif isinstance(value, tuple):
            signature.append((type(value), flatten(value, words)))
        else:
            words.append(0 if value is None else value)
            signature.append(type(value))
    return tuple(signature)


def _paths(value: Any) -> list[str]:
    """How Python would reach the value behind each word, such as `[1].starts`."""
    if not isinstance(value, tuple):
        return [""]
    steps = [f".{name}" for name in getattr(value, "_fields", ())] or [f"[{place}]" for place in range(len(value))]
    return [step + rest for step, field in zip(steps, value, strict=True) for rest in _paths(field)]


def _word_format(word: Any) -> str:
    return "d" if isinstance(word, float | np.floating) else "Q" if isinstance(word, np.unsignedinteger) else "q"


def _link(code: MachineCode) -> int:
    """The address of the code's function. Each gets a linker of its own, since other processes chose its symbols."""
    machine = _target().create_target_machine(opt=0, jit=True)
    _linkers.append(linker := llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine))
    linker.add_object_file(llvm.ObjectFileRef.from_data(code.object_file))
    return int(linker.get_function_address(code.symbol))


@functools.cache
def _target() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_triple(llvm.get_process_triple())
