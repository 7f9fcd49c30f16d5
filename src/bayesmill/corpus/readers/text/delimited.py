"""Lines whose fields are not quoted: tab-separated files and their kin, and plain lines."""

from dataclasses import dataclass

import numpy as np

from bayesmill.corpus.readers.layout.columns import Columns
from bayesmill.corpus.readers.rows import Rows
from bayesmill.corpus.readers.streams import BadLine
from bayesmill.corpus.records.batch import Cells, Strings
from bayesmill.corpus.records.scanner import QUOTE, is_blank, split_fields, split_lines


@dataclass(frozen=True)
class Delimited:
    delimiter: str

    def parse(self, data: bytes, columns: Columns) -> Rows:
        lines, delimiter = split_lines(data), self.delimiter.encode()
        text_is_last = columns.width - 1 in columns.text  # then it runs to the end of the line, delimiters and all
        fields, widths = split_fields(lines, delimiter, columns.width + (not text_is_last))
        good = widths >= columns.width
        if not text_is_last:
            good &= is_blank(fields.pop(), delimiter)
        filled = ~is_blank(lines, delimiter) if columns.width > 1 else np.ones_like(good)
        kept, malformed = np.flatnonzero(good & filled), np.flatnonzero(~good & filled)
        if len(kept) < len(lines):
            fields = [field.take(kept) for field in fields]

        def table() -> dict[str, Cells]:
            return dict(zip(columns.table_names, fields, strict=True))

        first = self._explain(lines, malformed[0], columns) if len(malformed) else None
        return Rows(
            "tsv",
            dict(enumerate(fields)),
            kept,
            table if columns.names or columns.label is not None else None,
            len(malformed),
            first,
        )

    def _explain(self, lines: Strings, line: int, columns: Columns) -> BadLine:
        found, between = lines[line].count(self.delimiter) + 1, spelled(self.delimiter)
        problem = f"expected {columns.width} fields with {between} between them, but found {found}: fix the line"
        if (lines.data[lines.starts[max(line - 1, 0)] : lines.ends[line]] == QUOTE).any():
            problem += ", or pass --format csv if fields are quoted"
        if columns.label is None and not columns.names:
            problem += ", or pass --format lines if each line is a text"
        return BadLine(line, problem)


def spelled(delimiter: str) -> str:
    return "a tab" if delimiter == "\t" else repr(delimiter)
