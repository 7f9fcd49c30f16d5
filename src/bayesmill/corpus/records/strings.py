"""Whole columns of strings, joined, coded and made from numbers by kernels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bayesmill.corpus.records.batch import Coded, Strings
from bayesmill.corpus.records.scanner import CR, LF, SPACE, TAB
from bayesmill.kernel import Array, inline, kernel, load_word, mix, store_word

DECIMALS = 6
_ZERO, _POINT, _MINUS = b"0.-"
_NUMBER_BYTES = 24
COPY_PADDING = 16  # bytes: most words and labels


def repeated(string: str, count: int) -> Strings:
    return Strings.of([string]).take(np.zeros(count, np.int64))


def join(columns: Sequence[Strings], separator: bytes, *, one_line: bool = False) -> Strings:
    """Each row's strings with a byte between them. `data` holds the rows as lines.

    With `one_line`, tabs and line breaks within the strings become spaces.
    """
    lengths = np.full(len(columns[0]), len(columns))
    for column in columns:
        lengths += column.ends - column.starts
    ends = np.cumsum(lengths)
    joined, places = np.empty(lengths.sum(), np.uint8), ends - lengths
    for column, after in zip(columns, separator * (len(columns) - 1) + b"\n", strict=True):
        _append(column.data, column.starts, column.ends, after, one_line, joined, places)
    return Strings(joined, ends - lengths, ends - 1)


def as_lines(strings: Strings) -> Strings:
    """A copy whose `data` holds only the strings, each followed by a line feed."""
    size = int(strings.ends.sum() - strings.starts.sum()) + len(strings)
    lines, (starts, ends) = np.empty(size + COPY_PADDING, np.uint8), np.empty((2, len(strings)), np.int64)
    _copy_lines(strings.data, strings.starts, strings.ends, lines, starts, ends)
    return Strings(lines[:size], starts, ends)


def of_lines(data: Array, count: int) -> Strings:
    """The strings again, from the `data` of `as_lines`, if none of them held a line feed."""
    ends = np.flatnonzero(data == LF)
    if len(ends) != count:
        raise ValueError("its names do not match its features")
    return Strings(data, np.append(0, ends + 1)[:-1], ends)


def concatenate(parts: Sequence[Strings]) -> Strings:
    """It copies all of each part's data, gaps included."""
    offsets = np.cumsum([0, *(len(part.data) for part in parts[:-1])])
    spans = [(part.starts + offset, part.ends + offset) for part, offset in zip(parts, offsets, strict=True)]
    return Strings(np.concatenate([part.data for part in parts]), *map(np.concatenate, zip(*spans, strict=True)))


def coded(strings: Strings) -> Coded:
    codes, firsts = np.empty(len(strings), np.int32), np.empty(len(strings), np.int64)
    slots = np.zeros(2 << len(strings).bit_length(), np.int32)
    distinct = _code(strings.data, strings.starts, strings.ends, slots, codes, firsts)
    return Coded(strings.take(firsts[:distinct]).tolist(), codes)


def alphabetical_order(strings: Strings) -> Array:
    """By code points, as Hadoop sorts Text. Sorting the first eight bytes as numbers leaves Python few to compare."""
    openings = np.empty(len(strings), np.uint64)
    _read_openings(strings.data, strings.starts, strings.ends, openings)
    order, tied = order_with_ties(openings)
    texts = strings.take(order[tied]).tolist()
    order[tied] = order[tied][sorted(range(len(tied)), key=texts.__getitem__)]
    return order


def order_with_ties(numbers: Array) -> tuple[Array, Array]:
    """An order that sorts the numbers, and the places in it whose number is a neighbour's too."""
    order = np.argsort(numbers)
    ties = np.diff(numbers[order]) == 0
    return order, np.flatnonzero(np.append(ties, False) | np.append(False, ties))


def numerals(numbers: Array) -> Strings:
    """Integers in full, floats to six decimals, and nothing for NaN."""
    decimals = DECIMALS if numbers.dtype.kind == "f" else 0
    missing = np.isnan(numbers)
    scaled = np.where(missing, 0, np.rint(numbers.astype(np.float64) * 10**decimals)) if decimals else numbers
    if decimals and not (np.abs(scaled) < 2**62).all():
        return Strings.of("" if number != number else f"{number:.{decimals}f}" for number in numbers.tolist())
    digits, starts = np.empty(len(numbers) * _NUMBER_BYTES, np.uint8), np.empty(len(numbers), np.int64)
    _spell(scaled.astype(np.int64), decimals, digits, starts)
    ends = np.arange(1, len(numbers) + 1) * _NUMBER_BYTES
    return Strings(digits, np.where(missing, ends, starts), ends)


