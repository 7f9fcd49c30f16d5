"""Folds a blend of views into one weight for each cell."""

import functools

import numpy as np

from bayesmill.counts import Counts
from bayesmill.counts.cells import CountArrays
from bayesmill.kernel import Array, kernel
from bayesmill.kernel.lanes import LANES, WIDE, lane, lanes, load, total
from bayesmill.methods.auto.excerpt import Excerpt
from bayesmill.methods.auto.views import MARGIN, PHRASES, SHARES, Sizes, against_rest, log_ratios, measure, smoothings
from bayesmill.threads import in_order, slices

_FEATURES_AT_ONCE = 1 << 17


def blended_weights(counts: Counts, sizes: Sizes, excerpt: Excerpt | None, blend: Array, jobs: int) -> Array:
    """Weights that score as the views do under `blend`."""
    weights, frequency = np.empty(len(counts.classes), np.float32), counts.document_frequency
    factors, is_phrase = sizes.class_sizes / np.maximum(sizes.class_mass, 1), counts.is_phrase

    def fold(rows: slice) -> None:
        _fold(counts.arrays(), frequency, is_phrase, sizes, factors, blend, rows.start, rows.stop, weights)
        if excerpt and len(excerpt.margins):
            _add_margins(counts.starts, counts.classes, excerpt, blend[MARGIN] / LANES, rows.start, rows.stop, weights)

    list(in_order((functools.partial(fold, rows) for rows in slices(len(counts.keys), _FEATURES_AT_ONCE)), jobs))
    return weights


@kernel
def _fold(
    table: CountArrays,
    frequency: Array,
    is_phrase: Array,
    sizes: Sizes,
    factors: Array,
    blend: Array,
    first: int,
    end: int,
    weights: Array,
) -> None:
    smoothing = smoothings(sizes)
    for row in range(first, end):
        base, rate_sum, square_sum = PHRASES if is_phrase[row] else 0, 0.0, 0.0
        cells = range(np.uint64(table.starts[row]), np.uint64(table.starts[row + 1]))
        for cell in cells:
            rate = table.mass[cell] * factors[np.uint32(table.classes[cell])]
            rate_sum, square_sum = rate_sum + rate, square_sum + rate * rate
        to_share, importances = measure(sizes, frequency[row], rate_sum, square_sum)
        of_ratios, of_rate = lanes(0, 0, 0, 0), total(load(blend, base + SHARES) * importances) * to_share
        for index in range(LANES):
            of_ratios = of_ratios + load(blend, base + LANES * index) * lane(importances, index)
        for cell in cells:
            rate = table.mass[cell] * factors[np.uint32(table.classes[cell])]
            weights[cell] = total(log_ratios(rate, rate_sum, against_rest(), smoothing) * of_ratios) + rate * of_rate


@kernel
def _add_margins(
    starts: Array, classes: Array, excerpt: Excerpt, share: float, first: int, end: int, weights: Array
) -> None:
    for row in range(first, end):
        block = np.int64(excerpt.row_spans[row, 0])
        for cell in range(starts[row], starts[row + 1] if excerpt.row_spans[row, 1] else 0):
            block += excerpt.quartets[block] != classes[cell] // LANES
            weights[cell] += share * total(load(excerpt.margins, WIDE * block + LANES * (classes[cell] % LANES)))
