"""The ways in which tuning on held-out documents is known to go wrong."""

import random
import tracemalloc

import numpy as np
import pytest

from bayesmill import Classifier
from bayesmill.counts import memory, sampler
from bayesmill.errors import BayesmillError
from bayesmill.methods.auto import METHOD, candidates, tuning
from bayesmill.methods.auto.documents import tuning_set
from benchmarks.accuracy import Complement, Labelled, draw, measure


@pytest.fixture(scope="module")
def splits(corpus):
    return lambda name: (Labelled(*corpus(name, "train")), Labelled(*corpus(name, "test")))


def cut(texts, length):
    dice = random.Random(0)
    return [text[(start := dice.randrange(max(1, len(text) - length))) : start + length] for text in texts]


@pytest.mark.parametrize("name", ["thucnews_titles", "waimai"])
def test_tiny_classes_keep_up_with_complement_naive_bayes(name, splits):
    train, test = splits(name)
    test = test.take(list(range(0, len(test.texts), 3)))
    rival = Complement(test)
    for size in 1, 2, 5, 20:
        draws = [draw(train, size, seed) for seed in range(5)]
        *theirs, ours = np.mean([(*rival.accuracies(few), measure(few, test)[0]) for few in draws], axis=0)
        assert ours >= max(theirs) - 1.5, size


def test_one_weak_word_is_not_stretched_into_certainty(corpus):
    classifier = Classifier().fit(*corpus("mr", "train"))
    assert classifier.predict_proba(["about", "the", "a film", "it is"]).max() < 0.75
    assert classifier.classify("dull , boring and bad").probability > 0.9


@pytest.mark.parametrize(("shape", "limit"), [("{text}", 0.5), ("{text} #{number}", 1), ("id{number} {text}", 1)])
def test_copies_do_not_leak_into_the_held_out_scores(shape, limit, splits):
    train, test = splits("waimai")
    texts = [shape.format(text=text, number=number) for number, text in enumerate(train.texts * 3)]
    accuracy, error = np.abs(np.subtract(measure(Labelled(texts, train.labels * 3), test), measure(train, test)))
    assert accuracy < limit
    assert error < 2 * limit


def test_the_blend_is_fitted_again_when_the_counts_grow(splits):
    train, test = splits("mr")
    tenth, rest = (train.take([r for r in range(len(train.texts)) if (r % 10 == 0) == side]) for side in (True, False))
    grown = Classifier(updatable=True).fit(*tenth).partial_fit(*rest)
    np.testing.assert_array_equal(grown.predict_proba(test.texts), Classifier().fit(*train).predict_proba(test.texts))
    assert grown.score(*test) > 0.775


@pytest.mark.parametrize("giveaway", ["length", "boilerplate"])
def test_what_gives_the_class_away_does_not_crowd_out_the_content(giveaway, splits):
    train, test = splits("chnsenticorp_hotel")
    rows = zip(train.texts, cut(train.texts, 20), train.labels, strict=True)
    if giveaway == "length":
        texts = [whole if label == "pos" else short for whole, short, label in rows]
    else:
        texts = [whole + "本文来自旅行网站，转载请注明出处。" * (label == "pos") for whole, _, label in rows]
    train = train._replace(texts=texts)
    for unseen in test, test._replace(texts=cut(test.texts, 20)):
        assert measure(train, unseen)[0] > 70


def test_a_model_of_articles_is_calibrated_on_a_few_words(splits):
    train, test = splits("sogou")
    train, test = (part.take(list(range(0, len(part.texts), 6))) for part in (train, test))
    accuracy, error = measure(train, test._replace(texts=cut(test.texts, 16)))
    assert accuracy > 45
    assert error < 10


def test_ten_thousand_classes_are_tuned_in_little_memory(invent):
    settings = {"classes": 10_000, "signal": 0.7, "own": 4, "length": 6}
    train, test = Labelled(*invent(30_000, **settings)), Labelled(*invent(1000, seed=1, **settings))
    tracemalloc.start()
    try:
        accuracy, error = measure(train, test)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 900e6  # mostly reserved and never used; all the views of all the classes would take 3 GB
    assert accuracy > 75
    assert error < 10


def test_trying_some_of_the_classes_tunes_as_well_as_trying_all(invent, monkeypatch):
    train, test = (Labelled(*invent(4000, 400, seed=seed, signal=0.3, own=8)) for seed in (0, 1))
    uses, keep_candidates = [], candidates.keep_candidates
    monkeypatch.setattr(candidates, "keep_candidates", lambda *own: uses.append(1) or keep_candidates(*own))
    some, calls = measure(train, test), len(uses)
    monkeypatch.setattr(candidates, "FEW_CLASSES", 400)
    monkeypatch.setattr(tuning, "fit_correction", lambda *_: None)  # so that the candidates are the one difference
    np.testing.assert_allclose(some, measure(train, test), atol=1.5)
    assert len(uses) == calls > 0


def test_the_work_of_tuning_does_not_grow_with_the_corpus(invent, count, monkeypatch):
    monkeypatch.setattr(sampler, "BUDGET", 200_000)
    small, large = (len(tuning_set(*count(*invent(size))).documents.rows) for size in (1000, 10_000))
    assert large < 1.2 * small


def test_a_fit_that_memory_cannot_hold_ends_in_a_message(invent, count, monkeypatch):
    counts, fitting = count(*invent(300))
    monkeypatch.setattr(memory, "_WORTH_CHECKING", 0)
    monkeypatch.setattr(memory, "available_memory", lambda: 1 << 16)
    with pytest.raises(BayesmillError, match="--method complement"):
        METHOD.fit(counts, fitting)
