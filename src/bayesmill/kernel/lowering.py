"""What the functions of `instructions` and `lanes` become. LLVM lowers each to what the processor has."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model, type_callable
from numba.types import float32, float64, int64, uint8, uint64, void

from bayesmill.kernel import instructions, lanes
from bayesmill.kernel.instructions import DOUBLES
from bayesmill.kernel.lanes import LANES, WIDE

_BYTE, _INT, _WORD, _FLOAT = ir.IntType(8), ir.IntType(32), ir.IntType(64), ir.FloatType()
_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127
_SQUARE_ROOT_OF_HALF = 0x3F3504F3  # as a float32's bits
_GIVEN = None  # in a signature: whatever type the caller gives, or for the result, the first argument's


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        super().__init__(f"Lanes{width}")
        self.width = width


register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, ir.VectorType(_FLOAT, kind.width)))
_NARROW, _WIDE = _Vector(LANES), _Vector(WIDE)


class _Memory:
    """An array's items, as instructions address them: by flat index, and several at a time."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        self._context, self._builder = context, builder
        self._array = context.make_array(kind)(context, builder, value)
        self.item = context.get_data_type(kind.dtype)

    def address(self, index: Any, pointee: Any) -> Any:
        return self._builder.bitcast(self._builder.gep(self._array.data, [index]), pointee.as_pointer())

    def load(self, index: Any, kind: Any) -> Any:
        self._check_bounds(index, kind)
        return self._builder.load(self.address(index, kind), align=self._size(self.item))

    def store(self, index: Any, value: Any) -> None:
        self._check_bounds(index, value.type)
        self._builder.store(value, self.address(index, value.type), align=self._size(self.item))

    def _check_bounds(self, index: Any, kind: Any) -> None:
        if self._context.enable_boundscheck:
            last = self._builder.add(index, _WORD((self._size(kind) - 1) // self._size(self.item)))
            for place in index, last:
                cgutils.do_boundscheck(self._context, self._builder, place, self._array.nitems)

    def _size(self, kind: Any) -> int:
        return int(self._context.get_abi_sizeof(kind))


def _lowers(function: Callable[..., Any], result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], None]:
    """The decorated function gets a builder and the arguments, an array as a `_Memory`."""

    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, given: Any, named: Any) -> Any:
            kinds = [own if kind is _GIVEN else kind for kind, own in zip(parameters, given, strict=True)]
            return (kinds[0] if result is _GIVEN else result(kinds[0]) if result is _pair else result)(*kinds)

    def register(build: Callable[..., Any]) -> None:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            values = [
                _Memory(context, builder, kind, value) if isinstance(kind, types.Array) else value
                for kind, value in zip(signature.args, arguments, strict=True)
            ]
            built = build(builder, *values)
            return context.get_dummy_value() if result is void else built

        infer_global(function)(Typing)
        lower_builtin(function, types.VarArg(types.Any))(generate)

    return register


def _pair(kind: Any) -> Any:
    return types.UniTuple(kind, 2)


def _shuffled(builder: Any, vector: Any, places: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT, len(places))(list(places)))


def _repeated(builder: Any, value: Any, count: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, count)(ir.Undefined), value, _INT(0))
    return _shuffled(builder, first, [0] * count)


@_lowers(instructions.prefetch, void, _GIVEN, int64)
def _prefetch(builder: Any, array: _Memory, index: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [_BYTE.as_pointer(), _INT, _INT, _INT])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [array.address(index, _BYTE), _INT(0), _INT(3), _INT(1)])


@_lowers(instructions.load_word, uint64, _GIVEN, int64)
def _load_word(builder: Any, array: _Memory, index: Any) -> Any:
    return array.load(index, _WORD)


@_lowers(lanes.store, void, _GIVEN, int64, _GIVEN)
def _store_vector(builder: Any, array: _Memory, index: Any, value: Any) -> None:
    array.store(index, value)


@_lowers(instructions.store_word, void, _GIVEN, int64, uint64)
def _store_word(builder: Any, array: _Memory, index: Any, word: Any) -> None:
    array.store(index, word)


@_lowers(instructions.bytes_between, uint64, _GIVEN, int64, uint8, uint8)
def _bytes_between(builder: Any, array: _Memory, index: Any, lowest: Any, highest: Any) -> Any:
    block = array.load(index, ir.VectorType(_BYTE, 64))
    low, width = (_repeated(builder, byte, 64) for byte in (lowest, builder.sub(highest, lowest)))
    return builder.bitcast(builder.icmp_unsigned("<=", builder.sub(block, low), width), _WORD)


@_lowers(instructions.add_doubles, void, _GIVEN, int64, _GIVEN, int64, float64)
def _add_doubles(builder: Any, sums: _Memory, at: Any, values: _Memory, start: Any, factor: Any) -> None:
    doubles = ir.VectorType(ir.DoubleType(), DOUBLES)
    block = values.load(start, ir.VectorType(values.item, DOUBLES))
    product = builder.fmul(builder.fpext(block, doubles), _repeated(builder, factor, DOUBLES))
    sums.store(at, builder.fadd(sums.load(at, doubles), product))


