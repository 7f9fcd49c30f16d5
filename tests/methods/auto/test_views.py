"""The kernels against the formulas, on counts that were really made again without the held-out group."""

import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from bayesmill.counts import UNIT
from bayesmill.kernel.lanes import LANES, zeros
from bayesmill.methods.auto import margins as learning
from bayesmill.methods.auto.blend import Blend
from bayesmill.methods.auto.documents import FLOOR, hold_out
from bayesmill.methods.auto.excerpt import Excerpt
from bayesmill.methods.auto.folding import blended_weights
from bayesmill.methods.auto.narrowing import LIKELIEST, column_count
from bayesmill.methods.auto.scoring import held_out_views
from bayesmill.methods.auto.views import HEAVY, LIGHT, MARGIN, PHRASES, VIEWS, Sizes

pytestmark = pytest.mark.filterwarnings("ignore:overflow")  # fold_of wraps around, also when Python calls it


def values_of(text):
    words = text.split()
    features = [*enumerate(words), *enumerate(map(" ".join, pairwise(words)))]
    tf, first = Counter(name for _, name in features), {name: place for place, name in reversed(features)}
    return {name: (1 + math.log(tf[name])) * (1 + 64 / (32 + first[name])) for name in tf}


def feature_views(counts, row, sizes):
    """Classes by views, but for the margin."""
    cells, classes = slice(*counts.starts[row : row + 2]), len(counts.labels)
    rate = (
        np.bincount(counts.classes[cells], counts.mass[cells] / UNIT, classes) * sizes.class_sizes / counts.class_mass
    )
    texts, rest, spread = counts.documents[cells].sum(), rate.sum() - rate, math.sqrt(classes - 1)
    share = rate / rate.sum() * texts / (texts + 1)
    divergence = math.log(classes * np.square(share + 1 / (texts + 1) / classes).sum())
    idf = sizes.log_texts - math.log(texts + 1) + 0.5
    importances = np.array([1, idf, divergence * math.log(texts + 1), divergence**2 * math.sqrt(texts)])
    ratios = np.log1p([rate / LIGHT, rate / HEAVY, rate / (rest + LIGHT * spread), rate / (rest + HEAVY * spread)])
    views, base = np.zeros((classes, VIEWS)), PHRASES * (" " in counts.names[row])
    views[:, base : base + PHRASES] = np.hstack([*(ratios.T * x for x in importances), np.outer(share, importances)])
    return views


def margins_of_cells(counts, excerpt):
    margins = np.zeros((len(counts.classes), LANES))
    for row, (first, end) in enumerate(excerpt.row_spans.tolist()):
        block_of = dict(zip(excerpt.quartets[first:end].tolist(), range(first, end), strict=True))
        for cell in range(*counts.starts[row : row + 2]) if block_of else ():
            quartet, place = divmod(counts.classes[cell], LANES)
            margins[cell] = excerpt.margins[block_of[quartet]].reshape(LANES, LANES)[place]
    return margins


@pytest.fixture(scope="module", params=[(3, 1), (10, 1), (10, 0.01)], ids=["one block", "three", "light documents"])
def setting(request, invent, count):
    """Exact copies, near-copies, copies under another label, and uneven weights."""
    classes, scale = request.param
    texts, labels = invent(90, classes, length=24)
    texts += [*texts[:5], *(f"{text} again" for text in texts[3:12]), *texts[10:15]]
    labels += [*labels[:5], *labels[3:12], *labels[11:16]]
    weights = np.random.default_rng(0).uniform(0.5, 2, len(texts)) * scale
    counts, fitting = count(texts, labels, weights)
    held_out = hold_out(counts, fitting)
    excerpt = Excerpt.of(counts, held_out.documents, np.arange(len(held_out.weights)), has_margins=True)
    excerpt.margins[:] = np.random.default_rng(1).normal(size=excerpt.margins.shape)
    return (texts, labels, weights), counts, held_out, Sizes.of(counts, held_out.redundancy), excerpt


