"""The statistics of the counted views. Each view gives a cell a weight, and an absent cell 0.

A view is a kind of evidence times an importance, over either words or phrases. With r a class's rate of a feature
(its mass, as if all classes were of one size), R the sum of the rates, d the feature's documents and C the classes:

    evidence     ln(1 + r / s), for the class itself, and ln(1 + r / (R - r + s √(C - 1))), against the rest,
                 each at two smoothings s; and the share, r / R * d / (d + 1)
    importance   1, the IDF, D ln(1 + d) and D² √d, where D is how far P(class | feature) is from uniform

`leave_one_out` and `collapse` lay these out in vectors, and take every formula from here.
"""

import math
from typing import NamedTuple, Self

from bayesmill.counts import UNIT, Counts
from bayesmill.kernel import Float64Array, inline
from bayesmill.kernel.lanes import LANES, Lanes, lane, lanes, log

LIGHT, HEAVY = 0.1, 2.0  # the smoothings, in what a feature usually adds to one document

# A class's views: for words and then phrases, four log ratios at each importance, then the share at each importance.
SHARES = LANES * LANES
PHRASES = SHARES + LANES
VIEWS = 2 * PHRASES
OWN_BY_IDF, COMPLEMENT_BY_IDF, SHARE_BY_IDF = LANES + 1, LANES + 3, SHARES + 1

TINY = 1e-30


class Sizes(NamedTuple):
    """What the views read of the counts, besides the cells."""

    class_mass: Float64Array  # in the counts' unit
    class_size: float  # what each class's rates add up to, in what a feature usually adds to one document
    per_text: float  # 1 over the redundancy: a corpus that was repeated holds no more evidence for that
    log_texts: float

    @classmethod
    def of(cls, counts: Counts, mass: Float64Array, redundancy: int) -> Self:
        """`mass` is the classes', less what give-aways added."""
        usual_class = int(counts.documents.sum()) / len(counts.labels) / redundancy
        return cls(mass * UNIT, usual_class, 1 / redundancy, math.log(counts.class_documents.sum() / redundancy + 1))


@inline
def feature_statistics(sizes: Sizes, frequency: float, rate_sum: float, square_sum: float) -> tuple[float, Lanes]:
    """From the sums of a feature's rates and of their squares: what turns a rate into a share, and the importances."""
    texts = frequency * sizes.per_text
    doubt = 1 / (texts + 1)  # as if one more text had the feature, and its class were unknown
    to_share = (1 - doubt) / (rate_sum + TINY)
    # Rényi's divergence of order 2 serves as well as Kullback and Leibler's, for one logarithm, not one a class.
    unevenness = len(sizes.class_mass) * square_sum * to_share * to_share + doubt * (2 - doubt)
    logs = log(lanes(texts + 1, max(unevenness, 1.0), 1, 1))
    log_texts, divergence = lane(logs, 0), lane(logs, 1)
    idf = sizes.log_texts - log_texts + 0.5
    return to_share, lanes(1, idf, divergence * log_texts, divergence * divergence * math.sqrt(texts))


@inline
def smoothings(sizes: Sizes) -> Lanes:
    spread = math.sqrt(max(len(sizes.class_mass) - 1, 1))
    return lanes(LIGHT, HEAVY, LIGHT * spread, HEAVY * spread)


@inline
def against_rest() -> Lanes:
    return lanes(0, 0, 1, 1)


@inline
def log_ratios(rate: Lanes, rate_sum: float, is_against_rest: Lanes, smoothing: Lanes) -> Lanes:
    """For one class or, with wide arguments, for four."""
    return log(1 + rate / (is_against_rest * (rate_sum - rate) + smoothing))
