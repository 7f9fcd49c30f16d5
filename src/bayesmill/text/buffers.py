"""Large arrays whose memory is used again. Fresh memory costs a page fault every 4 KB, which is more than the scan."""

import weakref
from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from bayesmill.kernel import Array

Allocator: TypeAlias = Callable[[int, Any], Array]  # `np.empty` or `recycled`

_unused: defaultdict[tuple[int, Any], list[Array]] = defaultdict(list)


def recycled(count: int, dtype: Any) -> Array:
    """As `np.empty`, for a few fixed sizes. The memory is given out again only when no view of the array is left."""
    unused = _unused[count, dtype]
    try:
        memory = unused.pop()
    except IndexError:
        memory = np.empty(count, dtype)
    array: Array = np.frombuffer(memory.data, dtype)  # through a memoryview, so that views refer to this array
    weakref.finalize(array, unused.append, memory)
    return array


def drop_unused() -> None:
    for unused in list(_unused.values()):
        unused.clear()
