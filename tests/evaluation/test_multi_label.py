"""The figures of a multi-label model, against scikit-learn's."""

import json
import random
from functools import reduce
from itertools import pairwise
from operator import add

import numpy as np
import pytest
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

from bayesmill import Classifier
from bayesmill.api.evaluation import cross_validate
from bayesmill.corpus import ReadOptions, open_corpus
from bayesmill.corpus.records.batch import Batch, Coded, Strings
from bayesmill.engines.local import LocalEngine
from bayesmill.evaluation.kinds import evaluation_of, tally_of
from bayesmill.evaluation.validation import choose_folds
from bayesmill.text import text_hashes
from bayesmill.training_options import TrainOptions


def made_up(seed, count, names="abcdefg"):
    draw = random.Random(seed)
    lists = [sorted({*draw.choices(names, range(len(names), 0, -1), k=draw.randrange(4))}) for _ in range(count)]
    word = lambda own: f"{draw.choice([*names, *own * 3])}{draw.randrange(9)}"  # noqa: E731
    return [" ".join(word(own) for _ in range(draw.randrange(12))) for own in lists], lists


CLASSIFIER = Classifier(method="multinomial").fit(*made_up(0, 300))
TEXTS, LISTS = made_up(1, 400, "abcdefz")  # one label is never true, and one was never learnt


def tally(texts, lists, classifier=CLASSIFIER):
    return tally_of(classifier.model_, Batch(Strings.of(texts), Coded.of_lists(lists)))


def assert_scikit_learns(found, lists, predicted):
    binarizer = MultiLabelBinarizer().fit([*lists, *predicted])
    truth, given = binarizer.transform(lists), binarizer.transform(predicted)
    for average in "micro", "macro", "weighted":
        expected = metrics.precision_recall_fscore_support(truth, given, average=average, zero_division=0)[:3]
        assert [found[f"{average}_{name}"] for name in ("precision", "recall", "f1")] == pytest.approx(expected)
    each = np.transpose(metrics.precision_recall_fscore_support(truth, given, zero_division=0))
    assert list(found["per_class"]) == binarizer.classes_.tolist()
    np.testing.assert_allclose([list(scores.values()) for scores in found["per_class"].values()], each)
    assert found["subset_accuracy"] == pytest.approx(metrics.accuracy_score(truth, given))


def test_the_figures_are_scikit_learns():
    found = json.loads(json.dumps(evaluation_of(tally(TEXTS, LISTS)).to_dict(), allow_nan=False))
    assert_scikit_learns(found, LISTS, CLASSIFIER.predict(TEXTS))
    assert found["unseen_labels"] == ["z"]

    probabilities = CLASSIFIER.predict_proba(TEXTS)
    truth = np.array([[label in own for label in CLASSIFIER.classes_] for own in LISTS])
    ranked = np.take_along_axis(truth, np.argsort(-probabilities, kind="stable"), axis=1)
    assert [found[f"precision_at_{k}"] for k in (1, 3, 5)] == pytest.approx([ranked[:, :k].mean() for k in (1, 3, 5)])
    given, right = probabilities[probabilities > 0.5], truth[probabilities > 0.5]
    gaps = np.bincount(np.minimum(given * 15, 14).astype(int), given - right)
    assert found["calibration_error"] == pytest.approx(np.abs(gaps).sum() / len(given))
    point, right = next(p for p in found["thresholds"] if p["min_probability"] == 0.3), truth[probabilities >= 0.3]
    assert (point["precision"], point["recall"]) == pytest.approx((right.mean(), right.sum() / sum(map(len, LISTS))))


def test_tallies_add_up_whatever_the_batches():
    whole = tally(TEXTS, LISTS)
    cuts = [0, 1, 1, 2, 90, 400]
    added = reduce(add, [tally(TEXTS[a:b], LISTS[a:b]) for a, b in pairwise(cuts)][::-1])
    assert evaluation_of(added).to_dict() == evaluation_of(whole).to_dict()
    assert added.mistakes == whole.mistakes
    assert len(whole.mistakes) == 20
    assert all(m.predicted in CLASSIFIER.classify(m.text).labels and m.predicted not in m.label for m in whole.mistakes)


def test_no_label_true_and_none_given():
    found = evaluation_of(tally([""], [[]])).to_dict()
    assert (found["subset_accuracy"], found["micro_f1"], found["macro_f1"], found["per_class"]) == (1, 0, 0, {})


@pytest.mark.parametrize("rows_with_two", [400, 1])
def test_cv_pools_what_models_of_the_other_folds_give(tmp_path, rows_with_two):
    lists = [["a", "b"], *(own if row < rows_with_two else own[:1] for row, own in enumerate(LISTS[1:], 1))]
    path = tmp_path / "a.jsonl"
    path.write_text("".join(json.dumps({"labels": a, "text": b}) + "\n" for a, b in zip(lists, TEXTS, strict=True)))
    found = cross_validate([str(path)], options=TrainOptions(method="multinomial")).to_dict()
    assert (found["documents"], len(found["folds"])) == (400, 5)
    if rows_with_two == 1:  # one fold's training texts have no two labels, and its model is multi-label all the same
        assert all("micro_f1" in fold for fold in found["folds"])
        return
    folds = choose_folds(LocalEngine(), open_corpus([str(path)], ReadOptions(), labelled=True), 5, 0)
    fold_of, truth, predicted = folds.of(text_hashes(Strings.of(TEXTS))), [], []
    for fold in range(5):
        rest, own = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
        classifier = Classifier(method="multinomial").fit([TEXTS[at] for at in rest], [lists[at] for at in rest])
        truth += [lists[at] for at in own]
        predicted += classifier.predict([TEXTS[at] for at in own])
    assert_scikit_learns(found, truth, predicted)
