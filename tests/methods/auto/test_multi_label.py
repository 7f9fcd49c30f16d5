"""`auto` with several labels for a text."""

import random

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from bayesmill import Classifier
from bayesmill.counts import sampler
from bayesmill.kernel.lanes import zeros
from bayesmill.methods.auto.linear import losses
from benchmarks.accuracy import calibration_error

WORDS = ["".join(random.Random(word).choices("abcdefghijklmnopqrstuvwxyz", k=6)) for word in range(3000)]


def tagged(size, seed, labels=12, missing=0.0):
    """Up to three labels a text, some far commoner than others. Each brings a few words of its own."""
    dice, texts, lists = random.Random(seed), [], []
    for _ in range(size):
        own = sorted({int((labels + 1) ** dice.random()) - 1 for _ in range(dice.randrange(4))})
        words = [WORDS[500 + 10 * label + dice.randrange(14)] for label in own for _ in range(dice.randint(1, 3))]
        texts.append(" ".join(dice.sample(words + dice.choices(WORDS[:700], k=10), k=len(words) + 10)))
        lists.append([f"tag{label:03}" for label in own if dice.random() >= missing])
    return texts, lists


def score(classifier, texts, lists, average="micro"):
    matrix = MultiLabelBinarizer(classes=list(classifier.classes_)).fit([])
    return f1_score(matrix.transform(lists), matrix.transform(classifier.predict(texts)), average=average)


@pytest.mark.parametrize("labels", [12, 200])
def test_it_keeps_up_with_an_svm_and_estimates_itself(labels):
    train, test = tagged(4000, 0, labels), tagged(2000, 1, labels)
    classifier, words, matrix = Classifier().fit(*train), TfidfVectorizer(), MultiLabelBinarizer()
    svm = OneVsRestClassifier(LinearSVC()).fit(words.fit_transform(train[0]), matrix.fit_transform(train[1]))
    theirs = f1_score(matrix.transform(test[1]), svm.predict(words.transform(test[0])), average="micro")
    assert (ours := score(classifier, *test)) > theirs - 0.005
    assert classifier.inspect()["findings"]["estimated_micro_f1"] == pytest.approx(ours, abs=0.03)


def test_probabilities_stay_calibrated_when_labels_are_often_left_out():
    classifier, (texts, lists) = Classifier().fit(*tagged(6000, 0, missing=0.25)), tagged(4000, 1, missing=0.25)
    probabilities, weights = classifier.predict_proba(texts), classifier.model_.weights
    truths, given = MultiLabelBinarizer().fit_transform(lists), probabilities >= weights.cutoffs
    assert weights.bend.slope < 0.5
    assert calibration_error(probabilities[given], truths[given]) < 0.06
    np.testing.assert_allclose(np.exp(classifier.predict_log_proba(texts)), probabilities)
    explanation = classifier.explain(texts[0])
    (knee, slope), odds = weights.bend, np.log(explanation.probability / (1 - explanation.probability))
    assert odds == pytest.approx(min(explanation.score, knee + slope * (explanation.score - knee)))
    assert explanation.baseline + sum(c.weight for c in explanation.contributions) == pytest.approx(explanation.score)


@pytest.mark.filterwarnings("ignore:unknown class")
def test_balance_gives_each_label_a_cutoff_and_leaves_the_probabilities():
    train, test = tagged(1500, 0, 150), tagged(3000, 1, 150)
    plain, balanced = (Classifier(balance=balance).fit(*train) for balance in (False, True))
    assert len(set(plain.model_.weights.cutoffs)) == 1 < len(set(balanced.model_.weights.cutoffs))
    np.testing.assert_array_equal(plain.predict_proba(test[0]), balanced.predict_proba(test[0]))
    assert score(balanced, *test, "macro") > score(plain, *test, "macro")


@pytest.mark.parametrize("budget", [sampler.BUDGET, 100_000])
def test_order_threads_and_updates_give_the_same_file(budget, tmp_path, monkeypatch):
    monkeypatch.setattr(sampler, "BUDGET", budget)
    texts, lists = tagged(1200, 0)
    Classifier(updatable=True, jobs=1).fit(texts, lists).save(tmp_path / "whole")
    parts = Classifier(updatable=True, jobs=3).fit(texts[:499:-1], lists[:499:-1])
    parts.partial_fit(texts[:500], lists[:500]).save(tmp_path / "parts")
    assert (tmp_path / "whole").read_bytes() == (tmp_path / "parts").read_bytes()


@pytest.mark.parametrize(
    ("texts", "lists"),
    [
        (["red apple", "red car", "green apple", "blue sky"], [["food", "red"], ["red"], ["food"], []]),
        (["one text"], [["a", "b"]]),
        (["red apple", "blue car"] * 30, [["food", "red"], ["thing"]] * 30),
    ],
)
def test_the_smallest_corpora_learn_their_own_texts(texts, lists):
    assert [sorted(own) for own in Classifier().fit(texts, lists).predict(texts)] == lists


def test_texts_with_no_word_train_a_model_of_the_prior():
    probabilities = Classifier().fit([""] * 40, [["a", "b"], ["a"]] * 20).predict_proba(["new"])
    np.testing.assert_allclose(probabilities, [[1, 0.5]], atol=0.05)


def test_hinge_errors_are_the_gradient_on_average():
    scores, labels = np.random.default_rng(0).normal(-0.9, 0.4, 40).astype("f4"), np.array([3, 9], "i4")
    classes, sizes, summed = np.empty(40, "i4"), zeros(40), np.zeros(40)
    for lot in (np.arange(400) + 0.5) / 400:
        count = losses.hinge_errors(scores.copy(), labels, lot, classes, sizes)
        summed[classes[:count]] += sizes[:count] / 400
    signs = np.where(np.isin(np.arange(40), labels), 1, -1)
    np.testing.assert_allclose(summed, -signs * np.maximum(1 - signs * scores, 0) / 2, atol=2e-3)
