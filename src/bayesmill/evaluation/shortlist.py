"""The few records of a corpus that rank highest, found in one pass and in memory that does not follow the corpus."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from bayesmill.corpus.records.batch import Batch, Coded, Strings
from bayesmill.kernel import Float64Array, UInt64Array


class Record(NamedTuple):
    priority: float
    position: int  # in the corpus, from 0
    key: int | None  # of the records with one key, only the first in rank is kept
    id: str | None
    text: str
    labels: tuple[str, ...]

    @property
    def name(self) -> str | int:
        return self.position if self.id is None else self.id


@dataclass(frozen=True)
class Shortlist:
    """To be summed in the corpus's order, which numbers the records and settles ties."""

    size: int
    records: list[Record]  # the highest priority first
    seen: int  # records of the corpus

    @classmethod
    def of(cls, size: int, batch: Batch, priorities: Float64Array, keys: UInt64Array | None = None) -> Self:
        """A record whose priority is minus infinity is never listed."""
        rows = np.flatnonzero(priorities > -np.inf)
        rows = rows[np.argsort(-priorities[rows], kind="stable")]
        if keys is not None:
            rows = rows[np.sort(np.unique(keys[rows], return_index=True)[1])]
        rows = rows[:size]
        nothing = [None] * len(rows)
        records = map(
            Record,
            priorities[rows].tolist(),
            rows.tolist(),
            nothing if keys is None else keys[rows].tolist(),
            nothing if batch.ids is None else batch.ids.take(rows).tolist(),
            batch.texts.take(rows).tolist(),
            [()] * len(rows) if batch.labels is None else (tuple(sorted(own)) for own in batch.labels_of(rows).lists()),
        )
        return cls(size, list(records), len(batch))

    def __add__(self, later: Self) -> Self:
        floor = self.records[-1].priority if len(self.records) == self.size else -np.inf
        new = [
            record._replace(position=self.seen + record.position) for record in later.records if record.priority > floor
        ]
        kept: dict[object, Record] = {}
        for record in sorted(self.records + new, key=lambda record: -record.priority):
            kept.setdefault(record.position if record.key is None else record.key, record)
        return type(self)(self.size, list(kept.values())[: self.size], self.seen + later.seen)


def batch_of(records: list[Record]) -> Batch:
    return Batch(Strings.of(record.text for record in records), Coded.of_lists([record.labels for record in records]))
