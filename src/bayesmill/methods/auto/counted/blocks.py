"""The part of the counts that tuning reads, laid out for reading it many times.

A feature's cells are kept in blocks of four neighbouring classes, so that one wide instruction does four things to
four classes. Common features come first, where they stay in the processor's cache together.
"""

from typing import NamedTuple, Self

import numpy as np

from bayesmill.counts import Counts
from bayesmill.kernel import BoolArray, Float32Array, Int32Array, Int64Array, UInt32Array, inline, kernel, prefetch
from bayesmill.kernel.lanes import LANES, zeros
from bayesmill.methods.auto.documents import Documents
from bayesmill.methods.weights import commonness_of

_AHEAD = 16


class BlockedCounts(NamedTuple):
    spans: UInt32Array  # (items, 2): each item's first block and the one after its last; none for an unknown feature
    block_ids: UInt32Array  # a block holds the classes from 4 times this on
    mass: Float32Array  # (blocks, LANES), in the counts' unit; 0 for an absent cell

    @classmethod
    def of(cls, counts: Counts, documents: Documents, chosen: Int64Array) -> Self:
        """For the chosen documents."""
        wanted, is_read = np.bincount(chosen) > 0, np.zeros(len(counts.keys), bool)
        _mark_rows(documents, wanted, is_read)
        rows = np.flatnonzero(is_read)
        rows = rows[np.argsort(~commonness_of(counts.document_frequency[rows]), kind="stable")]
        room = len(counts.classes)  # the system only provides the pages that get used
        block_ids, mass, row_spans = (
            np.empty(room, np.uint32),
            zeros(room, LANES),
            np.zeros((len(is_read), 2), np.uint32),
        )
        blocks = _fill_blocks(counts.starts, counts.classes, counts.mass, rows, block_ids, mass, row_spans)
        spans = np.zeros((len(documents.rows), 2), np.uint32)
        _find_spans(documents, wanted, row_spans, spans)
        return cls(spans, block_ids[:blocks], mass[:blocks])


@inline
def blocks_of(spans: UInt32Array, item: int) -> range:
    return range(np.uint64(spans[np.uint64(item), 0]), np.uint64(spans[np.uint64(item), 1]))


@inline
def prefetch_blocks(blocked: BlockedCounts, item: int) -> None:
    """Start loading what an item to come will read."""
    coming = np.uint64(min(item + _AHEAD, len(blocked.spans) - 1))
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
    starts: Int64Array,
    classes: Int32Array,
    cell_mass: Int64Array,
    rows: Int64Array,
    block_ids: UInt32Array,
    mass: Float32Array,
    row_spans: UInt32Array,
) -> int:
    count = 0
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
    return count


@kernel
def _find_spans(documents: Documents, wanted: BoolArray, row_spans: UInt32Array, spans: UInt32Array) -> None:
    for document in range(len(wanted)):
        if wanted[document]:
            for item in range(np.uint64(documents.starts[document]), np.uint64(documents.starts[document + 1])):
                row, is_known = documents.rows[item], np.uint32(documents.frequency[item] > 0)
                spans[item, 0], spans[item, 1] = row_spans[row, 0] * is_known, row_spans[row, 1] * is_known
