"""Builds an ONNX graph from NumPy expressions. So a function such as `mix` makes its own nodes, given a Tensor."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np
import onnx
from numpy.lib.mixins import NDArrayOperatorsMixin
from onnx import helper, numpy_helper

OPSETS = {"": 19, "ai.onnx.ml": 4}
Shape: TypeAlias = Sequence[int | str | None]
Tensors: TypeAlias = Sequence["Tensor"]
_Binary: TypeAlias = Callable[[Any, Any], "Tensor"]

_ARITHMETIC = {"add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div", "power": "Pow", "absolute": "Abs"}
_ARITHMETIC |= {"maximum": "Max", "negative": "Neg"}
_LOGIC = {"bitwise_and": "And", "bitwise_or": "Or", "bitwise_xor": "Xor", "invert": "Not"}
_COMPARISONS = {"equal": "Equal", "less": "Less", "greater": "Greater"}
_COMPARISONS |= {"less_equal": "LessOrEqual", "greater_equal": "GreaterOrEqual"}
_SHIFTS = {"left_shift": "LEFT", "right_shift": "RIGHT"}


class _Operators(NDArrayOperatorsMixin):
    """NumPy turns each operator into a call of `__array_ufunc__`. These lines only say what each returns."""

    __add__: ClassVar[_Binary]
    __sub__: ClassVar[_Binary]
    __mul__: ClassVar[_Binary]
    __truediv__: ClassVar[_Binary]
    __pow__: ClassVar[_Binary]
    __rshift__: ClassVar[_Binary]
    __and__: ClassVar[_Binary]
    __or__: ClassVar[_Binary]
    __gt__: ClassVar[_Binary]
    __ge__: ClassVar[_Binary]
    __lt__: ClassVar[_Binary]
    __le__: ClassVar[_Binary]
    __invert__: ClassVar[Callable[[Any], "Tensor"]]


@dataclass(frozen=True, eq=False)
class Tensor(_Operators):
    """A value of the graph. Numbers and arrays that meet it in an expression take its dtype."""

    graph: "Graph"
    name: str
    dtype: np.dtype[Any]

    def apply(self, operator: str, *others: Any, dtype: Any = None, **attributes: Any) -> "Tensor":
        """The result has this tensor's dtype, unless another is given."""
        return self.graph.add(operator, [self, *others], [dtype or self.dtype], **attributes)[0]

    def like(self, value: Any) -> "Tensor":
        return value.astype(self.dtype) if isinstance(value, Tensor) else self.graph.constant(value, self.dtype)

    def astype(self, dtype: Any) -> "Tensor":
        return self if self.dtype == dtype else self.apply("Cast", dtype=dtype, to=_element_type(dtype))

    def reshape(self, *shape: int) -> "Tensor":
        return self.apply("Reshape", shape)

    def at_least(self, bound: float) -> "Tensor":
        return self.apply("Max", self.like(bound))

    def at_most(self, bound: float) -> "Tensor":
        return self.apply("Min", self.like(bound))

    def log(self) -> "Tensor":
        return self.apply("Log")

    def sqrt(self) -> "Tensor":
        return self.apply("Sqrt")

    @property
    def size(self) -> "Tensor":
        return self.apply("Size", dtype=np.int64)

    @property
    def column(self) -> "Tensor":
        return self.apply("Unsqueeze", [1])

    def __getitem__(self, index: "int | slice | Tensor") -> "Tensor":
        """Of a vector. GatherElements is several times as fast as Gather, which copies an element at a time."""
        if isinstance(index, slice):
            return self.apply("Slice", [index.start or 0], [index.stop or np.iinfo(np.int64).max])
        return self.apply("GatherElements" if isinstance(index, Tensor) else "Gather", index)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> "Tensor":
        name, (first, *others) = ufunc.__name__, map(self.like, operands)
        if name == "not_equal":
            return first.apply("Equal", *others, dtype=np.bool_).apply("Not")
        if name in _COMPARISONS:
            return first.apply(_COMPARISONS[name], *others, dtype=np.bool_)
        if name in _LOGIC:
            return first.apply(_LOGIC[name] if self.dtype == np.bool_ else f"Bitwise{_LOGIC[name]}", *others)
        if name in _SHIFTS:  # ONNX shifts only unsigned numbers
            unsigned = self.astype(np.uint64)
            return unsigned.apply("BitShift", unsigned.like(operands[1]), direction=_SHIFTS[name]).astype(self.dtype)
        return first.apply(_ARITHMETIC[name], *others)


