"""Integers for each (feature, class), which add up the same in any order."""

from bayesmill.counts.addition import Total, add_up
from bayesmill.counts.counter import Counter, CountPlan
from bayesmill.counts.counts import UNIT, Counts, budget_threshold
from bayesmill.counts.driver import count_batches
from bayesmill.counts.selection import select_features

__all__ = [
    "UNIT",
    "CountPlan",
    "Counter",
    "Counts",
    "Total",
    "add_up",
    "budget_threshold",
    "count_batches",
    "select_features",
]