def test_held_out_views_are_those_of_counts_without_the_group(setting, count):
    (texts, labels, weights), counts, held_out, sizes, excerpt = setting
    error = 1e-4 if weights.mean() > 0.1 else 2e-3  # the counts round light documents more coarsely
    margins = margins_of_cells(counts, excerpt)
    documents, sampled = held_out.documents, np.array(counts.sample.texts.tolist())
    views = zeros(len(sampled), len(counts.labels), VIEWS)
    held_out_views(
        sizes, excerpt, documents, np.arange(len(sampled)), zeros(VIEWS), views, np.empty(views.shape[:2], int)
    )
    assert np.bincount(documents.groups[: len(sampled)]).max() == 3
    old_rows = {name: row for row, name in enumerate(counts.names.tolist())}

    for document, text in enumerate(sampled):
        kept = ~np.isin(texts, sampled[documents.groups[: len(sampled)] == documents.groups[document]])
        rest, _ = count(np.array(texts)[kept], np.array(labels)[kept], weights[kept])
        rows = {name: row for row, name in enumerate(rest.names.tolist())}
        known = {name: value for name, value in values_of(text).items() if name in rows}
        expected, fold = np.zeros(views.shape[1:]), learning.fold_of(documents, document)
        for name, value in known.items():
            own, cells = feature_views(rest, rows[name], sizes), slice(*counts.starts[old_rows[name] :][:2])
            own[counts.classes[cells], MARGIN] = margins[cells, fold] * own.any(axis=1)[counts.classes[cells]]
            expected += own * value / math.sqrt(FLOOR + sum(x * x for x in known.values()))
        np.testing.assert_allclose(views[document], expected - expected.mean(axis=0), rtol=error, atol=error)


def test_a_cell_weighs_the_blend_of_its_views(setting):
    _, counts, _, sizes, excerpt = setting
    blend = np.random.default_rng(2).normal(size=VIEWS).astype(np.float32)
    by_row = np.array([feature_views(counts, row, sizes) @ blend for row in range(len(counts.keys))])
    expected = by_row[counts.for_cells(np.arange(len(by_row))), counts.classes]
    assert np.count_nonzero(by_row) == len(expected)  # an absent cell weighs exactly 0
    expected += blend[MARGIN] * margins_of_cells(counts, excerpt).mean(axis=1)
    np.testing.assert_allclose(blended_weights(counts, sizes, excerpt, blend, jobs=2), expected, rtol=1e-4, atol=1e-4)


def test_margins_converge_to_a_linear_svm_that_never_saw_the_fold(count, monkeypatch):
    from sklearn.svm import LinearSVC

    dice, words = np.random.default_rng(0), np.array(list("abcdefghijkl"))
    labels = dice.integers(3, size=150)
    texts = [" ".join([*dice.choice(words, 6), *dice.choice(words[4 * label :][:4], 2)]) for label in labels]
    counts, fitting = count(texts, map(str, labels), ngrams=1)
    assert len(counts.classes) == 3 * len(words)  # with every cell there, nothing holds the margins back
    held_out = hold_out(counts, fitting)
    documents, chosen = held_out.documents, np.flatnonzero((held_out.weights > 0) & ~held_out.is_snippet)
    monkeypatch.setattr(learning, "EPOCHS", 200)
    excerpt = Excerpt.of(counts, documents, chosen, has_margins=True)
    learning.learn_margins(excerpt, held_out, chosen)
    margins = margins_of_cells(counts, excerpt).reshape(len(words), 3, LANES)

    vectors = np.zeros((len(documents.labels), len(words)))
    vectors[documents.owners, documents.rows] = documents.values * documents.scales[documents.owners]
    for fold in range(LANES):
        seen = [document for document in chosen if learning.fold_of(documents, document) != fold]
        svm = LinearSVC(C=0.5 / learning.SOFTNESS, intercept_scaling=math.sqrt(learning.INTERCEPT), tol=1e-8)
        svm.fit(vectors[seen], documents.labels[seen], held_out.weights[seen])
        np.testing.assert_allclose(margins[:, :, fold], svm.coef_.T, atol=1e-3)


def test_of_many_classes_a_document_keeps_its_own_and_the_likeliest(invent, count):
    counts, fitting = count(*invent(1500, 300))
    held_out, chosen = hold_out(counts, fitting), np.arange(50)
    documents, safe = held_out.documents, Blend.safe(300).shares
    inputs = Sizes.of(counts, 1), Excerpt.of(counts, documents, chosen, has_margins=False), documents, chosen, safe
    whole, some, columns = zeros(50, 300, VIEWS), zeros(50, column_count(300), VIEWS), np.empty((50, 64), int)
    held_out_views(*inputs, whole, columns)
    held_out_views(*inputs, some, columns)
    np.testing.assert_array_equal(some, whole[chosen[:, None], columns])
    assert columns[:, 0].tolist() == documents.labels[chosen].tolist()
    for own, scores in zip(columns.tolist(), whole @ safe, strict=True):
        assert len(set(own)) == len(own)
        assert scores[own[1:LIKELIEST]].min() >= np.sort(scores)[-LIKELIEST] - np.ptp(scores) / 1000
