"""Runs kernels on several cores. They release the GIL, so threads are enough."""

import itertools
import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from bayesmill.cgroups import cpu_quota

T = TypeVar("T")

REUSED_BYTES = 15 << 20
ROWS_AT_ONCE = 1 << 17  # enough for the time of a simple loop to hide that of starting it


def core_count() -> int:
    """The cores that the process may run on, or fewer under a container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return math.ceil(min(cores, cpu_quota()))


def slices(count: int, step: int) -> Iterator[slice]:
    return (slice(first, min(first + step, count)) for first in range(0, count, step))


def in_order(calls: Iterable[Callable[[], T]], jobs: int) -> Iterator[T]:
    """The calls' results, in order. Only a few calls run ahead, so memory does not depend on how many there are."""
    calls = iter(calls)
    first = list(itertools.islice(calls, min(jobs, 2)))
    calls = itertools.chain(first, calls)
    if len(first) < 2:  # one job, or one call: not worth starting threads
        yield from (call() for call in calls)
        return
    # Once glibc has seen a block this large freed, it reuses smaller ones and stops asking the system for new pages.
    bytes(REUSED_BYTES)
    pool = ThreadPoolExecutor(jobs)
    pending: deque[Future[T]] = deque()
    try:
        for call in calls:
            pending.append(pool.submit(call))
            while pending and (len(pending) > 2 * jobs or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def run_all(calls: Iterable[Callable[[], T]], jobs: int) -> list[T]:
    return list(in_order(calls, jobs))


def map_slices(call: Callable[[slice], T], count: int, jobs: int) -> list[T]:
    """The call's result for each of some slices that cover `count` rows. The slices do not depend on `jobs`."""
    return run_all((partial(call, rows) for rows in slices(count, ROWS_AT_ONCE)), jobs)
