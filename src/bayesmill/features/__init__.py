"""Tokens to features: bags of n-grams, their values, and their places in a vocabulary."""

from bayesmill.features.bags import Bags
from bayesmill.features.extraction import Extractor, Run, batch_runs, column_keys, projected
from bayesmill.features.phrases import are_phrases
from bayesmill.features.vocabulary import Projection, Vocabulary
from bayesmill.features.weighting import Norm, Weighting

__all__ = [
    "Bags",
    "Extractor",
    "Norm",
    "Projection",
    "Run",
    "Vocabulary",
    "Weighting",
    "are_phrases",
    "batch_runs",
    "column_keys",
    "projected",
]
