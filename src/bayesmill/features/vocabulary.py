"""Finds features by their keys."""

from typing import NamedTuple, Self

import numpy as np

from bayesmill.kernel import Array, aligned_zeros, inline, kernel, prefetch
from bayesmill.text.buffers import Allocator

HALF = np.uint64(32)
LOW_HALF = np.uint64((1 << 32) - 1)
_LAST_KEY = np.uint64((1 << 64) - 1)
_SLOTS_A_KEY = 2
_SPARE_SLOTS = 4
_LINE = 8  # words in a cache line
_AHEAD = np.uint64(128)  # how many entries ahead to prefetch: enough to cover a trip to memory
_ONE, _TWO = np.uint64(1), np.uint64(2)


class Projection(NamedTuple):
    """Documents as sparse vectors over a vocabulary. Document d has the items from `starts[d]` to `starts[d + 1]`."""

    starts: Array  # int64
    rows: Array  # uint32: the feature's place in the vocabulary
    entries: Array  # uint32: its place in the bags, which leads to its tokens
    values: Array  # float64
    cells: Array  # uint64: where its cells end << 32 | where they start, if the vocabulary was told

    @classmethod
    def of_size(cls, documents: int, items: int, empty: Allocator = np.empty) -> Self:
        columns = (empty(items + 1, dtype) for dtype in (np.uint32, np.uint32, np.float64, np.uint64))
        return cls(np.empty(documents + 1, np.int64), *columns)


class Vocabulary(NamedTuple):
    """A hash table that keeps its keys in order, so that it is built in one sweep and a search stops at a larger key.

    Trips to memory are what scoring costs, so a slot holds all that scoring needs: the key, then
    `row << 32 | first cell`. An empty slot repeats the next full one, so a row's cells end where the next slot's start.
    """

    slots: Array  # uint64, two for each slot
    homes: int  # keys are spread over this many slots, and may spill past them
    size: int
    importance: Array  # a float for each key, or empty

    @classmethod
    def of(cls, keys: Array, importance: Array | None = None, starts: Array | None = None) -> Self:
        """The keys must be sorted."""
        homes = len(keys) * _SLOTS_A_KEY + 1
        slots = aligned_zeros((2 * (homes + len(keys) + 2 * _SPARE_SLOTS),), np.uint64, 64)
        starts = np.zeros(len(keys) + 1, np.uint32) if starts is None else starts
        used = _fill_slots(keys, starts, np.uint64(homes), slots)
        return cls(slots[:used], homes, len(keys), np.empty(0) if importance is None else importance)

    def find(self, keys: Array) -> Array:
        """Each key's row, or -1."""
        count = len(keys)
        rows, found = Projection.of_size(1, count), np.full(count, -1, np.int64)
        project(self, np.array([0, count]), 1, np.array(keys, np.uint64), np.ones(count), rows)
        found[rows.entries[: rows.starts[1]]] = rows.rows[: rows.starts[1]]
        return found


@kernel
def project(vocabulary: Vocabulary, starts: Array, documents: int, keys: Array, values: Array, out: Projection) -> None:
    """Keep the known features, and multiply their values by their importance."""
    slots, homes, size = vocabulary.slots, np.uint64(vocabulary.homes), np.uint64(vocabulary.size)
    total, count = np.uint64(starts[documents]), np.uint64(0)
    for entry in range(min(_AHEAD, total)):
        _prefetch_home(slots, keys[entry], homes)
    for document in range(documents):
        out.starts[document] = count
        for entry in range(np.uint64(starts[document]), np.uint64(starts[document + 1])):
            _prefetch_home(slots, keys[min(entry + _AHEAD, total - _ONE)], homes)
            key = keys[entry]
            at = _home(key, homes)
            at += _TWO * (np.uint64(slots[at] < key) + np.uint64(slots[at + _TWO] < key))  # most searches, unbranched
            while slots[at] < key:
                at += _TWO
            place, following = slots[at + _ONE], slots[at + _TWO + _ONE]
            out.rows[count], out.entries[count], out.values[count] = place >> HALF, entry, values[entry]
            out.cells[count] = following << HALF | place & LOW_HALF
            count += np.uint64((slots[at] == key) & (place >> HALF < size))
    out.starts[documents] = count
    if len(vocabulary.importance):
        for item in range(count):
            out.values[item] *= vocabulary.importance[out.rows[item]]


@inline
def _home(key: np.uint64, homes: np.uint64) -> np.uint64:
    return ((key >> HALF) * homes >> HALF) * _TWO


@inline
def _prefetch_home(slots: Array, key: np.uint64, homes: np.uint64) -> None:
    """And the next line: few searches reach it, but each that had to wait for it would cost as much as twenty."""
    prefetch(slots, np.int64(_home(key, homes)))
    prefetch(slots, np.int64(_home(key, homes)) + _LINE)


@kernel
def _fill_slots(keys: Array, starts: Array, homes: np.uint64, slots: Array) -> int:
    """Returns how much of `slots` is in use. Unsorted keys only make wrong answers."""
    free = np.uint64(0)
    for row in range(len(keys) + 1):
        key, place = keys[row] if row < len(keys) else _LAST_KEY, np.uint64(row) << HALF | np.uint64(starts[row])
        at, free = free, max(free, _home(key, homes)) + _TWO
        while True:  # writing too many, which the next key writes over, saves guessing how many
            for _ in range(_SPARE_SLOTS):
                slots[at], slots[at + _ONE] = key, place
                at += _TWO
            if at >= free + (_TWO * _TWO if row == len(keys) else np.uint64(0)):
                break
    return int(np.int64(at))
