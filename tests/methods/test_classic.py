"""The textbook methods against scikit-learn, on the same tokens."""

import itertools
import random

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.class_weight import compute_sample_weight

from bayesmill import BayesmillError, Classifier
from bayesmill.corpus.records.batch import Strings
from bayesmill.text import Analyzer

ORACLES = {"multinomial": MultinomialNB, "bernoulli": BernoulliNB, "complement": ComplementNB}


def made_up(seed, count):
    draw = random.Random(seed)
    labels = draw.choices("abcde", [8, 4, 2, 1, 1], k=count)
    word = lambda label: f"{draw.choice(['', '', label])}w{int(draw.paretovariate(0.7))}"  # noqa: E731
    return [" ".join(word(label) for _ in range(draw.randrange(30))) for label in labels], labels


TEXTS, LABELS = made_up(0, 300)
OTHERS = [*made_up(1, 100)[0], "", "unknown words"]


def test_the_worked_example_of_manning_raghavan_and_schuetze():
    texts = ["Chinese Beijing Chinese", "Chinese Chinese Shanghai", "Chinese Macao", "Tokyo Japan Chinese"]
    labels, text = ["yes", "yes", "yes", "no"], "Chinese Chinese Chinese Tokyo Japan"
    yes, no = 3 / 4 * (3 / 7) ** 3 / 14**2, 1 / 4 * (2 / 9) ** 5
    assert Classifier(method="multinomial").fit(texts, labels).classify(text) == (
        "yes",
        pytest.approx(yes / (yes + no)),
    )
    yes, no = 3 / 4 * 4 / 5 / 5**2 * (3 / 5) ** 3, 1 / 4 * (2 / 3) ** 6
    assert Classifier(method="bernoulli").fit(texts, labels).classify(text) == ("no", pytest.approx(no / (yes + no)))


@pytest.mark.parametrize("name", ["nbcorpus", "sogou", "20news"])
def test_log_probabilities_on_real_corpora(corpus, name):
    (texts, labels), (others, _) = corpus(name, "train"), corpus(name, "test")
    tokens = [
        [line for run in Analyzer().token_texts(Strings.of(part)) for line in run.tolist()] for part in (texts, others)
    ]
    vectorizer = CountVectorizer(analyzer=str.split)
    train, test = vectorizer.fit_transform(tokens[0]), vectorizer.transform(tokens[1])
    for method, oracle in ORACLES.items():
        ours = Classifier(method=method, ngrams=1).fit(texts, labels).predict_log_proba(others)
        np.testing.assert_allclose(ours, oracle().fit(train, labels).predict_log_proba(test), rtol=0, atol=1e-4)
    tfidf = make_pipeline(TfidfTransformer(sublinear_tf=True), ComplementNB()).fit(train, labels)
    ours = Classifier(method="complement", ngrams=1, weighting="tfidf").fit(texts, labels).predict_log_proba(others)
    np.testing.assert_allclose(ours, tfidf.predict_log_proba(test), rtol=0, atol=1e-4)


def agree(options, oracle, *steps, counting=None, weights=None, our_weights=None):
    vectorizer = CountVectorizer(token_pattern=r"\S+", **counting or {})
    fitting = {f"{type(oracle).__name__.lower()}__sample_weight": weights}
    expected = make_pipeline(vectorizer, *steps, oracle).fit(TEXTS, LABELS, **fitting).predict_log_proba(OTHERS)
    ours = Classifier(**options).fit(TEXTS, LABELS, our_weights).predict_log_proba(OTHERS)
    np.testing.assert_allclose(ours, expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize("method", ORACLES)
def test_options_that_all_three_take(method):
    oracle, weights = ORACLES[method], np.random.default_rng(0).uniform(0.1, 3, len(TEXTS))
    agree({"method": method, "alpha": 0.01, "ngrams": 3}, oracle(alpha=0.01), counting={"ngram_range": (1, 3)})
    agree({"method": method, "min_count": 3, "max_df": 0.4}, oracle(), counting={"min_df": 3, "max_df": 0.4})
    agree({"method": method}, oracle(), weights=weights, our_weights=weights)
    agree({"method": method, "balance": True}, oracle(), weights=compute_sample_weight("balanced", LABELS))


@pytest.mark.parametrize("method", ["multinomial", "bernoulli"])
def test_priors(method):
    agree({"method": method, "prior": "uniform"}, ORACLES[method](fit_prior=False))
    given = ORACLES[method](class_prior=[0.1, 0.2, 0.3, 0.2, 0.2])
    agree({"method": method, "prior": "c=3, a=1,b=2,d=2,e=2"}, given)
    agree({"method": method, "prior": {"a": 0.1, "b": 0.2, "c": 0.3, "d": 0.2, "e": 0.2}}, given)


def test_normalised_complement_weights():
    agree({"method": "complement", "normalize_weights": True}, ComplementNB(norm=True))


@pytest.mark.parametrize(("idf", "sublinear", "unit"), list(itertools.product([False, True], repeat=3)))
def test_weightings(idf, sublinear, unit):
    transformer = TfidfTransformer(use_idf=idf, sublinear_tf=sublinear, norm="l2" if unit else None)
    options = {"weighting": "tfidf" if idf else "count", "sublinear_tf": sublinear, "length_norm": unit}
    for method in ("multinomial", "complement"):
        agree({"method": method, **options}, ORACLES[method](), transformer)


def test_binary_weighting_and_tfidf_over_selected_features():
    agree({"method": "multinomial", "weighting": "binary"}, MultinomialNB(), counting={"binary": True})
    options = {"method": "complement", "weighting": "tfidf", "min_count": 3}
    agree(options, ComplementNB(), TfidfTransformer(sublinear_tf=True), counting={"min_df": 3})


@pytest.mark.parametrize("method", [*ORACLES, "auto"])
def test_one_class_and_no_features(method):
    assert Classifier(method=method).fit(["a", "b"], ["x", "x"]).classify("a") == ("x", 1.0)
    assert Classifier(method=method).fit(["", ""], ["x", "y"]).classify("a") == ("x", 0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "multinomial", "alpha": 0}, "--alpha must be above 0"),
        ({"method": "multinomial", "alpha": float("nan")}, "--alpha must be above 0"),
        ({"alpha": 1}, "auto cannot honour --alpha"),
        ({"method": "complement", "prior": "uniform"}, "complement cannot honour --prior"),
        ({"method": "bernoulli", "weighting": "tfidf"}, "bernoulli cannot honour --weighting"),
        ({"method": "multinomial", "normalize_weights": True}, "use --method complement"),
        ({"method": "multinomial", "prior": "a=1"}, "no share for the label 'b'"),
        ({"method": "multinomial", "prior": "flat"}, "--prior takes data, uniform"),
        ({"method": "complement", "weighting": "tfidf", "updatable": True}, "cannot be --updatable"),
        ({"method": "svm"}, "--method must be one of"),
        ({"ngrams": 4}, "--ngrams must be at most 3"),
        ({"user_dictionary": "words.txt"}, "needs --tokenizer jieba"),
        ({"stop_words": "missing.txt"}, "cannot read the word list missing.txt"),
    ],
)
def test_what_cannot_be_honoured_is_refused(options, message):
    with pytest.raises(BayesmillError, match=message):
        Classifier(**options).fit(TEXTS, LABELS)
