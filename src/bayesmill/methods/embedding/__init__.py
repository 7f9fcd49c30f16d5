"""Naive Bayes in which related words share their evidence, through word vectors."""

from bayesmill.methods.embedding.feng_wu import METHOD

__all__ = ["METHOD"]
