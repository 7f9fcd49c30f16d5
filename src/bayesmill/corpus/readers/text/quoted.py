"""CSV. Arrow parses the fields. It accepts stray quotes, so a kernel first finds the records and checks them."""

from dataclasses import dataclass

import numpy as np

from bayesmill.corpus.readers.layout.columns import Columns
from bayesmill.corpus.readers.rows import Rows
from bayesmill.corpus.readers.source import RECORD_LIMIT
from bayesmill.corpus.readers.streams import BadLine
from bayesmill.corpus.readers.text.delimited import spelled
from bayesmill.corpus.records.batch import Cells, Strings
from bayesmill.corpus.records.scanner import CR, LF, QUOTE, SPACE, as_array, count_line_feeds, is_blank, mask_between
from bayesmill.corpus.records.strings import as_lines
from bayesmill.kernel import Array, inline, kernel, trailing_zeros

_MALFORMED, _UNFINISHED, _LONE_CR = -1, -2, -3  # in place of a record's number of fields


@dataclass(frozen=True)
class Quoted:
    delimiter: str  # one ASCII character

    def parse(self, data: bytes, columns: Columns) -> Rows:
        return self.parse_finished(data, columns, last=True)[0]

    def parse_finished(self, data: bytes, columns: Columns, last: bool) -> tuple[Rows, int]:
        """The rows, and where an unfinished one starts, which the next block may finish unless this is the `last`."""
        starts, ends, lines, widths = np.empty((4, count_line_feeds(data) + 1), np.int64)
        patience = 0 if last else RECORD_LIMIT
        count, finished = _find_records(as_array(data), ord(self.delimiter), patience, starts, ends, lines, widths)
        records, lines, widths = Strings(as_array(data), starts[:count], ends[:count]), lines[:count], widths[:count]
        blank = is_blank(records, self.delimiter.encode() + b'"') & (widths > 0) & (columns.width > 1)
        good = (widths == columns.width) & ~blank
        malformed = np.flatnonzero(~good & ~blank)
        whole = records.data[:finished] if good.all() else as_lines(records.take(good)).data
        wanted = list(range(columns.width))
        fields = self._fields(whole, columns.width, wanted)

        def table() -> dict[str, Cells]:
            return dict(zip(columns.table_names, fields.values(), strict=True))

        first = BadLine(lines[malformed[0]], self._problem(widths[malformed[0]], columns)) if len(malformed) else None
        return Rows(
            "csv",
            fields,
            lines[good],
            table if columns.names or columns.label is not None else None,
            len(malformed),
            first,
        ), finished

    def _fields(self, records: Array, width: int, wanted: list[int]) -> dict[int, Strings]:
        import pyarrow
        from pyarrow import csv

        from bayesmill.corpus.records.arrow import from_arrow

        if not len(records):
            return dict.fromkeys(wanted, Strings.of([]))
        names = [str(at) for at in range(width)]
        table = csv.read_csv(
            pyarrow.py_buffer(records),
            csv.ReadOptions(use_threads=False, block_size=len(records) + 1, column_names=names),
            csv.ParseOptions(delimiter=self.delimiter, newlines_in_values=True, ignore_empty_lines=False),
            csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pyarrow.string()),
                include_columns=[names[at] for at in wanted],
            ),
        )
        return {at: from_arrow(table[names[at]]) for at in wanted}

    def _problem(self, width: int, columns: Columns) -> str:
        if width == _LONE_CR:
            return "a field holds a carriage return: put quotes around it"
        if width < 0:
            return "a quote opens a field but none closes it: fix it, or pass --format tsv if quotes are just text"
        found = f"expected {columns.width} fields with {spelled(self.delimiter)} between them, but found {width}"
        return f"{found}: " + ("put quotes around fields that hold it" if width > columns.width else "fix the line")


@inline
def _find_either(data: Array, at: int, one: int, other: int, third: int) -> int:
    while at + 64 <= len(data):
        found = mask_between(data, at, one, one) | mask_between(data, at, other, other)
        found |= mask_between(data, at, third, third)
        if found:
            return int(at + trailing_zeros(found))
        at += 64
    while at < len(data) and data[at] != one and data[at] != other and data[at] != third:
        at += 1
    return at


@inline
def _scan_record(data: Array, at: int, delimiter: int) -> tuple[int, int, int]:
    """Where the record at `at` ends, its fields (or what is wrong with it), and the line feeds within its quotes."""
    width, breaks, lone_cr = 1, 0, False
    while True:
        if at < len(data) and data[at] == QUOTE:
            while True:
                at = _find_either(data, at + 1, QUOTE, LF, LF)
                if at == len(data):
                    return at, _UNFINISHED, 0
                if data[at] == LF:
                    breaks += 1
                    continue
                at += 1
                if at == len(data) or data[at] != QUOTE:
                    break
            while at < len(data) and data[at] == SPACE and delimiter != SPACE:
                at += 1
            if at < len(data) and data[at] != delimiter and data[at] != LF and data[at] != CR:
                return at, _MALFORMED, 0
        at = _find_either(data, at, delimiter, LF, CR)
        while at < len(data) and data[at] == CR:
            lone_cr |= at + 1 < len(data) and data[at + 1] != LF  # Arrow would end the record there
            at = _find_either(data, at + 1, delimiter, LF, CR)
        if at == len(data) or data[at] == LF:
            return at, _LONE_CR if lone_cr else width, breaks
        at += 1
        width += 1


@kernel
def _find_records(
    data: Array, delimiter: int, patience: int, starts: Array, ends: Array, lines: Array, widths: Array
) -> tuple[int, int]:
    """Stops at a record that is unfinished and shorter than `patience`. After a bad quote, goes on at the next line."""
    count, start, line = 0, 0, 0
    while start < len(data):
        end, width, breaks = _scan_record(data, start, delimiter)
        if width == _UNFINISHED and end - start < patience:
            return count, start
        if width in (_UNFINISHED, _MALFORMED):
            end = _find_either(data, start, LF, LF, LF)
        starts[count], ends[count], lines[count], widths[count] = start, end, line, width
        count, start, line = count + 1, end + 1, line + breaks + 1
    return count, len(data)
