"""A small model-labelled sample of Chinese sentences on five topics, and one of reviews with several labels."""

from bayesmill.demo.sample import REVIEWS, SENTENCE, TEST, TRAIN, copy_sample

__all__ = ["REVIEWS", "SENTENCE", "TEST", "TRAIN", "copy_sample"]
