"""Views that are learned from the texts: of phrases, and of pieces of words. Documents are held out by fold."""

from bayesmill.methods.auto.linear.views import linear_views

__all__ = ["linear_views"]
