"""How much more memory the process may take: what is free, within its cgroups' limits and within --memory.

Work that would not fit stops with a message, before the system kills the process without a word. These figures may
decide how work is done, and never its result.
"""

import ctypes
import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from bayesmill.cgroups import memory_left
from bayesmill.errors import BayesmillError
from bayesmill.text.buffers import drop_unused

WORTH_RELEASING = 32 << 20  # bytes of counts: with fewer, the next step is quicker in the memory that malloc has kept
_WORTH_CHECKING = 96 << 20  # unless a limit was asked for
_THREAD_BYTES = 192 << 20  # of what is available, for each thread: its own arrays then take about a quarter

_limits: list[int] = []  # in megabytes. They bind the whole process, so all its threads see them


class NotEnoughMemoryError(BayesmillError):
    """A caller that has a slower way with less memory may catch this."""


@contextmanager
def memory_limit(megabytes: int | None) -> Iterator[None]:
    """Within the block, the whole process is to hold no more than this."""
    if megabytes is None:
        yield
        return
    _limits.append(megabytes)
    try:
        yield
    finally:
        _limits.remove(megabytes)


def available_memory() -> int:
    import psutil

    free = psutil.virtual_memory().available + psutil.swap_memory().free
    return int(min(free, memory_left(), _left_of_limit()))


def fits(size: int) -> bool:
    """Whether the process may take this many more bytes."""
    if (size < _WORTH_CHECKING and not _limits) or size <= available_memory():
        return True
    release_memory()
    return size <= available_memory()


def require_memory(size: int, problem: str) -> None:
    """`problem` ends in advice. If --memory is what is short, the message goes on to say how much would do."""
    if not fits(size):
        if (short := size - _left_of_limit()) > 0:
            problem += f". Otherwise, raise --memory to {min(_limits) + math.ceil(short / 2**20)} or more"
        raise NotEnoughMemoryError(problem)


def threads_that_fit(jobs: int) -> int:
    """At least one. With no limit asked for, two are not worth the check."""
    if (jobs <= 2 and not _limits) or fits(jobs * _THREAD_BYTES):
        return jobs
    return max(available_memory() // _THREAD_BYTES, 1)


def release_memory() -> None:
    """Gives the system the arrays that are kept for reuse, and what glibc has kept of freed ones."""
    drop_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _left_of_limit() -> float:
    if not (limits := _limits.copy()):
        return math.inf
    import psutil

    return float(min(limits) * 2**20 - psutil.Process().memory_info().rss)
