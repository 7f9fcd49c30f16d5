import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from bayesmill import BayesmillError, Classifier
from bayesmill.model.file import model_pieces

TEXTS = [f"{word} 第{number}条 my own words" for number in range(8) for word in ("央行降息", "国足夺冠", "手机芯片")]
LABELS = ["财经", "体育", "科技"] * 8
CONTAINERS = {
    "tuple": tuple,
    "iterator": iter,
    "numpy": np.array,
    "numpy objects": lambda values: np.array(values, object),
    "numpy column": lambda values: np.array(values)[:, None],
    "pandas": lambda values: pd.Series(values, index=range(len(values), 0, -1)),
    "pandas objects": lambda values: pd.Series(values, dtype=object),
    "pandas categories": lambda values: pd.Series(values, dtype="category"),
    "pandas frame": lambda values: pd.DataFrame({"column": values}),
    "polars": pl.Series,
    "polars frame": lambda values: pl.DataFrame({"column": values}),
    "arrow slice": lambda values: pa.array(["x", *values])[1:],
    "arrow chunks": lambda values: pa.chunked_array([values[:1], [], values[1:]], pa.string()),
    "arrow table": lambda values: pa.table({"column": values}),
}


def content(classifier):
    return b"".join(model_pieces(classifier.model_))


@pytest.fixture(scope="module")
def fitted():
    return Classifier().fit(TEXTS, LABELS)


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
def test_every_kind_of_column_gives_the_same_model_and_answers(fitted, container):
    assert content(Classifier().fit(container(TEXTS), container(LABELS))) == content(fitted)
    assert fitted.predict(container(TEXTS)).tolist() == LABELS


@pytest.mark.parametrize("container", [list, pd.Series, pl.Series, pa.array])
def test_a_missing_text_is_an_empty_one(fitted, container):
    assert np.array_equal(fitted.predict_proba(container(["央行", None])), fitted.predict_proba(["央行", ""]))


@pytest.mark.parametrize("names", [[10, 2, -1], ["10", "2", "01"], [True, False, False], [0.5, 2.0, 10.0]], ids=str)
def test_labels_come_back_in_their_type_and_order_after_loading(tmp_path, names):
    Classifier().fit(TEXTS, np.array(names * 8)).save(tmp_path / "model")
    loaded = Classifier.load(tmp_path / "model")
    assert loaded.classes_.tolist() == sorted(set(names))
    assert (
        loaded.predict(TEXTS).tolist() == loaded.classes_[loaded.predict_proba(TEXTS).argmax(1)].tolist() == names * 8
    )
    assert type(loaded.classify(TEXTS[0]).label) is type(loaded.explain(TEXTS[0]).label) is type(names[0])
    assert loaded.score(TEXTS, names * 8) == 1


@pytest.mark.parametrize(("learnt", "given"), [(int, float), (float, int), (bool, int), (str, int), (int, str)])
def test_score_matches_labels_across_types(learnt, given):
    numbers = [1, 0, 0] * 8
    assert Classifier().fit(TEXTS, map(learnt, numbers)).score(TEXTS, map(given, numbers)) == 1


def test_scikit_learn_takes_it_as_one_of_its_own(fitted):
    assert is_classifier(fitted)
    assert not hasattr(clone(fitted), "classes_")
    assert repr(clone(Classifier(method="complement", alpha=2))) == "Classifier(method='complement', alpha=2)"
    pipeline = make_pipeline(FunctionTransformer(np.strings.upper), Classifier(method="multinomial"))
    search = GridSearchCV(pipeline, {"classifier__alpha": [0.1, 1], "classifier__ngrams": np.arange(1, 3)}, cv=2)
    assert search.fit(TEXTS, LABELS).predict(["国足"]).tolist() == ["体育"]
    assert cross_val_score(Classifier(), TEXTS, LABELS, cv=2, scoring="neg_log_loss").min() > -np.log(3)


def test_a_pickle_predicts_alike_and_holds_no_text_unless_updatable(fitted):
    fitted.classify("央行")
    assert pickle.loads(pickle.dumps(fitted)).classify("央行") == fitted.classify("央行")
    assert b"my own words" not in pickle.dumps(fitted)
    updatable = pickle.loads(pickle.dumps(Classifier(updatable=True).fit(TEXTS, LABELS)))
    assert "新" in updatable.partial_fit(["新"], ["新"]).classes_


