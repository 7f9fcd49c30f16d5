"""Cuts a batch into stretches, so that the arrays that kernels fill have a bounded size."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.text.buffers import Allocator, recycled

MOST_BYTES = 1 << 20  # threads take the GIL a few dozen times a stretch, so shorter ones keep them waiting
MOST_DOCUMENTS = 1 << 15
_SMALL_BYTES = 1 << 15  # arrays for this much text come from memory that malloc keeps


class Stretch(NamedTuple):
    """Some consecutive texts, and how many bytes they have."""

    rows: slice
    size: int

    @classmethod
    def whole(cls, texts: Strings) -> Self:
        return cls(slice(0, len(texts)), int((texts.ends - texts.starts).sum()))

    @property
    def documents(self) -> int:
        return int(self.rows.stop - self.rows.start)

    @property
    def room(self) -> tuple[int, Allocator]:
        """For how many bytes of text to allocate arrays, and with what."""
        return (MOST_BYTES, recycled) if _SMALL_BYTES < self.size <= MOST_BYTES else (self.size, np.empty)


def stretches(texts: Strings, most_documents: int = MOST_DOCUMENTS) -> Iterator[Stretch]:
    """Each has at most MOST_BYTES of text, or one longer text."""
    reached, first, before = np.cumsum(texts.ends - texts.starts), 0, 0
    while first < len(texts):
        fitting = int(reached.searchsorted(before + MOST_BYTES, "right"))
        end = max(first + 1, min(fitting, first + min(most_documents, MOST_DOCUMENTS)))
        yield Stretch(slice(first, end), int(reached[end - 1]) - before)
        first, before = end, int(reached[end - 1])
