"""The part of the counts that tuning reads, laid out for reading it many times.

A feature's cells are kept in blocks of four neighbouring classes, so that one wide instruction does four things to
four classes. Common features come first, where they stay in the processor's cache together.
"""

from functools import partial
from typing import NamedTuple, Self

import numpy as np

from bayesmill.counts import Counts
from bayesmill.kernel import BoolArray, Float32Array, Int32Array, Int64Array, UInt32Array, inline, kernel, prefetch
from bayesmill.kernel.lanes import LANES, padded, zeros
from bayesmill.methods.auto.documents import Documents
from bayesmill.methods.weights import commonness_of
from bayesmill.threads import run_all, slices

_AHEAD = 16
_ROWS_AT_ONCE = 1 << 15


class BlockedCounts(NamedTuple):
    spans: UInt32Array  # (features, 2): each one's first block and the one after its last
    block_ids: UInt32Array  # a block holds the classes from 4 times this on
    mass: Float32Array  # (blocks, LANES), in the counts' unit; 0 for an absent cell

    @classmethod
    def of(cls, counts: Counts, documents: Documents, chosen: Int64Array, jobs: int) -> Self:
        """For the chosen documents."""
        wanted, is_read = np.bincount(chosen) > 0, np.zeros(len(counts.keys), bool)
        _mark_rows(documents, wanted, is_read)
        rows = np.flatnonzero(is_read)
        rows = rows[np.argsort(~commonness_of(counts.document_frequency[rows]), kind="stable")]
        rooms = np.minimum(counts.starts[rows + 1] - counts.starts[rows], padded(len(counts.labels)) // LANES)
        firsts = np.append(0, rooms.cumsum())  # each part begins after all that those before it could need
        blocked = cls(np.zeros((len(is_read), 2), np.uint32), np.empty(firsts[-1], np.uint32), zeros(firsts[-1], LANES))
        fill = partial(_fill_blocks, counts.starts, counts.classes, counts.mass, blocked)
        run_all((partial(fill, rows[own], firsts[own.start]) for own in slices(len(rows), _ROWS_AT_ONCE)), jobs)
        return blocked


@inline
def blocks_of(blocked: BlockedCounts, row: np.uint32) -> range:
    return range(np.uint64(blocked.spans[row, 0]), np.uint64(blocked.spans[row, 1]))


@inline
def prefetch_blocks(blocked: BlockedCounts, rows: UInt32Array, item: int) -> None:
    """Start loading what items to come will read."""
    prefetch(blocked.spans, 2 * np.int64(rows[np.uint64(min(item + 2 * _AHEAD, len(rows) - 1))]))
    coming = rows[np.uint64(min(item + _AHEAD, len(rows) - 1))]
    first, last = int(np.int64(blocked.spans[coming, 0])), int(np.int64(blocked.spans[coming, 1])) - 1
    prefetch(blocked.block_ids, first)
    prefetch(blocked.mass, LANES * first)
    prefetch(blocked.mass, LANES * last)


@kernel
def _mark_rows(documents: Documents, wanted: BoolArray, is_read: BoolArray) -> None:
    for document in range(len(wanted)):
        if wanted[document]:
            for item in range(np.uint64(documents.starts[document]), np.uint64(documents.starts[document + 1])):
                is_read[documents.rows[item]] |= documents.frequency[item] > 0


@kernel
def _fill_blocks(
    starts: Int64Array, classes: Int32Array, cell_mass: Int64Array, out: BlockedCounts, rows: Int64Array, count: int
) -> None:
    row_spans, block_ids, mass = out
    for place in range(len(rows)):
        prefetch(starts, rows[min(place + 2 * _AHEAD, len(rows) - 1)])
        coming = starts[rows[min(place + _AHEAD, len(rows) - 1)]]
        prefetch(classes, coming)
        prefetch(cell_mass, coming)
        row, previous = rows[place], -1
        row_spans[row, 0] = count
        for cell in range(starts[row], starts[row + 1]):
            block_id = classes[cell] // LANES
            count, previous = count + (block_id != previous), block_id
            block_ids[count - 1], mass[count - 1, classes[cell] % LANES] = block_id, cell_mass[cell]
        row_spans[row, 1] = count
