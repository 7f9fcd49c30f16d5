"""Stops work that would not fit in memory, before the system kills the process without a word."""

from bayesmill.cgroups import memory_left
from bayesmill.errors import BayesmillError

_WORTH_CHECKING = 96 << 20


def require_memory(size: int, problem: str) -> None:
    if size >= _WORTH_CHECKING and size > available_memory():
        raise BayesmillError(problem)


def available_memory() -> int:
    import psutil

    return int(min(psutil.virtual_memory().available + psutil.swap_memory().free, memory_left()))
