"""Stops work that would not fit in memory, before the system kills the process without a word."""

import contextlib
from pathlib import Path

from bayesmill.errors import BayesmillError

_WORTH_CHECKING = 96 << 20
_CGROUP = Path("/sys/fs/cgroup")


def require_memory(size: int, problem: str) -> None:
    if size >= _WORTH_CHECKING and size > available_memory():
        raise BayesmillError(problem)


def available_memory() -> int:
    import psutil

    available = int(psutil.virtual_memory().available + psutil.swap_memory().free)
    with contextlib.suppress(OSError, ValueError):  # a container's limit, where there is one
        available = min(available, int((_CGROUP / "memory.max").read_text()) - psutil.Process().memory_info().rss)
    return available
