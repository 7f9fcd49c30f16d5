"""CSV: fields that may be quoted, and so may hold delimiters and line breaks."""

import re
from dataclasses import dataclass

import numpy as np

from bayesmill.corpus.readers.layout.columns import Columns
from bayesmill.corpus.readers.layout.samples import SAMPLE_ROWS, Row
from bayesmill.corpus.readers.rows import Rows
from bayesmill.corpus.readers.streams import BadLine
from bayesmill.corpus.readers.text.csv_scanner import AMBIGUOUS, FEWEST_SWALLOWED, Dialect, Records, scan
from bayesmill.corpus.readers.text.delimited import MIXED_LINE_ENDS, wrong_width
from bayesmill.corpus.records.batch import RECORD_LIMIT, Cells, Strings
from bayesmill.corpus.records.formulas import unguarded
from bayesmill.corpus.records.strings import coded

_MANY_SWALLOWED = 20
_ID = re.compile(r"[-\w]{0,40}\d[-\w]{0,40}", re.ASCII)


@dataclass(frozen=True)
class Quoted:
    delimiter: str  # one ASCII character
    quoting: str = "auto"
    guarded: bool = False  # whether an apostrophe stands before what would be a formula, as in the files that we write

    def sample(self, data: bytes) -> list[Row]:
        """The first rows, whatever their widths and quotes."""
        records, fields, _ = scan(data, self._dialect(0, loose=True, open_ended=False), 0, [])
        after = [*records.lines[1 : SAMPLE_ROWS + 1].tolist(), data.count(b"\n") + 1]
        spans = zip(records.first_fields[:SAMPLE_ROWS].tolist(), records.widths.tolist(), after, strict=False)
        return [Row(self._plain(fields.take(slice(at, at + width))).tolist(), end) for at, width, end in spans]

    def parse(self, data: bytes, columns: Columns) -> Rows:
        return self.parse_finished(data, columns, last=True)[0]

    def parse_finished(self, data: bytes, columns: Columns, last: bool) -> tuple[Rows, int]:
        """The rows, and where an unfinished one starts, which the next block may finish unless this is the `last`."""
        records, fields, finished = self._scan(data, columns, last)
        blank = (records.filled == 0) & (records.widths > 0) & (columns.width > 1)
        good = (records.widths >= columns.width) & (records.filled <= columns.width) & ~blank
        malformed, firsts = np.flatnonzero(~good & ~blank), records.first_fields[good]

        def table() -> dict[str, Cells]:
            return {name: self._plain(fields.take(firsts + at)) for at, name in enumerate(columns.table_names)}

        first = None
        if len(malformed):
            record = _record(data, records, malformed[0], finished)
            first = BadLine(records.lines[malformed[0]], self._problem(record, records.widths[malformed[0]], columns))
        used = {at: self._plain(fields.take(firsts + at)) for at in columns.used}
        return Rows("csv", used, records.lines[good], table, len(malformed), first), finished

    def _scan(self, data: bytes, columns: Columns, last: bool) -> tuple[Records, Strings, int]:
        """Two stray quotes make one well-formed field of all the rows between them."""
        loose = self.quoting == "loose"
        dialect = self._dialect(columns.width, loose, columns.ends_with_text)
        strays: list[int] = []
        while True:
            records, fields, finished = scan(data, dialect, 0 if last else RECORD_LIMIT, strays)
            if (either := records.widths == AMBIGUOUS).any():
                raise BadLine(
                    records.lines[either.argmax()],
                    r"the \" in this row may be a quote within a field, or the field's end: pass --quoting backslash "
                    "if Spark wrote the file, or else --quoting double",
                )
            row = (
                self._swallowing(data, records, fields, finished, columns) if loose or self.quoting == "auto" else None
            )
            if row is None:
                return records, fields, finished
            if not loose:
                raise BadLine(
                    records.lines[row],
                    f"a quoted field runs on over {records.swallowed[row]:,} lines that look like rows: "
                    "pass --quoting loose if they are rows, or --quoting double if they are one text",
                )
            strays.append(int(records.starts[row]))

    def _swallowing(self, data: bytes, records: Records, fields: Strings, end: int, columns: Columns) -> int | None:
        """The first record that holds rows. Verse and prose may have a comma in each line too, but no label."""
        suspects = np.flatnonzero(records.swallowed >= FEWEST_SWALLOWED).tolist()
        others = [at for at in range(columns.width) if at not in columns.text] or [0]
        key = columns.label if columns.label in others else others[0]
        firsts = records.first_fields[records.widths >= columns.width] if suspects else records.first_fields[:0]
        labels = {label.strip() for label in coded(fields.take(firsts + key)).names}
        for row in suspects:
            lines = _record(data, records, row, end).decode().split("\n")[1:]
            keys = [cells[key].strip() for line in lines if len(cells := line.split(self.delimiter)) == columns.width]
            are_labels = sum(map(labels.__contains__, keys)) >= max(2, len(keys) / 4)
            if are_labels or sum(map(bool, map(_ID.fullmatch, keys))) >= max(_MANY_SWALLOWED, 0.9 * len(keys)):
                return int(row)
        return None

    def _dialect(self, width: int, loose: bool, open_ended: bool) -> Dialect:
        doubled, backslash = self.quoting != "backslash", self.quoting != "double"
        return Dialect(ord(self.delimiter), width, doubled, backslash, loose, open_ended)

    def _plain(self, cells: Strings) -> Strings:
        return unguarded(cells) if self.guarded else cells

    def _problem(self, record: bytes, width: int, columns: Columns) -> str:
        if b"\r" in record.rstrip() and b"\n" not in record.rstrip() and not 0 < width < columns.width:
            return MIXED_LINE_ENDS
        if width < 0:
            return "a quote opens a field but none closes it: pass --quoting loose to read such quotes as text"
        is_rest = not columns.names and columns.text == tuple(range(1, columns.width))
        may_be_text = columns.ends_with_text if width > columns.width else is_rest and width > 1
        if may_be_text and self.quoting != "loose":
            return wrong_width(width, self.delimiter, columns, "pass --quoting loose if texts hold it without quotes")
        fix = "put quotes around the fields that hold it" if width > columns.width else None
        return wrong_width(width, self.delimiter, columns, fix)


def _record(data: bytes, records: Records, row: int, finished: int) -> bytes:
    return data[records.starts[row] : records.starts[row + 1] if row + 1 < len(records.starts) else finished]
