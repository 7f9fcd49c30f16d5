"""What separates the fields of a text, and whether they are quoted."""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from bayesmill.corpus.readers.layout.headers import has_usual_header
from bayesmill.corpus.readers.layout.samples import SAMPLE_ROWS, column, is_sentence, sampled, usual_width
from bayesmill.corpus.readers.source import Source
from bayesmill.corpus.readers.text.delimited import Delimited
from bayesmill.corpus.readers.text.quoted import Quoted
from bayesmill.progress import note

TableParser: TypeAlias = Delimited | Quoted

_UNQUOTED_DELIMITERS = ("\x01", "\t")  # Hive's and ours: texts seldom hold them, so nobody quotes fields
_QUOTED_DELIMITERS = (",", ";", "|")


class Row(NamedTuple):
    cells: list[str]
    end: int  # in the text


class _Fit(NamedTuple):
    """How well a delimiter suits a text. Fits compare field by field."""

    has_header: bool
    split: float  # the share of the rows that it splits
    alike: float  # and that have the usual number of fields


def choose_parser(text: str, format_: str, source: Source) -> TableParser | None:
    """None for a text that is not a table."""
    given = source.options.delimiter
    if given and (format_ == "tsv" or len(given.encode()) > 1):
        return Delimited(given)
    if format_ == "csv" or (given and given not in (*_UNQUOTED_DELIMITERS, " ")):
        return Quoted(given) if given else _best([*map(Quoted, _QUOTED_DELIMITERS + _UNQUOTED_DELIMITERS)], text)
    # Between two that fit equally well, the one that comes first ends the label, and the other is part of a text.
    present = [Delimited(mark) for mark in sorted(_UNQUOTED_DELIMITERS, key=text.find) if mark in text]
    unquoted = Delimited(given) if given else _best(present or [Delimited("\t")], text)
    if format_ == "tsv":
        return unquoted
    if (unquoted.delimiter in text or source.suffix == ".tsv") and _saved_by_spreadsheet(text, unquoted, source):
        return Quoted(unquoted.delimiter)
    fit = _fit(unquoted, text)
    if given or fit.has_header or fit.split > 0.5:
        return unquoted
    quoted = _best([*map(Quoted, _QUOTED_DELIMITERS)], text)
    quoted_fit, named = _fit(quoted, text), source.options.text_column or source.options.header == "yes"
    if quoted_fit.has_header or (named and quoted_fit.split == 1):
        return quoted
    if source.suffix == ".tsv":
        return quoted if quoted_fit.split >= 0.9 and _is_misnamed_csv(text, quoted, source) else unquoted
    labelled_by_tabs = source.labelled and fit.split > 0 and not source.partitions
    return unquoted if named or labelled_by_tabs else None


def sample_rows(text: str, parser: TableParser) -> list[Row]:
    """The first rows that are not blank."""
    rows: list[Row] = []
    if isinstance(parser, Delimited):
        lines = text.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS]
        ends = itertools.accumulate(len(line) + 1 for line in lines)
        rows = [Row(line.split(parser.delimiter), end) for line, end in zip(lines, ends, strict=True)]
    else:
        cells: list[str] = []
        for field in _field_pattern(parser.delimiter).finditer(text):
            cells.append(field["bare"] if field["inside"] is None else field["inside"].replace('""', '"'))
            if field["after"] != parser.delimiter:
                rows.append(Row(cells, field.end()))
                cells = []
                if len(rows) == SAMPLE_ROWS:
                    break
    rows = [Row(list(map(sampled, row.cells)), row.end) for row in rows]
    return [row for row in rows if any(row.cells)]


def _best(parsers: Sequence[TableParser], text: str) -> TableParser:
    present = [parser for parser in parsers if parser.delimiter in text]
    return max(present, key=lambda parser: _fit(parser, text)) if len(present) > 1 else (present or parsers)[0]


def _fit(parser: TableParser, text: str) -> _Fit:
    rows = [row.cells for row in sample_rows(text, parser)] or [[""]]
    width = usual_width(rows)
    split, alike = sum(len(row) > 1 for row in rows), sum(len(row) == width for row in rows)
    return _Fit(has_usual_header(rows), split / len(rows), alike / len(rows))


def _is_misnamed_csv(text: str, parser: TableParser, source: Source) -> bool:
    """A .tsv with commas for tabs may be a table, or texts that hold commas. Refuses where either may be meant."""
    rows = [row.cells for row in sample_rows(text, parser)]
    edges = column(rows, 0), [row[-1] for row in rows]
    names = [cells for cells in edges if 10 * sum(map(is_sentence, cells)) <= len(cells)]
    if not names:
        return False
    keys = names[0]
    are_labels, are_ids = 1 < len(set(keys)) <= len(keys) / 2, all(key[-1:].isdecimal() for key in keys)
    if len(rows) > 1 and len(set(map(len, rows))) == 1 and (are_labels or are_ids):
        return True
    raise source.error(
        f"its lines hold {parser.delimiter!r} in place of a tab: "
        f"pass --delimiter {parser.delimiter!r} if that separates columns, or --format lines if each line is a text"
    )


def _saved_by_spreadsheet(text: str, unquoted: TableParser, source: Source) -> bool:
    """A spreadsheet quotes each field that holds a quote, tab or line break. Other files' quotes are just text."""
    if '"' not in text:
        return False
    insides = []
    for field in _field_pattern(unquoted.delimiter).finditer(text):
        if '"' in (field["bare"] or ""):
            return False
        if field["closed"]:
            insides.append(field["inside"])
    as_quoted, as_plain = sample_rows(text, Quoted(unquoted.delimiter)), sample_rows(text, unquoted)
    if not insides or not as_plain:
        return False
    irregular = len({len(row.cells) for row in as_plain}) > len({len(row.cells) for row in as_quoted})
    labels_quoted = all(row.cells[0].startswith('"') for row in as_plain) and len(as_plain[0].cells) > 1
    if irregular or labels_quoted or any('""' in inside for inside in insides):
        return True
    if any("\n" in inside for inside in insides):
        note(f"{source.name}: reading quotes as text; if they hold line breaks within a field, pass --format csv")
    return False


def _field_pattern(delimiter: str) -> re.Pattern[str]:
    """A field of CSV and what ends it. Unlike the csv module, it takes fields of any length, and a cut-off last one."""
    mark = re.escape(delimiter)
    quoted = rf'"(?P<inside>(?:[^"]++|"")*+)(?:(?P<closed>") *\r?(?=[{mark}\n]|\Z)|\Z)'
    return re.compile(rf"(?:{quoted}|(?P<bare>[^{mark}\n]*+))(?P<after>[{mark}\n]|\Z)")
