"""Records in memory, as flat arrays that kernels read without a Python object for each record."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from bayesmill.kernel import Array, Float64Array, Int32Array, Int64Array, IntArray, UInt8Array

RECORD_LIMIT = 128 << 20  # bytes
SUGGESTED_LABEL = "suggested_label"  # the column that makes a table a labelling sheet


@dataclass(frozen=True)
class Strings:
    """String i is the UTF-8 in `data[starts[i]:ends[i]]`. The strings may have gaps between them, as in a file."""

    data: UInt8Array
    starts: Int64Array
    ends: Int64Array

    def __post_init__(self) -> None:
        for name, dtype in (("data", np.uint8), ("starts", np.int64), ("ends", np.int64)):
            object.__setattr__(self, name, np.ascontiguousarray(getattr(self, name), dtype))

    @classmethod
    def of(cls, strings: Iterable[str]) -> Self:
        return cls.of_bytes([string.encode(errors="replace") for string in strings])

    @classmethod
    def of_bytes(cls, encoded: Sequence[bytes]) -> Self:
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
        ends = np.cumsum(lengths)
        return cls(np.frombuffer(b"".join(encoded), np.uint8), ends - lengths, ends)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, index: int) -> str:
        return str(self.data[self.starts[index] : self.ends[index]].data, "utf-8", "replace")

    def take(self, rows: Array | slice) -> Self:
        """Some of the strings, over the same data."""
        return type(self)(self.data, self.starts[rows], self.ends[rows])

    def views(self) -> list[memoryview]:
        """Each string's bytes, not copied."""
        data = self.data.data
        return [data[start:end] for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True)]

    def tolist(self) -> list[str]:
        data, spans = self.data.data, zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [str(data[start:end], "utf-8", "replace") for start, end in spans]


@dataclass(frozen=True)
class Coded:
    """A column with few distinct values: value i is `names[codes[i]]`. Not every name need occur.

    With `starts`, it is a column of lists, and record r has the values from `starts[r]` up to `starts[r + 1]`.
    """

    names: Sequence[str]
    codes: Int32Array
    starts: Int64Array | None = None

    @classmethod
    def of(cls, values: Iterable[str]) -> Self:
        code_of: dict[str, int] = defaultdict(itertools.count().__next__)  # so that no Python code runs for a value
        codes = np.fromiter(map(code_of.__getitem__, values), np.int32)
        return cls(list(code_of), codes)

    @classmethod
    def of_lists(cls, lists: Sequence[Sequence[str]]) -> Self:
        flat = cls.of(itertools.chain.from_iterable(lists))
        return cls(flat.names, flat.codes, np.cumsum([0, *map(len, lists)], dtype=np.int64))

    @property
    def size(self) -> int:
        """How many records there are."""
        return len(self.codes) if self.starts is None else len(self.starts) - 1

    @property
    def bounds(self) -> Int64Array:
        """`starts`, where a single value counts as a list of one."""
        return np.arange(len(self.codes) + 1) if self.starts is None else self.starts

    @property
    def rows(self) -> Int64Array:
        """Each value's record."""
        return cell_rows(self.bounds)

    def take(self, rows: Array | slice) -> Self:
        if self.starts is None:
            return type(self)(self.names, self.codes[rows])
        chosen = np.arange(*rows.indices(self.size)) if isinstance(rows, slice) else rows
        starts, places = take_rows(self.starts, np.flatnonzero(chosen) if chosen.dtype == bool else chosen)
        return type(self)(self.names, self.codes[places], starts)

    def renamed(self, names: Iterable[str]) -> Self:
        """With a new name for each of the names. Those that become equal are joined."""
        new = self.of(names)
        joined = type(self)(new.names, new.codes[self.codes], self.starts)
        return joined.distinct() if len(new.names) < len(self.names) else joined

    def distinct(self) -> Self:
        """With no value twice in one list."""
        if self.starts is None:
            return self
        unique, size = self.of(self.names), self.size
        width = max(len(unique.names), 1)
        pairs = np.sort(self.rows * width + unique.codes[self.codes])
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        return type(self)(
            unique.names, (pairs % width).astype(np.int32), pairs.searchsorted(np.arange(size + 1) * width)
        )

    def tolist(self) -> list[str]:
        return [self.names[code] for code in self.codes.tolist()]

    def lists(self) -> list[list[str]]:
        """Each record's values."""
        values = self.tolist()
        return [values[start:end] for start, end in itertools.pairwise(self.bounds.tolist())]


