"""How much more memory the process may take: what is free, within its cgroups' limits and within --memory.

Work that would not fit stops with a message, before the system kills the process without a word. These figures may
decide how work is done, and never its result.
"""

import ctypes
import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real

from bayesmill.cgroups import memory_left
from bayesmill.errors import BayesmillError
from bayesmill.text.buffers import drop_unused

WORTH_RELEASING = 32 << 20  # bytes of counts: with fewer, the next step is quicker in the memory that malloc has kept
_WORTH_CHECKING = 96 << 20  # unless a limit was asked for
_THREAD_BYTES = 192 << 20  # of what is available, for each thread: its own arrays then take about a quarter
_MARGIN = 1.15  # under a higher limit, the process also holds more: it has more threads, and frees less
_TUNING_MEGABYTES = 1000  # about what the default method takes beside a copy of the counts

_limits: list[int] = []  # in megabytes. They bind the whole process, so all its threads see them


class NotEnoughMemoryError(BayesmillError):
    """A caller that has a slower way with less memory may catch this."""


@contextmanager
def memory_limit(megabytes: int | None) -> Iterator[None]:
    """Within the block, the whole process is to hold no more than this."""
    if megabytes is None:
        yield
        return
    if not isinstance(megabytes, Real) or not 1 <= megabytes < math.inf:
        raise BayesmillError(f"memory must be a number of megabytes, such as 2000, or None, not {megabytes!r}")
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


def require_memory(size: int, work: str, advice: str = "", *, is_last: bool = False) -> None:
    """Refuses work that would not fit. If --memory is what is short, the message names a limit for the whole command.

    Args:
        size: How many more bytes the work takes.
        work: What it is, as the subject of a sentence.
        advice: Another way out than more memory.
        is_last: Whether `size` covers the rest of the command. If not, the limit allows for a fit to follow.
    """
    if fits(size):
        return
    remedy = "free some"
    if (short := size - _left_of_limit()) > 0:
        least = math.ceil(min(_limits) + short / 2**20)
        enough = 100 * math.ceil((_MARGIN * least if is_last else 2 * least + _TUNING_MEGABYTES) / 100)
        remedy = f"raise --memory to {enough}" + ("" if is_last else f" (this step needs {least}, and later ones more)")
    raise NotEnoughMemoryError(
        f"{work} needs another {(size >> 20) + 1:,} MB of memory: {remedy}" + (f", or {advice}" if advice else "")
    )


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
