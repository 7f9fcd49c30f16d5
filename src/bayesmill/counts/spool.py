"""A temporary file for what memory cannot hold."""

import pickle
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, Self, TypeVar

from bayesmill.errors import BayesmillError

T = TypeVar("T")


class Spool:
    """Only this user can read the file, and the system removes it however the process ends. Threads may share it."""

    def __enter__(self) -> Self:
        self._lock, self.size = threading.Lock(), 0
        with self._explained():
            self._file = tempfile.TemporaryFile(prefix="bayesmill-")
        return self

    def __exit__(self, *error: object) -> None:
        with self._lock, suppress(OSError):  # what a full disk has left in the buffer is not needed
            self._file.close()

    def put(self, value: T) -> Callable[[], T]:
        """Writes a value, and gives the function that reads it back."""
        with self._lock, self._explained():
            start = self._file.seek(self.size)
            pickle.dump(value, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
            self.size = self._file.tell()
        return partial(self._read, start)

    def _read(self, start: int) -> Any:
        with self._lock:
            self._file.seek(start)
            return pickle.load(self._file)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise BayesmillError(
                f"cannot write a temporary file in {tempfile.tempdir or 'any usual folder'} after "
                f"{self.size >> 20:,} MB: {error.strerror}. Free some space, or set TMPDIR to a folder that has more"
            ) from None
