"""Shares a corpus out among tasks, and stages what only this machine can read."""

import itertools
import math
import pickle
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from bayesmill.corpus import Corpus, Shard, Source, storage
from bayesmill.corpus.readers.folders.documents import Documents
from bayesmill.corpus.records.batch import Batch
from bayesmill.engines.cluster.work import Gathering, Job, packed, portable, unpacked
from bayesmill.progress import progress

TASK_BYTES = 256 << 20  # a task takes seconds to start, and counts this much in about as long


def task_bytes(corpus: Corpus, tasks: int | None) -> int:
    return max(1, math.ceil(corpus.size / tasks)) if tasks and corpus.size else TASK_BYTES


def grouped(shards: Sequence[Shard], size: int) -> list[list[Shard]]:
    """Runs of consecutive shards, of about equal size and near `size` bytes."""
    total = sum(shard.size for shard in shards) + 1
    tasks = math.ceil((total - 1) / size)
    groups: dict[int, list[Shard]] = {}
    for shard, end in zip(shards, itertools.accumulate(shard.size for shard in shards), strict=True):
        groups.setdefault((end - shard.size // 2) * tasks // total, []).append(shard)
    return list(groups.values())


def read_all(shards: Iterable[Shard], located: bool) -> Iterator[Batch]:
    return itertools.chain.from_iterable(shard.batches(located) for shard in shards)


def paths_of(part: Any) -> Sequence[str]:
    """A part of a corpus is some documents, or else it comes from one file."""
    return part.paths if isinstance(part, Documents) else [part.path]


def is_remote(part: Source | Shard) -> bool:
    return all(map(storage.is_remote, paths_of(part)))


@dataclass(frozen=True)
class StagedBatch:
    """A batch that the submitter has read and put in a file on the cluster."""

    url: str
    offset: int
    size: int

    def batches(self, located: bool = False) -> Iterator[Batch]:
        with storage.explained(self.url), storage.open_file(self.url) as file:
            file.seek(self.offset)
            batch = unpacked(pickle.load(file))
        yield batch


def reachable_shards(corpus: Corpus, job: Job, folder: str) -> list[Shard]:
    """The corpus's shards in order, with the local ones staged in `folder`.

    They are staged as batches, not as files: then a tree of small documents is one upload, and a stream can be split.
    """
    corpus.describe()  # what tasks say is not shown
    shards: list[Shard] = []
    for number, (remote, parts) in enumerate(itertools.groupby(corpus.parts, is_remote)):
        run = Corpus.of(parts)
        shards += run.shards if remote else _stage(run, job, f"{folder}/input-{number}")
    return shards


def _stage(corpus: Corpus, job: Job, url: str) -> Iterator[StagedBatch]:
    tables, offset = isinstance(job.work, Gathering) and job.work.tables, 0
    with storage.write_aside(url) as file, progress("Staging", corpus.size) as advance:
        for batch in read_all(corpus.shards, job.located):
            yield StagedBatch(url, offset, batch.source_bytes or batch.texts.data.nbytes)
            offset += file.write(pickle.dumps(packed(portable(batch, tables))))
            advance(batch.source_bytes)
