"""The labels that a multi-label model gives: a short list for each document, never a row of all the labels."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from bayesmill.corpus.records.batch import cell_rows
from bayesmill.kernel import BoolArray, Float64Array, Int32Array, Int64Array, IntArray


class LabelLists(NamedTuple):
    """Document d has the items from `starts[d]` up to `starts[d + 1]`, the likeliest first."""

    starts: Int64Array
    classes: Int32Array
    probabilities: Float64Array

    @classmethod
    def choose(
        cls, scores: Float64Array, probabilities: Float64Array, cutoffs: Float64Array | float, most: int | None = None
    ) -> Self:
        """The classes that reach their cut-offs, among all or among the `most` likeliest."""
        documents, width = scores.shape
        chosen = probabilities >= cutoffs
        if most is not None and most < width:  # so that few are sorted
            least = scores.max(axis=1) if most == 1 else np.partition(scores, -most, axis=1)[:, -most]
            chosen &= scores >= least[:, None]
        cells = np.flatnonzero(chosen)
        cells = cells[np.lexsort((-scores.ravel()[cells], cells // width))]  # probabilities tie once they round to 1
        rows = cells // width
        if most is not None:
            kept = np.arange(len(rows)) - rows.searchsorted(rows) < most
            cells, rows = cells[kept], rows[kept]
        starts = rows.searchsorted(np.arange(documents + 1))
        return cls(starts, (cells - rows * width).astype(np.int32), probabilities.ravel()[cells])

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        lengths = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
        classes = np.concatenate([np.empty(0, np.int32), *(part.classes for part in parts)])
        return cls(lengths.cumsum(), classes, np.concatenate([[], *(part.probabilities for part in parts)]))

    @property
    def rows(self) -> Int64Array:
        """Each item's document."""
        return cell_rows(self.starts)

    def among(self, rows: IntArray, classes: IntArray) -> BoolArray:
        """Which items are one of these pairs of a document and a class. A class may be -1, which matches none."""
        pairs, own = np.sort(rows << 32 | classes), self.rows << 32 | self.classes
        return np.asarray((np.append(pairs, -1)[pairs.searchsorted(own)] == own) & (own >= 0))

    def labels(self, names: Sequence[Any]) -> list[list[Any]]:
        return self.split([names[number] for number in self.classes.tolist()])

    def split(self, items: list[Any]) -> list[list[Any]]:
        """A list for each document, from a value for each item."""
        return [items[start:end] for start, end in itertools.pairwise(self.starts.tolist())]
