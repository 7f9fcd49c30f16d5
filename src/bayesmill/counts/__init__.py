"""Integers for each (feature, class), which add up the same in any order."""

from bayesmill.counts.addition import Total, add_up
from bayesmill.counts.counter import Counter, CountPlan
from bayesmill.counts.counts import UNIT, Counts, budget_threshold
from bayesmill.counts.features import Norm, Weighting, column_keys
from bayesmill.counts.selection import select_features
from bayesmill.counts.vocabulary import Rows, Vocabulary

__all__ = [
    "UNIT",
    "CountPlan",
    "Counter",
    "Counts",
    "Norm",
    "Rows",
    "Total",
    "Vocabulary",
    "Weighting",
    "add_up",
    "budget_threshold",
    "column_keys",
    "select_features",
]
