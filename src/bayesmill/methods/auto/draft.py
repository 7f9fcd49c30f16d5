"""A model's table while the views are added to it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.counts.sparse import SparseMatrix
from bayesmill.kernel import Float32Array, Int32Array, Int64Array, UInt64Array, kernel
from bayesmill.methods.weights import WeightTable

_NO_CLASS = 1 << 31


@dataclass(frozen=True)
class Draft:
    """The fields are those of `Weights`."""

    table: WeightTable
    ngrams: int = 0
    cut_below: int = 0
    findings: Mapping[str, Any] = field(default_factory=dict)


class _Rows(NamedTuple):
    keys: UInt64Array
    starts: Int64Array
    classes: Int32Array
    values: Float32Array

    @classmethod
    def of(cls, table: WeightTable) -> "_Rows":
        starts, classes, values = table.matrix
        return cls(table.keys, np.asarray(starts, np.int64), np.asarray(classes, np.int32), np.asarray(values, "f4"))


def unnamed(keys: UInt64Array, document_frequency: Int64Array, matrix: SparseMatrix) -> WeightTable:
    nothing = np.zeros(len(keys), np.int64)
    return WeightTable(keys, Strings(np.zeros(0, np.uint8), nothing, nothing), document_frequency, matrix)


def add_tables(table: WeightTable, other: WeightTable) -> WeightTable:
    """Their sum. The other table brings no names, and no new cell that weighs 0."""
    rows, cells = len(table.keys) + len(other.keys), len(table.matrix.values) + len(other.matrix.values)
    out = _Rows(np.empty(rows, np.uint64), np.empty(rows + 1, np.int64), np.empty(cells, "i4"), np.empty(cells, "f4"))
    sources, moved = np.empty((2, rows), np.int32), np.empty(0 if table.lenders is None else cells, np.int64)
    rows = _merge(_Rows.of(table), _Rows.of(other), out, sources, moved)
    cells, (own, others) = out.starts[rows], sources[:, :rows]
    names = Strings(table.names.data, np.append(table.names.starts, 0)[own], np.append(table.names.ends, 0)[own])
    frequency = np.append(table.document_frequency, 0)[own]
    frequency[own < 0] = other.document_frequency[others[own < 0]]
    lenders = None
    if table.lenders is not None:
        lenders = np.append(np.flatnonzero(own >= 0), -1)[np.append(table.lenders, -1)[moved[:cells]]]
    matrix = SparseMatrix(out.starts[: rows + 1], out.classes[:cells], out.values[:cells])
    return WeightTable(out.keys[:rows], names, frequency, matrix, lenders)


@kernel
def _merge(left: _Rows, right: _Rows, out: _Rows, sources: Int32Array, moved: Int64Array) -> int:
    """`sources` gets each row's place on either side, and `moved`, if it has room, each cell's on the left; or -1."""
    left_row = right_row = row = cell = 0
    while left_row < len(left.keys) or right_row < len(right.keys):
        in_left, in_right = left_row < len(left.keys), right_row < len(right.keys)
        if in_left and in_right:
            left_key, right_key = left.keys[left_row], right.keys[right_row]
            in_left, in_right = left_key <= right_key, right_key <= left_key
        out.starts[row], out.keys[row] = cell, left.keys[left_row] if in_left else right.keys[right_row]
        sources[0, row], sources[1, row] = left_row if in_left else -1, right_row if in_right else -1
        at_left, left_end = left.starts[left_row], left.starts[left_row + in_left]
        at_right, right_end = right.starts[right_row], right.starts[right_row + in_right]
        while at_left < left_end or at_right < right_end:
            left_class = left.classes[at_left] if at_left < left_end else _NO_CLASS
            right_class = right.classes[at_right] if at_right < right_end else _NO_CLASS
            is_left, is_right = left_class <= right_class, right_class <= left_class
            value = (left.values[at_left] if is_left else 0.0) + (right.values[at_right] if is_right else 0.0)
            out.classes[cell], out.values[cell] = min(left_class, right_class), value
            if len(moved):
                moved[cell] = at_left if is_left else -1
            at_left, at_right, cell = at_left + is_left, at_right + is_right, cell + (is_left or value != 0)
        left_row, right_row, row = left_row + in_left, right_row + in_right, row + (in_left or cell > out.starts[row])
    out.starts[row] = cell
    return row
