"""Counts that are too many for one memory are cut into buckets of features, which are added up one at a time.

A cluster's mappers send their buckets to its reducers. One machine writes them to a temporary file.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from bayesmill.corpus.records.strings import as_lines
from bayesmill.counts.addition import Total, add_up, require_room
from bayesmill.counts.counts import Counts, Histogram, budget_threshold, joint_histogram
from bayesmill.counts.memory import NotEnoughMemoryError, release_memory
from bayesmill.counts.spool import Spool
from bayesmill.threads import in_order, run_all

_SPILLED_BUCKETS = 128


def as_buckets(counts: Counts, buckets: int) -> Iterator[bytes]:
    return in_order((part.to_bytes for part in counts.partition(buckets)), counts.jobs)


def sum_bucket(values: Iterable[bytes]) -> Counts:
    """Only one value at a time is held beside the sum."""
    total = Total()
    for value in values:
        total.add(Counts.from_bytes(value))
    return total.finish()


def within_budget(
    histograms: Sequence[Histogram], read: Callable[[int], Iterable[Counts]], max_cells: int | None, jobs: int
) -> Counts:
    """The whole counts, from summed buckets. The features that the budget drops are never all in memory.

    Args:
        histograms: Of all the buckets' cells.
        read: Gives the buckets. It may leave out features with less than the document frequency that it is given.
        max_cells: The budget, if any.
        jobs: How many threads may add.
    """
    frequencies, cells = joint_histogram(histograms)
    threshold = 1 if max_cells is None else budget_threshold(frequencies, cells, max_cells)
    all_cells, parts, held_cells, held = int(cells[frequencies >= threshold].sum()), [], 0, 0
    for part in read(threshold):
        kept = part.select(part.document_frequency >= threshold)
        parts.append(replace(kept, names=as_lines(kept.names)))
        held_cells, held = held_cells + len(kept.classes), held + parts[-1].feature_bytes
        require_room(all_cells, 2 * held * all_cells // max(held_cells, 1) - held)  # for the parts, and their sum
    whole = add_up(parts, jobs)
    del parts
    release_memory()
    return replace(whole, budget_threshold=threshold)


def spilled_sum(parts: Iterable[Counts], max_cells: int | None, jobs: int, keeps_all: bool = False) -> Counts:
    """The parts' sum within a budget of cells, by way of a temporary file. Each part is let go before the next."""

    def reduce(bucket: Iterable[Callable[[], bytes]]) -> tuple[Histogram, Callable[[], Counts]]:
        counts = sum_bucket(read() for read in bucket)
        return counts.cell_histogram(), spool.put(counts)

    with Spool() as spool:
        spills = []
        for counts in parts:
            spills.append(list(map(spool.put, as_buckets(counts, _SPILLED_BUCKETS))))
            del counts
            release_memory()
        histograms, sums = zip(*run_all((partial(reduce, own) for own in zip(*spills, strict=True)), jobs), strict=True)
        collect = partial(within_budget, histograms, lambda _: in_order(sums, jobs), jobs=jobs)
        if keeps_all:
            with suppress(NotEnoughMemoryError):
                return collect(None)
        return collect(max_cells)
