import numpy as np
import pytest
from scipy import stats

from bayesmill.methods.auto.threshold import MARGIN, choose_threshold


@pytest.mark.parametrize("seed", range(3))
def test_it_is_the_lowest_threshold_whose_lower_bound_reaches_the_precision(seed):
    draw = np.random.default_rng(seed)
    probabilities = draw.integers(16, 33, 2000) / 32  # with many ties
    right = draw.random(2000) < probabilities

    def bound(threshold):
        own = right[probabilities >= threshold]
        return stats.binomtest(own.sum(), len(own)).proportion_ci(1 - 2 * stats.norm.sf(MARGIN), "wilson").low

    lowest = min(threshold for threshold in set(probabilities) if bound(threshold) >= 0.9)
    found = choose_threshold(probabilities, right, np.ones(2000), 0.9)
    answered = probabilities >= found["min_probability"]
    assert (answered == (probabilities >= lowest)).all()
    assert found["estimated_coverage"] == pytest.approx(answered.mean())
    assert found["estimated_precision"] == pytest.approx(right[answered].mean())


def test_a_few_right_answers_promise_little():
    found = choose_threshold(np.full(30, 0.99), np.ones(30, bool), np.ones(30), 0.95)
    assert found == {"highest_precision": pytest.approx(30 / (30 + MARGIN**2))}
