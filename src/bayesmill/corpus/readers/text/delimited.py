"""Lines whose fields are not quoted: tab-separated files and their kin, and plain lines."""

from dataclasses import dataclass

import numpy as np

from bayesmill.corpus.readers.layout.columns import Columns
from bayesmill.corpus.readers.layout.samples import SAMPLE_ROWS, Row
from bayesmill.corpus.readers.rows import Rows
from bayesmill.corpus.readers.streams import BadLine
from bayesmill.corpus.records.batch import Cells, Strings
from bayesmill.corpus.records.scanner import CR, QUOTE, SPACE, TAB, find_byte, is_blank, split_fields, split_lines
from bayesmill.kernel import Int64Array, UInt8Array, inline, kernel

MIXED_LINE_ENDS = "some lines end in CR alone and others in LF: save the file with one kind of line end"
QUOTED_FIELD = (
    "a field is quoted as in CSV, which a tab-separated file's are not: "
    "pass --format csv if a spreadsheet, pandas or R saved it, or --format tsv if the quotes are part of the text"
)
_LINES_BACK = 100


@dataclass(frozen=True)
class Delimited:
    delimiter: str
    confirmed: bool = True  # whether it is certain that quotes and carriage returns are text

    def sample(self, data: bytes) -> list[Row]:
        lines = data.split(b"\n", SAMPLE_ROWS)[:SAMPLE_ROWS]
        return [Row(line.decode().split(self.delimiter), end) for end, line in enumerate(lines, 1)]

    def parse(self, data: bytes, columns: Columns) -> Rows:
        lines, delimiter = split_lines(data), self.delimiter.encode()
        fields, widths = split_fields(lines, delimiter, columns.width + (not columns.ends_with_text))
        if not self.confirmed and columns.width > 1:
            _refuse_other_dialects(data, lines, fields, columns)
        good = widths >= columns.width
        if not columns.ends_with_text:  # else the text runs to the end of the line, delimiters and all
            good &= is_blank(fields.pop(), delimiter)
        filled = ~is_blank(lines, delimiter) if columns.width > 1 else np.ones_like(good)
        kept, malformed = np.flatnonzero(good & filled), np.flatnonzero(~good & filled)
        if len(kept) < len(lines):
            fields = [field.take(kept) for field in fields]

        def table() -> dict[str, Cells]:
            return dict(zip(columns.table_names, fields, strict=True))

        first = self._explain(lines, malformed[0], columns) if len(malformed) else None
        has_table = columns.names or columns.label is not None
        return Rows("tsv", dict(enumerate(fields)), kept, table if has_table else None, len(malformed), first)

    def _explain(self, lines: Strings, line: int, columns: Columns) -> BadLine:
        """The line may be a part of a quoted field, if one was opened and not closed."""
        near = lines.take(slice(max(line - _LINES_BACK, 0), line + 1)).tolist()
        is_open = any(text.count('"') % 2 and f'{self.delimiter}"' in self.delimiter + text for text in near)
        fix = "pass --format csv if quoted fields hold line breaks" if is_open and not self.confirmed else None
        return BadLine(line, wrong_width(lines[line].count(self.delimiter) + 1, self.delimiter, columns, fix))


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


def _refuse_other_dialects(data: bytes, lines: Strings, fields: list[Strings], columns: Columns) -> None:
    """Every line is looked at, so that it does not matter where in the file the evidence is."""
    firsts = (
        _first_quoted(lines.data, field.starts, lines.ends, at == columns.label) for at, field in enumerate(fields)
    )
    if (line := min(firsts)) < len(lines):
        raise BadLine(line, QUOTED_FIELD)
    last = fields[-1] if b"\r" in data else fields[-1].take(slice(0))
    if (line := _first_joined(last.data, last.starts, last.ends)) < len(last):
        raise BadLine(line, f"{MIXED_LINE_ENDS}, or pass --format tsv if the CR is part of the text")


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


@kernel
def _first_quoted(data: UInt8Array, starts: Int64Array, line_ends: Int64Array, is_label: bool) -> int:
    for line in range(len(starts)):
        start, end = starts[line], line_ends[line]
        if start < end and data[start] == QUOTE and _is_quoted(data, start, end, is_label):
            return line
    return len(starts)


@kernel
def _first_joined(data: UInt8Array, starts: Int64Array, ends: Int64Array) -> int:
    """The first field in which a carriage return is followed by a tab, as if another row began there."""
    for line in range(len(starts)):
        if find_byte(data, find_byte(data, starts[line], ends[line], CR), ends[line], TAB) < ends[line]:
            return line
    return len(starts)
