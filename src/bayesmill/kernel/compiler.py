"""Turns a kernel into machine code that takes its arguments from a frame. Only a miss in the cache imports this."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.compiler_lock import global_compiler_lock
from numba.np.arrayobj import populate_array
from numba.np.numpy_support import as_dtype

import bayesmill.kernel.lowering  # noqa: F401  (it teaches Numba our instructions)
from bayesmill.kernel import frame, registry
from bayesmill.kernel.frame import MachineCode, Signature
from bayesmill.kernel.stores import stored_parameters

# Without reference counting, which would put atomic instructions around every array that a helper receives.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "no_cpython_wrapper": True}
_INT, _WORD = ir.IntType(32), ir.IntType(64)
_ENTRY_POINT_TYPE = "i32 (ptr, ptr, i64)"  # as `frame` calls it
_HIDDEN_PARAMETERS = 2  # for the result and an exception
_DATA_PARAMETER = 4  # among those that Numba passes for one array


def compile_kernel(function: Callable[..., Any], signature: Signature) -> MachineCode:
    """Compile `function`, and an entry point that reads its arguments from a frame and refuses a read-only output."""
    kinds = types.Tuple([_numba_type(described) for described in signature])
    with _compiling():
        while registry.pending:
            _register(registry.pending.pop())
        body = numba.njit(forceinline=True, **_OPTIONS)(function)
        body.get_call_template(tuple(kinds), {})  # compiles it
        (compiled_body,) = body.overloads.values()
        read_arguments = _frame_reader(kinds, list(_stored_to(compiled_body, kinds)))
        entry_point = numba.njit((types.int64,), **_OPTIONS)(lambda address: body(*read_arguments(address)))
        (compiled,) = entry_point.overloads.values()
        _, _, (object_file, _) = compiled.library.serialize_using_object_code()
    if (found := str(_llvm_function(compiled).global_value_type)) != _ENTRY_POINT_TYPE:
        raise TypeError(f"the calling convention is {found}, not {_ENTRY_POINT_TYPE}")
    return MachineCode(compiled.fndesc.mangled_name, _result_format(compiled.signature.return_type), object_file)


@contextmanager
def _compiling() -> Iterator[None]:
    """Kernels have no Python form, and `_stored_to` needs the optimiser. So NUMBA_DISABLE_JIT and NUMBA_OPT, which
    people set to debug their own code, are overridden meanwhile."""
    with global_compiler_lock:
        config.reload_config()  # or else Numba would, and undo this, if the environment has changed
        chosen = config.DISABLE_JIT, config.OPT
        config.DISABLE_JIT, config.OPT = 0, type(config.OPT)(3)
        try:
            yield
        finally:
            config.DISABLE_JIT, config.OPT = chosen


def _register(function: registry.Registration) -> None:
    options = {**_OPTIONS, "forceinline": function.is_inlined}
    overload = numba.extending.overload(function.called, jit_options=options, strict=False)
    overload(lambda *arguments, **named: function.source)


def _numba_type(described: Any) -> Any:
    match described:
        case (np.dtype() as dtype, ndim, is_contiguous):
            return types.Array(numba.from_dtype(dtype), ndim, "C" if is_contiguous else "A")
        case (kind, fields):
            return types.BaseTuple.from_types([_numba_type(field) for field in fields], kind)
    return types.none if described is type(None) else numba.from_dtype(np.dtype(described))


def _result_format(result: Any) -> str:
    results = () if result == types.none else result if isinstance(result, types.BaseTuple) else (result,)
    if len(results) > frame.RESULT_WORDS:
        raise TypeError(f"a kernel returns at most {frame.RESULT_WORDS} numbers")
    return "".join(as_dtype(types.unliteral(kind)).char for kind in results)


def _stored_to(compiled: Any, kinds: Any) -> Iterator[int]:
    """The places, among the words, of the arrays that the compiled function may write to."""
    stored, first = stored_parameters(_llvm_function(compiled)), _HIDDEN_PARAMETERS
    for place, kind in enumerate(_leaves(kinds)):
        if isinstance(kind, types.Array) and first + _DATA_PARAMETER in stored:
            yield place
        first += len(compiled.target_context.get_arg_packer([kind]).argument_types)


def _llvm_function(compiled: Any) -> Any:
    return compiled.library.get_function(compiled.fndesc.mangled_name)


def _leaves(kind: Any) -> list[Any]:
    """The type of each word."""
    return [leaf for field in kind for leaf in _leaves(field)] if isinstance(kind, types.BaseTuple) else [kind]


def _frame_reader(kinds: Any, stored_to: list[int]) -> Any:
    """A function for compiled code, from a frame's address to the arguments in it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = [_word_at(builder, arguments[0], frame.RESULT_WORDS + place) for place in range(len(_leaves(kinds)))]
        for place in stored_to:
            flags = builder.load(builder.bitcast(_word_address(builder, words[place], frame.FLAGS), _INT.as_pointer()))
            with cgutils.if_unlikely(builder, cgutils.is_null(builder, builder.and_(flags, _INT(frame.WRITEABLE)))):
                builder.ret(_INT(frame.READ_ONLY_STATUS + place))
        return _value(context, builder, kinds, iter(words))

    return numba.extending.intrinsic(lambda typing, address: (kinds(address), generate))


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
    data, *tables = (_word_at(builder, address, field) for field in (frame.DATA, frame.SHAPE, frame.STRIDES))
    shape, strides = ([_word_at(builder, table, axis) for axis in range(kind.ndim)] for table in tables)
    array, item = context.make_array(kind)(context, builder), context.get_data_type(kind.dtype)
    size = cgutils.intp_t(context.get_abi_sizeof(item))
    return populate_array(array, builder.inttoptr(data, item.as_pointer()), shape, strides, size, None)._getvalue()


def _word_at(builder: Any, address: Any, index: int) -> Any:
    return builder.load(_word_address(builder, address, index))


def _word_address(builder: Any, address: Any, index: int) -> Any:
    return builder.gep(builder.inttoptr(address, _WORD.as_pointer()), [_WORD(index)])
