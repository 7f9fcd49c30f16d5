"""Operations on a graph's vectors. Indexes and counts are int64."""

from typing import Any

import numpy as np

from bayesmill.interop.onnx.graph import Tensor
from bayesmill.kernel import Array, IntArray, UInt64Array

_LARGE_TABLE = 1024  # from here on, a table of integers is stored in the narrowest type


def arange(size: Tensor) -> Tensor:
    return size.graph.add("Range", [0, size, 1], [np.int64])[0]


def full(size: Tensor, value: Any, dtype: Any = np.int64) -> Tensor:
    return size.reshape(1).apply("ConstantOfShape", dtype=dtype, value=np.array([value], dtype))


def concatenate(*parts: Any) -> Tensor:
    """Of tensors, lists and arrays."""
    tensor = next(part for part in parts if isinstance(part, Tensor))
    first, *others = map(tensor.like, parts)
    return first.apply("Concat", *others, axis=0) if others else first


def compress(values: Tensor, condition: Tensor) -> Tensor:
    return values.apply("Compress", condition.astype(np.bool_), axis=0)


def nonzero(values: Tensor) -> Tensor:
    """A few times as fast as the operator of that name."""
    return compress(arange(values.size), values)


def has_any(flags: Tensor) -> Tensor:
    return concatenate([False], flags).astype(np.uint8).apply("ReduceMax", keepdims=0).astype(np.bool_)


def where(condition: Tensor, chosen: Tensor, otherwise: Any) -> Tensor:
    return condition.apply("Where", chosen, chosen.like(otherwise), dtype=chosen.dtype)


def take(table: Array, index: Tensor) -> Tensor:
    """`table[index]`. Signed integers come as int64."""
    if table.dtype.kind != "i":
        return index.graph.constant(table)[index]
    narrow = np.result_type(np.min_scalar_type(table.min(initial=0)), np.min_scalar_type(table.max(initial=0)))
    return index.graph.constant(table, narrow if len(table) >= _LARGE_TABLE else np.int64)[index].astype(np.int64)


def scatter(target: Tensor, index: Tensor, values: Any, reduction: str = "none") -> Tensor:
    """A copy of `target` with the values at the index. ScatterND would race with itself where an index repeats."""
    updates = target.like(values) if isinstance(values, Tensor) else full(index.size, values, target.dtype)
    return target.apply("ScatterElements", index, updates, reduction=reduction)


def sums_by(groups: Tensor, values: Any, size: Tensor, dtype: Any = np.float64) -> Tensor:
    return scatter(full(size, 0, dtype), groups, values, "add")


def cumsum(counts: Tensor) -> Tensor:
    return counts.astype(np.int64).apply("CumSum", 0)


def offsets(counts: Tensor) -> Tensor:
    """Where each of some consecutive ranges starts, and then where the last one ends."""
    return cumsum(concatenate([0], counts))


def sums_between(counts: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
    reached = offsets(counts)
    return reached[ends] - reached[starts]


def ranges(starts: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """The ranges one after another: for each element, the number of its range, and the element."""
    bounds = offsets(lengths)
    total = bounds[-1]
    owners = cumsum(sums_by(bounds[1:], 1, total + 1, np.int64))[:-1]
    return owners, arange(total) + (starts - bounds[:-1])[owners]


def run_starts(groups: Tensor) -> Tensor:
    """Where each run of equal numbers starts, and then where the last one ends. No number may be -1."""
    return nonzero(concatenate([-1], groups) != concatenate(groups, [-1]))


def find(known: UInt64Array, rows: IntArray, keys: Tensor) -> Tensor:
    """For each key, its row among the known ones, or -1."""
    if not len(known):
        return full(keys.size, -1)
    table = {"keys_tensor": known.view(np.int64), "values_tensor": rows.astype(np.int64)}
    return keys.astype(np.int64).apply("LabelEncoder", domain="ai.onnx.ml", default_tensor=np.array([-1]), **table)


def contains(known: UInt64Array, keys: Tensor) -> Tensor:
    return find(known, np.zeros(len(known), np.int64), keys) >= 0


def checked(values: Tensor, faults: Tensor, message: str) -> Tensor:
    """The values, unless there is a fault. ONNX cannot raise, so a node that is named by the message fails."""
    index = has_any(faults).astype(np.int64)
    return values + values.like([0]).apply("Gather", index, name=message)
