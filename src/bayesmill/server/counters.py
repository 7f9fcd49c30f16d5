"""Counters that any process can add up. Each worker keeps its own in a mapped file, so counting takes no lock.

The file holds the numbers, and after them a line of JSON for each row, with its key and its place.
prometheus_client's multiprocess mode works alike, but takes a lock and a system call for each addition.
"""

import json
import mmap
import tempfile
from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from bayesmill.kernel import Float64Array

_NUMBERS = 1 << 14
_BYTES = 8 * _NUMBERS


class Counters:
    """Rows of numbers, by key. Only one thread may use it."""

    def __init__(self, folder: Path) -> None:
        self._file = tempfile.NamedTemporaryFile(buffering=0, suffix=".counters", dir=folder, delete=False)  # noqa: SIM115
        self._file.write(bytes(_BYTES))
        self._mapped = mmap.mmap(self._file.fileno(), _BYTES)
        self._free = memoryview(self._mapped).cast("d")
        self.rows: dict[Hashable, memoryview[float]] = {}

    def add_row(self, key: tuple[str | int, ...], width: int) -> "memoryview[float]":
        start = _NUMBERS - len(self._free)
        try:
            self._file.write(b"\n" + json.dumps([key, start, start + width]).encode())
        except OSError:  # a full disk must not fail the request; the next one tries again
            return memoryview(bytearray(8 * width)).cast("d")
        self.rows[key], self._free = self._free[:width], self._free[width:]
        return self.rows[key]

    def close(self) -> None:
        """Windows removes no file that is open or mapped."""
        for view in self._free, *self.rows.values():
            view.release()
        self._mapped.close()
        self._file.close()


def totals(folder: Path) -> dict[tuple[Any, ...], Float64Array]:
    """The sums over all workers. Those that have died are included, so that no counter falls."""
    sums: dict[tuple[Any, ...], Float64Array] = {}
    for path in folder.glob("*.counters"):
        data = path.read_bytes()
        for line in data[_BYTES:].splitlines():
            with suppress(json.JSONDecodeError):  # a line that is not yet whole
                key, start, end = json.loads(line)
                sums[tuple(key)] = sums.get(tuple(key), 0) + np.frombuffer(data, np.float64, _NUMBERS)[start:end]
    return sums
