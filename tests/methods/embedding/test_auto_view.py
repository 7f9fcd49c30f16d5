"""`auto --vectors`: the neighbours' view against a dense twin, and what it does for a model."""

import numpy as np
import pytest

from bayesmill import Classifier
from bayesmill.api.embedding import with_sources
from bayesmill.corpus import Batch, Coded, ReadOptions, Strings
from bayesmill.counts import UNIT, Counter
from bayesmill.methods import Fitting
from bayesmill.methods.auto import neighbours
from bayesmill.methods.auto.documents import tuning_set
from bayesmill.methods.auto.neighbours import NeighbourView
from bayesmill.model.training import Recipe
from bayesmill.training_options import TrainOptions


def dense(starts, columns, values, width):
    matrix = np.zeros((len(starts) - 1, width))
    matrix[np.repeat(np.arange(len(matrix)), np.diff(starts)), columns] = values
    return matrix


def count(recipe, texts, labels):
    counter = Counter(recipe.plan)
    counter.add(Batch(Strings.of(texts), Coded.of(labels)))
    return counter.finish()


def telling(matrix, doubt):
    classes, totals = matrix.shape[1], matrix.sum(axis=1, keepdims=True) + doubt
    divergence = np.log(classes * (((matrix + doubt / classes) / totals) ** 2).sum(axis=1, keepdims=True))
    return np.where(matrix / totals >= neighbours.LEAST_SHARE, matrix / totals * divergence, 0)


@pytest.fixture
def fitted(world):
    made = world()
    texts, labels = made.texts(8, length=25, words=20)
    texts, labels = [*texts, texts[0]], [*labels, labels[0]]
    recipe = with_sources(Recipe.of(TrainOptions(vectors=made.path)), ReadOptions(), 1)
    counts, fitting = count(recipe, texts, labels), Fitting(recipe.options, recipe.plan, 1, recipe.vectors)
    return recipe, counts, fitting, NeighbourView.of(counts, fitting, tuning_set(counts, fitting).documents)


def test_a_held_out_document_leaves_its_neighbours_too(fitted):
    _, counts, fitting, view = fitted
    documents = tuning_set(counts, fitting).documents
    documents = documents._replace(groups=documents.groups // 2)  # so that groups have several members and labels
    vectors = dense(documents.starts, documents.rows, documents.values, len(counts.keys))
    similarities, lender_rows = dense(*view.links, len(view.rates.starts) - 1), np.flatnonzero(view.lender_of_row >= 0)
    has_vector, chosen = view.word_of_row >= 0, np.arange(len(vectors))

    for document, scores in zip(chosen, view.held_out(documents, chosen), strict=True):
        others = documents.counted * (documents.groups != documents.groups[document])
        recounted = vectors.T @ (np.eye(3)[documents.labels] * others[:, None])
        offers = telling(recounted[lender_rows] * view.to_rate, neighbours.LENDER_DOUBT)
        evidence = telling(similarities @ offers * view.before, neighbours.BORROWER_DOUBT * 3) * view.after
        expected = vectors[document, has_vector] @ evidence[view.word_of_row[has_vector]] * documents.scales[document]
        size = counts.class_documents[label := documents.labels[document]]
        expected[label] *= size / (size - documents.copies[document])
        np.testing.assert_allclose(scores, expected - expected.mean(), atol=1e-4)


def test_folding_adds_the_view_to_the_weights(fitted):
    _, counts, _, view = fitted
    keys, names, frequency, (starts, classes, values), lenders = view._added(counts, counts.mass / UNIT, 0.5)
    expected = dict.fromkeys(keys.tolist(), 0)
    for own_keys, table in (
        (counts.keys, dense(counts.starts, counts.classes, counts.mass / UNIT, 3)),
        (view.keys, 0.5 * dense(*view.evidence[:3], 3)),
    ):
        for key, row in zip(own_keys.tolist(), table, strict=True):
            expected[key] += row
    np.testing.assert_allclose(dense(starts, classes, values, 3), list(expected.values()))
    assert (keys[1:] > keys[:-1]).all()
    assert fitted[0].analyzer.keys_of(names).tolist() == keys.tolist()
    assert (frequency == 0).sum() == len(keys) - len(counts.keys) > 0
    assert (frequency[lenders[lenders >= 0]] > 0).all()


def test_every_class_gets_the_same_from_an_average_text(fitted):
    view = fitted[3]
    zipf = 1 / (np.arange(len(view.keys)) + neighbours.ZIPF_OFFSET)
    assert np.ptp(zipf @ dense(*view.evidence[:3], 3)) < 1e-9


@pytest.mark.parametrize(("topics", "each"), [(3, 1), (3, 5), (150, 3)])
def test_words_that_only_the_vectors_have_are_classified(world, topics, each):
    made = world(topics=topics, size=20)
    classifier = Classifier(vectors=made.path, keep_rare=True).fit(*made.texts(each, words=10, purity=0.9))
    unseen = [" ".join(f"t{topic}w{word}" for word in range(10, 20)) for topic in range(topics)]
    assert classifier.score(unseen, [f"t{topic}" for topic in range(topics)]) > 0.9
    explanation = classifier.explain(unseen[0])
    assert explanation.contributions[0].borrowed_from in [f"t0w{word}" for word in range(10)]
    assert sum(c.weight for c in explanation.contributions) + explanation.baseline == pytest.approx(explanation.score)


def test_with_many_labels_misleading_vectors_lose_their_weight(world):
    made = world(size=200)
    texts, _ = made.texts(300, length=6, purity=1)
    recipe = with_sources(Recipe.of(TrainOptions(vectors=made.path)), ReadOptions(), 1)
    by_topic = [text[:2] for text in texts]
    by_marker = [f"t{row % 3}" for row in range(len(texts))]  # which has nothing to do with the vectors' topics
    marked = [
        f"{text} mark{label}" if row % 4 else text
        for row, (text, label) in enumerate(zip(texts, by_marker, strict=True))
    ]

    def weight(texts, labels):
        return recipe.fit(count(recipe, texts, labels)).weights.findings["neighbour_weight"]

    assert abs(weight(marked, by_marker)) < weight(texts, by_topic) / 3


def test_the_model_is_the_same_for_any_order_and_threads(world, tmp_path):
    made = world()
    texts, labels = made.texts(200)
    Classifier(vectors=made.path, jobs=1).fit(texts, labels).save(tmp_path / "one")
    Classifier(vectors=made.path, jobs=3).fit(texts[::-1], labels[::-1]).save(tmp_path / "three")
    assert (tmp_path / "one").read_bytes() == (tmp_path / "three").read_bytes()


def test_one_class(world):
    assert Classifier(vectors=world().path).fit(["t0w1 t0w2"], ["only"]).classify("t0w3") == ("only", 1)


def test_chinese_keeps_its_characters_and_gains_words(tmp_path):
    (tmp_path / "vectors").write_text("足球 1 0\n联赛 0.9 0.1\n股票 0 1\n基金 0.1 0.9\n", encoding="utf-8")
    classifier = Classifier(vectors=tmp_path / "vectors", keep_rare=True).fit(["足球", "股票"], ["体育", "财经"])
    assert list(classifier.predict(["球", "联赛", "股", "基金"])) == ["体育", "体育", "财经", "财经"]
    assert [(c.feature, c.borrowed_from) for c in classifier.explain("看联赛").contributions] == [("联赛", "足球")]
