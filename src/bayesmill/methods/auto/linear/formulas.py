"""Naive Bayes views of the linear features: each formula gives every cell a weight from the cells' masses."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bayesmill.counts import sparse
from bayesmill.kernel import Float32Array
from bayesmill.methods.auto.linear.cells import Cells


@dataclass(frozen=True)
class Masses:
    """Each array has a value for each cell."""

    cells: Cells
    mass: Float32Array  # in what a feature usually adds to one document
    prior: Float32Array  # each class's share of the texts

    @functools.cached_property
    def levelled(self) -> Float32Array:
        """As if all classes were of one size."""
        sizes = sparse.column_sums(self.cells.classes, self.mass, self.cells.width)
        factors = sizes.sum() / max(np.count_nonzero(sizes), 1) / (sizes + 1e-9)
        levelled: Float32Array = self.mass * factors.astype(np.float32)[self.cells.classes]
        return levelled

    @functools.cached_property
    def total(self) -> Float32Array:
        """With several labels: the feature's mass in all texts."""
        lengths = np.diff(self.cells.starts)
        return np.repeat(self.mass[self.cells.classes == len(self.prior)], lengths[lengths > 0])

    @functools.cached_property
    def share(self) -> Float32Array:
        """How much of that is in texts with the label, as if one more text lacked it."""
        share: Float32Array = self.mass / (self.total + 1)
        return share

    @functools.cached_property
    def lift(self) -> Float32Array:
        """The logarithm of the share over the label's share of all texts, smoothed."""
        factors = np.resize(1 / (10 * self.prior), self.cells.width)
        lift: Float32Array = np.log1p(self.share * factors[self.cells.classes])
        return lift


Formula = Callable[[Masses], Float32Array]

OF_PHRASES: list[Formula] = [lambda masses: np.log1p(masses.mass / 3)]
OF_PIECES: list[Formula] = [lambda masses: np.log1p(masses.levelled / 0.03), lambda masses: np.log1p(masses.levelled)]
OF_PHRASES_BY_LABEL: list[Formula] = [
    lambda masses: masses.share,
    lambda masses: np.square(masses.share),
    lambda masses: masses.lift,
    lambda masses: masses.share * np.log1p(masses.total),
    lambda masses: masses.lift * np.log1p(masses.total),
]
OF_PIECES_BY_LABEL = OF_PHRASES_BY_LABEL[:3]
