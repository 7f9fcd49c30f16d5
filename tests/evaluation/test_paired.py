import json

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import recall_score

from bayesmill import Classifier
from bayesmill.api.evaluation import compare
from bayesmill.demo import REVIEWS, TEST, TRAIN
from bayesmill.evaluation.paired import mcnemar


def read(path):
    labels, texts = zip(*(line.split("\t") for line in path.read_text("utf-8").splitlines()), strict=True)
    return list(texts), list(labels)


@pytest.mark.parametrize(("fixed", "broken"), [(1, 0), (0, 9), (5, 5), (12, 3), (400, 470), (10**6, 10**6 + 3000)])
def test_the_paired_test_is_scipys(fixed, broken):
    assert mcnemar(fixed, broken) == pytest.approx(binomtest(fixed, fixed + broken).pvalue, rel=1e-6)


def test_the_figures_follow_from_both_models_predictions():
    (texts, labels), (test, truth) = read(TRAIN), read(TEST)
    old, new = (
        Classifier(method="multinomial").fit(texts[at::step], labels[at::step]) for at, step in ((0, 9), (1, 7))
    )
    truth = np.array(["unseen", *truth[1:]])
    found, before, after = compare(old, new, test, truth), old.predict(test), new.predict(test)
    fixed, broken = (after == truth) & (before != truth), (after != truth) & (before == truth)
    assert fixed.any()
    assert broken.any()
    assert (found.old, found.new) == ((before == truth).mean(), (after == truth).mean())
    assert (found.documents, found.fixed, found.broken) == (100, fixed.sum(), broken.sum())
    assert list(found.per_class) == sorted(set(truth))
    for label, change in found.per_class.items():
        own = truth == label
        recalls = [recall_score(own, given == label) for given in (before, after)]
        assert change == (own.sum(), *recalls, fixed[own].sum(), broken[own].sum())
    assert compare(old, old, test, truth).p_value == 1
    assert compare(old, new, texts[::9], labels[::9]).training_overlap["old"] == 1


def test_with_several_labels_each_label_counts_its_own_changes():
    rows = [json.loads(line) for line in REVIEWS.read_text("utf-8").splitlines()]
    texts, labels = [row["text"] for row in rows], [row["labels"] for row in rows]
    old, new = (Classifier(method="multinomial").fit(texts[part], labels[part]) for part in (slice(30), slice(30, 70)))
    found, answers = (
        compare(old, new, texts, labels),
        list(zip(labels, old.predict(texts), new.predict(texts), strict=True)),
    )
    assert (found.old, found.new) == (old.score(texts, labels), new.score(texts, labels))
    assert found.fixed == sum(set(true) == set(after) != set(before) for true, before, after in answers) > 0
    for label, change in found.per_class.items():
        has = [[label in own for own in answer] for answer in answers]
        assert change.fixed == sum(true == after != before for true, before, after in has)
        assert change.broken == sum(true == before != after for true, before, after in has)