class Graph:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._constants: dict[tuple[Any, ...], Tensor] = {}
        self._numbers = itertools.count()

    def input(self, name: str, dtype: Any, shape: Shape) -> Tensor:
        tensor = Tensor(self, name, np.dtype(dtype))
        self._inputs.append(_declared(tensor, shape))
        return tensor

    def constant(self, value: Any, dtype: Any = None) -> Tensor:
        array = np.asarray(value, dtype)
        contents = array.dtype, array.shape, array.tobytes()
        return self._constants.setdefault(contents, self._new("constant", array.dtype))

    def add(self, operator: str, inputs: Sequence[Any], dtypes: Sequence[Any], **attributes: Any) -> list[Tensor]:
        """A node, with an output for each dtype. An input of None is left out."""
        names = ["" if own is None else (own if isinstance(own, Tensor) else self.constant(own)).name for own in inputs]
        outputs = [self._new(operator, dtype) for dtype in dtypes]
        attributes = {k: numpy_helper.from_array(v) if isinstance(v, np.ndarray) else v for k, v in attributes.items()}
        self._nodes.append(helper.make_node(operator, names, [output.name for output in outputs], **attributes))
        return outputs

    def when(self, condition: Tensor, step: Callable[..., Tensors], *state: Tensor) -> list[Tensor]:
        """`step(*state) if condition else state`, for vectors."""
        then, otherwise = self._body([], lambda: step(*state)), self._body([], lambda: state)
        return self.add("If", [condition], [own.dtype for own in state], then_branch=then, else_branch=otherwise)

    def loop(self, condition: Callable[..., Tensor], step: Callable[..., Tensors], *state: Tensor) -> list[Tensor]:
        """`while condition(*state): state = step(*state)`, for vectors."""
        counters = [_declared(self._new("counter", dtype), []) for dtype in (np.int64, np.bool_)]
        before = [self._new("state", own.dtype) for own in state]

        def iteration() -> Tensors:
            after = step(*before)
            return condition(*after), *after

        body = self._body([*counters, *(_declared(own, [None]) for own in before)], iteration)
        return self.add("Loop", [None, condition(*state), *state], [own.dtype for own in state], body=body)

    def model(self, outputs: Mapping[str, tuple[Tensor, Shape]]) -> onnx.ModelProto:
        """With only the nodes and constants that the outputs need."""
        self._nodes += [helper.make_node("Identity", [tensor.name], [name]) for name, (tensor, _) in outputs.items()]
        nodes, needed = _needed(self._nodes, set(outputs))
        declared = [_declared(Tensor(self, name, tensor.dtype), shape) for name, (tensor, shape) in outputs.items()]
        constants = [
            numpy_helper.from_array(np.frombuffer(data, dtype).reshape(shape), tensor.name)
            for (dtype, shape, data), tensor in self._constants.items()
            if tensor.name in needed
        ]
        graph = helper.make_graph(nodes, "bayesmill", self._inputs, declared, constants)
        opsets = list(itertools.starmap(helper.make_opsetid, OPSETS.items()))
        return helper.make_model_gen_version(graph, opset_imports=opsets, producer_name="bayesmill")

    def _new(self, stem: str, dtype: Any) -> Tensor:
        return Tensor(self, f"{stem}_{next(self._numbers)}", np.dtype(dtype))

    def _body(self, inputs: list[onnx.ValueInfoProto], build: Callable[[], Tensors]) -> onnx.GraphProto:
        outer, self._nodes = self._nodes, []
        outputs = [output.apply("Identity") for output in build()]  # an output may not be an outer graph's value
        (nodes, _), self._nodes = _needed(self._nodes, {output.name for output in outputs}), outer
        return helper.make_graph(nodes, "body", inputs, [_declared(output, None) for output in outputs])


def _needed(nodes: Sequence[onnx.NodeProto], names: set[str]) -> tuple[list[onnx.NodeProto], set[str]]:
    """The nodes that these values depend on, and the names of all that those read."""
    kept = []
    for node in reversed(nodes):
        if names.intersection(node.output):
            kept.append(node)
            names.update(node.input)
            for body in (attribute.g for attribute in node.attribute):
                names |= _needed(body.node, {output.name for output in body.output})[1]
    return kept[::-1], names


def _declared(tensor: Tensor, shape: Shape | None) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(tensor.name, _element_type(tensor.dtype), shape)


def _element_type(dtype: Any) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
