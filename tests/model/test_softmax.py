import numpy as np
import pytest
import scipy.special

from bayesmill.methods.weights import Bend
from bayesmill.model.softmax import sigmoid, softmax


@pytest.mark.parametrize("classes", [1, 2, 37, 1000])
@pytest.mark.parametrize("spread", [1e-3, 1, 100, 1e300])
def test_probabilities_are_scipys_to_the_last_digits(classes, spread):
    scores = np.random.default_rng(classes).normal(0, spread, (50, classes))
    scores[0], scores[1, 1:] = 3, -np.inf
    probabilities, best = np.empty_like(scores), np.empty(len(scores), np.int32)
    softmax(scores, Bend(), probabilities, best)
    np.testing.assert_allclose(probabilities, scipy.special.softmax(scores, axis=1), rtol=2e-14, atol=1e-300)
    assert best.tolist() == scores.argmax(axis=1).tolist()


@pytest.mark.parametrize("spread", [1e-3, 1, 100, 1e300])
def test_sigmoids_are_scipys_to_the_last_digits(spread):
    scores = np.random.default_rng(0).normal(0, spread, (50, 37))
    probabilities, best = np.empty_like(scores), np.empty(len(scores), np.int32)
    sigmoid(scores, Bend(), probabilities, best)
    np.testing.assert_allclose(probabilities, scipy.special.expit(scores), rtol=2e-14, atol=1e-300)
    assert best.tolist() == scores.argmax(axis=1).tolist()


def test_a_bend_flattens_the_best_classs_odds_and_leaves_the_others_their_proportions():
    scores = np.log([[1.0, 2, 1], [2, 1, 48]])  # odds of 1, and of 16
    probabilities, best = np.empty_like(scores), np.empty(2, np.int32)
    softmax(scores, Bend(np.log(4), 0.5), probabilities, best)
    np.testing.assert_allclose(probabilities, [[1 / 4, 2 / 4, 1 / 4], [2 / 27, 1 / 27, 8 / 9]])
    np.testing.assert_allclose(scipy.special.softmax(scores, axis=1), probabilities)
    assert best.tolist() == [1, 2]
