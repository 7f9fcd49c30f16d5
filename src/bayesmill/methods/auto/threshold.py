"""The lowest threshold on the probability at which held-out answers reach a precision, with a margin for chance."""

from typing import Any

import numpy as np

from bayesmill.intervals import wilson_bound
from bayesmill.kernel import BoolArray, Float64Array

MARGIN = 2.5  # standard errors: the held-out texts vary by chance, and so do those on which the promise is checked
_DECIMALS = 4


def choose_threshold(
    probabilities: Float64Array, right: Float64Array | BoolArray, weights: Float64Array, precision: float
) -> dict[str, Any]:
    """A model's findings. Where the precision cannot be promised, they have the highest that can, and no threshold."""
    order = np.argsort(-probabilities, kind="stable")
    thresholds = np.floor(probabilities[order] * 10**_DECIMALS) / 10**_DECIMALS
    ends = np.flatnonzero(np.diff(thresholds, append=-1))  # a threshold cannot part equal probabilities
    answered, hits, squares = (np.cumsum(own[order])[ends] for own in (weights, weights * right, weights**2))
    shares = np.minimum(hits / answered, 1)
    assured = wilson_bound(shares, answered**2 / squares, -MARGIN)
    if not (enough := np.flatnonzero(assured >= precision)).size:
        return {"highest_precision": float(assured.max())}
    last = enough[-1]
    return {
        "min_probability": float(thresholds[ends[last]]),
        "estimated_coverage": float(answered[last] / answered[-1]),
        "estimated_precision": float(shares[last]),
    }
