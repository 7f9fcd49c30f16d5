"""`multinomial` with several labels, against scikit-learn's one against the rest."""

import random

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer

from bayesmill import BayesmillError, Classifier


def made_up(seed, count):
    draw = random.Random(seed)
    lists = [sorted({*draw.choices("abcde", [8, 4, 2, 1, 1], k=draw.randrange(4))}) for _ in range(count)]
    word = lambda own: f"{draw.choice(['', *own])}w{int(draw.paretovariate(0.7))}"  # noqa: E731
    return [" ".join(word(own) for _ in range(draw.randrange(30))) for own in lists], lists


TEXTS, LISTS = made_up(0, 300)
MATRIX = MultiLabelBinarizer().fit_transform(LISTS)
OTHERS = [*made_up(1, 100)[0], "", "unknown words"]
WORDS = CountVectorizer(token_pattern=r"\S+").fit(TEXTS)


@pytest.mark.parametrize(
    ("options", "steps", "theirs"),
    [
        ({}, [], {}),
        ({"alpha": 0.01}, [], {"alpha": 0.01}),
        ({"prior": "uniform"}, [], {"fit_prior": False}),
        ({"prior": dict.fromkeys("abcde", 0.2)}, [], {"class_prior": [0.8, 0.2]}),
        ({"weighting": "tfidf"}, [TfidfTransformer(sublinear_tf=True)], {}),
        ({"weighting": "tfidf", "length_norm": False}, [TfidfTransformer(sublinear_tf=True, norm=None)], {}),
        ({"max_features": 12}, [SelectKBest(chi2, k=12)], {}),
    ],
)
def test_probabilities_and_labels_are_scikit_learns(options, steps, theirs):
    oracle = make_pipeline(WORDS, *steps, OneVsRestClassifier(MultinomialNB(**theirs))).fit(TEXTS, MATRIX)
    ours = Classifier(method="multinomial", **options).fit(TEXTS, LISTS)
    np.testing.assert_allclose(ours.predict_proba(OTHERS), oracle.predict_proba(OTHERS), atol=1e-5)
    expected = [["abcde"[column] for column in np.flatnonzero(row)] for row in oracle.predict(OTHERS)]
    assert list(map(sorted, ours.predict(OTHERS))) == expected


def test_weights_and_balance_are_sample_weights_of_each_labels_own_model():
    weights, counts = np.random.default_rng(0).uniform(0.1, 3, len(TEXTS)), WORDS.transform(TEXTS)
    for balance in False, True:
        ours = Classifier(method="multinomial", balance=balance).fit(TEXTS, LISTS, weights).predict_log_proba(OTHERS)
        for column, has in enumerate(MATRIX.T == 1):
            own = np.where(has & balance, weights * weights[~has].sum() / weights[has].sum(), weights)
            oracle = MultinomialNB().fit(counts, has, own)
            np.testing.assert_allclose(
                ours[:, column], oracle.predict_log_proba(WORDS.transform(OTHERS))[:, 1], atol=1e-4
            )


def test_a_label_that_every_text_has_is_always_given():
    ours = Classifier(method="multinomial").fit(TEXTS, [[*own, "z"] for own in LISTS])
    assert (ours.predict_proba([*OTHERS, "w1 " * 9999])[:, -1] == 1).all()


def test_the_table_follows_the_cells_that_occur():
    texts, lists = [f"w{n} w{n + 1}" for n in range(2000)], [[f"l{n}", f"l{n + 1}"] for n in range(2000)]
    assert len(Classifier(method="multinomial").fit(texts, lists).model_.weights.values) < 3 * 2001


@pytest.mark.parametrize("select_by", ["frequency", "tfidf"])
def test_features_are_selected_though_some_are_in_no_class(select_by):
    options = {"method": "multinomial", "max_features": 2, "select_by": select_by}
    ours = Classifier(**options).fit(["a a b b", "a b", *"cdefgh"], [["x", "y"], ["x"], *[[]] * 6])
    assert sorted(ours.model_.weights.names.tolist()) == ["a", "b"]


@pytest.mark.parametrize("method", ["bernoulli", "complement"])
def test_other_methods_refuse_and_name_one_that_works(method):
    with pytest.raises(BayesmillError, match=r"several labels.*train with --method .*multinomial"):
        Classifier(method=method).fit(TEXTS, LISTS)


@pytest.mark.parametrize(
    "options", [{"method": "auto"}, {"method": "bernoulli"}, {"method": "complement", "weighting": "tfidf"}]
)
def test_where_no_text_has_two_labels_those_with_none_are_left_out(options):
    kept = [(text, own[0]) for text, own in zip(TEXTS, LISTS, strict=True) if own]
    with pytest.warns(match=f"Skipped {len(TEXTS) - len(kept)} rows with no label"):
        ours = Classifier(**options).fit(TEXTS, [own[:1] for own in LISTS])
    expected = Classifier(**options).fit(*zip(*kept, strict=True))
    assert not ours.model_.is_multi_label
    np.testing.assert_array_equal(ours.predict_proba(OTHERS), expected.predict_proba(OTHERS))
