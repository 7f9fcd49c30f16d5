"""Files that are one document each, labelled by a folder."""

import codecs
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bayesmill.corpus import storage
from bayesmill.corpus.options import ReadOptions
from bayesmill.corpus.readers.compression import compressor_of, decompressed
from bayesmill.corpus.readers.description import Description, Observer
from bayesmill.corpus.readers.label_columns import expanded
from bayesmill.corpus.readers.labels import Reading, labels_of
from bayesmill.corpus.readers.source import BATCH_BYTES, FILES_A_SHARD, SHARD_BYTES, TOO_LONG
from bayesmill.corpus.readers.streams import BadLine, check_marks, reading, to_utf8
from bayesmill.corpus.records.batch import RECORD_LIMIT, Batch, Coded, Strings
from bayesmill.corpus.records.scanner import is_utf8
from bayesmill.errors import BayesmillError

_FILES_MEASURED = 64


class Document(NamedTuple):
    path: str
    label: str


@dataclass(frozen=True)
class Documents:
    paths: Sequence[str]
    labels: Sequence[str] | None
    options: ReadOptions
    size: int  # estimated

    def batches(self, located: bool = False) -> Iterator[Batch]:
        return self.read(storage.for_each(lambda path: storage.read_start(path, RECORD_LIMIT + 1), self.paths))

    def read(self, files: Iterator[bytes]) -> Iterator[Batch]:
        """`files` gives the content of each path."""
        first = 0
        while first < len(self.paths):
            contents, held = [], 0
            try:
                for content in files:
                    contents.append(content)
                    held += len(content)
                    if held >= BATCH_BYTES:
                        break
            except (OSError, RuntimeError):
                with storage.explained(self.paths[first + len(contents)]):
                    raise
            rows = slice(first, first + len(contents))
            labels = None if self.labels is None else self._labels(Coded.of(self.labels[rows]))
            texts, share = self._texts(self.paths[rows], contents), self.size * len(contents) // len(self.paths)
            yield Batch(texts, labels, Strings.of(self.paths[rows]), source_bytes=share)
            first = rows.stop

    def _labels(self, folders: Coded) -> Coded:
        if not (separator := self.options.separator):
            return folders
        return expanded(folders, [labels_of(name, Reading(True, False, separator)) for name in folders.names]).labels

    def _texts(self, paths: Sequence[str], contents: list[bytes]) -> Strings:
        if self.options.encoding == "utf-8" and max(map(len, contents)) <= RECORD_LIMIT:
            joined = b"\n".join(contents)
            if b"\0" not in joined and is_utf8(joined):  # so none is compressed, or in UTF-16
                return Strings.of_bytes([content.removeprefix(codecs.BOM_UTF8) for content in contents])
        return Strings.of_bytes([self._decode(*file) for file in zip(paths, contents, strict=True)])

    def _decode(self, path: str, content: bytes) -> bytes:
        if compressor := compressor_of(content, path):
            with reading(path):
                content = decompressed(io.BytesIO(content), compressor).read(RECORD_LIMIT + 1)
        if len(content) > RECORD_LIMIT:
            raise BayesmillError(f"{path}: {TOO_LONG}")
        try:
            check_marks(content, self.options.encoding)
            return to_utf8(content, self.options).removeprefix(codecs.BOM_UTF8)
        except BadLine as bad:
            raise BayesmillError(f"{path}, line {bad.line + 1}: {bad.problem}") from None


def describe(name: str, documents: Sequence[Document], labelled: bool, observer: Observer) -> None:
    labels = list(dict.fromkeys(document.label for document in documents))
    observer.observe(name, Description("folders"), labels if labelled else None)


def group(
    documents: Sequence[Document], size_of: Callable[[str], int], options: ReadOptions, labelled: bool
) -> list[Documents]:
    """Shards of a few megabytes, judging by a few of the files: to measure them all would be slow."""
    measured = [size_of(document.path) for document in documents[:: len(documents) // _FILES_MEASURED + 1]]
    mean = sum(measured) // max(len(measured), 1) + 1
    count = max(1, min(FILES_A_SHARD, SHARD_BYTES // mean))
    groups = (zip(*documents[at : at + count], strict=True) for at in range(0, len(documents), count))
    return [Documents(paths, labels if labelled else None, options, mean * len(paths)) for paths, labels in groups]
