"""The part of the counts that tuning reads, laid out for reading it many times.

A feature's cells are kept in blocks of four neighbouring classes, so that one wide instruction does four things to
four classes. Common features come first, where they stay in the processor's cache together.
"""

from typing import NamedTuple, Self

import numpy as np

from bayesmill.counts import Counts
from bayesmill.kernel import Array, inline, kernel, prefetch
from bayesmill.kernel.lanes import LANES, WIDE, zeros
from bayesmill.methods.auto.documents import Documents
from bayesmill.methods.weights import commonness_of

_AHEAD = 16


class Excerpt(NamedTuple):
    spans: Array  # uint32 (items, 2): each item's first block and the one after its last; none for an unknown feature
    quartets: Array  # uint32: a block holds the classes from 4 times this on
    mass: Array  # float32 (blocks, LANES), in the counts' unit; 0 for an absent cell
    margins: Array  # float32 (blocks, WIDE): a class's four folds lie together; no rows if none are learned
    row_spans: Array  # as `spans`, for each feature of the counts

    @classmethod
    def of(cls, counts: Counts, documents: Documents, chosen: Array, has_margins: bool) -> Self:
        """For the chosen documents, which may be listed twice."""
        wanted, is_read = np.bincount(chosen) > 0, np.zeros(len(counts.keys), bool)
        _mark_rows(documents, wanted, is_read)
        rows = np.flatnonzero(is_read)
        rows = rows[np.argsort(~commonness_of(counts.document_frequency[rows]), kind="stable")]
        room = len(counts.classes)  # the system only provides the pages that get used
        quartets, mass, row_spans = (
            np.empty(room, np.uint32),
            zeros(room, LANES),
            np.zeros((len(is_read), 2), np.uint32),
        )
        blocks = _fill_blocks(counts.starts, counts.classes, counts.mass, rows, quartets, mass, row_spans)
        spans = np.zeros((len(documents.rows), 2), np.uint32)
        _find_spans(documents, wanted, row_spans, spans)
        return cls(spans, quartets[:blocks], mass[:blocks], zeros(blocks * has_margins, WIDE), row_spans)


@inline
def blocks_of(spans: Array, item: int) -> range:
    return range(np.uint64(spans[np.uint64(item), 0]), np.uint64(spans[np.uint64(item), 1]))


@inline
def prefetch_blocks(excerpt: Excerpt, item: int) -> None:
    """Start loading what an item to come will read."""
    coming = np.uint64(min(item + _AHEAD, len(excerpt.spans) - 1))
    first, last = int(np.int64(excerpt.spans[coming, 0])), int(np.int64(excerpt.spans[coming, 1])) - 1
    prefetch(excerpt.quartets, first)
    prefetch(excerpt.mass, LANES * first)
    prefetch(excerpt.mass, LANES * last)
    for block in range(first, first + 5):  # a fixed number, so that there is no branch to mispredict
        prefetch(excerpt.margins, WIDE * min(block, last))


@kernel
def _mark_rows(documents: Documents, wanted: Array, is_read: Array) -> None:
    for document in range(len(wanted)):
        if wanted[document]:
            for item in range(np.uint64(documents.starts[document]), np.uint64(documents.starts[document + 1])):
                is_read[documents.rows[item]] |= documents.frequency[item] > 0


@kernel
def _fill_blocks(
    starts: Array, classes: Array, cell_mass: Array, rows: Array, quartets: Array, mass: Array, row_spans: Array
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
            quartet = classes[cell] // LANES
            count, previous = count + (quartet != previous), quartet
            quartets[count - 1], mass[count - 1, classes[cell] % LANES] = quartet, cell_mass[cell]
        row_spans[row, 1] = count
    return count


@kernel
def _find_spans(documents: Documents, wanted: Array, row_spans: Array, spans: Array) -> None:
    for document in range(len(wanted)):
        if wanted[document]:
            for item in range(np.uint64(documents.starts[document]), np.uint64(documents.starts[document + 1])):
                row, is_known = documents.rows[item], np.uint32(documents.frequency[item] > 0)
                spans[item, 0], spans[item, 1] = row_spans[row, 0] * is_known, row_spans[row, 1] * is_known
