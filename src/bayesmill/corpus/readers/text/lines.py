"""Reading text files: a range of one, or the whole of a stream."""

import dataclasses
import functools
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from bayesmill.corpus import storage
from bayesmill.corpus.readers.compression import Chunks
from bayesmill.corpus.readers.layout.line_layout import LineLayout, choose_layout
from bayesmill.corpus.readers.rows import to_batch
from bayesmill.corpus.readers.source import BATCH_BYTES, Source
from bayesmill.corpus.readers.streams import (
    HEAD_BYTES,
    BadLine,
    Stream,
    check_marks,
    ends_lines_with_cr,
    read_lines,
    recoded,
    replay,
    splits_at_line_feeds,
    to_utf8,
    with_line_feeds,
)
from bayesmill.corpus.readers.text.json_array import read_array
from bayesmill.corpus.readers.text.quoted import Quoted
from bayesmill.corpus.records.batch import Batch
from bayesmill.corpus.records.scanner import count_line_feeds, split_lines
from bayesmill.kernel import Array

_ARRAY_OF_OBJECTS = re.compile(rb'(\xef\xbb\xbf)?\s*\[\s*\{\s*"')
_ONE_VALUE = re.compile(rb"(\xef\xbb\xbf)?\s*(\[|\{\s*[\r\n])")


@dataclass(frozen=True)
class LineRange:
    """The lines of a file that start within a range of bytes."""

    layout: LineLayout
    start: int
    end: int

    @property
    def size(self) -> int:
        return self.end - self.start

    def batches(self, located: bool = False) -> Iterator[Batch]:
        source = self.layout.source
        likely = range(max(self.start - 1, 0), self.end + storage.BUFFER_BYTES)  # the last line runs on
        with storage.explained(source.path), storage.open_file(source.path, likely, source.size) as file:
            offset = max(self.start, self.layout.start)
            if offset > self.layout.start:  # the line that is under way belongs to the range before
                file.seek(offset - 1)
                offset += len(file.readline(self.size + 1)) - 1
            file.seek(offset)
            try:
                block = read_lines(file, self.end - offset) if offset < self.end else b""
                batch = parse_block(block, self.layout, _offsets(block, offset) if located else None)
            except BadLine as bad:
                raise source.error(bad.problem, f"line {_lines_before(file, offset) + bad.line + 1}") from None
        yield dataclasses.replace(batch, source_bytes=self.size)


def layout_of(stream: Stream, source: Source) -> LineLayout | None:
    """The layout of a text whose stored bytes can be cut into lines, or None for another. Uses up the stream."""
    try:
        check_marks(stream.head, source.options.encoding)
        if not splits_at_line_feeds(source.options.encoding) or _is_one_value(stream.head, source):
            return None
        if ends_lines_with_cr(stream.head):
            return None
        return choose_layout(read_lines(stream.file, HEAD_BYTES), source)
    except BadLine as bad:
        raise source.error(bad.problem, f"line {bad.line + 1}") from None


def read_text(stream: Stream, source: Source, located: bool) -> Iterator[Batch]:
    """All of a text, from its start."""
    file, head = stream.file, stream.head
    try:
        check_marks(head, source.options.encoding)
        if not splits_at_line_feeds(source.options.encoding):
            file, head = _restarted(recoded(file, source))
            source = dataclasses.replace(source, options=dataclasses.replace(source.options, encoding="utf-8"))
        if _is_one_value(head, source):
            yield from read_array(file, source, located)
            return
        if ends_lines_with_cr(head):
            file, head = _restarted(with_line_feeds(file))
        head = read_lines(file, HEAD_BYTES)
        layout = choose_layout(head, source)
    except BadLine as bad:
        raise source.error(bad.problem, f"line {bad.line + 1}") from None
    file = replay(head[layout.start :], file)
    if isinstance(layout.parser, Quoted):
        yield from _read_quoted(file, layout, layout.parser, located)
    else:
        yield from _read_unquoted(file, layout, located)


def _restarted(chunks: Iterator[bytes]) -> tuple[BinaryIO, bytes]:
    """A stream of the chunks, and its first bytes."""
    file = io.BufferedReader(Chunks(chunks))
    head = file.read(HEAD_BYTES)
    return replay(head, file), head


def _is_one_value(head: bytes, source: Source) -> bool:
    """Whether the text is one JSON value, which cannot be read line by line."""
    format_ = source.options.format
    if format_ in ("json", "jsonl") or (format_ in ("auto", "files") and source.suffix == ".json"):
        return _ONE_VALUE.match(head) is not None
    return format_ == "auto" and _ARRAY_OF_OBJECTS.match(head) is not None


def _read_unquoted(file: BinaryIO, layout: LineLayout, located: bool) -> Iterator[Batch]:
    line, offset = layout.header_lines + 1, layout.start
    try:
        while block := read_lines(file):
            yield parse_block(block, layout, _offsets(block, offset) if located else None)
            line, offset = line + count_line_feeds(block), offset + len(block)
    except BadLine as bad:
        raise layout.source.error(bad.problem, f"line {line + bad.line}") from None


def _read_quoted(file: BinaryIO, layout: LineLayout, parser: Quoted, located: bool) -> Iterator[Batch]:
    """A block may end within a quoted field. That record is held over to the next."""
    source, line, held, last = layout.source, layout.header_lines + 1, b"", False
    while not last:
        try:
            block = to_utf8(read_lines(file), source.options)
        except BadLine as bad:
            raise source.error(bad.problem, f"line {line + count_line_feeds(held) + bad.line}") from None
        data, last = held + block, not block
        try:
            rows, finished = parser.parse_finished(data, layout.columns, last)
            if finished:
                yield to_batch(rows, layout.columns, source, functools.partial(np.add, line) if located else None)
        except BadLine as bad:
            raise source.error(bad.problem, f"line {line + bad.line}") from None
        held = data[finished:]
        line += count_line_feeds(data) - count_line_feeds(held)


def parse_block(block: bytes, layout: LineLayout, place_of: Callable[[Array], Array] | None) -> Batch:
    rows = layout.parser.parse(to_utf8(block, layout.source.options), layout.columns)
    return to_batch(rows, layout.columns, layout.source, place_of)


def _offsets(block: bytes, offset: int) -> Callable[[Array], Array]:
    return lambda lines: offset + split_lines(block).starts[lines]


def _lines_before(file: BinaryIO, offset: int) -> int:
    file.seek(0)
    return sum(count_line_feeds(file.read(min(BATCH_BYTES, offset - at))) for at in range(0, offset, BATCH_BYTES))