def test_threads_share_one_classifier(fitted):
    texts = [text * (1 + number % 7) for number, text in enumerate(TEXTS * 40)] + ["央行" * 10_000]
    labels, probabilities = fitted.predict_top(texts, 1)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(fitted.classify, texts)) == list(zip(labels[:, 0], probabilities[:, 0], strict=True))
        assert all(np.array_equal(found, labels[:, 0]) for found in pool.map(fitted.predict, [texts] * 16))


@pytest.mark.parametrize("method", ["auto", "multinomial", "bernoulli", "complement"])
def test_learning_in_parts_equals_learning_at_once(method):
    new = lambda: Classifier(method=method)  # noqa: E731
    whole = content(new().fit(TEXTS, LABELS))
    assert content(new().fit(TEXTS[:2], LABELS[:2]).partial_fit(TEXTS[2:], LABELS[2:])) == whole
    assert content(new().fit(TEXTS[:2], LABELS[:2]).merge(new().fit(TEXTS[2:], LABELS[2:]))) == whole
    one_by_one = new()
    for text, label in zip(TEXTS, LABELS, strict=True):
        one_by_one.partial_fit([text], [label])
    assert content(one_by_one) == whole


def test_a_loaded_model_learns_more_only_if_it_was_saved_updatable(tmp_path, fitted):
    fitted.save(tmp_path / "model")
    with pytest.raises(BayesmillError, match="updatable"):
        Classifier.load(tmp_path / "model").partial_fit(TEXTS, LABELS)
    Classifier(updatable=True, stop_words=["my"]).fit(TEXTS[:5], LABELS[:5]).save(tmp_path / "model")
    loaded = Classifier.load(tmp_path / "model").partial_fit(TEXTS[5:], LABELS[5:])
    assert content(loaded) == content(clone(loaded).fit(TEXTS, LABELS))


def test_a_failed_partial_fit_adds_nothing():
    classifier = Classifier(method="multinomial").fit(TEXTS, LABELS)
    before = content(classifier)
    with pytest.raises(BayesmillError, match="text 100 is int"):
        classifier.partial_fit(["a"] * 100 + [5], ["x"] * 101)
    assert content(classifier.partial_fit([], [])) == before


def test_a_weight_of_zero_leaves_a_document_out():
    weighted = Classifier().fit([*TEXTS, "别的"], [*LABELS, "别的"], sample_weight=[1] * len(TEXTS) + [0])
    assert content(weighted) == content(Classifier().fit(TEXTS, LABELS))


def test_top_labels_and_abstaining(fitted):
    labels, probabilities = fitted.predict_top(["央行降息"], 9)
    assert labels[0, 0] == "财经"
    assert probabilities.tolist() == [sorted(fitted.predict_proba(["央行降息"])[0], reverse=True)]
    assert fitted.predict([TEXTS[0], "?"], min_probability=0.5).tolist() == ["财经", None]
    assert (fitted.predict([]).shape, fitted.predict_proba([]).shape) == ((0,), (0, 3))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("ab", ["x", "y"]), "classify"),
        ((np.eye(2), ["x", "y"]), "only numbers"),
        ((["a"], ["x", "y"]), "1 texts for 2 labels"),
        ((["a", "b"], ["x"]), "more texts than"),
        ((["a", "b"], ["x", None]), "label 1 is missing"),
        ((["a", "b"], pd.Series([1, None])), "label 1 is missing"),
        ((["a", "b"], [{"x": 1}, "y"]), "a string or a number"),
        ((["a", "b"], ["1", 1]), "all strings or all numbers"),
        ((["a", "b"], ["x", "y"], [1, -1]), "sample weight"),
        (([], []), "no documents"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(BayesmillError, match=message):
        Classifier().fit(*arguments)


def test_a_text_past_the_limit_is_refused(fitted):
    with pytest.raises(BayesmillError, match="128 MiB"):
        fitted.classify("a" * ((128 << 20) + 1))


def test_an_unfitted_classifier_says_so():
    with pytest.raises(BayesmillError, match="call fit"):
        Classifier().classify("a")
