"""Rows of decimal numbers, read by a kernel: a file of word vectors can hold hundreds of millions."""

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.kernel import Float32Array, Int64Array, UInt8Array, inline, kernel

_PLUS, _MINUS, _POINT, _ZERO, _SPACE, _E = b"+-.0 e"
_LOWER_CASE = 0x20
_FARTHEST = 300
_POWERS = 10.0 ** np.arange(-_FARTHEST, _FARTHEST + 1)


def parse_rows(lines: Strings, matrix: Float32Array) -> int:
    """Fill a row from each line, which must end in white space. Stops at a bad line; returns how many were good."""
    return _parse_rows(lines.data, lines.starts, lines.ends, matrix)


@kernel
def _parse_rows(data: UInt8Array, starts: Int64Array, ends: Int64Array, matrix: Float32Array) -> int:
    for row in range(len(starts)):
        at, column = starts[row], 0
        while at < ends[row]:
            if data[at] <= _SPACE:
                at += 1
                continue
            value, at, is_number = _number(data, at)
            if not is_number or data[at] > _SPACE or column == matrix.shape[1]:
                return row
            matrix[row, column] = value
            column += 1
        if column < matrix.shape[1]:
            return row
    return len(starts)


@inline
def _number(data: UInt8Array, at: int) -> tuple[float, int, bool]:
    sign, first = _sign(data, at)
    value, at = _digits(data, first, 0.0)
    count, exponent = at - first, 0.0
    if data[at] == _POINT:
        first = at + 1
        value, at = _digits(data, first, value)
        count, exponent = count + at - first, float(first - at)
    if data[at] | _LOWER_CASE == _E:
        exponent_sign, first = _sign(data, at + 1)
        size, at = _digits(data, first, 0.0)
        count, exponent = min(count, at - first), exponent + exponent_sign * size
    return sign * value * _POWERS[int(min(max(exponent, -_FARTHEST), _FARTHEST)) + _FARTHEST], at, count > 0


@inline
def _sign(data: UInt8Array, at: int) -> tuple[float, int]:
    """Half of the numbers are negative, so a branch here would be mispredicted all the time."""
    is_minus, is_plus = data[at] == _MINUS, data[at] == _PLUS
    return 1.0 - 2.0 * is_minus, at + (is_minus | is_plus)


@inline
def _digits(data: UInt8Array, at: int, value: float) -> tuple[float, int]:
    while _ZERO <= data[at] <= _ZERO + 9:
        value = 10 * value + (data[at] - _ZERO)
        at += 1
    return value, at
