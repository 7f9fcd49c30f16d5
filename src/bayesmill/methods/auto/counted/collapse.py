"""Collapses a blend of the counted views into one weight for each cell."""

import numpy as np

from bayesmill.counts import Counts
from bayesmill.counts.cells import CountArrays
from bayesmill.kernel import BoolArray, Float32Array, Float64Array, Int64Array, kernel
from bayesmill.kernel.lanes import LANES, lane, lanes, load, total
from bayesmill.methods.auto.counted.formulas import (
    PHRASES,
    SHARES,
    Sizes,
    against_rest,
    feature_statistics,
    log_ratios,
    smoothings,
)
from bayesmill.threads import map_slices


def blended_weights(counts: Counts, sizes: Sizes, blend: Float32Array, jobs: int) -> Float32Array:
    """Weights that score as the views do under `blend`."""
    weights, frequency = np.empty(len(counts.classes), np.float32), counts.document_frequency
    factors, is_phrase = sizes.class_size / np.maximum(sizes.class_mass, 1), counts.is_phrase

    def collapse(rows: slice) -> None:
        _collapse(counts.arrays(), frequency, is_phrase, sizes, factors, blend, rows.start, rows.stop, weights)

    map_slices(collapse, len(counts.keys), jobs)
    return weights


@kernel
def _collapse(
    table: CountArrays,
    frequency: Int64Array,
    is_phrase: BoolArray,
    sizes: Sizes,
    factors: Float64Array,
    blend: Float32Array,
    first: int,
    end: int,
    weights: Float32Array,
) -> None:
    smoothing = smoothings(sizes)
    for row in range(first, end):
        base, rate_sum, square_sum = PHRASES if is_phrase[row] else 0, 0.0, 0.0
        cells = range(np.uint64(table.starts[row]), np.uint64(table.starts[row + 1]))
        for cell in cells:
            rate = table.mass[cell] * factors[np.uint32(table.classes[cell])]
            rate_sum, square_sum = rate_sum + rate, square_sum + rate * rate
        to_share, importances = feature_statistics(sizes, frequency[row], rate_sum, square_sum)
        of_ratios, of_rate = lanes(0, 0, 0, 0), total(load(blend, base + SHARES) * importances) * to_share
        for index in range(LANES):
            of_ratios = of_ratios + load(blend, base + LANES * index) * lane(importances, index)
        for cell in cells:
            rate = table.mass[cell] * factors[np.uint32(table.classes[cell])]
            weights[cell] = total(log_ratios(rate, rate_sum, against_rest(), smoothing) * of_ratios) + rate * of_rate
