import functools
import operator
from collections import Counter

import numpy as np
import pytest

from bayesmill.corpus.records.batch import Coded, Strings
from bayesmill.evaluation.folds import PrioritySample
from bayesmill.text import content_hashes


def assign(labels, texts, folds=5, seed=0, parts=1):
    hashes = content_hashes(Strings.of(texts))
    cuts = np.array_split(np.random.default_rng(parts).permutation(len(texts)), parts)
    samples = [PrioritySample.of(Coded.of(labels[row] for row in rows), hashes[rows], seed) for rows in cuts]
    return functools.reduce(operator.add, samples).folds(folds).of(hashes).tolist()


def sizes(labels, folds, label):
    return np.bincount([fold for name, fold in zip(labels, folds, strict=True) if name == label], minlength=5)


@pytest.mark.parametrize("seed", range(3))
def test_small_classes_and_the_whole_are_even_to_one_document(seed):
    labels = [f"class {size}" for size in (1, 2, 3, 5, 7, 48, 501) for _ in range(size)]
    folds = assign(labels, [f"text {row}" for row in range(len(labels))], seed=seed)
    assert max(np.ptp(sizes(labels, folds, label)) for label in set(labels)) <= 1
    assert np.ptp(np.bincount(folds)) <= 1


def test_a_rare_class_stays_even_beside_one_too_large_to_deal():
    labels = ["common"] * 100_000 + ["rare"] * 10
    texts = [f"text {row}" for row in range(len(labels))]
    folds = assign(labels, texts)
    assert sizes(labels, folds, "rare").tolist() == [2] * 5
    assert sizes(labels, folds, "common") == pytest.approx([20_000] * 5, rel=0.02)
    assert assign(labels, texts, parts=7) == folds


def test_equal_texts_share_a_fold_even_under_different_labels():
    random = np.random.default_rng(0)
    texts, labels = [f"text {n}" for n in random.integers(300, size=1000)], random.choice(list("abc"), 1000).tolist()
    folds = assign(labels, texts)
    assert len(set(zip(texts, folds, strict=True))) == len(set(texts))
    assert assign(labels, texts, parts=9) == folds


def test_copies_count_towards_a_folds_size():
    texts = ["spam"] * 20 + [f"text {row}" for row in range(80)]
    assert set(Counter(assign(["a"] * 100, texts)).values()) == {20}


def test_seeds_give_unrelated_folds():
    labels, texts = ["a"] * 2000, [f"text {row}" for row in range(2000)]
    agreement = np.mean(np.equal(assign(labels, texts, seed=1), assign(labels, texts, seed=2)))
    assert agreement == pytest.approx(0.2, abs=0.04)
