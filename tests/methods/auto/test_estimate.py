"""The estimate of the accuracy, in the cases where it is known to go wrong."""

import random

import numpy as np
import pytest
from scipy.stats import binomtest

from bayesmill import Classifier
from bayesmill.intervals import wilson_interval


def estimate(texts, labels):
    return Classifier().fit(texts, labels).inspect()["findings"].get("estimated_accuracy")


def test_the_interval_is_scipys():
    assert wilson_interval(0.3, 50) == pytest.approx(tuple(binomtest(15, 50).proportion_ci(method="wilson")), abs=1e-4)


def test_too_few_documents_give_no_estimate(invent):
    assert estimate(*invent(20)) is None


def test_coin_flips_are_estimated_at_one_half(invent):
    found = [estimate(invent(600, seed=seed)[0], random.Random(seed).choices("ht", k=600)) for seed in range(16)]
    assert np.mean(found) == pytest.approx(0.5, abs=0.015)


def test_labels_of_one_text_count_as_wrong(invent):
    (texts, labels), (odd, _) = invent(3000), invent(300, seed=2)
    classifier = Classifier().fit(texts + odd, labels + [f"once{number}" for number in range(300)])
    expected = classifier.score(*invent(4000, seed=1)) * 3000 / 3300
    assert classifier.inspect()["findings"]["estimated_accuracy"] == pytest.approx(expected, abs=0.025)


def test_texts_of_two_words_are_not_underestimated():
    def pairs(size, seed):
        dice = random.Random(seed)
        labels = dice.choices(range(10), k=size)
        words = [[random.Random(2000 * label + dice.randrange(1500)) for _ in "ab"] for label in labels]
        return [" ".join("".join(word.choices("abcdefghij", k=7)) for word in pair) for pair in words], labels

    classifier = Classifier().fit(*pairs(6000, 0))
    expected = classifier.score(*pairs(6000, 1))
    assert classifier.inspect()["findings"]["estimated_accuracy"] == pytest.approx(expected, abs=0.04)