@_lowers(instructions.atomic_add, int64, _GIVEN, int64, int64)
def _atomic_add(builder: Any, array: _Memory, index: Any, amount: Any) -> Any:
    return builder.atomic_rmw("add", array.address(index, _WORD), amount, "acq_rel")


@_lowers(instructions.atomic_load, int64, _GIVEN, int64)
def _atomic_load(builder: Any, array: _Memory, index: Any) -> Any:
    return builder.load_atomic(array.address(index, _WORD), "acquire", 8)


@_lowers(instructions.trailing_zeros, int64, uint64)
def _trailing_zeros(builder: Any, word: Any) -> Any:
    return builder.cttz(word, cgutils.false_bit)


@_lowers(lanes.lanes, _NARROW, *[float32] * LANES)
def _lanes(builder: Any, *numbers: Any) -> Any:
    vector = ir.VectorType(_FLOAT, LANES)(ir.Undefined)
    for place, number in enumerate(numbers):
        vector = builder.insert_element(vector, number, _INT(place))
    return vector


@_lowers(lanes.lane, float32, _GIVEN, int64)
def _lane(builder: Any, vector: Any, index: Any) -> Any:
    return builder.extract_element(vector, index)


@_lowers(lanes.load, _NARROW, _GIVEN, int64)
def _load(builder: Any, array: _Memory, index: Any) -> Any:
    return array.load(index, ir.VectorType(_FLOAT, LANES))


@_lowers(lanes.load_wide, _WIDE, _GIVEN, int64)
def _load_wide(builder: Any, array: _Memory, index: Any) -> Any:
    convert = builder.sitofp if isinstance(array.item, ir.IntType) else builder.fptrunc
    return convert(array.load(index, ir.VectorType(array.item, WIDE)), ir.VectorType(_FLOAT, WIDE))


@_lowers(lanes.stretched, _WIDE, _NARROW)
def _stretched(builder: Any, vector: Any) -> Any:
    return _shuffled(builder, vector, [place // LANES for place in range(WIDE)])


@_lowers(lanes.tiled, _WIDE, _NARROW)
def _tiled(builder: Any, vector: Any) -> Any:
    return _shuffled(builder, vector, [place % LANES for place in range(WIDE)])


@_lowers(lanes.where_positive, _GIVEN, _GIVEN, _GIVEN)
def _where_positive(builder: Any, test: Any, vector: Any) -> Any:
    zeros = vector.type(None)
    return builder.select(builder.fcmp_ordered(">", test, zeros), vector, zeros)


@_lowers(lanes.maximum, _GIVEN, _GIVEN, _GIVEN)
def _maximum(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


@_lowers(lanes.power_of_two, _GIVEN, _GIVEN)
def _power_of_two(builder: Any, vector: Any) -> Any:
    integers = ir.VectorType(_INT, width := vector.type.count)
    exponent = builder.add(builder.fptosi(vector, integers), integers([_EXPONENT_BIAS] * width))
    return builder.bitcast(builder.shl(exponent, integers([_MANTISSA_BITS] * width)), vector.type)


@_lowers(lanes.folded, _NARROW, _WIDE)
def _folded(builder: Any, vector: Any) -> Any:
    while (width := vector.type.count) > LANES:
        halves = range(width // 2), range(width // 2, width)
        vector = builder.fadd(*(_shuffled(builder, vector, half) for half in halves))
    return vector


@_lowers(lanes.split, _pair, _GIVEN)
def _split(builder: Any, vector: Any) -> Any:
    width = vector.type.count
    integers = ir.VectorType(_INT, width)
    bits, shift = builder.bitcast(vector, integers), integers([_MANTISSA_BITS] * width)
    exponent = builder.ashr(builder.sub(bits, integers([_SQUARE_ROOT_OF_HALF] * width)), shift)
    mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, shift)), vector.type)
    return cgutils.pack_array(builder, [mantissa, builder.sitofp(exponent, vector.type)])


def _define_operator(operation: Any, instruction: Callable[..., Any]) -> None:
    def result_type(left: Any, right: Any) -> Any:
        vectors = {kind for kind in (left, right) if isinstance(kind, _Vector)}
        return vectors.pop() if len(vectors) == 1 else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def as_vector(kind: Any, value: Any) -> Any:
            if isinstance(kind, _Vector):
                return value
            return _repeated(builder, context.cast(builder, value, kind, float32), signature.return_type.width)

        vectors = map(as_vector, signature.args, arguments)
        return instruction(builder, *vectors, flags=["contract"])  # a multiply and an add may become one instruction

    type_callable(operation)(lambda _: result_type)
    for kinds in ((_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)):
        lower_builtin(operation, *kinds)(generate)


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv)
