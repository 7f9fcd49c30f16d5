"""Kernels that find the records and fields of CSV. Libraries accept stray quotes in silence, and so lose rows."""

from typing import NamedTuple

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.corpus.records.scanner import CR, LF, QUOTE, SPACE, TAB, as_array, count_byte, find_byte, find_either
from bayesmill.kernel import Int64Array, UInt8Array, inline, kernel

BACKSLASH = ord("\\")
MALFORMED, AMBIGUOUS, _UNFINISHED = -1, -2, -3  # in place of a record's number of fields
FEWEST_SWALLOWED = 3


class Dialect(NamedTuple):
    delimiter: int
    width: int  # the fields that a record should have; 0 if that is not known
    doubled: bool  # whether "" may stand for a quote
    backslash: bool  # whether \" may
    loose: bool  # whether a quote that does not enclose a field is text
    open_ended: bool  # whether the last field may hold the delimiter without quotes


class Records(NamedTuple):
    starts: Int64Array
    lines: Int64Array  # in the block, from 0
    first_fields: Int64Array
    widths: Int64Array
    filled: Int64Array  # the fields up to the last that is not blank
    swallowed: Int64Array  # the lines within the record, if nearly all of them would be records by themselves


class _Fields(NamedTuple):
    starts: Int64Array
    ends: Int64Array
    escapes: UInt8Array  # the byte that escapes others in the field, or 0


def scan(data: bytes, dialect: Dialect, most_held: int, strays: list[int]) -> tuple[Records, Strings, int]:
    """The records, all their fields, and where a record starts that is unfinished and shorter than `most_held`.

    Quotes do not span lines in the records that start at `strays`, which are sorted.
    """
    array = as_array(data)
    most_records = count_byte(array, LF) + 1
    most_fields = most_records + count_byte(array, dialect.delimiter)
    records = Records(*np.empty((len(Records._fields), most_records), np.int64))
    starts, ends = np.empty((2, most_fields), np.int64)
    fields = _Fields(starts, ends, np.empty(most_fields, np.uint8))
    count, used, finished = _find_records(array, dialect, most_held, np.array([*strays, -1]), records, fields)
    plain = array.copy() if fields.escapes[:used].any() else np.empty(0, np.uint8)
    _unescape(plain, fields, used)
    found = Strings(plain if len(plain) else array, starts[:used], ends[:used])
    return Records(*(column[:count] for column in records)), found, finished


@inline
def _closing_quote(data: UInt8Array, at: int, escape: int) -> tuple[int, int, bool, bool]:
    """Where the quote at `at` closes, the line feeds before that, and whether it met an escape, and a \\"."""
    breaks, escaped, met_backslash = 0, False, False
    while True:
        at = find_either(data, at + 1, QUOTE, LF, escape)
        if at == len(data):
            break
        if data[at] == LF:
            breaks += 1
            continue
        run = 0
        while data[at - run - 1] == BACKSLASH:
            run += 1
        met_backslash |= run % 2 == 1
        if data[at] == escape and at + 1 < len(data) and (data[at + 1] == QUOTE or data[at + 1] == escape):
            at, escaped = at + 1, True
        elif data[at] == QUOTE:
            break
    return at, breaks, escaped, met_backslash


@inline
def _scan_record(
    data: UInt8Array, at: int, dialect: Dialect, escape: int, stray: int, fields: _Fields, first: int
) -> tuple[int, int, int, bool]:
    """Where a record ends, its fields (or what is wrong with it), the line feeds within it, and whether it has a \\".

    With `stray` 1, a quote that does not close a field is text; with 2, so is one that stays open to the block's end;
    with 3, also one that closes on another line.
    """
    field, breaks, met_backslash = first, 0, False
    while True:
        is_open_ended = stray > 0 and dialect.open_ended and field - first + 1 == dialect.width
        is_quoted = at < len(data) and data[at] == QUOTE
        if is_quoted:
            close, within, escaped, met = _closing_quote(data, at, escape)
            met_backslash |= met
            if close == len(data) and stray < 2:
                return close, _UNFINISHED, 0, met_backslash
            after = close + 1
            while after < len(data) and data[after] in (SPACE, CR) and data[after] != dialect.delimiter:
                after += 1
            ends_line = after == len(data) or (after < len(data) and data[after] == LF)
            ends_field = after < len(data) and data[after] == dialect.delimiter and (within > 0 or not is_open_ended)
            is_quoted = (ends_line or ends_field) and (stray < 3 or within == 0)
            if is_quoted:
                fields.starts[field], fields.ends[field], fields.escapes[field] = at + 1, close, escape * escaped
                at, breaks = after, breaks + within
            elif not stray:
                return at, MALFORMED, 0, met_backslash
        if not is_quoted:
            start, at = at, find_either(data, at, LF if is_open_ended else dialect.delimiter, LF, LF)
            end = at
            while end > start and data[end - 1] == CR and (at == len(data) or data[at] == LF):
                end -= 1
            fields.starts[field], fields.ends[field], fields.escapes[field] = start, end, 0
        field += 1
        if at == len(data) or data[at] == LF:
            return at, field - first, breaks, met_backslash
        at += 1


