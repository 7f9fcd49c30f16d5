import json

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.calibration import calibration_curve

from bayesmill.evaluation.label_metrics import DENSE_LABELS
from bayesmill.evaluation.metrics import Evaluation


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("classes", "documents", "sharpness"), [(2, 500, 1), (9, 2000, 300), (119, 400, 2)])
def test_figures_equal_scikit_learns(tally_of, noisy, classes, documents, sharpness):
    names, scores, labels = noisy(classes, documents, sharpness=sharpness)
    labels[:3] = ["龘 unseen"] * 3
    predicted = [names[column] for column in scores.argmax(axis=1)]
    found = json.loads(json.dumps(Evaluation(tally_of(names, scores, labels)).to_dict(), allow_nan=False))

    assert found["labels"] == sorted({*labels, *predicted})
    assert found["unseen_labels"] == ["龘 unseen"]
    assert found["documents"] == documents
    assert found["confusion"] == metrics.confusion_matrix(labels, predicted).tolist()
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(labels, predicted))
    assert found["kappa"] == pytest.approx(metrics.cohen_kappa_score(labels, predicted))
    expected = metrics.precision_recall_fscore_support(labels, predicted, zero_division=0)
    for name, column in zip(("precision", "recall", "f1", "support"), expected, strict=True):
        assert [found["per_class"][label][name] for label in found["labels"]] == pytest.approx(column)
    for average in "macro", "weighted":
        expected = metrics.precision_recall_fscore_support(labels, predicted, average=average, zero_division=0)
        assert [found[f"{average}_{name}"] for name in ("precision", "recall", "f1")] == pytest.approx(expected[:3])
    probabilities = np.pad(softmax(scores, axis=1), [(0, 0), (0, 1)])
    assert found["log_loss"] == pytest.approx(metrics.log_loss(labels, probabilities, labels=[*names, "龘 unseen"]))


def test_reliability_and_coverage_equal_a_direct_count(tally_of, noisy):
    names, scores, labels = noisy(6, 3000, sharpness=3)
    evaluation = Evaluation(tally_of(names, scores, labels))
    right, probability = np.array(names)[scores.argmax(axis=1)] == labels, softmax(scores, axis=1).max(axis=1)

    accuracies, probabilities = calibration_curve(right, probability, n_bins=15)
    assert [point.accuracy for point in evaluation.reliability()] == pytest.approx(accuracies)
    assert [point.probability for point in evaluation.reliability()] == pytest.approx(probabilities)
    gaps = np.bincount((probability * 15).astype(int), probability - right)
    assert evaluation.calibration_error == pytest.approx(np.abs(gaps).sum() / 3000)
    assert [point.min_probability for point in evaluation.coverage()][:101] == [*np.arange(100) / 100, 0.999]
    for threshold, coverage, accuracy, _ in evaluation.coverage():
        answered = probability >= threshold
        assert (coverage, accuracy) == pytest.approx((answered.mean(), right[answered].mean()))


@pytest.mark.parametrize(("right", "documents"), [(0, 1), (7, 10), (50, 50), (930, 1000)])
def test_the_interval_is_wilsons(tally_of, right, documents):
    evaluation = Evaluation(tally_of(["a", "b"], [[1, 0]] * documents, ["a"] * right + ["b"] * (documents - right)))
    assert evaluation.accuracy_interval == pytest.approx(binomtest(right, documents).proportion_ci(method="wilson"))


def test_most_confused_pairs_come_commonest_first(tally_of):
    scores = np.eye(3)[[0, 1, 2, 2, 2, 0, 0]]
    evaluation = Evaluation(tally_of(["a", "b", "c"], scores, list("aabbbcc")))
    assert evaluation.most_confused() == [("b", "c", 3), ("c", "a", 2), ("a", "b", 1)]
    assert evaluation.most_mistaken(2) == ["b", "c"]


def test_kappa_is_undefined_for_one_class(tally_of):
    evaluation = Evaluation(tally_of(["a"], [[0.0]] * 3, ["a"] * 3))
    assert (evaluation.accuracy, evaluation.kappa, evaluation.log_loss) == (1, None, 0)


def test_a_huge_confusion_matrix_is_given_by_its_cells(tally_of):
    labels = [f"{number:04}" for number in range(DENSE_LABELS + 1)]
    found = Evaluation(tally_of(labels[:2], [[0, 1]] * len(labels), labels)).to_dict()
    assert found["confusion"] is None
    assert found["confusion_cells"] == [[label, "0001", 1] for label in labels]
