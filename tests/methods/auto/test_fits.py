"""The small fits, against labels drawn from known weights, scikit-learn and numerical derivatives."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from bayesmill.kernel.lanes import zeros
from bayesmill.methods.auto import blend as blending
from bayesmill.methods.auto import candidates
from bayesmill.methods.auto.blend import Blend, HeldOutScores, Start, fit_blend, gains_of
from bayesmill.methods.auto.correction import fit_correction
from bayesmill.methods.auto.minimise import minimise

VIEWS = 12


def drawn(blend, classes=5, size=6000):
    """Scores whose labels follow this blend."""
    dice = np.random.default_rng(0)
    views = dice.normal(size=(size, classes, VIEWS)) + dice.normal(size=(size, classes, 1))
    views = (views - views.mean(axis=1, keepdims=True)).astype(np.float32)
    offsets = np.tile(np.log(np.arange(1, classes + 1, dtype=np.float32)), (size, 1))
    held_out = HeldOutScores(views, offsets, np.zeros(size, np.int64), dice.uniform(0.5, 1.5, size))
    return held_out._replace(
        truths=(blend.evidence(held_out) + offsets + dice.gumbel(size=offsets.shape)).argmax(axis=1)
    )


def loss_of(held_out, evidence):
    probabilities = softmax((evidence + held_out.offsets).astype(float), axis=1)
    return log_loss(held_out.truths, probabilities, sample_weight=held_out.weights, normalize=False)


TRUE = Blend(np.random.default_rng(1).normal(0.1, 0.3, VIEWS).astype(np.float32), 0.1)
START = Start(Blend(np.full(VIEWS, 0.1, np.float32), 0.05), [], class_size=1000)


def test_damping_by_hand():
    views = zeros(1, 3, 4)
    views[0, :, 0] = 3, -1, -2
    held_out = HeldOutScores(views, zeros(1, 3), np.zeros(1, np.int64), np.ones(1))
    # The evidence is 6, -2 and -4, so the lead is 6, and 1 + 0.5 * 6 is 4.
    assert Blend(np.array([2, 0, 0, 0], np.float32), 0.5).evidence(held_out).tolist() == [[1.5, -0.5, -1]]


def test_the_loss_is_scikit_learns_and_the_gradient_is_its_slope():
    held_out = drawn(TRUE, size=300)
    loss, gradient = blending._loss(held_out, TRUE)
    assert loss == pytest.approx(loss_of(held_out, TRUE.evidence(held_out)), rel=1e-5)
    for step, slope in zip(np.eye(VIEWS + 1) / 1000, gradient, strict=True):
        up, down = (loss_of(held_out, Blend.at(TRUE.point + own).evidence(held_out)) for own in (step, -step))
        assert slope == pytest.approx((up - down) * 500, abs=0.3)


def test_at_the_truth_the_curvature_is_the_change_of_the_gradient():
    held_out = drawn(TRUE)
    gradients = [[blending._loss(held_out, Blend.at(TRUE.point + own))[1] for own in (s, -s)] for s in np.eye(13) / 100]
    change = np.array([(up - down) * 50 for up, down in gradients])
    assert np.linalg.norm(blending._curvature(held_out, TRUE, 2) - change) < 0.15 * np.linalg.norm(change)


def test_the_blend_that_made_the_labels_is_found_again():
    held_out = drawn(TRUE)
    found = fit_blend(held_out, START, jobs=2)
    assert np.corrcoef(found.shares, TRUE.shares)[0, 1] > 0.99
    assert found.damping == pytest.approx(0.1, rel=0.4)
    assert loss_of(held_out, found.evidence(held_out)) < loss_of(held_out, TRUE.evidence(held_out))


def test_two_classes_are_fitted_as_well_as_by_logistic_regression():
    held_out = drawn(TRUE._replace(damping=1e-6), classes=2)
    held_out = held_out._replace(offsets=held_out.offsets * 0)
    gaps, fit = held_out.views[:, 1] - held_out.views[:, 0], {"sample_weight": held_out.weights}
    theirs = LogisticRegression(C=1e6, fit_intercept=False).fit(gaps, held_out.truths, **fit).predict_proba(gaps)
    least = log_loss(held_out.truths, theirs, normalize=False, **fit)
    assert loss_of(held_out, fit_blend(held_out, START, jobs=1).evidence(held_out)) == pytest.approx(least, rel=2e-3)


def test_the_gain_of_views_is_about_what_a_fit_without_them_loses():
    held_out = drawn(TRUE)
    blend, views = fit_blend(held_out, START, jobs=1), np.argsort(np.abs(TRUE.shares))[2:4].tolist()
    without = held_out._replace(views=held_out.views * ~np.isin(np.arange(VIEWS), views))
    lost = loss_of(without, fit_blend(without, START, jobs=1).evidence(without)) - blending._loss(held_out, blend)[0]
    assert lost / 2 < gains_of(held_out, blend, [views], START.class_size, 2)[0] < 2 * lost


def test_the_correction_undoes_evidence_that_leaks_into_another_class():
    held_out = drawn(TRUE)
    evidence = TRUE.evidence(held_out)
    leaked = evidence + np.float32(0.7) * np.roll(evidence, 1, axis=1)
    matrix = fit_correction(held_out, leaked, jobs=2)
    best, before, after = (loss_of(held_out, own) for own in (evidence, leaked, leaked @ matrix))
    assert after - best < 0.15 * (before - best)
    np.testing.assert_allclose(np.ones(5) @ matrix, 1)  # evidence that all classes share favours none


def test_of_many_classes_a_document_keeps_its_own_and_the_likeliest():
    held_out = drawn(TRUE, classes=300, size=50)
    kept = zeros(50, candidates.column_count(300), VIEWS)
    columns = candidates.keep_candidates(held_out.views, held_out.truths, TRUE, held_out.offsets[0], kept)
    np.testing.assert_array_equal(kept, held_out.views[np.arange(50)[:, None], columns])
    assert columns[:, 0].tolist() == held_out.truths.tolist()
    for own, scores in zip(columns.tolist(), TRUE.evidence(held_out) + held_out.offsets, strict=True):
        assert len(set(own)) == len(own)
        assert scores[own[1 : candidates.LIKELIEST]].min() >= np.sort(scores)[-48] - np.ptp(scores) / 1000


def test_minimise_solves_a_badly_scaled_bowl():
    dice = np.random.default_rng(0)
    root, best = dice.normal(size=(30, 8)) * np.geomspace(1, 30, 8), dice.normal(size=8)

    def objective(point):
        return 1e6 + np.square(root @ (point - best)).sum(), 2 * root.T @ root @ (point - best)

    found = minimise(objective, np.zeros(8), lambda _: lambda gradient: gradient / 1000, 1e-9, 200)
    np.testing.assert_allclose(found, best, atol=1e-3)
