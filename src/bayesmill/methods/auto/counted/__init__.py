"""Forty readings of the counts. A document is held out of them exactly, by subtracting it."""

from bayesmill.methods.auto.counted.views import CountedViews

__all__ = ["CountedViews"]
