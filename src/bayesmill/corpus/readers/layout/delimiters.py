"""What separates the fields of a text. Whether they are quoted follows from the file's name and the options."""

from collections.abc import Sequence
from typing import TypeAlias

from bayesmill.corpus.readers.layout.headers import TEXT_NAMES, find_name, has_usual_header
from bayesmill.corpus.readers.layout.samples import Row, sampled, usual_width
from bayesmill.corpus.readers.source import Source
from bayesmill.corpus.readers.text.delimited import Delimited
from bayesmill.corpus.readers.text.quoted import Quoted

TableParser: TypeAlias = Delimited | Quoted

_UNQUOTED = ("\t", "\x01")  # ours and Hive's: texts seldom hold them, so nobody quotes fields
_QUOTED = (",", ";", "|")


def choose_parser(head: bytes, format_: str, source: Source, guarded: bool) -> TableParser | None:
    """None for a text that is not a table."""
    options, given = source.options, source.options.delimiter

    def quoted(marks: Sequence[str]) -> TableParser:
        return _best([Quoted(mark, options.quoting, guarded) for mark in marks], head)

    if given and (format_ == "tsv" or len(given.encode()) > 1):
        return Delimited(given)
    if format_ == "csv" or (given and given not in (*_UNQUOTED, " ")):
        if not given and find_name(TEXT_NAMES, [head.partition(b"\n")[0].decode()]) is not None:  # one column
            given = ","
        return quoted(given or ("\t" if source.suffix == ".tsv" and b"\t" in head else _QUOTED + _UNQUOTED))
    unquoted = _best([Delimited(mark, format_ == "tsv" or mark != "\t") for mark in given or _UNQUOTED], head)
    has_header, split, _ = _fit(unquoted, head)
    if format_ == "tsv" or given or has_header or split > 0.5:
        return unquoted
    has_header, split, _ = _fit(csv := quoted(_QUOTED), head)
    is_named = options.text_column or options.header == "yes"
    if has_header or (is_named and split == 1):
        return csv
    has_label = source.labelled and not source.partitions and unquoted.delimiter.encode() in head.partition(b"\n")[0]
    return unquoted if is_named or has_label or source.suffix == ".tsv" else None


def sample_rows(head: bytes, parser: TableParser) -> list[Row]:
    """The first rows that are not blank."""
    rows = (Row(list(map(sampled, row.cells)), row.end) for row in parser.sample(head))
    return [row for row in rows if any(row.cells)]


def _best(parsers: Sequence[TableParser], head: bytes) -> TableParser:
    """Between two that fit equally well, the one that comes first ends the label, and the other is part of a text."""
    present = [parser for parser in parsers if parser.delimiter.encode() in head]
    present.sort(key=lambda parser: head.find(parser.delimiter.encode()))
    return max(present, key=lambda parser: _fit(parser, head)) if len(present) > 1 else (present or parsers)[0]


def _fit(parser: TableParser, head: bytes) -> tuple[bool, float, float]:
    """Whether it finds a usual header, the share of the rows that it splits, and of those that have the usual width."""
    rows = [row.cells for row in sample_rows(head, parser)] or [[""]]
    width = usual_width(rows)
    split, alike = sum(len(row) > 1 for row in rows), sum(len(row) == width for row in rows)
    return has_usual_header(rows), split / len(rows), alike / len(rows)
