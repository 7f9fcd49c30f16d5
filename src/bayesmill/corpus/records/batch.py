"""Records in memory, as flat arrays that kernels read without a Python object for each record."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from bayesmill.kernel import Array


@dataclass(frozen=True)
class Strings:
    """String i is the UTF-8 in `data[starts[i]:ends[i]]`. The strings may have gaps between them, as in a file."""

    data: Array  # uint8
    starts: Array  # int64
    ends: Array  # int64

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
    """A column with few distinct values: value i is `names[codes[i]]`. Not every name need occur."""

    names: Sequence[str]
    codes: Array  # int32

    @classmethod
    def of(cls, values: Iterable[str]) -> Self:
        code_of: dict[str, int] = defaultdict(itertools.count().__next__)  # so that no Python code runs for a value
        codes = np.fromiter(map(code_of.__getitem__, values), np.int32)
        return cls(list(code_of), codes)

    def tolist(self) -> list[str]:
        return [self.names[code] for code in self.codes.tolist()]


Cells: TypeAlias = Any  # a column of a user's table as it came: Strings, an Arrow array, or a list of Python values


class Vectors(NamedTuple):
    """Ready-made sparse vectors: record i has `values[starts[i]:starts[i + 1]]` in those `columns`."""

    starts: Array  # int64
    columns: Array  # int64, distinct within a record
    values: Array  # float64


@dataclass(frozen=True)
class Batch:
    """A few megabytes of records."""

    texts: Strings
    labels: Coded | None = None
    ids: Strings | None = None  # without them, a record's id is its number
    weights: Array | None = None  # float64: how much each record counts in training
    vectors: Vectors | None = None  # used in place of the texts, which are then empty
    source_bytes: int = 0  # how much of its shard's size this batch stands for
    skipped_rows: int = 0
    table: Callable[[], dict[str, Cells]] | None = None  # gives a table's own columns, to be written back

    def __len__(self) -> int:
        return len(self.texts)

    def labels_of(self, rows: Array | slice = slice(None)) -> Coded:
        """The labels of some records, or of all. The batch must be from a labelled corpus."""
        assert self.labels is not None
        return Coded(self.labels.names, self.labels.codes[rows])


def positions(names: Sequence[str], among: Sequence[str]) -> Array:
    """Where each name stands in `among`, or -1."""
    position = {name: index for index, name in enumerate(among)}
    return np.array([position.get(name, -1) for name in names], np.int64)
