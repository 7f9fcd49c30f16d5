"""Counting on a cluster: what mappers emit, what reducers make of that, and what the submitter reads back."""

import itertools
import math
import operator
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, Self

import numpy as np

from bayesmill.corpus.records.batch import Batch
from bayesmill.counts import CountPlan, Counts, Total, examples
from bayesmill.counts.buckets import as_buckets, sum_bucket, within_budget
from bayesmill.counts.counts import joint_histogram
from bayesmill.counts.driver import partial_counts
from bayesmill.counts.examples import ExampleLimits, Examples
from bayesmill.counts.spool import Spool
from bayesmill.engines.cluster.work import Record, Task, packed, unpacked
from bayesmill.kernel import Int64Array
from bayesmill.progress import note
from bayesmill.threads import core_count

BUCKETS_A_REDUCER = 16  # a reducer holds one bucket of features at a time
EXAMPLE_MARGIN = 1.5  # how many times its share of the examples' budget a task keeps
_HEADING = (1 << 63) - 1  # the key of a reducer's first record
_TOTALS = _HEADING - 1  # that of its totals and examples, above every document frequency


class Heading(NamedTuple):
    """What a reducer says before its features."""

    frequencies: Int64Array
    cells: Int64Array  # of the features with each of those document frequencies
    input_bytes: int


@dataclass(frozen=True)
class KeyRange:
    """A view of a job's results: the values of the records with these keys. A reducer's keys fall."""

    least: int = 0
    most: int = _HEADING

    def __call__(self, records: Iterator[Record]) -> Iterator[bytes]:
        reaching = itertools.takewhile(lambda record: record[0] >= self.least, records)
        return (value for key, value in reaching if key <= self.most)


class CountResults(Protocol):
    """What counting needs of `Results`. A DataFrame can give it too."""

    def read(self, view: KeyRange) -> Iterator[bytes]: ...


@dataclass(frozen=True)
class Counting:
    """Partial counts, keyed by a bucket of features: classes play no part, so a huge one makes no slow reducer."""

    plan: CountPlan
    reducers: int
    memory: int  # bytes that a task's Python may use for counts
    example_allowance: float = math.inf  # for all the tasks together

    def map(self, batches: Iterable[Batch], task: Task) -> Iterator[Record]:
        plan = self.plan
        if self.example_allowance < math.inf:
            plan = replace(plan, example_limits=ExampleLimits(self.example_allowance * task.share))
        buckets = BUCKETS_A_REDUCER * max(self.reducers, 1)
        for counts in partial_counts(plan, ([batch] for batch in batches), memory=self.memory):
            yield from enumerate(map(packed, as_buckets(counts, buckets)))
            del counts  # before the next are counted

    def run(self, submit: Callable[[Self], AbstractContextManager[CountResults]]) -> Counts:
        """The whole counts, from one job. Each task keeps a little more than its share of the examples.

        If a task had more text than its share of the input suggested, it has dropped some that the budget has room
        for. The summed histogram shows that, and gives a second job the exact cutoff.
        """
        with submit(replace(self, example_allowance=EXAMPLE_MARGIN * examples.BUDGET)) as results:
            counts = self.collect(results)
        if (cutoff := counts.examples.exact_cutoff) == counts.examples.cutoff:
            return counts
        del counts
        note(
            "The text is spread unevenly over the tasks, so it is counted once more to choose the texts to learn from."
        )
        with submit(replace(self, plan=replace(self.plan, example_limits=ExampleLimits(cutoff=cutoff)))) as results:
            return self.collect(results)

    def collect(self, results: CountResults) -> Counts:
        """The whole counts, cut to the plan's budget of cells."""
        if not self.reducers:
            return sum_bucket(map(unpacked, results.read(KeyRange()))).within(self.plan.max_cells)
        frequencies, cells, input_bytes = zip(*map(unpacked, results.read(KeyRange(_HEADING))), strict=True)
        note(f"  Largest reducer input: {max(input_bytes) / np.mean(input_bytes):.2f} times the mean")

        def read(least: int) -> Iterator[Counts]:
            return (Counts.from_bytes(unpacked(value)) for value in results.read(KeyRange(least, _TOTALS)))

        return within_budget(list(zip(frequencies, cells, strict=True)), read, self.plan.max_cells, core_count())


def reduce_counts(records: Iterable[Record]) -> Iterator[Record]:
    """From partial counts sorted by bucket: a heading, the totals, the examples, then the features.

    Those come in falling bands of document frequencies within a factor of two, each keyed by the highest it can hold.
    """
    totals, histograms, bands, input_bytes = Total(), [], [], 0

    def set_aside(key: int, counts: Counts) -> None:
        bands.append((key, spool.put(packed(counts.to_bytes()))))

    def tallied(record: Record) -> bytes:
        nonlocal input_bytes
        input_bytes += len(record[1])
        value: bytes = unpacked(record[1])
        return value

    with Spool() as spool:
        for _, bucket in itertools.groupby(records, operator.itemgetter(0)):
            counts = sum_bucket(map(tallied, bucket))
            features, bits = counts.features_alone(), np.frexp(counts.document_frequency)[1]
            totals.add(replace(counts.take(np.arange(0)), examples=Examples()))
            if len(counts.examples.sample()) or counts.examples.costs.any():
                set_aside(_TOTALS, replace(features.take(np.arange(0)), examples=counts.examples))
            histograms.append(counts.cell_histogram())
            for width in np.flatnonzero(np.bincount(bits)).tolist():
                set_aside((1 << width) - 1, features.select(bits == width))
        yield _HEADING, packed(Heading(*joint_histogram(histograms), input_bytes))
        yield _TOTALS, packed(totals.finish().to_bytes())
        for highest, read in sorted(bands, key=operator.itemgetter(0), reverse=True):
            yield highest, read()
