"""Ranking from rounded weights, against exact scoring; and that against NumPy."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse

from bayesmill import Classifier
from bayesmill.corpus.records.batch import Batch, Strings
from bayesmill.counts.sparse import SparseMatrix
from bayesmill.features import Norm, Weighting
from bayesmill.methods.weights import Bend, Weights, WeightTable
from bayesmill.model import Model
from bayesmill.model.rounded import MOST_ERROR, MOST_EXACT_CLASSES, MOST_RANKS
from bayesmill.text import Analyzer

WORDS = np.array([f"w{number}" for number in range(300)])


def model_of(classes, size=3.0, damping=0.07, bend=Bend(), twins=False):
    """With rows of every length, the empty one too, and the dense table that it stands for.

    With `twins`, the classes come in pairs that differ by much less than rounding does.
    """
    random, analyzer = np.random.default_rng(classes), Analyzer()
    keys = analyzer.keys_of(Strings.of(WORDS))
    order = keys.argsort()
    shares = np.append([0, 1, 1], float(classes) ** -random.random(len(WORDS) - 3))
    table = random.normal(0.3 * size, size, (len(WORDS), classes))
    table *= random.random(table.shape) < shares[:, None]
    bias = random.normal(size=classes)
    if twins:
        table[:, 1::2], bias[1::2] = table[:, ::2] * random.normal(1, 1e-5, table[:, ::2].shape), bias[::2]
    table = table.astype(np.float32)
    rows = scipy.sparse.csr_array(table[order])
    matrix = SparseMatrix(rows.indptr, rows.indices, rows.data)
    frequency = random.choice([1, 10**7], len(WORDS))
    features = WeightTable(keys[order], Strings.of(WORDS[order]), frequency, matrix)
    weights = Weights.build(features, bias, weighting=Weighting(), norm=Norm(2.0), damping=damping)
    labels = tuple(f"c{number}" for number in range(classes))
    return Model(analyzer, replace(weights, bend=bend), labels, np.ones(classes, int), {"method": "auto"}), table


def texts_of(count):
    random = np.random.default_rng(0)
    lengths = [0, 1, 1000, *random.integers(1, 40, count - 3)]
    return [" ".join(random.choice(WORDS, length)) for length in lengths]


def both_ways(model, texts, ranks):
    batch, asked = Batch(Strings.of(texts)), np.arange(len(texts)) % len(model.labels)
    textbook = replace(model, settings={"method": "multinomial"})
    return [own.rank(batch, ranks, asked=asked, hashes=True) for own in (model, textbook)]


@pytest.mark.parametrize("classes", [1, 2, 8, 9, 20, 33, 70, 300])
def test_exact_scores_are_the_product_with_the_table(classes):
    (model, table), texts = model_of(classes, damping=0.0), texts_of(60)
    counts = np.array([(np.array(text.split(), str)[:, None] == WORDS).sum(axis=0) for text in texts], float)
    expected = counts / np.linalg.norm(counts, axis=1, keepdims=True).clip(1) @ table + model.weights.bias
    found = np.concatenate([scored.scores for scored in model.score(Batch(Strings.of(texts)))])
    np.testing.assert_allclose(found, expected, atol=1e-11)


@pytest.mark.parametrize("classes", [MOST_EXACT_CLASSES + 1, 1024, 2500])
@pytest.mark.parametrize("ranks", [1, 5])
@pytest.mark.parametrize(("damping", "bend"), [(0.0, Bend()), (0.07, Bend(1.0, 0.25))])
@pytest.mark.parametrize("size", [0.01, 3, 3000])
def test_the_classes_are_the_same_and_the_probabilities_within_the_bound(classes, ranks, damping, bend, size):
    found, exact = both_ways(model_of(classes, size, damping, bend)[0], texts_of(200), ranks)
    assert found.classes.tolist() == exact.classes.tolist()
    np.testing.assert_allclose(found.probabilities, exact.probabilities, rtol=MOST_ERROR, atol=1e-300)
    np.testing.assert_allclose(found.margins, exact.margins, atol=MOST_ERROR)
    assert found.known_shares.tolist() == exact.known_shares.tolist()
    assert found.token_hashes.tolist() == exact.token_hashes.tolist()
    if size == 3:  # as in real models, so that few are left to exact scoring
        assert (found.probabilities != exact.probabilities).any(axis=1).mean() > 0.9


def test_classes_that_rounding_cannot_tell_apart_are_scored_exactly():
    model, texts = model_of(200, twins=True)[0], texts_of(200)
    found, exact = both_ways(model, texts, 1)
    assert found.classes.tolist() == exact.classes.tolist()
    assert 0.3 < (exact.classes % 2).mean() < 0.7
    assert [model.best(text)[0] for text in texts] == exact.classes[:, 0].tolist()


@pytest.mark.parametrize(("classes", "ranks"), [(MOST_EXACT_CLASSES, 1), (200, MOST_RANKS + 1)])
def test_few_classes_and_many_ranks_are_exact(classes, ranks):
    found, exact = both_ways(model_of(classes)[0], texts_of(50), ranks)
    assert found.probabilities.tolist() == exact.probabilities.tolist()


def test_a_text_gets_the_same_answer_alone_as_in_a_batch():
    model, texts = model_of(500, bend=Bend(0.0, 0.6))[0], texts_of(100)
    classes, probabilities, shares = model.rank(Batch(Strings.of(texts)))[:3]
    assert [model.best(text) for text in texts] == list(zip(classes[:, 0], probabilities[:, 0], shares, strict=True))


def test_a_trained_model_ranks_from_rounded_weights_and_predict_proba_does_not():
    random, labels = np.random.default_rng(0), np.arange(3000) % 150
    texts = [" ".join(WORDS[[*random.integers(12, size=4), *label + random.integers(9, size=4)]]) for label in labels]
    classifier = Classifier().fit(texts, labels)
    exact, (top, probabilities) = classifier.predict_proba(texts), classifier.predict_top(texts, 1)
    assert top[:, 0].tolist() == classifier.classes_[exact.argmax(axis=1)].tolist()
    assert 1e-9 < np.abs(probabilities[:, 0] / exact.max(axis=1) - 1).max() < MOST_ERROR
    assert classifier.explain(texts[0]).probability == exact[0].max()


@pytest.mark.parametrize("classes", [MOST_EXACT_CLASSES + 2, 1024])
@pytest.mark.parametrize(("damping", "bend"), [(0.0, Bend()), (0.07, Bend(-1.0, 2.5)), (0.07, Bend(1.0, 0.25))])
@pytest.mark.parametrize(("size", "twins"), [(0.01, False), (1.5, False), (1.5, True), (3000, False)])
def test_several_labels_are_the_same_and_their_probabilities_within_the_bound(classes, damping, bend, size, twins):
    model, batch = model_of(classes, size, damping, bend, twins)[0], Batch(Strings.of(texts_of(300)))
    cutoffs = np.random.default_rng(0).uniform(0.3, 0.7, classes)
    model = replace(model, weights=replace(model.weights, cutoffs=cutoffs, bias=model.weights.bias - 4))
    (found, shares), (exact, exact_shares) = (
        own.lists_and_shares(batch) for own in (model, replace(model, settings={"method": "multinomial"}))
    )
    np.testing.assert_array_equal(found.starts, exact.starts)
    np.testing.assert_array_equal(found.classes, exact.classes)
    np.testing.assert_allclose(found.probabilities, exact.probabilities, rtol=MOST_ERROR)
    np.testing.assert_array_equal(shares, exact_shares)
    if size == 1.5 and not twins:
        assert (found.probabilities != exact.probabilities).any()  # so rounded weights were used
