"""SequenceFiles of text as a corpus. A key is the record's id, and gives its label: /LABEL/NAME, or LABEL alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayesmill.corpus.readers.layout.columns import Columns
from bayesmill.corpus.readers.rows import Rows, to_batch
from bayesmill.corpus.readers.source import SHARD_BYTES, Shard, Source
from bayesmill.corpus.readers.streams import BadLine, each_to_utf8
from bayesmill.corpus.records.batch import Batch, Strings
from bayesmill.corpus.records.scanner import is_utf8
from bayesmill.corpus.records.strings import as_lines
from bayesmill.corpus.sequence_files.reader import Records, open_sequence_file
from bayesmill.corpus.sequence_files.writables import TEXT
from bayesmill.errors import BayesmillError
from bayesmill.kernel import Array

SLASH = ord("/")
_TEXT, _KEY, _LABEL = range(3)


@dataclass(frozen=True)
class TextShard:
    source: Source
    start: int
    size: int

    def batches(self, located: bool = False) -> Iterator[Batch]:
        with open_sequence_file(self.source.path) as reader:
            for records in reader.records(self.start, self.start + self.size):
                try:
                    yield replace(self._batch(records), source_bytes=records.source_bytes)
                except BadLine as bad:
                    raise BayesmillError(f"{records.keys.place(bad.line)}: {bad.problem}") from None

    def _batch(self, records: Records) -> Batch:
        fields = {_TEXT: self._decoded(records.values.texts())}
        has_keys = self.source.labelled or records.keys.java_class == TEXT
        if has_keys:
            fields[_KEY] = keys = records.keys.texts()
        if self.source.labelled:
            second, slashes = second_parts(keys)
            starts = np.where(slashes > 1, second.starts, keys.starts)
            ends = np.select([slashes > 1, slashes == 0], [second.ends, keys.ends], starts)  # /NAME has no label
            fields[_LABEL] = Strings(keys.data, starts, ends)
        columns = Columns(None, 3, (_TEXT,), _LABEL if self.source.labelled else None, _KEY if has_keys else None)
        return to_batch(Rows("sequencefile", fields, np.arange(len(records.keys))), columns, self.source)

    def _decoded(self, texts: Strings) -> Strings:
        """Text is meant to be UTF-8, but Mahout fills it with the bytes of any file."""
        if self.source.options.encoding == "utf-8" and is_utf8(as_lines(texts).data.data):
            return texts
        return each_to_utf8(texts, self.source.options)


def shards(source: Source) -> Sequence[Shard]:
    return [
        TextShard(source.unobserved if start else source, start, size) for start, size in byte_ranges(source.size or 0)
    ]


def byte_ranges(size: int) -> list[tuple[int, int]]:
    """The starts and sizes of a file's shards."""
    return [(start, min(SHARD_BYTES, size - start)) for start in range(0, max(size, 1), SHARD_BYTES)]


def second_parts(keys: Strings) -> tuple[Strings, Array]:
    """What follows each key's first slash, up to the next one, and how many slashes the key has."""
    packed = as_lines(keys)
    slashes = np.append(np.flatnonzero(packed.data == SLASH), [len(packed.data)] * 2)
    first, beyond = np.searchsorted(slashes, packed.starts), np.searchsorted(slashes, packed.ends)
    spans = np.minimum([slashes[first] + 1, slashes[first + 1]], packed.ends) - packed.starts + keys.starts
    return Strings(keys.data, *spans), beyond - first
