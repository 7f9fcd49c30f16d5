"""How much of a new text a model should know, and whether some texts fall short of that."""

import math

import numpy as np

from bayesmill.counts import Counts

USUAL_KNOWN_SHARE = "usual_known_share"  # the finding
_LEAST_OF_USUAL = 0.85
_CHANCE = 0.5  # over the root of the number of texts


def usual_known_share(counts: Counts, kept: Counts) -> float:
    """Good and Turing's estimate: the rarest features stand for those that a new text brings.

    They are not always in one document: a corpus may be copies, or a budget may have dropped rarer ones. What it
    dropped is guessed by Zipf's law, by which the features in k documents have 1 / k of the occurrences.
    """
    frequency, own = counts.document_frequency, kept.document_frequency
    if not len(own):
        return 0.0
    rarest = int(frequency.min())
    dropped = np.count_nonzero(frequency == rarest) * rarest**2 * math.log(counts.budget_threshold)
    return float((own.sum() - rarest * np.count_nonzero(own == rarest)) / (frequency.sum() + dropped))


def is_unlike(share: float, usual: float, texts: int) -> bool:
    """`share` is the mean known share of so many texts."""
    return share < _LEAST_OF_USUAL * usual - _CHANCE / math.sqrt(texts)
