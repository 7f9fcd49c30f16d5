"""How a text file is laid out, judged once from its first lines."""

import codecs
import re
from dataclasses import dataclass
from typing import Protocol

from bayesmill.corpus.readers.labels import FASTTEXT_MARK
from bayesmill.corpus.readers.layout.columns import Columns
from bayesmill.corpus.readers.layout.delimiters import choose_parser, sample_rows
from bayesmill.corpus.readers.layout.roles import choose_columns
from bayesmill.corpus.readers.layout.samples import SAMPLE_ROWS
from bayesmill.corpus.readers.other_formats import refuse_other_text
from bayesmill.corpus.readers.rows import Rows
from bayesmill.corpus.readers.source import Source
from bayesmill.corpus.readers.streams import BadLine, to_utf8
from bayesmill.corpus.readers.text.delimited import QUOTED_FIELD, Delimited
from bayesmill.corpus.readers.text.fasttext import FastText
from bayesmill.corpus.readers.text.objects import describe_lines, parse_value

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_EXCEL_HINT = re.compile(rb"sep=.\r*\n")  # a first line that tells Excel the delimiter
_QUOTED_NAMES = re.compile(rb'("[^"\t\n]*"\t)+"[^"\t\n]*"\r*\n')


class Parser(Protocol):
    def parse(self, data: bytes, columns: Columns) -> Rows:
        """The rows in some whole lines of UTF-8."""


@dataclass(frozen=True)
class LineLayout:
    source: Source
    parser: Parser
    columns: Columns
    header_lines: int = 0
    start: int = 0  # the bytes before the first record: byte order mark, title and header


def choose_layout(stored: bytes, source: Source) -> LineLayout:
    """`stored` is the file's first lines, in its own encoding."""
    mark = len(codecs.BOM_UTF8) * stored.startswith(codecs.BOM_UTF8)
    head = to_utf8(stored[mark:], source.options)
    lines = [text for line in head.split(b"\n", SAMPLE_ROWS)[:SAMPLE_ROWS] if (text := line.decode()).strip()]
    if not lines:
        return LineLayout(source, Delimited("\t"), choose_columns([], source)[1], start=mark)
    format_ = _format_of(lines, source)
    if format_ == "fasttext":
        return LineLayout(source, FastText(), _fasttext_columns(lines, source), start=mark)
    if format_ in ("jsonl", "json"):
        return LineLayout(source, *describe_lines(lines, source), start=mark)
    parser = None if format_ == "lines" else choose_parser(head, format_, source, guarded=mark > 0)
    if parser is None:
        return LineLayout(
            source, Delimited("\t"), choose_columns([[line] for line in lines], source, False)[1], 0, mark
        )
    if isinstance(parser, Delimited) and not parser.confirmed and _QUOTED_NAMES.match(head):
        raise BadLine(0, QUOTED_FIELD)
    rows, hints = sample_rows(head, parser), int(_EXCEL_HINT.match(head) is not None)
    open_ended = isinstance(parser, Delimited) or source.options.quoting == "loose"
    skipped, columns = choose_columns([row.cells for row in rows[hints:]], source, open_ended=open_ended)
    header_lines = rows[hints + skipped - 1].end if hints + skipped else 0
    start = min(sum(len(line) + 1 for line in stored.split(b"\n", header_lines)[:header_lines]), len(stored))
    return LineLayout(source, parser, columns, header_lines, start or mark)


def _format_of(lines: list[str], source: Source) -> str:
    """The name of a format, or auto where the delimiters must tell."""
    options, first = source.options, lines[0]
    if options.format not in ("auto", "files"):
        return options.format
    refuse_other_text(lines, source)
    is_object = options.format == "auto" and first.lstrip().startswith("{") and isinstance(parse_value(first), dict)
    if source.suffix in _JSON_SUFFIXES or (is_object and not options.delimiter):
        return "jsonl"
    if source.suffix == ".csv":
        return "csv"
    if options.format == "files":
        return "auto" if source.suffix == ".tsv" or options.delimiter or options.text_column else "lines"
    is_marked = any(word.startswith(FASTTEXT_MARK) for word in (first.split(None, 1)[0], first.rsplit(None, 1)[-1]))
    return "fasttext" if is_marked and not options.delimiter else "auto"


def _fasttext_columns(lines: list[str], source: Source) -> Columns:
    if source.options.text_column or source.options.label_column or source.options.id_column:
        raise source.error("fastText's lines have no columns: leave the column options out, or pass --format tsv")
    if len(lines) > 1 and all(line.startswith(FASTTEXT_MARK) and len(line.split(None, 1)) == 1 for line in lines):
        raise BadLine(0, f"no space follows {FASTTEXT_MARK}NAME: add one, or pass --delimiter with what does")
    return Columns(None, 2, (1,), 0 if source.labelled else None)
