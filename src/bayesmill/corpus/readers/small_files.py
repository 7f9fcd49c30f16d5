"""Many small files of records as one shard.

To judge a layout and parse a block takes half a millisecond however few the records, so files that begin like one that
has been judged are joined and parsed as one block. Whatever goes wrong there is left to the reading of each by itself.
"""

import dataclasses
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bayesmill.corpus import storage
from bayesmill.corpus.readers.formats import read_stream, text_layout
from bayesmill.corpus.readers.labels import FASTTEXT_MARK
from bayesmill.corpus.readers.layout.line_layout import LineLayout
from bayesmill.corpus.readers.source import Source
from bayesmill.corpus.readers.streams import BadLine, ends_lines_with_cr, reading, stream_of
from bayesmill.corpus.readers.text.lines import parse_block
from bayesmill.corpus.readers.text.quoted import Quoted
from bayesmill.corpus.records.batch import RECORD_LIMIT, Batch
from bayesmill.corpus.records.skipped import BAD_ROWS

_FIELD_END = re.compile(rb"[\t\x01,;:\r\n]")


class _File(NamedTuple):
    source: Source
    content: bytes
    layout: LineLayout | None  # shared by the files that may be joined


@dataclass(frozen=True)
class SmallFiles:
    sources: Sequence[Source]
    size: int

    def batches(self, located: bool = False) -> Iterator[Batch]:
        joinable = len(self.sources) > 1 and self.sources[0].labelled and not located
        for layout, run in itertools.groupby(self._files(joinable), lambda file: file.layout):
            files = list(run)
            if layout and (batch := _parse_joined(files, layout)) is not None:
                yield batch
                continue
            for source, content, _ in files:
                with reading(source.path):
                    yield from read_stream(stream_of(io.BytesIO(content), source.path), source, located)

    def _files(self, joinable: bool) -> Iterator[_File]:
        judged: dict[object, tuple[bytes, LineLayout]] = {}
        shared: dict[object, LineLayout] = {}
        paths = [source.path for source in self.sources]
        contents = storage.for_each(lambda path: storage.read_start(path, RECORD_LIMIT), paths)
        for source in self.sources:
            with reading(source.path):
                content = next(contents)
                first_line = content[: content.find(b"\n")]
                width = first_line.count(b"\t") + first_line.count(b"\x01")
                key = source.path.rpartition("/")[0], _first_field(content), width, source.suffix, source.label
                header, layout = judged.get(key, (b"", None))
                if joinable and key[1].strip() and not (layout and content.startswith(header)):
                    layout = text_layout(stream_of(io.BytesIO(content), source.path), source)
                    if layout:
                        kind = layout.parser, layout.columns, layout.start, *source.partitions.items()
                        layout = shared.setdefault(kind, layout)
                        judged[key] = content[: layout.start], layout
            yield _File(source, content, layout if layout and _is_plain(content, layout) else None)


def _first_field(content: bytes) -> bytes:
    """A label, a header's first name, or the first key of a JSON object."""
    field = _FIELD_END.split(content[:200], maxsplit=1)[0]
    return field.partition(b" ")[0] if field.startswith(FASTTEXT_MARK.encode()) else field


def _is_plain(content: bytes, layout: LineLayout) -> bool:
    """Without quotes that may run on into the next file, and without CR for line ends."""
    if isinstance(layout.parser, Quoted) and content.count(b'"') % 2:
        return False
    return not ends_lines_with_cr(content)


def _parse_joined(files: Sequence[_File], layout: LineLayout) -> Batch | None:
    block = b"\n".join(file.content[layout.start :].removesuffix(b"\n") for file in files)
    try:
        batch = parse_block(block, layout, None)
    except BadLine:
        return None
    size = sum(len(file.content) for file in files)
    return None if BAD_ROWS in batch.skipped else dataclasses.replace(batch, source_bytes=size)
