"""A job's inputs: line files that Hadoop feeds to mappers, and manifests of shards that mappers open themselves."""

import base64
import codecs
import io
import itertools
import pickle
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import BinaryIO

from bayesmill.corpus import Corpus, LineLayout, Shard, Source, line_layout, read_keyed_lines, storage
from bayesmill.corpus.readers.streams import open_stream
from bayesmill.corpus.records.batch import Batch
from bayesmill.engines.cluster.inputs import read_all
from bayesmill.engines.cluster.precompile import SAMPLE_BYTES
from bayesmill.errors import BayesmillError

_FEW_FILES = 4
# Hadoop passes over hidden names, picks a codec by name alone, gives no true offsets within bzip2, expands ${NAME},
# and trims the ends of a path.
_MISREAD = re.compile(r"/[_.][^/]*$|\.(bz2|deflate|snappy|lz4|lzo|zst)$|\$\{|\s$|[\x00-\x1f]")


def line_files(corpus: Corpus, task_bytes: int) -> dict[str, LineLayout]:
    """The layouts of the files that Hadoop is to feed, by their paths in HDFS.

    Many small files are left to manifests. Hadoop could combine them, but would not tell a mapper where each line is
    from, which ids and error messages must say.
    """
    corpus.describe()  # what mappers say is not shown
    sources = [source for source in corpus.sources if _hadoop_reads(source)]
    paths = [_inner_path(source.path) for source in sources]
    if len(set(paths)) < len(paths):  # a mapper could not tell which is which
        return {}
    if sum(4 * (source.size or 0) < task_bytes for source in sources) > _FEW_FILES:
        sources = [source for source in sources if 4 * (source.size or 0) >= task_bytes]
    return {_inner_path(source.path): layout for source in sources if (layout := line_layout(source))}


def _hadoop_reads(source: Source) -> bool:
    return storage.is_hdfs(source.path) and not _MISREAD.search(source.path)


def _inner_path(url: str) -> str:
    return posixpath.normpath("/" + url.split("/", 3)[3].lstrip("/"))


def manifest(task: int, shards: Sequence[Shard]) -> bytes:
    """One line, so that Hadoop never splits it."""
    return base64.b64encode(pickle.dumps((task, shards))) + b"\n"


def open_split(
    url: str, length: int, lines: BinaryIO, layouts: Mapping[str, LineLayout], manifests: str, located: bool
) -> tuple[int, int, Iterator[Batch]]:
    """A mapper's task number, input size and batches, from the `offset TAB line` records of `length` bytes of `url`."""
    path = _inner_path(url)
    if path in layouts:
        return 0, length, read_keyed_lines(lines, layouts[path], layouts[path].source.path)
    if posixpath.dirname(path) != _inner_path(manifests):
        raise BayesmillError(f"Hadoop gave a mapper {url}, which is not an input: add -Dfile.encoding=UTF-8 to its JVM")
    encoded = lines.read().partition(b"\t")[2]
    task, shards = pickle.loads(base64.b64decode(encoded)) if encoded else (0, [])
    return task, sum(shard.size for shard in shards), read_all(shards, located)


@dataclass(frozen=True)
class FirstLines:
    """The start of a line file as a mapper will get it, for precompiling."""

    layout: LineLayout

    @property
    def size(self) -> int:
        return self.layout.source.size or 0

    def batches(self, located: bool = False) -> Iterator[Batch]:
        with open_stream(self.layout.source) as stream:
            lines = stream.file.readlines(SAMPLE_BYTES)
        offsets = list(itertools.accumulate(map(len, lines), initial=0))
        lines[:1] = [line.removeprefix(codecs.BOM_UTF8) for line in lines[:1]]
        keyed = b"".join(b"%d\t%b" % record for record in zip(offsets, lines, strict=False))
        return read_keyed_lines(io.BytesIO(keyed), self.layout, self.layout.source.path)