Cells: TypeAlias = Any  # a column of a user's table as it came: Strings, an Arrow array, or a list of Python values


class Vectors(NamedTuple):
    """Ready-made sparse vectors: record i has `values[starts[i]:starts[i + 1]]` in those `columns`."""

    starts: Int64Array
    columns: Int64Array  # distinct within a record
    values: Float64Array


class Selection(NamedTuple):
    """The records that a filter kept of a batch."""

    rows: Int64Array
    among: int  # how many the batch had


class JsonText(NamedTuple):
    """Records as the lines of JSON that they were read from. Copying those is ten times as fast as a table."""

    keys: tuple[str, ...]  # those of the file's first lines
    lines: Strings


@dataclass(frozen=True)
class Batch:
    """A few megabytes of records."""

    texts: Strings
    labels: Coded | None = None  # one for each record, or a list for each
    ids: Strings | None = None  # without them, a record's id is its number
    weights: Float64Array | None = None  # how much each record counts in training
    vectors: Vectors | None = None  # used in place of the texts, which are then empty
    source_bytes: int = 0  # how much of its shard's size this batch stands for
    skipped: Mapping[str, int] = field(default_factory=dict)  # rows left out, by those of SKIPPED_KINDS that occur
    table: Callable[[], dict[str, Cells]] | None = None  # gives a table's own columns, to be written back
    json: JsonText | None = None  # the same rows as `table`, for labelled JSON Lines
    folds: IntArray | None = None  # in cross-validation, each record's fold
    selection: Selection | None = None  # after a filter, whose records are written whole

    def __len__(self) -> int:
        return len(self.texts)

    def as_one_class(self) -> Self:
        return replace(self, labels=Coded(["all"], np.zeros(len(self), np.int32)))

    def labels_of(self, rows: Array | slice = slice(None)) -> Coded:
        """The labels of some records, or of all. The batch must be from a labelled corpus."""
        assert self.labels is not None
        return self.labels.take(rows)


def positions(names: Sequence[Hashable], among: Sequence[Hashable]) -> Int64Array:
    """Where each name stands in `among`, or -1."""
    position = {name: index for index, name in enumerate(among)}
    return np.array([position.get(name, -1) for name in names], np.int64)


def take_table(table: dict[str, Cells], rows: IntArray) -> dict[str, Cells]:
    return {name: _take_cells(cells, rows) for name, cells in table.items()}


def _take_cells(cells: Cells, rows: IntArray) -> Cells:
    if isinstance(cells, list):
        return [cells[row] for row in rows.tolist()]
    try:
        return cells.take(rows)
    except NotImplementedError:  # Arrow has no `take` for string views
        import pyarrow

        return pyarrow.concat_arrays([cells[:0], *(cells[row : row + 1] for row in rows.tolist())])


def cell_rows(starts: IntArray) -> Int64Array:
    """The row of each cell of a sparse table."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def take_rows(starts: IntArray, rows: IntArray) -> tuple[Int64Array, Int64Array]:
    """The starts of a sparse table of these rows alone, and where its cells are in the old one."""
    firsts = starts[rows].astype(np.int64)
    lengths = starts[rows + 1] - firsts
    new_starts = np.concatenate([[0], np.cumsum(lengths)])
    return new_starts, np.repeat(firsts - new_starts[:-1], lengths) + np.arange(new_starts[-1])
