"""One table of cells that all threads add to.

It is cut by key into parts with a lock each. Threads then seldom wait, each cell exists once however many threads
there are, and growing or sorting a part takes little extra memory.
"""

import itertools
import mmap
import sys
import threading
from contextlib import suppress
from functools import partial

import numpy as np

from bayesmill.corpus.records.strings import COPY_PADDING
from bayesmill.counts import cells
from bayesmill.counts.cells import CountArrays, Postings
from bayesmill.features import Run
from bayesmill.kernel import Float64Array, Int64Array, UInt8Array, UInt64Array, aligned_zeros
from bayesmill.threads import run_all

_MOST_LOAD = 0.7  # fuller tables are markedly slower
_NEARLY_FULL = 0.9  # of that
_LEAST_STAGED = 1 << 18  # cells
_CACHE_LINE = 64
_HUGE_PAGE = 2 << 20
_FINISHING = 1.5  # times its size: the counts are made while a table's parts are sorted and freed


def _zeros(size: int) -> UInt8Array:
    """Large ones are mapped, so that they go back to the system when freed, which malloc does not promise. They are
    aligned, so that they lie wholly on huge pages, which cost a sixth as much to get."""
    if size < _HUGE_PAGE:
        return aligned_zeros((size,), np.uint8, _CACHE_LINE)
    pages = mmap.mmap(-1, size + _HUGE_PAGE, access=mmap.ACCESS_COPY)
    if sys.platform == "linux":
        with suppress(OSError):  # a system without huge pages
            pages.madvise(mmap.MADV_HUGEPAGE)
    memory = np.frombuffer(pages, np.uint8)
    return memory[-memory.ctypes.data % _HUGE_PAGE :][:size]


def _new_slots(count: int) -> UInt64Array:
    return _zeros(count * cells.CELL_BYTES).view(np.uint64).reshape(count, -1)


class _Part:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.slots = _new_slots(1 << 10)
        self.names = np.empty(1 << 13, np.uint8)
        self.used = np.array([0, 0, len(self.slots) * _MOST_LOAD], np.int64)  # as `add_staged` takes it

    @property
    def load(self) -> float:
        """As a share of the most."""
        return float(self.used[0] / self.used[2])

    def add(self, staged: UInt64Array, names: UInt8Array) -> None:
        while len(staged := staged[slice(*cells.add_staged(staged, names, self.slots, self.names, self.used))]):
            if self.load == 1:
                self.grow()
            else:
                full, self.names = self.names, _zeros(2 * len(self.names))
                self.names[: len(full)] = full

    def grow(self) -> None:
        size = len(self.slots) * (4 if self.slots.nbytes < _HUGE_PAGE else 2)
        old, self.slots, self.used[2] = self.slots, _new_slots(size), size * _MOST_LOAD
        cells.rehash(old, self.slots)

    def sort(self, labels: Int64Array, skipped_bits: int) -> tuple[int, int, int]:
        count = int(self.used[0])
        bits = max(count, 2).bit_length()
        tallies = np.zeros(len(labels), np.uint32), np.zeros(1 << bits, np.uint32)
        features, name_bytes = cells.sort_cells(
            self.slots, labels, skipped_bits, bits, cells.new_cells(count), *tallies
        )
        return features, count, name_bytes + COPY_PADDING

    def emit(self, out: CountArrays, row: int, cell: int, byte: int) -> None:
        cells.emit_cells(self.slots[: self.used[0]], self.names, out, row, cell, byte)
        del self.slots, self.names


class CellTable:
    def __init__(self, jobs: int) -> None:
        self._jobs = jobs
        self._bits = max(4, (jobs - 1).bit_length())  # no more, since adding to each part takes the GIL
        self._parts = [_Part() for _ in range(1 << self._bits)]
        self._scratch = threading.local()

    @property
    def nbytes(self) -> int:
        return sum(part.slots.nbytes + part.names.nbytes for part in self._parts)

    def __len__(self) -> int:
        return sum(int(part.used[0]) for part in self._parts)

    def peak_bytes(self, new_cells: int) -> int:
        """What it may take to add so many cells and then finish. The parts are alike, so they all grow at once."""
        growth, room = 1, _MOST_LOAD * sum(len(part.slots) for part in self._parts)
        while len(self) + new_cells > growth * room:
            growth *= 2
        return int(_FINISHING * growth * self.nbytes)

    def add_run(self, run: Run, postings: Postings, scales: Float64Array) -> None:
        """Add the postings' values, times their documents' scales."""
        reached = np.cumsum(np.diff(run.bags.starts)[postings.documents])
        # With many labels a document, postings are staged in pieces of about the size of the bags.
        step = max(int(run.bags.starts[-1]), _LEAST_STAGED)
        cuts = reached.searchsorted(np.arange(step, reached[-1], step), "right").tolist()
        for first, end in itertools.pairwise([0, *cuts, len(reached)]):
            self._add_staged(run, postings.take(slice(first, end)), scales, min(2 * step, int(reached[-1])))

    def _add_staged(self, run: Run, postings: Postings, scales: Float64Array, most_cells: int) -> None:
        staged, ends = self._staging(most_cells), np.zeros(len(self._parts), np.int64)
        cells.stage_bags(run.tokens, run.bags, postings, scales, 64 - self._bits, staged, ends)
        bounds = [0, *ends.tolist()]
        waiting = [(part, staged[a:b]) for part, a, b in zip(self._parts, bounds, bounds[1:], strict=False) if b > a]
        while waiting:
            # A busy part is put off while there is other work.
            free = next((place for place, (part, _) in enumerate(waiting) if not part.lock.locked()), None)
            if free is None and self._grow_another(len(waiting[0][0].slots)):
                continue
            part, share = waiting.pop(free or 0)
            with part.lock:
                part.add(share, run.tokens.text)

    def _grow_another(self, slots: int) -> bool:
        """The parts fill alike. Once one has so many slots, the others would soon grow too, but one after another."""
        for part in self._parts:
            if len(part.slots) < slots and not part.lock.locked():
                with part.lock:
                    if part.load > _NEARLY_FULL:
                        part.grow()
                        return True
        return False

    def finish(self, labels: Int64Array) -> CountArrays:
        """Empty the table into columns, with label l renamed `labels[l]`."""
        sizes = run_all((partial(part.sort, labels, self._bits) for part in self._parts), self._jobs)
        places = np.cumsum([(0, 0, 0), *sizes], axis=0).tolist()
        out = CountArrays.of_size(*places[-1])
        out.starts[-1] = len(out.classes)
        emits = (partial(part.emit, out, *place) for part, place in zip(self._parts, places, strict=False))
        run_all(emits, self._jobs)
        return out

    def _staging(self, count: int) -> UInt64Array:
        if len(getattr(self._scratch, "cells", ())) <= count:
            self._scratch.cells = cells.new_cells(2 * count + 1)
        staged: UInt64Array = self._scratch.cells
        return staged
