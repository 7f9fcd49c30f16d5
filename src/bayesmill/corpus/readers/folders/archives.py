"""Zip and tar files, read like the folder that they hold."""

import dataclasses
import functools
import tarfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import IO, BinaryIO, NamedTuple

from bayesmill.corpus import storage
from bayesmill.corpus.readers.binary import excel
from bayesmill.corpus.readers.folders.documents import describe, group
from bayesmill.corpus.readers.folders.listing import (
    SAMPLE_BYTES,
    class_labels,
    holds_records,
    is_hidden,
    label_documents,
    refuse_labels_apart,
)
from bayesmill.corpus.readers.formats import read_stream
from bayesmill.corpus.readers.other_formats import refuse_versioned_table
from bayesmill.corpus.readers.source import Shard, Source
from bayesmill.corpus.readers.streams import reading, stream_of
from bayesmill.corpus.records.batch import RECORD_LIMIT, Batch

_WORKBOOK_MEMBERS = {"[Content_Types].xml", "META-INF/manifest.xml"}


class _Member(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes]]


@dataclass(frozen=True)
class Archive:
    """One shard, since each opening reads the whole list of members."""

    source: Source
    size: int
    members: Callable[[Source], AbstractContextManager[list[_Member]]]

    def batches(self, located: bool = False) -> Iterator[Batch]:
        with self.members(self.source) as members:
            stored = sum(member.size for member in members)
            for batch in self._read(members, located):
                share = min(batch.source_bytes / max(stored, 1), 1)
                yield dataclasses.replace(batch, source_bytes=int(self.size * share))

    def _read(self, listed: list[_Member], located: bool) -> Iterator[Batch]:
        name, options, labelled = self.source.name, self.source.options, self.source.labelled
        split = (member.name.replace("\\", "/").split("/") for member in listed)
        named = {tuple(p for p in parts if p not in ("", ".")): m for parts, m in zip(split, listed, strict=True)}
        for part in {part for parts in named for part in parts}:
            refuse_versioned_table(name, part)
        files = sorted(parts for parts in named if parts and not any(map(is_hidden, parts)))
        members = {"/".join((name, *parts)): named[parts] for parts in files}
        if not files:
            raise self.source.error("it holds no files: check the path")

        def content_of(path: str, most: int = RECORD_LIMIT + 1) -> bytes:
            with members[path].open() as file:
                return file.read(min(most, members[path].size or most))

        start_of = functools.partial(content_of, most=SAMPLE_BYTES)
        if holds_records(name, files, start_of, options, labelled):
            refuse_labels_apart(list(members), start_of, options, labelled)
            for (path, member), label in zip(
                members.items(), class_labels(list(members), options, labelled), strict=True
            ):
                source = dataclasses.replace(self.source, path=path, size=None, copy_of=None, label=label)
                with member.open() as file:
                    yield from read_stream(stream_of(file, path), source, located)
        else:
            documents = label_documents(name, files, options, labelled)
            if self.source.observer:
                describe(name, documents, labelled, self.source.observer)
            for shard in group(documents, lambda path: members[path].size, options, labelled):
                yield from shard.read(map(content_of, shard.paths))


def zip_shards(source: Source) -> Sequence[Shard]:
    with _zip_members(source) as members:
        is_workbook = any(member.name in _WORKBOOK_MEMBERS for member in members)
    return excel.shards(source) if is_workbook else [Archive(source, source.size or 0, _zip_members)]


def tar_shards(source: Source) -> Sequence[Shard]:
    return [Archive(source, source.size or 0, _tar_members)]


@contextmanager
def _zip_members(source: Source) -> Iterator[list[_Member]]:
    try:
        with reading(source.path), storage.open_file(source.path) as file, _zip_file(file, source) as archive:
            if any(member.flag_bits & 1 for member in archive.infolist()):
                raise source.error("the archive has a password: unpack it first")
            files = (member for member in archive.infolist() if not member.filename.endswith(("/", "\\")))
            yield [_Member(one.filename, one.file_size, functools.partial(archive.open, one)) for one in files]
    except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
        raise source.error(f"it cannot be read as a zip file or workbook ({error}): unpack or fetch it again") from None


def _zip_file(file: BinaryIO, source: Source) -> zipfile.ZipFile:
    """Windows writes names in its own code page, whatever the encoding of the documents."""
    try:
        return zipfile.ZipFile(file, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        encoding = source.options.encoding
        return zipfile.ZipFile(file, metadata_encoding="gb18030" if encoding.startswith("utf") else encoding)


@contextmanager
def _tar_members(source: Source) -> Iterator[list[_Member]]:
    def opened(member: tarfile.TarInfo) -> IO[bytes]:
        try:
            content = archive.extractfile(member)
        except (KeyError, RecursionError):
            content = None
        if content is None:
            raise source.error(f"{member.name} is a link that leads to no file in the archive: unpack it first")
        return content

    try:
        with (
            reading(source.path),
            storage.open_file(source.path) as file,
            tarfile.open(fileobj=file, mode="r:", encoding="utf-8") as archive,
        ):
            files = [member for member in archive if member.isfile() or member.islnk() or member.issym()]
            file.seek(archive.offset)
            if file.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):  # tarfile stops at a bad header in silence
                raise tarfile.ReadError("it is cut short or damaged")
            yield [_Member(member.name, member.size, functools.partial(opened, member)) for member in files]
    except tarfile.TarError as error:
        raise source.error(f"it cannot be read as a tar file ({error}): fetch it again") from None
