"""Zip files, read like the folder that they hold."""

import dataclasses
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO

from bayesmill.corpus import storage
from bayesmill.corpus.readers.binary import excel
from bayesmill.corpus.readers.folders.documents import describe, group
from bayesmill.corpus.readers.folders.listing import SAMPLE_BYTES, Parts, holds_records, is_hidden, label_documents
from bayesmill.corpus.readers.formats import read_stream
from bayesmill.corpus.readers.source import RECORD_LIMIT, Shard, Source
from bayesmill.corpus.readers.streams import reading, stream_of
from bayesmill.corpus.records.batch import Batch

_WORKBOOK_MEMBERS = {"[Content_Types].xml", "META-INF/manifest.xml"}


@dataclass(frozen=True)
class Archive:
    """One shard, since each opening reads the whole list of members."""

    source: Source
    size: int

    def batches(self, located: bool = False) -> Iterator[Batch]:
        with _opened(self.source) as archive:
            stored = sum(member.file_size for member in archive.infolist())
            for batch in self._read(archive, located):
                share = min(batch.source_bytes / max(stored, 1), 1)
                yield dataclasses.replace(batch, source_bytes=int(self.size * share))

    def _read(self, archive: zipfile.ZipFile, located: bool) -> Iterator[Batch]:
        name, options, labelled = self.source.name, self.source.options, self.source.labelled
        named = {tuple(member.filename.replace("\\", "/").split("/")): member for member in archive.infolist()}
        files = sorted(parts for parts in named if parts[-1] and not any(map(is_hidden, parts)))
        members = {"/".join((name, *parts)): named[parts] for parts in files}
        if not files:
            raise self.source.error("it holds no files: check the path")

        def content_of(path: str, most: int = RECORD_LIMIT + 1) -> bytes:
            with archive.open(members[path]) as file:
                return file.read(most)

        def start_of(parts: Parts) -> bytes:
            return content_of("/".join((name, *parts)), SAMPLE_BYTES)

        if holds_records(name, files, start_of, options, labelled):
            for path, member in members.items():
                with archive.open(member) as file:
                    source = dataclasses.replace(self.source, path=path, size=None, copy_of=None)
                    yield from read_stream(stream_of(file), source, located)
        else:
            documents = label_documents(name, files, options, labelled)
            if self.source.observer:
                describe(name, documents, labelled, self.source.observer)
            for shard in group(documents, lambda path: members[path].file_size, options, labelled):
                yield from shard.read(content_of)


def shards(source: Source) -> Sequence[Shard]:
    with _opened(source) as archive:
        is_workbook = not _WORKBOOK_MEMBERS.isdisjoint(archive.namelist())
    return excel.shards(source) if is_workbook else [Archive(source, source.size or 0)]


@contextmanager
def _opened(source: Source) -> Iterator[zipfile.ZipFile]:
    try:
        with reading(source.path), storage.open_file(source.path) as file, _zip_file(file, source) as archive:
            if any(member.flag_bits & 1 for member in archive.infolist()):
                raise source.error("the archive has a password: unpack it first")
            yield archive
    except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
        raise source.error(f"it cannot be read as a zip file or workbook ({error}): unpack or fetch it again") from None


def _zip_file(file: BinaryIO, source: Source) -> zipfile.ZipFile:
    """Windows writes names in its own code page, whatever the encoding of the documents."""
    try:
        return zipfile.ZipFile(file, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        encoding = source.options.encoding
        return zipfile.ZipFile(file, metadata_encoding="gb18030" if encoding.startswith("utf") else encoding)
