"""The bend is found where the surest answers are too sure, and not otherwise."""

import numpy as np
import pytest
from scipy.special import softmax

from bayesmill.methods.auto.bending import fit_bend
from bayesmill.methods.auto.blend import HeldOutScores
from bayesmill.methods.weights import Bend

DOCUMENTS, CLASSES = 6000, 20
EVEN = np.log(np.full(CLASSES, 1 / CLASSES))


def held_out(most_odds):
    """Labels are drawn from the scores' own probabilities, but that the best class's odds are capped."""
    dice = np.random.default_rng(0)
    evidence = (dice.normal(size=(DOCUMENTS, CLASSES)) * dice.uniform(1, 8, (DOCUMENTS, 1))).astype(np.float32)
    chances, best = softmax(evidence.astype(float), axis=1), (np.arange(DOCUMENTS), evidence.argmax(axis=1))
    chances[best] = np.minimum(chances[best], most_odds * (1 - chances[best]))
    truths = (np.log(chances + 1e-300) + dice.gumbel(size=chances.shape)).argmax(axis=1)
    return HeldOutScores(None, np.zeros_like(evidence), truths, np.ones(DOCUMENTS)), evidence


def test_calibrated_scores_are_left_alone():
    assert fit_bend(*held_out(1e30), EVEN) == (1, Bend())


def test_capped_odds_are_bent():
    sharpness, bend = fit_bend(*held_out(4), EVEN)
    assert (bend.slope, sharpness) == (0.25, 1)
    assert bend.knee <= np.log(4)


def test_the_prior_alone_is_never_bent():
    skewed = np.log(np.append(0.9, np.full(CLASSES - 1, 0.1 / (CLASSES - 1))))
    assert fit_bend(*held_out(4), skewed)[1].knee == pytest.approx(np.log(9))


def test_answers_that_are_too_sure_are_tempered_though_the_other_classes_fit():
    scores, evidence = held_out(1e30)
    second = np.argsort(evidence, axis=1)[:, -2]
    scores = scores._replace(truths=np.where(np.arange(DOCUMENTS) % 5 < 2, second, scores.truths))
    sharpness, bend = fit_bend(scores, evidence, EVEN)
    assert sharpness < 1
    assert bend.slope < 1
