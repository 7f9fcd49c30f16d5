"""What the textbook methods share."""

from typing import Any

import numpy as np

from bayesmill.counts import Counts
from bayesmill.features import Norm, Weighting
from bayesmill.kernel import Array
from bayesmill.methods.fitting import Fitting
from bayesmill.methods.weights import Weights


def vocabulary_size(counts: Counts) -> int:
    """The features that some class saw. Counts made from Mahout's vectors can list others too."""
    return max(int(np.count_nonzero(np.diff(counts.starts))), 1)


def classic_weights(counts: Counts, fitting: Fitting, values: Array, bias: Array, **optional: Any) -> Weights:
    """Texts are weighed as in training, except that their length is that of the features that the model knows."""
    weighting, norm = fitting.plan.weighting, fitting.plan.norm
    if weighting.unit_length:
        weighting, norm = Weighting(weighting.tf), Norm(2.0)
    return Weights.build(counts, values, bias, weighting=weighting, norm=norm, **optional)
