"""How the server's processes tell each other which model they hold, and whether they failed to take a newer one.

A report is the name of an empty file. Renaming that works even with a full disk, or with no file descriptor left.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from bayesmill.progress import note


class Report(NamedTuple):
    version: int
    is_stale: bool


class Reporter:
    def __init__(self, folder: Path, role: str, version: int) -> None:
        self._folder, self._role, self._problem = folder, role, ""
        self._path = self._path_for(version)
        self._path.touch()

    def report(self, version: int, problem: str = "") -> None:
        """A problem is also logged, once."""
        is_new, self._problem = problem != self._problem, problem
        if (path := self._path_for(version)) != self._path:
            with suppress(OSError):  # the folder is gone, which `read_reports` finds too
                self._path = self._path.replace(path)
        if problem and is_new:
            log(f"Still serving version {version}: {problem}")

    def _path_for(self, version: int) -> Path:
        return self._folder / f"{self._role}-{os.getpid()}-{version}-{'stale' if self._problem else 'ok'}.report"


def read_reports(folder: Path) -> list[Report]:
    """Those of the living processes; or none, if they cannot be read."""
    try:
        fields = [path.stem.split("-") for path in folder.iterdir() if path.suffix == ".report"]
    except OSError:
        return []
    return [Report(int(version), state == "stale") for _, pid, version, state in fields if psutil.pid_exists(int(pid))]


def log(message: str) -> None:
    with suppress(OSError):  # a server outlives its terminal, or the reader of its log
        note(message)
