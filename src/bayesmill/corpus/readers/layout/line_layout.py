"""How a text file is laid out, judged once from its first lines."""

import codecs
import dataclasses
import re
from dataclasses import dataclass
from typing import Protocol

from bayesmill.corpus.readers.labels import FASTTEXT_MARK
from bayesmill.corpus.readers.layout.columns import Columns, choose_columns
from bayesmill.corpus.readers.layout.delimiters import choose_parser, sample_rows
from bayesmill.corpus.readers.layout.samples import SAMPLE_ROWS
from bayesmill.corpus.readers.rows import Rows
from bayesmill.corpus.readers.source import Source
from bayesmill.corpus.readers.streams import BadLine, to_utf8
from bayesmill.corpus.readers.text.delimited import Delimited
from bayesmill.corpus.readers.text.fasttext import FastText
from bayesmill.corpus.readers.text.objects import describe_lines, parse_value
from bayesmill.corpus.readers.text.quoted import Quoted

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_EXCEL_HINT = re.compile(r"sep=.\r?\n")  # a first line that tells Excel the delimiter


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


def choose_layout(head: bytes, source: Source) -> LineLayout:
    """`head` is the file's first lines, as they are stored."""
    mark = len(codecs.BOM_UTF8) * head.startswith(codecs.BOM_UTF8)
    text = to_utf8(head[mark:], source.options).decode()
    if "\n" not in text and _looks_like_old_mac(text):
        raise BadLine(0, "lines end in CR alone, as on old Macs: save the file with LF or CRLF line ends")
    lines = [line for line in text.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS] if line.strip()]
    if not lines:
        columns = Columns(None, 2, (1,), 0) if source.labelled else Columns(None, 1, (0,))
        return LineLayout(source, Delimited("\t"), columns, start=mark)
    format_ = _format_of(lines[0], source)
    if format_ == "fasttext":
        return LineLayout(source, FastText(), _fasttext_columns(lines, source), start=mark)
    if format_ in ("jsonl", "json"):
        return LineLayout(source, *describe_lines(lines, source), start=mark)
    parser = None if format_ == "lines" else choose_parser(text, format_, source)
    if parser is None:
        return LineLayout(source, Delimited("\t"), _plain_columns(source), start=mark)
    rows, hints = sample_rows(text, parser), int(_EXCEL_HINT.match(text) is not None)
    skipped, columns = choose_columns([row.cells for row in rows[hints:]], source, isinstance(parser, Quoted))
    if isinstance(parser, Delimited) and not columns.names and columns.text == tuple(range(1, columns.width)):
        columns = _rest_as_text(columns)
    header_lines = text.count("\n", 0, rows[hints + skipped - 1].end - 1) + 1 if hints + skipped else 0
    start = min(sum(len(line) + 1 for line in head.split(b"\n", header_lines)[:header_lines]), len(head))
    return LineLayout(source, parser, columns, header_lines, start or mark)


def _format_of(first_line: str, source: Source) -> str:
    """The name of a format, or auto where the delimiters must tell."""
    if source.options.format != "auto":
        return source.options.format
    is_object = first_line.lstrip().startswith("{") and isinstance(parse_value(first_line), dict)
    if source.suffix in _JSON_SUFFIXES or (is_object and not source.options.delimiter):
        return "jsonl"
    if source.suffix == ".csv":
        return "csv"
    outer_words = first_line.split(None, 1)[0], first_line.rsplit(None, 1)[-1]
    is_marked = any(word.startswith(FASTTEXT_MARK) for word in outer_words)
    return "fasttext" if is_marked and not source.options.delimiter else "auto"


def _fasttext_columns(lines: list[str], source: Source) -> Columns:
    if source.options.text_column or source.options.label_column or source.options.id_column:
        raise source.error("fastText's lines have no columns: leave the column options out, or pass --format tsv")
    if len(lines) > 1 and all(line.startswith(FASTTEXT_MARK) and len(line.split(None, 1)) == 1 for line in lines):
        raise BadLine(0, f"no space follows {FASTTEXT_MARK}NAME: add one, or pass --delimiter with what does")
    return Columns(None, 2, (1,), 0 if source.labelled else None)


def _plain_columns(source: Source) -> Columns:
    """Each line is a text. In training, only a partition can give the label."""
    if source.labelled and not source.partitions:
        raise BadLine(
            0,
            "expected a label, a tab and a text: pass --delimiter if something else separates them, "
            "or --format folders if the file is one document and its folder is the label",
        )
    return choose_columns([], source)[1]


def _rest_as_text(columns: Columns) -> Columns:
    """Two fields, so that lines may differ in how many delimiters their texts hold."""
    label = columns.label and columns.label - (columns.width - 2)  # a partition's position follows the width
    return dataclasses.replace(columns, width=2, text=(1,), label=label)


def _looks_like_old_mac(text: str) -> bool:
    lines = [line for line in text.split("\r") if line.strip()]
    return len(lines) > 1 and any(all(mark in line for line in lines) for mark in ("\t", ",", ";", FASTTEXT_MARK))
