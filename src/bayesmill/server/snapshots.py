"""Following a model file while it is served.

Workers never map the user's file: `cp` would rewrite it under them, and Windows could not replace it. The main process
copies each new state of the file into a private folder, checks the copy and gives it the next number. Every worker maps
the highest number, so all share the same pages.
"""

import math
import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from bayesmill.corpus import storage
from bayesmill.errors import BayesmillError
from bayesmill.model import Model
from bayesmill.model.file import load_model
from bayesmill.server.reports import Reporter, log, read_reports

_POLL_SECONDS = 0.1
_REMOTE_POLL_SECONDS = 5.0
_RETRY_SECONDS = 1.0


class Snapshot(NamedTuple):
    model: Model
    version: int
    modified: float  # when the user's file was written, or a remote one was fetched


class _BadModelError(BayesmillError):
    """The fault is in the file, so trying again is of no use."""


class Publisher:
    """Turns each good state of the model file into a snapshot."""

    def __init__(self, path: str, folder: Path) -> None:
        self._path, self._folder = path, folder
        self._look_at = 0.0
        self._version = 0
        self._state = self._look()
        self._publish()
        self._announced, self._retry_at = self._version, math.inf
        self._reporter = Reporter(folder, "publisher", self._version)

    def refresh(self) -> None:
        state = self._look() if time.monotonic() >= self._look_at else self._state
        if state != self._state or time.monotonic() >= self._retry_at:
            self._state, self._retry_at = state, math.inf
            self._try_to_publish()
        if self._announced < self._version and {each.version for each in read_reports(self._folder)} == {self._version}:
            self._announced = self._version
            log(f"Serving version {self._version} of {self._path}")

    def _try_to_publish(self) -> None:
        try:
            self._publish()
        except Exception as error:  # whatever it is, following the file must go on
            if not isinstance(error, _BadModelError):
                self._retry_at = time.monotonic() + _RETRY_SECONDS
            if self._look() == self._state:  # else it is still being written, and will be tried again
                self._reporter.report(self._version, _reason(error))
        else:
            self._reporter.report(self._version)

    def _look(self) -> object:
        try:
            if storage.is_remote(self._path):
                self._look_at = time.monotonic() + _REMOTE_POLL_SECONDS
                return storage.version(self._path)
            status = Path(self._path).stat()
        except (OSError, RuntimeError):
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _publish(self) -> None:
        copy = self._folder / "unchecked"
        older = _versions(self._folder)
        try:
            with storage.explained(self._path), storage.open_file(self._path) as source:
                with storage.explained(str(copy), "write"), copy.open("wb") as target:
                    shutil.copyfileobj(source, target)
                if not storage.is_remote(self._path):
                    os.utime(copy, (time.time(), os.fstat(source.fileno()).st_mtime))
            self._check(copy)
            copy.replace(self._folder / f"{self._version + 1}.model")
        finally:
            copy.unlink(missing_ok=True)
        self._version += 1
        for version in older[:-1]:  # a worker may be about to open the one before
            with suppress(PermissionError):  # Windows, while a worker is reading it
                (self._folder / f"{version}.model").unlink()

    def _check(self, copy: Path) -> None:
        """Unmapped, so that Windows lets it be renamed; and used, since a missing extra shows only then."""
        try:
            load_model(str(copy), mapped=False).classify("")
        except BayesmillError as error:
            kind = BayesmillError if isinstance(error.__context__, OSError) else _BadModelError
            raise kind(str(error).replace(str(copy), self._path)) from None


class Subscriber:
    """Holds the newest snapshot. A request reads `snapshot` once, and keeps that model until it has answered."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self.name = folder, name
        self.snapshot = self._load(_versions(folder)[-1])
        self._reporter, self._retry_at = Reporter(folder, "worker", self.snapshot.version), 0.0

    def refresh(self) -> None:
        if time.monotonic() < self._retry_at:
            return
        try:
            self._take_newest()
        except Exception as error:  # whatever it is, following the file must go on
            self._retry_at = time.monotonic() + _RETRY_SECONDS
            self._reporter.report(self.snapshot.version, _reason(error))
        else:
            self._reporter.report(self.snapshot.version)

    def _take_newest(self) -> None:
        newest = max(_versions(self._folder), default=0)
        try:
            if newest > self.snapshot.version:
                self.snapshot = self._load(newest)
        except (BayesmillError, OSError):
            if newest in _versions(self._folder):  # else it was removed for a newer one, which the next look finds
                raise

    def is_stale(self) -> bool:
        """Whether any of the server's processes has failed to take the model file as it now is, or may have."""
        reports = read_reports(self._folder)
        return not reports or any(report.is_stale for report in reports)

    def _load(self, version: int) -> Snapshot:
        path = self._folder / f"{version}.model"
        model = load_model(str(path))
        model.classify("")  # so that no request waits for a kernel or a dictionary to load
        return Snapshot(model, version, path.stat().st_mtime)


def _reason(error: Exception) -> str:
    return str(error) or type(error).__name__


def _versions(folder: Path) -> list[int]:
    with storage.explained(str(folder)):
        return sorted(int(path.stem) for path in folder.iterdir() if path.suffix == ".model")


@contextmanager
def polling(refresh: Callable[[], None]) -> Iterator[None]:
    """Call `refresh` from a thread, ten times a second."""
    finished = threading.Event()

    def poll() -> None:
        while not finished.wait(_POLL_SECONDS):
            refresh()

    thread = threading.Thread(target=poll, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
