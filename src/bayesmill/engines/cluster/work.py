"""What tasks do with their batches, on any cluster, and how the submitter adds up what they leave.

Tasks turn batches into records: a number that routes or orders the record, and packed bytes.
"""

import io
import operator
import pickle
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import Any, NamedTuple, Protocol, TypeVar

import pyarrow

from bayesmill.corpus import TsvWriter, write_aside
from bayesmill.corpus.records.batch import Batch, Strings
from bayesmill.corpus.records.strings import as_lines, repeated
from bayesmill.corpus.writers.slices import in_slices
from bayesmill.engines.base import TOTAL, MapTask, totals_of

T = TypeVar("T")
Record = tuple[int, bytes]

RECORDS, TASK_MILLISECONDS = "Records", "Milliseconds on records"
COMPILED, OUTPUT_BYTES = "Kernels compiled", "Map output bytes"


def packed(value: Any) -> bytes:
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return len(data).to_bytes(8) + bytes(pyarrow.Codec("zstd", 1).compress(data))


def unpacked(data: bytes) -> Any:
    """Only for what our own tasks wrote, in a folder that is private to the user."""
    return pickle.loads(pyarrow.Codec("zstd").decompress(memoryview(data)[8:], int.from_bytes(data[:8])))


class Task(NamedTuple):
    number: int = 0  # in the corpus's order
    share: float = 1.0  # of the job's input
    counters: Counter[str] | None = None  # that the cluster sums over the tasks

    @classmethod
    def of(cls, number: int, size: int, job_size: int, counters: Counter[str] | None = None) -> "Task":
        return cls(number, size / job_size if job_size else 1.0, counters)

    def columns(self, make: MapTask, batches: Iterable[Batch]) -> Iterator[tuple[Batch, Mapping[str, Any]]]:
        """Each slice of the batches with the columns to write. Their totals go to the counters."""
        for batch, columns in (part for whole in batches for part in in_slices(make, whole)):
            if self.counters is not None:
                self.counters.update({TOTAL + name: value for name, value in totals_of(columns).items()})
            yield batch, columns


class Work(Protocol):
    def map(self, batches: Iterable[Batch], task: Task) -> Iterator[Record]:
        """The records for one task's batches."""


class Results(Protocol):
    """A finished job's records, in one part for each of its last tasks."""

    def read(self, view: Callable[[Iterator[Record]], Iterable[T]], parts: Sequence[int] | None = None) -> Iterator[T]:
        """What `view` makes of each part, in order. A view that stops early spares reading the rest."""


def tallied(batches: Iterable[Batch], counters: MutableMapping[str, int]) -> Iterator[Batch]:
    """The batches that hold records, counted and timed as they pass."""
    started = time.perf_counter()
    for batch in _read_ahead(iter(batches)):
        counters[RECORDS] += len(batch)
        for kind, count in batch.skipped.items():
            counters[kind] += count
        if len(batch):
            yield batch
    counters[TASK_MILLISECONDS] += round(1000 * (time.perf_counter() - started))


def _read_ahead(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Keeps the next batch coming over the network while kernels work on this one."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = pool.submit(next, batches, None)
            yield batch


@dataclass(frozen=True)
class Summarising:
    task: Callable[[Batch], Any]
    ordered: bool = False

    def map(self, batches: Iterable[Batch], task: Task) -> Iterator[Record]:
        if (total := _sum(map(self.task, batches))) is not None:
            yield task.number, packed(total)

    def collect(self, results: Results) -> Any:
        return _sum(unpacked(value) for _, value in (_in_order(results) if self.ordered else results.read(iter)))


def _sum(values: Iterator[Any]) -> Any:
    first = next(values, None)
    return None if first is None else reduce(operator.add, values, first)


@dataclass(frozen=True)
class Gathering:
    """Columns that go back to the submitter, who writes them in the corpus's order as one file."""

    task: MapTask
    tables: bool  # whether the file will hold a table's own columns

    def map(self, batches: Iterable[Batch], task: Task) -> Iterator[Record]:
        for batch, made in task.columns(self.task, batches):
            columns = {name: _compact(column) for name, column in made.items()}
            is_whole = batch.selection is not None
            texts = _compact(batch.texts) if is_whole and not batch.table else repeated("", len(batch))
            bare = replace(batch, texts=texts, vectors=None)
            yield task.number, packed((portable(bare, self.tables or is_whole), columns))

    def collect(self, results: Results) -> Iterator[tuple[Batch, dict[str, Any]]]:
        return (unpacked(value) for _, value in _in_order(results))


def portable(batch: Batch, tables: bool) -> Batch:
    """The batch without what ties it to its reader, so that it can be pickled."""
    table: Callable[[], dict[str, Any]] | None = None
    if tables and batch.table:
        table = partial(dict, {name: _compact(column) for name, column in batch.table().items()})
    return replace(batch, ids=_compact(batch.ids), table=table)


def _compact(column: Any) -> Any:
    """Strings point into a block of their file, which need not travel with each column."""
    return as_lines(column) if isinstance(column, Strings) else column


def _in_order(results: Results) -> Iterator[Record]:
    firsts = list(results.read(_first_key))
    return results.read(iter, sorted(range(len(firsts)), key=firsts.__getitem__))


def _first_key(records: Iterator[Record]) -> list[int]:
    return [next(records, (0, b""))[0]]


@dataclass(frozen=True)
class Writing:
    """Tab-separated lines, which the cluster writes as part files."""

    task: MapTask
    ids: bool

    def map(self, batches: Iterable[Batch], task: Task) -> Iterator[Record]:
        writer = TsvWriter(io.BytesIO(), ids=self.ids)  # one for the task, so that a table has one header in each part
        for batch, columns in task.columns(self.task, batches):
            writer.file = lines = io.BytesIO()
            writer.write(batch, columns)
            if len(batch):
                yield task.number, lines.getvalue()


@dataclass(frozen=True)
class Uploading:
    """Part files that tasks write themselves, so the cluster needs no connector for S3. All attempts write the same."""

    lines: Writing
    folder: str

    def map(self, batches: Iterable[Batch], task: Task) -> Iterator[Record]:
        with write_aside(f"{self.folder}/part-{task.number:05}") as file:
            file.writelines(lines for _, lines in self.lines.map(batches, task))
        yield from ()


@dataclass(frozen=True)
class Job:
    """Its `environment` may hold keys. Others can read a job's properties, so it must never become one."""

    work: Work
    reducers: int = 0  # of counts
    part_folder: str | None = None  # where the cluster is to write the records of `Writing`
    name_services: Sequence[str] = ()  # whose files tasks use: with Kerberos, each must give the job a token
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)  # to add to a task's own

    @property
    def ordered(self) -> bool:
        """Whether tasks must know their place in the corpus's order."""
        return isinstance(self.work, Gathering | Uploading) or (
            isinstance(self.work, Summarising) and self.work.ordered
        )

    @property
    def located(self) -> bool:
        """In part files, a task cannot know a record's number to name it by."""
        return self.part_folder is not None or isinstance(self.work, Uploading)
