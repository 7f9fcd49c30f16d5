"""`auto` as users meet it."""

import numpy as np
import pytest

from bayesmill import Classifier
from bayesmill.counts import sampler
from benchmarks.accuracy import Labelled, measure


def saved(classifier, path):
    classifier.save(path / "model")
    return (path / "model").read_bytes()


@pytest.fixture(scope="module")
def skewed(invent):
    texts, labels = invent(6000, 2, signal=0.15)
    rows = [row for row in range(len(texts)) if row % 2 == 0 or row % 30 == 1]
    return Labelled(texts, labels).take(rows)


@pytest.mark.parametrize(("name", "least"), [("waimai", 89.5), ("banking77", 91.3), ("r52", 95.2), ("iflytek", 54.8)])
def test_real_corpora_are_classified_well_and_calibrated(name, least, corpus):
    accuracy, error = measure(Labelled(*corpus(name, "train")), Labelled(*corpus(name, "test")))
    assert accuracy >= least
    assert error <= (6 if name == "iflytek" else 2.5)  # it has only 1,749 test texts


def test_the_estimate_is_close_to_the_accuracy_on_new_texts(invent):
    classifier = Classifier().fit(*invent(3000))
    estimate = classifier.inspect()["findings"]["estimated_accuracy"]
    assert estimate == pytest.approx(classifier.score(*invent(5000, seed=1)), abs=0.025)


def test_the_estimate_weighs_classes_as_the_corpus_does_not_as_the_sample(skewed, monkeypatch):
    whole = Classifier().fit(*skewed).inspect()["findings"]["estimated_accuracy"]
    monkeypatch.setattr(sampler, "BUDGET", 400_000)
    assert Classifier().fit(*skewed).inspect()["findings"]["estimated_accuracy"] == pytest.approx(whole, abs=0.02)


def test_labels_that_are_noise_give_no_confidence(invent):
    classifier = Classifier().fit(*invent(2000, 2, signal=0))
    assert classifier.predict_proba(invent(500, 2, signal=0, seed=1)[0]).max(axis=1).mean() < 0.57


@pytest.mark.parametrize("budget", [sampler.BUDGET, 100_000])
def test_order_threads_updates_and_merges_give_the_same_file(budget, invent, tmp_path, monkeypatch):
    monkeypatch.setattr(sampler, "BUDGET", budget)
    texts, labels = invent(1200, 4)
    whole = saved(Classifier(updatable=True, jobs=1).fit(texts, labels), tmp_path)
    labels, texts = map(list, zip(*sorted(zip(labels, texts, strict=True)), strict=True))
    first, rest = (texts[:500], labels[:500]), (texts[500:], labels[500:])
    assert saved(Classifier(updatable=True, jobs=3).fit(texts, labels), tmp_path) == whole
    assert saved(Classifier(updatable=True).fit(*first).partial_fit(*rest), tmp_path) == whole
    assert saved(Classifier(updatable=True).fit(*rest).merge(Classifier(updatable=True).fit(*first)), tmp_path) == whole


@pytest.mark.parametrize(
    ("options", "prior"),
    [
        ({}, [15 / 16, 1 / 16]),
        ({"prior": "uniform"}, [0.5, 0.5]),
        ({"balance": True}, [0.5, 0.5]),
        ({"prior": {"class00000": 1, "class00001": 4}}, [0.2, 0.8]),
    ],
)
def test_a_text_with_no_known_feature_gets_exactly_the_prior(options, prior, skewed):
    np.testing.assert_allclose(
        Classifier(**options).fit(*skewed).predict_proba(["", "невиданное"]), [prior] * 2, rtol=1e-12
    )


def test_balance_raises_macro_recall(corpus):
    from sklearn.metrics import balanced_accuracy_score

    train, (texts, labels) = Labelled(*corpus("waimai", "train")), corpus("waimai", "test")
    train = train.take([row for row, label in enumerate(train.labels) if label == "neg" or row % 20 == 0])
    plain, balanced = (Classifier(balance=balance).fit(*train).predict(texts) for balance in (False, True))
    assert balanced_accuracy_score(labels, balanced) > balanced_accuracy_score(labels, plain) + 0.1


def test_sample_weights_decide_between_conflicting_labels(invent):
    texts, labels = invent(600, 2, signal=0.4)
    test, both = invent(500, 2, signal=0.4, seed=1), (texts * 2, labels + labels[::-1])
    assert Classifier().fit(*both, [9] * 600 + [1] * 600).score(*test) > 0.85
    assert Classifier().fit(*both, [1] * 600 + [9] * 600).score(*test) < 0.15


def test_the_scale_of_sample_weights_does_not_matter(invent):
    (texts, labels), test = invent(600), invent(200, seed=1)[0]
    weights = np.random.default_rng(0).uniform(0.5, 2, 600)
    small, large = (Classifier().fit(texts, labels, weights * scale).predict_proba(test) for scale in (0.01, 1000))
    np.testing.assert_allclose(small, large, atol=0.01)


def test_contributions_add_up_through_the_damping_and_the_correction(invent):
    classifier = Classifier().fit(*invent(900))
    explanation = classifier.explain(invent(1, signal=0.6, seed=1)[0][0])
    assert classifier.model_.weights.damping > 0
    assert explanation.baseline + sum(c.weight for c in explanation.contributions) == pytest.approx(explanation.score)


@pytest.mark.parametrize(
    ("texts", "labels"),
    [
        (["one class", "and no other"], "aa"),
        (["red", "green"], "ab"),
        (["red apple", "red cherry", "red wine", "green tea"], "aaab"),
        (["red"] * 50 + ["green"] * 50, "a" * 50 + "b" * 50),
        (["red", "green", "pink", "lime"], "abab"),
        ([f"{colour} {n}" for n in range(100) for colour in ("red", "green")], "ab" * 100),
        (["红色 " * 400_000, "green " * 400_000], "ab"),
    ],
    ids=[
        "one class",
        "one each",
        "a class of one",
        "copies",
        "nothing shared",
        "ids alone differ",
        "too long to sample",
    ],
)
def test_the_smallest_corpora_learn_their_own_texts(texts, labels):
    assert "".join(Classifier().fit(texts, list(labels)).predict(texts)) == labels


@pytest.mark.parametrize("texts", [["", "", "", ""], ["same"] * 4, ["", "", "", "word"]])
def test_corpora_with_nothing_to_learn_give_the_prior(texts):
    np.testing.assert_allclose(Classifier().fit(texts, list("aaab")).predict_proba(["same"]), [[0.75, 0.25]], atol=0.05)
