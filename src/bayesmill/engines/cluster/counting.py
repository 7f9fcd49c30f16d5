"""Counting on a cluster: what mappers emit, what reducers make of that, and what the submitter reads back."""

import itertools
import operator
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from bayesmill.corpus.records.batch import Batch
from bayesmill.counts import CountPlan, Counts, Total, add_up, budget_threshold
from bayesmill.counts.driver import partial_counts
from bayesmill.engines.cluster.work import Record, Results, packed, unpacked
from bayesmill.kernel import Int64Array
from bayesmill.progress import note

BUCKETS_A_REDUCER = 16  # a reducer holds one bucket of features at a time
_HEADING = (1 << 63) - 1  # the key of a reducer's first records, above every document frequency


class Heading(NamedTuple):
    """What a reducer says before its features."""

    frequencies: Int64Array
    cells: Int64Array  # of the features with each of those document frequencies
    input_bytes: int


@dataclass(frozen=True)
class Counting:
    """Partial counts, keyed by a bucket of features: classes play no part, so a huge one makes no slow reducer."""

    plan: CountPlan
    reducers: int
    memory: int  # bytes that a task's Python may use for counts

    def map(self, batches: Iterable[Batch], task: int) -> Iterator[Record]:
        for counts in partial_counts(self.plan, ([batch] for batch in batches), memory=self.memory):
            yield from self._records(counts)
            del counts  # before the next are counted

    def _records(self, counts: Counts) -> Iterator[Record]:
        buckets = BUCKETS_A_REDUCER * max(self.reducers, 1)
        sample = counts.sample
        for bucket, part in enumerate(counts.partition(buckets)):
            # The sample can outweigh the counts, so it is shared out too.
            share = sample.take(sample.items["hash"] % buckets == bucket)
            yield bucket, packed(replace(part, sample=share).to_bytes())

    def collect(self, results: Results) -> Counts:
        """The whole counts, cut to the plan's budget of cells."""
        if not self.reducers:
            counts = add_up(_counts(value) for _, value in results.read(iter))
            return counts.within(self.plan.max_cells)
        frequencies, cells, input_bytes = zip(*results.read(_heading), strict=True)
        note(f"  Largest reducer input: {max(input_bytes) / np.mean(input_bytes):.2f} times the mean")
        threshold = 1
        if self.plan.max_cells is not None:
            threshold = budget_threshold(np.concatenate(frequencies), np.concatenate(cells), self.plan.max_cells)
        parts = map(_counts, results.read(partial(_bands_reaching, threshold)))
        kept = add_up(part.select(part.document_frequency >= threshold) for part in parts)
        return replace(kept, budget_threshold=threshold)


def reduce_counts(records: Iterable[Record]) -> Iterator[Record]:
    """From partial counts sorted by bucket: a heading, the totals, then features in falling document frequency.

    Features come in bands of frequencies within a factor of two, each keyed by the highest that it can hold.
    """
    totals, histograms, bands, input_bytes = Total(), [], [], 0
    with tempfile.TemporaryFile() as spool:
        for _, bucket in itertools.groupby(records, operator.itemgetter(0)):
            total = Total()
            for _, value in bucket:
                input_bytes += len(value)
                total.add(_counts(value))
            counts = total.finish()
            totals.add(counts.take(np.arange(0)))
            histograms.append(counts.cell_histogram())
            features, bits = counts.features_alone(), np.frexp(counts.document_frequency)[1]
            for width in np.flatnonzero(np.bincount(bits)).tolist():
                band = packed(features.select(bits == width).to_bytes())
                bands.append(((1 << width) - 1, spool.tell(), spool.write(band)))
        frequencies, cells = map(np.concatenate, zip(*histograms, strict=True))
        frequencies, places = np.unique(frequencies, return_inverse=True)
        yield _HEADING, packed(Heading(frequencies, np.bincount(places, cells).astype(np.int64), input_bytes))
        yield _HEADING, packed(totals.finish().to_bytes())
        for highest, start, size in sorted(bands, reverse=True):
            spool.seek(start)
            yield highest, spool.read(size)


def _counts(value: bytes) -> Counts:
    return Counts.from_bytes(unpacked(value))


def _heading(records: Iterator[Record]) -> list[Heading]:
    return [unpacked(next(records)[1])]


def _bands_reaching(threshold: int, records: Iterator[Record]) -> Iterator[bytes]:
    next(records)
    return (value for _, value in itertools.takewhile(lambda record: record[0] >= threshold, records))
