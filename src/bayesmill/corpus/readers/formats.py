"""From a file to its shards. Binary formats are known by their first bytes; all else is text."""

import dataclasses
import importlib
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from bayesmill.corpus.readers.layout.line_layout import LineLayout
from bayesmill.corpus.readers.source import SHARD_BYTES, Shard, Source
from bayesmill.corpus.readers.streams import Stream, open_stream
from bayesmill.corpus.readers.text.lines import LineRange, layout_of, read_text
from bayesmill.corpus.readers.text.quoted import Quoted
from bayesmill.corpus.records.batch import Batch


class Format(NamedTuple):
    magic: bytes  # a pattern for the file's first bytes
    module: str  # imported on use
    function: str  # Source -> Sequence[Shard]


FORMATS = {
    "parquet": Format(rb"PAR1[\x00-\x08\x0b-\x1f]", "binary.columnar", "parquet_shards"),
    "orc": Format(rb"ORC([\x00-\x08]|.{1,32}\x00)", "binary.columnar", "orc_shards"),
    "excel": Format(rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "binary.excel", "shards"),
    "sequencefile": Format(rb"SEQ\x06", "binary.sequence_files", "shards"),
    "zip": Format(rb"PK(\x03\x04|\x05\x06)", "folders.archives", "zip_shards"),  # .xlsx too
    "tar": Format(rb".{257}ustar(\x0000|  \x00)", "folders.archives", "tar_shards"),
}


@dataclass
class WholeFile:
    """A file or a stream that cannot be cut."""

    source: Source
    _is_used_up: bool = False

    @property
    def size(self) -> int:
        return self.source.size or 0

    def batches(self, located: bool = False) -> Iterator[Batch]:
        if self._is_used_up:
            raise self.source.error("it can be read only once, and this job reads twice: save it to a file first")
        self._is_used_up = self.source.size is None
        with open_stream(self.source) as stream:
            yield from read_stream(stream, self.source, located)


def cut(source: Source, shard_bytes: int = SHARD_BYTES) -> Sequence[Shard]:
    """The shards of a file that can be opened more than once."""
    size = source.size or 0
    with open_stream(source) as stream:
        format_ = _binary_format(stream, source)
        layout = text_layout(stream, source)
    if format_ and not stream.compressor:
        return _shards(format_, source)
    if layout is None or isinstance(layout.parser, Quoted):
        return [WholeFile(source)]
    later = dataclasses.replace(layout, source=source.unobserved)
    return [LineRange(later if at else layout, at, min(at + shard_bytes, size)) for at in range(0, size, shard_bytes)]


def line_layout(source: Source) -> LineLayout | None:
    """The layout of a file that Hadoop can feed to mappers line by line, or None for another file."""
    if not source.size:
        return None
    with open_stream(source) as stream:
        expected = "gzip" if source.path.endswith(".gz") else None  # Hadoop goes by the name
        if _binary_format(stream, source) or stream.compressor != expected:
            return None
        layout = layout_of(stream, source)
    return None if layout is None or isinstance(layout.parser, Quoted) else layout


def text_layout(stream: Stream, source: Source) -> LineLayout | None:
    """The layout of a file that is stored as plain lines, or None for another file."""
    return None if stream.compressor or _binary_format(stream, source) else layout_of(stream, source)


def _binary_format(stream: Stream, source: Source) -> Format | None:
    found = next((format_ for format_ in FORMATS.values() if re.match(format_.magic, stream.head, re.DOTALL)), None)
    return FORMATS.get(source.options.format, found) if stream.head else None


def _shards(format_: Format, source: Source) -> Sequence[Shard]:
    module = importlib.import_module(f"bayesmill.corpus.readers.{format_.module}")
    shards: Sequence[Shard] = getattr(module, format_.function)(source)
    return shards


def read_stream(stream: Stream, source: Source, located: bool) -> Iterator[Batch]:
    format_ = _binary_format(stream, source)
    if format_ is None:
        reported = 0
        for batch in read_text(stream, source, located):
            yield dataclasses.replace(batch, source_bytes=stream.consumed() - reported)
            reported = stream.consumed()
    elif source.size is not None and not stream.compressor:
        for shard in _shards(format_, source):
            yield from shard.batches(located)
    else:  # the readers of binary formats seek
        with tempfile.TemporaryDirectory() as folder:
            for shard in _shards(format_, spool(stream, source, Path(folder) / "input")):
                yield from shard.batches(located)


def spool(stream: Stream, source: Source, path: Path) -> Source:
    """Save a stream as a file that stands for it."""
    with path.open("wb") as file:
        shutil.copyfileobj(stream.file, file, SHARD_BYTES)
    return dataclasses.replace(source, path=str(path), size=path.stat().st_size, copy_of=source.copy_of or source.path)
