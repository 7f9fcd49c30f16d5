"""From the paths, globs and URLs that a user gives to a corpus of shards."""

import itertools
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import Any, Self

from bayesmill.corpus import storage
from bayesmill.corpus.options import ReadOptions
from bayesmill.corpus.readers.compression import compressor_of, decompressed
from bayesmill.corpus.readers.description import NO_COLUMNS, ColumnNames, Description, Observer
from bayesmill.corpus.readers.folders.documents import Document, describe, group
from bayesmill.corpus.readers.folders.listing import (
    SAMPLE_BYTES,
    class_labels,
    holds_records,
    is_hidden,
    label_documents,
    label_from,
    refuse_labels_apart,
    refuse_table_around,
    walk,
)
from bayesmill.corpus.readers.formats import WholeFile, cut, spool
from bayesmill.corpus.readers.small_files import SmallFiles
from bayesmill.corpus.readers.source import FILES_A_SHARD, SHARD_BYTES, Shard, Source
from bayesmill.corpus.readers.streams import open_stream, reading
from bayesmill.corpus.records.batch import Batch
from bayesmill.corpus.suffixes import suffix_of
from bayesmill.errors import BayesmillError

_ARCHIVES = (".zip", ".tar", ".tgz", ".tbz2", ".txz")
_WILDCARD = re.compile(r"[*?\[{]")


@dataclass(frozen=True)
class Corpus:
    parts: Sequence[Source | Shard]  # files of records, and shards of documents
    shards: Sequence[Shard]
    observer: Observer = field(default_factory=Observer)

    @classmethod
    def of(cls, parts: Iterable[Source | Shard], observer: Observer | None = None) -> Self:
        parts = list(parts)
        return cls(parts, list(_cut_all(parts)), observer or Observer())

    def describe(self) -> Description | None:
        """How the first file with records is read. None if there is none, or if it is a stream that is still unread.

        It costs nothing once this process has read the corpus, and else a batch.
        """
        for source in self.sources:
            if self.observer.description or source.size is None:
                break
            next(filter(len, self.of([replace(source, observer=self.observer)]).batches()), None)
        return self.observer.description

    @property
    def sources(self) -> list[Source]:
        return [part for part in self.parts if isinstance(part, Source)]

    @property
    def size(self) -> int | None:
        """The bytes to read, unless a stream hides them."""
        return None if any(source.size is None for source in self.sources) else sum(s.size for s in self.shards)

    def batches(self) -> Iterator[Batch]:
        for shard in self.shards:
            yield from shard.batches()

    def without(self, sources: Iterable[Source]) -> Self:
        taken = set(sources)
        return self.of((part for part in self.parts if not (isinstance(part, Source) and part in taken)), self.observer)

    def with_ids(self) -> Self:
        """The same corpus, whose labelled records also have the ids that their tables give them."""
        parts = (replace(part, keeps_ids=True) if isinstance(part, Source) else part for part in self.parts)
        return self.of(parts, self.observer)

    @contextmanager
    def repeatable(self) -> Iterator[Self]:
        """The same corpus, to be read any number of times: streams are kept in temporary files meanwhile."""
        if self.size is not None:
            yield self
            return
        with tempfile.TemporaryDirectory() as folder:
            parts = list(self.parts)
            for at, part in enumerate(parts):
                if isinstance(part, Source) and part.size is None:
                    with open_stream(part) as stream:
                        parts[at] = spool(stream, part, Path(folder) / str(at))
            yield self.of(parts, self.observer)


