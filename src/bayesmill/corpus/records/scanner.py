"""Kernels that find lines and fields in bytes, and check that the bytes are UTF-8, 64 at a time."""

from typing import Any

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.kernel import Array, bytes_between, inline, kernel, trailing_zeros

TAB, LF, CR, SPACE, QUOTE = b'\t\n\r "'
_STRIDE = 64


def as_array(data: bytes | memoryview) -> Array:
    return np.frombuffer(data, np.uint8)


def count_line_feeds(data: bytes) -> int:
    return count_byte(as_array(data), LF)


def split_lines(data: bytes) -> Strings:
    """Only LF ends a line, and takes any CRs before it along."""
    count = count_line_feeds(data) + (data[-1:] not in (b"", b"\n"))
    starts, ends = np.empty((2, count), np.int64)
    _find_lines(as_array(data), starts, ends)
    return Strings(as_array(data), starts, ends)


def split_fields(lines: Strings, delimiter: bytes, most: int) -> tuple[list[Strings], Array]:
    """The first `most` fields of each line, the last running to the line's end, and how many each line has."""
    starts, ends = np.empty((2, most, len(lines)), np.int64)
    widths = np.empty(len(lines), np.int64)
    _find_fields(lines.data, lines.starts, lines.ends, as_array(delimiter), starts, ends, widths)
    return [Strings(lines.data, *bounds) for bounds in zip(starts, ends, strict=True)], widths


def is_blank(strings: Strings, also: bytes = b"") -> Array:
    """Which strings hold only white space and the bytes in `also`."""
    ignored, blank = np.zeros(256, np.bool_), np.empty(len(strings), np.bool_)
    ignored[list(b" \t\r" + also)] = True
    _find_blanks(strings.data, strings.starts, strings.ends, ignored, blank)
    return blank


def is_utf8(data: bytes | memoryview) -> bool:
    """Ten times as fast as decoding, and without the GIL: only the last few bytes are left to the codec."""
    try:
        str(data[_valid_prefix(as_array(data)) :], "utf-8")
    except UnicodeDecodeError:
        return False
    return True


@inline
def mask_between(data: Array, at: int, lowest: int, highest: int) -> Any:
    _ = data[at + _STRIDE - 1]  # optimised away, but shows the wide load to Numba's bounds checks
    return bytes_between(data, at, lowest, highest)


@inline
def find_byte(data: Array, at: int, end: int, byte: int) -> int:
    """The first place of `byte` in `data[at:end]`, or `end`."""
    while at < end and at + _STRIDE <= len(data):
        found = mask_between(data, at, byte, byte)
        if found:
            at += trailing_zeros(found)
            break
        at += _STRIDE
    while at < end and data[at] != byte:
        at += 1
    return at if at < end else end


@inline
def find_either(data: Array, at: int, one: int, other: int, third: int) -> int:
    while at + _STRIDE <= len(data):
        found = mask_between(data, at, one, one) | mask_between(data, at, other, other)
        found |= mask_between(data, at, third, third)
        if found:
            return int(at + trailing_zeros(found))
        at += _STRIDE
    while at < len(data) and data[at] != one and data[at] != other and data[at] != third:
        at += 1
    return at


@inline
def starts_with(data: Array, at: int, end: int, prefix: Array) -> bool:
    same = 0
    while same < len(prefix) and at + same < end and data[at + same] == prefix[same]:
        same += 1
    return same == len(prefix)


@kernel
def count_byte(data: Array, byte: int) -> int:
    count, whole = 0, len(data) - len(data) % _STRIDE
    for at in range(0, whole, _STRIDE):
        found = mask_between(data, at, byte, byte)
        while found:
            found &= found - np.uint64(1)
            count += 1
    for at in range(whole, len(data)):
        count += data[at] == byte
    return count


@kernel
def _find_lines(data: Array, starts: Array, ends: Array) -> None:
    start = 0
    for line in range(len(starts)):
        end = find_byte(data, start, len(data), LF)
        starts[line], ends[line] = start, end
        while ends[line] > start and data[ends[line] - 1] == CR:
            ends[line] -= 1
        start = end + 1


@inline
def find_delimiter(data: Array, at: int, end: int, delimiter: Array) -> int:
    while True:
        at = find_byte(data, at, end, delimiter[0])
        if at + len(delimiter) > end:
            return end
        same = 1
        while same < len(delimiter) and data[at + same] == delimiter[same]:
            same += 1
        if same == len(delimiter):
            return at
        at += 1


@kernel
def _find_fields(
    data: Array, line_starts: Array, line_ends: Array, delimiter: Array, starts: Array, ends: Array, widths: Array
) -> None:
    last = len(starts) - 1
    for line in range(len(line_starts)):
        at, end, width = line_starts[line], line_ends[line], 1
        for field in range(last):
            stop = find_delimiter(data, at, end, delimiter)
            starts[field, line], ends[field, line] = at, stop
            width += stop < end
            at = stop + len(delimiter) if stop < end else end
        starts[last, line], ends[last, line], widths[line] = at, end, width


@kernel
def _find_blanks(data: Array, starts: Array, ends: Array, ignored: Array, blank: Array) -> None:
    for row in range(len(starts)):
        at = starts[row]
        while at < ends[row] and ignored[data[at]]:
            at += 1
        blank[row] = at == ends[row]


@inline
def _pairs(data: Array, at: int, lead: int, lowest: int, highest: int) -> Any:
    return mask_between(data, at, lead, lead) & mask_between(data, at + 1, lowest, highest)


@kernel
def _valid_prefix(data: Array) -> int:
    """A character boundary before which all is well-formed. Each lead byte says which bytes must continue it."""
    at, owed = 0, np.uint64(0)
    while at + _STRIDE < len(data):
        high = mask_between(data, at, 0x80, 0xFF)
        if high | owed:
            continuing = mask_between(data, at, 0x80, 0xBF)
            two = mask_between(data, at, 0xC2, 0xF4)  # leads of two bytes or more
            three = mask_between(data, at, 0xE0, 0xF4)
            four = mask_between(data, at, 0xF0, 0xF4)
            expected = owed | two << np.uint64(1) | three << np.uint64(2) | four << np.uint64(3)
            overlong = _pairs(data, at, 0xE0, 0x80, 0x9F) | _pairs(data, at, 0xF0, 0x80, 0x8F)
            not_characters = _pairs(data, at, 0xED, 0xA0, 0xBF) | _pairs(data, at, 0xF4, 0x90, 0xBF)
            if (expected ^ continuing) | (high ^ (continuing | two)) | overlong | not_characters:
                break
            owed = two >> np.uint64(63) | three >> np.uint64(62) | four >> np.uint64(61)
        at += _STRIDE
    while at > 0:
        at -= 1
        if data[at] & 0xC0 != 0x80:
            break
    return at
