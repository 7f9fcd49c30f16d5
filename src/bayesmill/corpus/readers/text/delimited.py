"""Lines whose fields are not quoted: tab-separated files and their kin, and plain lines."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayesmill.corpus.readers.layout.columns import Columns
from bayesmill.corpus.readers.layout.samples import SAMPLE_ROWS, Row
from bayesmill.corpus.readers.rows import Rows
from bayesmill.corpus.readers.streams import BadLine
from bayesmill.corpus.records.batch import Cells, Strings
from bayesmill.corpus.records.scanner import (
    CR,
    LF,
    QUOTE,
    SPACE,
    TAB,
    as_array,
    count_line_feeds,
    find_byte,
    find_delimiter,
    find_either,
)
from bayesmill.kernel import Int64Array, UInt8Array, inline, kernel

MIXED_LINE_ENDS = "some lines end in CR alone and others in LF: save the file with one kind of line end"
QUOTED_FIELD = (
    "a field is quoted as in CSV, which a tab-separated file's are not: "
    "pass --format csv if a spreadsheet, pandas or R saved it, or --format tsv if the quotes are part of the text"
)
_JOINED_LINES = f"{MIXED_LINE_ENDS}, or pass --format tsv if the CR is part of the text"
_QUOTED, _JOINED = -1, -2  # in place of the number of malformed lines
_LINES_BACK = 100


class _Shape(NamedTuple):
    delimiter: UInt8Array
    open_ended: bool  # whether the last field runs to the end of the line, delimiters and all
    checked: bool  # whether to look for signs of quoted fields, and of lines that end in CR
    label: int


@dataclass(frozen=True)
class Delimited:
    delimiter: str
    confirmed: bool = True  # whether it is certain that quotes and carriage returns are text

    def sample(self, data: bytes) -> list[Row]:
        lines = data.split(b"\n", SAMPLE_ROWS)[:SAMPLE_ROWS]
        return [Row(line.decode().split(self.delimiter), end) for end, line in enumerate(lines, 1)]

    def parse(self, data: bytes, columns: Columns) -> Rows:
        array, count = as_array(data), count_line_feeds(data) + 1
        starts, ends = np.empty((2, columns.width, count), np.int64)
        kept = np.empty(count, np.int64)
        checked = not self.confirmed and columns.width > 1
        label = -1 if columns.label is None else columns.label
        shape = _Shape(as_array(self.delimiter.encode()), columns.ends_with_text, checked, label)
        good, malformed, line = _find_rows(array, shape, starts, ends, kept)
        if malformed < 0:
            raise BadLine(line, QUOTED_FIELD if malformed == _QUOTED else _JOINED_LINES)
        fields = [Strings(array, start[:good], end[:good]) for start, end in zip(starts, ends, strict=True)]

        def table() -> dict[str, Cells]:
            return dict(zip(columns.table_names, fields, strict=True))

        first = self._explain(data, line, columns) if malformed else None
        return Rows("tsv", dict(enumerate(fields)), kept[:good], table, malformed, first)

    def _explain(self, data: bytes, line: int, columns: Columns) -> BadLine:
        """The line may be a part of a quoted field, if one was opened and not closed."""
        near = [text.decode() for text in data.split(b"\n", line + 1)[max(line - _LINES_BACK, 0) : line + 1]]
        is_open = any(text.count('"') % 2 and f'{self.delimiter}"' in self.delimiter + text for text in near)
        fix = "pass --format csv if quoted fields hold line breaks" if is_open and not self.confirmed else None
        return BadLine(line, wrong_width(near[-1].count(self.delimiter) + 1, self.delimiter, columns, fix))


def wrong_width(found: int, delimiter: str, columns: Columns, fix: str | None = None) -> str:
    fixes = [fix] if fix else []
    if columns.label is None and not columns.names:
        fixes.append("pass --format lines if each line is a text")
    between = "a tab" if delimiter == "\t" else repr(delimiter)
    advice = ", or ".join(fixes) or "fix the line"
    expected = (
        f"{columns.width} fields with {between} between them" if columns.width > 1 else f"1 field, without {between}"
    )
    return f"expected {expected}, but found {found}: {advice}"


@inline
def _is_quoted(data: UInt8Array, start: int, line_end: int, is_label: bool) -> bool:
    """Whether quotes enclose a field as only CSV's would. A text may well be one quotation, or two that touch."""
    at, doubled, touch = find_byte(data, start + 1, line_end, QUOTE), 0, False
    while at + 1 < line_end and data[at + 1] == QUOTE:
        touch = at + 2 < line_end and data[at - 1] not in (SPACE, QUOTE) and data[at + 2] not in (SPACE, QUOTE)
        at, doubled = find_byte(data, at + 2, line_end, QUOTE), doubled + 1
    if at == line_end or (at + 1 < line_end and data[at + 1] != TAB):
        return False
    return is_label or doubled > touch or find_byte(data, start, at, TAB) < at


@inline
def _is_blank(data: UInt8Array, at: int, end: int, delimiter: UInt8Array) -> bool:
    while at < end:
        is_ignored = data[at] in (SPACE, TAB, CR)
        for byte in delimiter:
            is_ignored |= data[at] == byte
        if not is_ignored:
            return False
        at += 1
    return True


@kernel
def _find_rows(
    data: UInt8Array, shape: _Shape, starts: Int64Array, ends: Int64Array, lines: Int64Array
) -> tuple[int, int, int]:
    """The good rows, the malformed ones, and the line of the first of those. One pass, while each line is in cache."""
    width, good, malformed, first_malformed, line, start = len(starts), 0, 0, 0, 0, 0
    while start < len(data):
        first_break = find_either(data, start, LF, CR, CR)
        line_feed = first_break
        while line_feed < len(data) and data[line_feed] != LF:
            line_feed = find_either(data, line_feed + 1, LF, CR, CR)
        end = line_feed
        while end > first_break and data[end - 1] == CR:
            end -= 1
        if shape.checked and first_break < end and find_byte(data, first_break, end, TAB) < end:
            return good, _JOINED, line
        at, is_good = start, True
        for field in range(width):
            is_last = field == width - 1
            if shape.checked and at < end and data[at] == QUOTE and _is_quoted(data, at, end, field == shape.label):
                return good, _QUOTED, line
            stop = end if is_last and shape.open_ended else find_delimiter(data, at, end, shape.delimiter)
            starts[field, good], ends[field, good] = at, stop
            is_good &= stop < end or is_last
            at = stop + len(shape.delimiter) if stop < end else end
        if width == 1 or not _is_blank(data, start, end, shape.delimiter):
            if is_good and _is_blank(data, at, end, shape.delimiter):
                lines[good], good = line, good + 1
            else:
                first_malformed, malformed = first_malformed if malformed else line, malformed + 1
        line, start = line + 1, line_feed + 1
    return good, malformed, first_malformed
