"""One table of cells that all threads add to.

It is cut by key into parts with a lock each. Threads then seldom wait, each cell exists once however many threads
there are, and growing or sorting a part takes little extra memory.
"""

import threading
from functools import partial

import numpy as np

from bayesmill.counts import cells
from bayesmill.counts.cells import NAME_PADDING, Columns
from bayesmill.counts.memory import require_memory
from bayesmill.kernel import Array, aligned_zeros
from bayesmill.text import Run
from bayesmill.threads import in_order

_MOST_LOAD = 0.6
_STAGED_FEATURES = 1 << 15
_HUGE_PAGE = 2 << 20


def _new_slots(count: int) -> Array:
    """Aligned, so that a large table lies wholly on huge pages, which cost a sixth as much to get."""
    size = count * cells.CELL_BYTES
    require_memory(size)
    return aligned_zeros((count, 4), np.uint64, min(size, _HUGE_PAGE))


class _Part:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.slots = _new_slots(1 << 10)
        self.names = np.empty(1 << 13, np.uint8)
        self.used = np.zeros(2, np.int64)  # cells, and bytes of names

    def add(self, staged: Array, names: Array) -> None:
        staged = staged[: cells.add_at_home(staged, self.slots)]
        while True:
            room = int(len(self.slots) * _MOST_LOAD)
            staged = staged[cells.add_cells(staged, names, self.slots, self.names, self.used, room) :]
            if not len(staged):
                return
            if self.used[0] == room:
                size = len(self.slots) * (4 if self.slots.nbytes < _HUGE_PAGE else 2)
                old, self.slots = self.slots, _new_slots(size)
                cells.rehash(old, self.slots)
            else:
                old, self.names = self.names, np.empty(2 * len(self.names), np.uint8)
                self.names[: len(old)] = old

    def sort(self, labels: Array, skipped_bits: int) -> tuple[int, int, int]:
        count = int(self.used[0])
        bits = max(count, 2).bit_length()
        tallies = np.zeros(len(labels), np.uint32), np.zeros(1 << bits, np.uint32)
        features, name_bytes = cells.sort_cells(
            self.slots, labels, skipped_bits, bits, cells.new_cells(count), *tallies
        )
        return features, count, name_bytes + NAME_PADDING

    def emit(self, out: Columns, row: int, cell: int, byte: int) -> None:
        cells.emit_cells(self.slots[: self.used[0]], self.names, out, row, cell, byte)
        del self.slots, self.names


class Table:
    def __init__(self, jobs: int) -> None:
        self._jobs = jobs
        self._bits = max(4, (2 * jobs - 1).bit_length())
        self._parts = [_Part() for _ in range(1 << self._bits)]
        self._scratch = threading.local()

    @property
    def nbytes(self) -> int:
        return sum(part.slots.nbytes + part.names.nbytes for part in self._parts)

    def add_run(self, run: Run, labels: Array, scales: Array) -> None:
        """Add each document's values, times its scale, under its label."""
        staged, ends = self._staging(int(run.bags.starts[len(run)])), np.zeros(len(self._parts), np.int64)
        cells.stage_bags(run.tokens, run.bags, labels, scales, 64 - self._bits, staged, ends)
        self._add(staged, ends, run.tokens.text)

    def add_columns(self, columns: Columns, labels: Array) -> None:
        part_starts = np.arange(1, len(self._parts), dtype=np.uint64) << np.uint64(64 - self._bits)
        for first in range(0, len(columns.keys), _STAGED_FEATURES):
            end = min(first + _STAGED_FEATURES, len(columns.keys))
            starts = columns.starts[first : end + 1] - columns.starts[first]
            staged = self._staging(int(starts[-1]))
            cells.stage_columns(columns, first, end, labels, staged)
            ends = starts[np.append(columns.keys[first:end].searchsorted(part_starts), end - first)]
            self._add(staged, ends, columns.names)

    def finish(self, labels: Array) -> Columns:
        """Empty the table into columns, with label l renamed `labels[l]`."""
        sizes = list(in_order((partial(part.sort, labels, self._bits) for part in self._parts), self._jobs))
        places = np.cumsum([(0, 0, 0), *sizes], axis=0).tolist()
        features, count, name_bytes = places[-1]
        out = Columns(
            keys=np.empty(features, np.uint64),
            starts=np.empty(features + 1, np.int64),
            classes=np.empty(count, np.int32),
            mass=np.empty(count, np.int64),
            documents=np.empty(count, np.int64),
            names=np.empty(name_bytes, np.uint8),
            name_starts=np.empty(features, np.int64),
            name_ends=np.empty(features, np.int64),
        )
        out.starts[-1] = count
        emits = (partial(part.emit, out, *place) for part, place in zip(self._parts, places, strict=False))
        list(in_order(emits, self._jobs))
        return out

    def _staging(self, count: int) -> Array:
        if len(getattr(self._scratch, "cells", ())) <= count:
            self._scratch.cells = cells.new_cells(2 * count + 1)
        staged: Array = self._scratch.cells
        return staged

    def _add(self, staged: Array, ends: Array, names: Array) -> None:
        bounds = [0, *ends.tolist()]
        waiting = [(part, staged[a:b]) for part, a, b in zip(self._parts, bounds, bounds[1:], strict=False) if b > a]
        while waiting:
            # A busy part is put off while another is free.
            part, share = waiting.pop(next((i for i, (p, _) in enumerate(waiting) if not p.lock.locked()), 0))
            with part.lock:
                part.add(share, names)