@kernel
def _append(data: Array, starts: Array, ends: Array, after: int, one_line: bool, joined: Array, places: Array) -> None:
    for row in range(len(starts)):
        start, place, length = np.uint64(starts[row]), np.uint64(places[row]), np.uint64(ends[row] - starts[row])
        for step in range(length):  # unsigned indices cannot wrap around, which lets LLVM copy in vectors
            byte = data[start + step]
            joined[place + step] = SPACE if one_line & ((byte == TAB) | (byte == LF) | (byte == CR)) else byte
        joined[place + length] = after
        places[row] += ends[row] - starts[row] + 1


@kernel
def _copy_lines(data: Array, starts: Array, ends: Array, lines: Array, line_starts: Array, line_ends: Array) -> None:
    at = 0
    for row in range(len(starts)):
        end = copy_string(data, starts[row], ends[row] - starts[row], lines, at)
        lines[end], line_starts[row], line_ends[row] = LF, at, end
        at = end + 1


@inline
def copy_string(source: Array, start: Any, length: Any, target: Array, at: int) -> int:
    """Returns where the copy ends. It may write up to COPY_PADDING bytes past that."""
    if length <= COPY_PADDING and start + COPY_PADDING <= len(source):  # no loop, whose end would be mispredicted
        store_word(target, at, load_word(source, start))
        store_word(target, at + 8, load_word(source, start + 8))
    else:
        for step in range(np.uint64(length)):
            target[np.uint64(at) + step] = source[np.uint64(start) + step]
    return int(at + length)


@kernel
def _read_openings(data: Array, starts: Array, ends: Array, openings: Array) -> None:
    for row in range(len(starts)):
        opening = np.uint64(0)
        for at in range(starts[row], starts[row] + 8):
            opening = opening << np.uint64(8) | np.uint64(data[at] if at < ends[row] else 0)
        openings[row] = opening


@inline
def _word(data: Array, at: int, end: int) -> Any:
    """Up to eight bytes of `data[at:end]` as a number. A loop over a label's bytes would be mispredicted."""
    size = min(end - at, 8)
    if at + 8 <= len(data):
        return load_word(data, at) << np.uint64(64 - 8 * size)
    word = np.uint64(0)
    for step in range(size):
        word = word >> np.uint64(8) | np.uint64(data[at + step]) << np.uint64(56)
    return word


@inline
def _same(data: Array, starts: Array, ends: Array, one: int, other: int) -> bool:
    if ends[one] - starts[one] != ends[other] - starts[other]:
        return False
    difference = np.uint64(0)
    for step in range(0, ends[one] - starts[one], 8):
        difference |= _word(data, starts[one] + step, ends[one]) ^ _word(data, starts[other] + step, ends[other])
    return not difference


@kernel
def _code(data: Array, starts: Array, ends: Array, slots: Array, codes: Array, firsts: Array) -> int:
    """Number the distinct strings as they come. A slot holds a code plus one."""
    distinct, mask = 0, len(slots) - 1
    for row in range(len(starts)):
        digest = np.uint64(0)
        for at in range(starts[row], ends[row], 8):
            digest = mix(digest ^ _word(data, at, ends[row]))
        slot = np.int64(digest) & mask
        while slots[slot] and not _same(data, starts, ends, row, firsts[slots[slot] - 1]):
            slot = (slot + 1) & mask
        if not slots[slot]:
            firsts[distinct] = row
            distinct += 1
            slots[slot] = distinct
        codes[row] = slots[slot] - 1
    return distinct


@kernel
def _spell(numbers: Array, decimals: int, digits: Array, starts: Array) -> None:
    """Write each number backwards from the end of its own stretch of `digits`."""
    for row in range(len(numbers)):
        left, at, written = np.uint64(abs(numbers[row])), (row + 1) * _NUMBER_BYTES, 0
        while left or written <= decimals:
            if written == decimals and decimals:
                at -= 1
                digits[at] = _POINT
            at -= 1
            digits[at] = np.uint64(_ZERO) + left % np.uint64(10)
            left //= np.uint64(10)
            written += 1
        if numbers[row] < 0:
            at -= 1
            digits[at] = _MINUS
        starts[row] = at