def open_corpus(
    inputs: Sequence[str],
    options: ReadOptions,
    *,
    labelled: bool,
    outputs: Sequence[str | None] = (),
    remembered: ColumnNames = NO_COLUMNS,
    whole_rows: bool = False,
) -> Corpus:
    """Without `labelled`, records have ids in place of labels. The command's `outputs` must not replace its files.

    A model's `remembered` columns are used where a file has them and the options name no others.
    With `whole_rows`, batches keep all the columns of tables, even of labelled ones and of those with no header.
    """
    if not inputs:
        raise BayesmillError("no input was given: name a file or a folder, or - for standard input")
    paths = [path for given in map(str, inputs) for path in expand(given)]
    statuses = zip(paths, storage.for_each(storage.status, paths), strict=True)
    found = [item for path, status in statuses for item in _find(path, status, options, labelled)]
    for output in filter(None, outputs):
        name = Path(output).resolve().name  # documents of other names are too many to look at
        at_risk = (item.path for item in found if isinstance(item, Source) or item.path.endswith(name))
        storage.protect_inputs(output, itertools.chain(inputs, at_risk))
    files = [item.path for item in found if isinstance(item, Source) and item.size is not None]
    refuse_labels_apart(files, _start, options, labelled)
    files = [item.path for item in found if isinstance(item, Source) and suffix_of(item.path) not in _ARCHIVES]
    label_of = dict(zip(files, class_labels(files, options, labelled), strict=True))
    classes = list(dict.fromkeys(filter(None, label_of.values())))
    observer = Observer(sum(isinstance(item, Source) for item in found[1:]), classes)
    first = next((item for item in found if not isinstance(item, Source) or item.size != 0), None)
    if isinstance(first, Document):
        describe(str(inputs[0]), [item for item in found if isinstance(item, Document)], labelled, observer)
    parts: list[Source | Shard] = []
    for kind, run in itertools.groupby(found, type):
        items: list[Any] = list(run)
        if kind is Document:
            parts += group(items, _size, options, labelled)
            continue
        for item in items:
            own = observer if item is first else None
            parts.append(
                replace(item, label=label_of.get(item.path), remembered=remembered, whole_rows=whole_rows, observer=own)
            )
    return Corpus.of(parts, observer)


def expand(given: str) -> list[str]:
    """The paths that a name or a glob stands for. They have forward slashes on Windows too, and so have ids."""
    given = given.replace(os.sep, "/")
    if storage.status(given):
        return [given]
    storage.check_scheme(given, "read")
    if not (wildcard := _WILDCARD.search(given)):
        raise BayesmillError(f"cannot read {given}: there is no such file or folder; check the path")
    folder = given[: wildcard.start()].rpartition("/")[0]
    refuse_table_around(folder)
    fixed = set(PurePath(given).parts)
    paths = [path for path in storage.matches(given) if not any(map(is_hidden, set(PurePath(path).parts) - fixed))]
    if "**" in given:  # which matches folders as well as their files
        statuses = zip(paths, storage.for_each(storage.status, paths), strict=True)
        paths = [path for path, status in statuses if status and not status.is_folder]
    if not paths:
        raise BayesmillError(f"no file matches {given}: check the pattern")
    return paths


def _find(
    path: str, status: storage.Status | None, options: ReadOptions, labelled: bool
) -> Sequence[Source | Document]:
    if status is None or not status.is_folder:
        if options.format == "folders" and suffix_of(path) not in _ARCHIVES:
            return [Document(path, label_from(Path(path).absolute().parent.name, path) if labelled else "")]
        return [Source(path, status.size if status else 0, options, labelled)]
    folder = path.rstrip("/")
    refuse_table_around(folder)
    if not (files := list(walk(folder or path))):
        raise BayesmillError(f"{path} holds no files: check the path")

    if holds_records(folder, files, _start, options, labelled):
        paths = ["/".join((folder, *parts)) for parts in files]
        sizes = zip(paths, storage.for_each(_size, paths), strict=True)
        return [Source(path, size, options, labelled) for path, size in sizes]
    return label_documents(folder, files, options, labelled)


def _size(path: str) -> int:
    status = storage.status(path)
    return (status.size or 0) if status else 0


def _start(path: str) -> bytes:
    with reading(path), storage.open_file(path) as file:
        start = file.read(SAMPLE_BYTES)
        file.seek(0)
        return (
            decompressed(file, compressor).read(SAMPLE_BYTES) if (compressor := compressor_of(start, path)) else start
        )


def _cut_all(parts: list[Source | Shard]) -> Iterator[Shard]:
    """Large files are cut, and runs of small ones grouped. A small corpus has smaller shards, for threads to share."""
    shard_bytes = min(max(sum(part.size or 0 for part in parts) // 16, SHARD_BYTES // 4), SHARD_BYTES)
    small: list[Source] = []
    held = 0
    for part in parts:
        is_small = isinstance(part, Source) and part.size is not None and part.size <= shard_bytes
        if small and (not is_small or len(small) == FILES_A_SHARD or held >= shard_bytes // 2):
            yield SmallFiles(small, held)
            small, held = [], 0
        if not isinstance(part, Source):
            yield part
        elif part.size is None:
            yield WholeFile(part)
        elif is_small:
            small.append(part)
            held += part.size
        else:
            yield from cut(part, shard_bytes)
    if small:
        yield SmallFiles(small, held)
