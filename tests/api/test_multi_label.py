"""Classifier with several labels for a text."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from sklearn.metrics import accuracy_score
from sklearn.model_selection import GridSearchCV

from bayesmill import BayesmillError, Classifier
from bayesmill.demo import REVIEWS

FRAME = pd.read_json(REVIEWS, lines=True)
TEXTS, LISTS = FRAME.text.tolist(), FRAME.labels.tolist()
COLUMNS = ["配送", "口味", "no text has this", "价格", "服务", "环境"]
MATRIX = np.array([[int(label in own) for label in COLUMNS] for own in LISTS])


def fitted(labels, **options):
    return Classifier(method="multinomial", **options).fit(TEXTS, labels)


@pytest.mark.parametrize(
    "labels",
    [
        FRAME.labels,
        pa.array(LISTS),
        pl.Series(LISTS),
        list(map(set, LISTS)),
        [np.array(own * 2) for own in LISTS],
        [own[0] if len(own) == 1 else tuple(own) for own in LISTS],
    ],
)
def test_lists_of_any_kind(labels):
    assert fitted(labels).predict(TEXTS) == fitted(iter(LISTS)).predict(TEXTS)


@pytest.mark.parametrize(
    "form",
    [
        np.asarray,
        np.ndarray.tolist,
        lambda matrix: matrix > 0,
        scipy.sparse.csc_matrix,
        scipy.sparse.csr_array,
        lambda matrix: pd.DataFrame(matrix, columns=COLUMNS),
        lambda matrix: pl.DataFrame(matrix, COLUMNS),
    ],
)
def test_an_indicator_matrix_comes_back_with_its_own_columns(form):
    given, on_lists = form(MATRIX), fitted(LISTS)
    classifier = pickle.loads(pickle.dumps(fitted(given)))
    assert classifier.classes_.tolist() == (COLUMNS if hasattr(given, "columns") else list(range(6)))
    predicted = classifier.predict(TEXTS)
    assert scipy.sparse.issparse(predicted) == scipy.sparse.issparse(given)
    predicted = scipy.sparse.csr_array(predicted).toarray()
    assert predicted.tolist() == [[label in own for label in COLUMNS] for own in on_lists.predict(TEXTS)]
    assert np.array_equal(classifier.predict_proba(TEXTS) > 0.5, predicted)
    weights = np.arange(len(TEXTS))
    expected = accuracy_score(MATRIX, predicted, sample_weight=weights)
    assert classifier.score(TEXTS, given, weights) == on_lists.score(TEXTS, LISTS, weights) == pytest.approx(expected)


def test_a_matrix_with_one_label_in_each_row_gives_a_matrix_too():
    classifier = Classifier(method="multinomial").fit(["a", "b"], np.eye(2))
    assert classifier.predict(["b", "a"]).tolist() == [[0, 1], [1, 0]]


def test_grid_search():
    search = GridSearchCV(Classifier(method="multinomial"), {"alpha": [0.3, 300]}, scoring="f1_micro", cv=3)
    assert search.fit(TEXTS, MATRIX).best_params_ == {"alpha": 0.3}


def test_classify_agrees_with_batches_and_labels_keep_their_type():
    classifier = fitted([[COLUMNS.index(label) + 8 for label in own] for own in LISTS])
    texts = [*TEXTS, "", "好吃不贵" * 9000]
    for text, labels, row in zip(texts, classifier.predict(texts), classifier.predict_proba(texts), strict=True):
        by_label = dict(zip(classifier.classes_.tolist(), row, strict=True))
        assert classifier.classify(text) == (labels, pytest.approx([by_label[label] for label in labels]))
    assert classifier.predict(["好吃不贵"], min_probability=0)[0][:2] in ([9, 11], [11, 9])
    assert classifier.explain("好吃不贵", label=8).label == 8
    assert classifier.predict([]) == []


def test_partial_fit_one_text_at_a_time():
    classifier = Classifier(method="multinomial")
    for text, own in zip(TEXTS, LISTS, strict=True):
        classifier.partial_fit([text], [own])
    assert np.array_equal(classifier.predict_proba(TEXTS), fitted(LISTS).predict_proba(TEXTS))


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([["a", "b"], ["a", None]], "label 1 is missing"),
        ([["a", "b"], None], "label 1 is missing"),
        ([["a", 1], []], "all strings or all numbers"),
        (np.array([[1, 1], [0, 2]]), "only 0 and 1, but its row 1 has 2"),
        (pd.DataFrame({"a": [1, None], "b": [1, 0]}, dtype="Int64"), "only 0 and 1"),
        (pd.DataFrame({"a": ["x", "y"], "b": ["y", "x"]}), "pick one column"),
        ([[], []], "empty list"),
    ],
)
def test_bad_labels_are_named(labels, message):
    with pytest.raises(BayesmillError, match=message):
        Classifier(method="multinomial").fit(["x", "y"], labels)
