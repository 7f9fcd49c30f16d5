"""Turns a kernel into machine code that takes its arguments from a frame. Only a miss in the cache imports this."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.np.arrayobj import populate_array
from numba.np.numpy_support import as_dtype

from bayesmill.kernel import calling, lowering  # noqa: F401  (importing `lowering` teaches Numba our instructions)
from bayesmill.kernel.cache import MachineCode

# Without reference counting, which would put atomic instructions around every array that a helper receives.
_SETTINGS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "no_cpython_wrapper": True}
_WORD = ir.IntType(64)
# What follows the object's header in NumPy's PyArrayObject, in words.
_HEADER_WORDS = object.__basicsize__ // 8
_DATA, _DIMENSIONS, _STRIDES = 0, 2, 3


def compile_kernel(function: Callable[..., Any], shape: calling.Shape) -> MachineCode:
    while calling.undeclared:
        _declare(*calling.undeclared.pop())
    kinds = types.Tuple([_numba_type(described) for described in shape])

    def unpack(typing: Any, frame: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            words = (_word_at(builder, arguments[0], index) for index in itertools.count(calling.RESULT_WORDS))
            return _value(context, builder, kinds, words)

        return kinds(frame), generate

    arguments_in = numba.extending.intrinsic(unpack)
    body = numba.njit(forceinline=True, **_SETTINGS)(function)
    entry = numba.njit((types.int64,), **_SETTINGS)(lambda frame: body(*arguments_in(frame)))
    (compiled,) = entry.overloads.values()
    result = compiled.signature.return_type
    results = () if result == types.none else result if isinstance(result, types.BaseTuple) else (result,)
    assert len(results) <= calling.RESULT_WORDS
    _, _, (object_code, _) = compiled.library.serialize_using_object_code()
    result_format = "".join(as_dtype(types.unliteral(kind)).char for kind in results)
    return MachineCode(compiled.fndesc.mangled_name, result_format, object_code)


def _declare(name: Callable[..., Any], source: Callable[..., Any], is_inlined: bool) -> None:
    options = {**_SETTINGS, "forceinline": is_inlined}
    numba.extending.overload(name, jit_options=options, strict=False)(lambda *arguments, **named: source)


def _numba_type(described: Any) -> Any:
    match described:
        case (np.dtype() as dtype, dimensions, is_contiguous):
            return types.Array(numba.from_dtype(dtype), dimensions, "C" if is_contiguous else "A")
        case (kind, fields):
            return types.BaseTuple.from_types([_numba_type(field) for field in fields], kind)
    return types.none if described is type(None) else numba.from_dtype(np.dtype(described))


def _value(context: Any, builder: Any, kind: Any, words: Iterator[Any]) -> Any:
    if isinstance(kind, types.BaseTuple):
        return context.make_tuple(builder, kind, [_value(context, builder, field, words) for field in kind])
    word = next(words)
    if isinstance(kind, types.Array):
        return _array(context, builder, kind, word)
    if isinstance(kind, types.Float):
        return context.cast(builder, builder.bitcast(word, ir.DoubleType()), types.float64, kind)
    return context.get_dummy_value() if kind == types.none else context.cast(builder, word, types.int64, kind)


def _array(context: Any, builder: Any, kind: Any, address: Any) -> Any:
    data, *tables = (_word_at(builder, address, _HEADER_WORDS + field) for field in (_DATA, _DIMENSIONS, _STRIDES))
    shape, strides = ([_word_at(builder, table, axis) for axis in range(kind.ndim)] for table in tables)
    array, item = context.make_array(kind)(context, builder), context.get_data_type(kind.dtype)
    size = cgutils.intp_t(context.get_abi_sizeof(item))
    return populate_array(array, builder.inttoptr(data, item.as_pointer()), shape, strides, size, None)._getvalue()


def _word_at(builder: Any, address: Any, index: int) -> Any:
    return builder.load(builder.gep(builder.inttoptr(address, _WORD.as_pointer()), [_WORD(index)]))