@inline
def _filled(data: UInt8Array, fields: _Fields, first: int, width: int) -> int:
    while width > 0:
        for at in range(fields.starts[first + width - 1], fields.ends[first + width - 1]):
            if data[at] not in (SPACE, TAB, CR):
                return width
        width -= 1
    return 0


@inline
def _swallowed(data: UInt8Array, start: int, end: int, breaks: int, dialect: Dialect) -> int:
    at, alike, unlike = find_byte(data, start, end, LF), 0, 0
    while at < end and 5 * unlike <= breaks:
        line, width = at, 1
        at = find_either(data, at + 1, dialect.delimiter, LF, LF)
        while at < end and data[at] != LF:
            at, width = find_either(data, at + 1, dialect.delimiter, LF, LF), width + 1
        alike += width == dialect.width
        unlike += width != dialect.width and at - line > 2
    return alike if 4 * unlike <= alike else 0


@kernel
def _find_records(
    data: UInt8Array, dialect: Dialect, most_held: int, strays: Int64Array, records: Records, fields: _Fields
) -> tuple[int, int, int]:
    """Each record is tried with doubled quotes, then with backslashes if it has any, then loosely if allowed."""
    count, first, start, line, next_stray = 0, 0, 0, 0, 0
    usual = QUOTE if dialect.doubled else BACKSLASH
    while start < len(data):
        is_stray = start == strays[next_stray]
        next_stray += is_stray
        escape, stray, is_final, usual_fits = usual, 3 * is_stray, is_stray, False
        while True:
            end, width, breaks, met_backslash = _scan_record(data, start, dialect, escape, stray, fields, first)
            if width == _UNFINISHED and end - start < most_held:
                return count, first, start
            filled = _filled(data, fields, first, width)
            fits = width > 0 and (filled <= dialect.width <= width or dialect.width == 0)
            if is_final:
                break
            if escape == QUOTE and dialect.backslash and met_backslash:
                escape, usual_fits = BACKSLASH, fits
            elif fits:
                width = AMBIGUOUS if usual_fits and dialect.width else width
                break
            elif usual_fits or (escape != usual and not dialect.loose):
                escape, is_final = usual, True
            elif dialect.loose:
                escape, stray, is_final = usual, 1 if len(data) - start < most_held else 2, True
            else:
                break
        if width < 0:  # go on at the next line
            end, breaks = find_byte(data, start, len(data), LF), 0
        records.starts[count], records.lines[count], records.first_fields[count] = start, line, first
        records.widths[count], records.filled[count] = width, filled
        may_swallow = breaks >= FEWEST_SWALLOWED and dialect.width > 1
        records.swallowed[count] = _swallowed(data, start, end, breaks, dialect) if may_swallow else 0
        count, first, start, line = count + 1, first + (width if width > 0 else 0), end + 1, line + breaks + 1
    return count, first, len(data)


@kernel
def _unescape(data: UInt8Array, fields: _Fields, count: int) -> None:
    for field in range(count):
        escape, end = fields.escapes[field], fields.ends[field]
        if escape:
            at = written = find_byte(data, fields.starts[field], end, escape)
            while at < end:  # at an escape
                at += at + 1 < end and (data[at + 1] == QUOTE or data[at + 1] == escape)
                stop = find_byte(data, at + 1, end, escape)
                for step in range(np.uint64(stop - at)):
                    data[np.uint64(written) + step] = data[np.uint64(at) + step]
                at, written = stop, written + stop - at
            fields.ends[field] = written
