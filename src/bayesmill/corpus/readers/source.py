"""A file to be read, and the independent pieces that it is read in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Protocol, Self
from urllib.parse import unquote

from bayesmill.corpus.options import ReadOptions
from bayesmill.corpus.readers.description import NO_COLUMNS, ColumnNames, Observer
from bayesmill.corpus.records.batch import RECORD_LIMIT, Batch
from bayesmill.corpus.storage import shown
from bayesmill.corpus.suffixes import suffix_of
from bayesmill.errors import BayesmillError

SHARD_BYTES = 4 << 20
BATCH_BYTES = 4 << 20
FILES_A_SHARD = 2048
TOO_LONG = f"the record is longer than the limit of {RECORD_LIMIT >> 20} MiB: cut it into smaller ones"

PARTITION = re.compile(r"(\w+)=(.*)")
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class Shard(Protocol):
    """A picklable piece of a corpus, which any thread or cluster task can read by itself."""

    @property
    def size(self) -> int:
        """Bytes of input; 0 if not known."""

    def batches(self, located: bool = False) -> Iterator[Batch]:
        """With `located`, records that have no id get their file and place as one."""


@dataclass(frozen=True)
class Source:
    """A file of records, and how the user wants it read."""

    path: str
    size: int | None  # None for a stream, which can be read only once
    options: ReadOptions
    labelled: bool
    copy_of: str | None = None  # the stream that this temporary file holds
    label: str | None = None  # of all its records, if the file is a class
    remembered: ColumnNames = NO_COLUMNS  # a model's columns, to be used if the file has them
    whole_rows: bool = False  # whether batches keep all the columns of any table, to be written back
    keeps_ids: bool = False  # whether labelled batches keep a table's id column
    observer: Observer | None = field(default=None, compare=False)

    @property
    def unobserved(self) -> Self:
        """For all shards but the first, so that what is reported does not depend on which thread is quickest."""
        return replace(self, observer=None)

    @property
    def name(self) -> str:
        return shown(self.copy_of or self.path)

    @property
    def suffix(self) -> str:
        return suffix_of(self.copy_of or self.path)

    @property
    def partitions(self) -> dict[str, str]:
        """The columns that `key=value` folders around the file stand for, or else the class that it is."""
        if self.label:
            return {"label": self.label}
        found: dict[str, str] = {}
        for folder in reversed(PurePath(self.copy_of or self.path).parent.parts):
            if not (match := PARTITION.fullmatch(folder)):
                break
            found = {match[1]: "" if match[2] == _HIVE_NULL else unquote(match[2])} | found
        return found

    def error(self, problem: str, place: str = "") -> BayesmillError:
        return BayesmillError(f"{self.name}, {place}: {problem}" if place else f"{self.name}: {problem}")
