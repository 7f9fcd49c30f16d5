"""The kernels against the formulas, on counts that were really made again without the held-out group."""

import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from bayesmill.counts import UNIT
from bayesmill.kernel.lanes import zeros
from bayesmill.methods.auto.counted import CountedViews
from bayesmill.methods.auto.counted.collapse import blended_weights
from bayesmill.methods.auto.counted.formulas import HEAVY, LIGHT, PHRASES, VIEWS
from bayesmill.methods.auto.documents import FLOOR, tuning_set


def values_of(text):
    words = text.split()
    features = [*enumerate(words), *enumerate(map(" ".join, pairwise(words)))]
    tf, first = Counter(name for _, name in features), {name: place for place, name in reversed(features)}
    return {name: (1 + math.log(tf[name])) * (1 + 64 / (32 + first[name])) for name in tf}


def feature_views(counts, row, sizes):
    """Classes by views."""
    cells, classes = slice(*counts.starts[row : row + 2]), len(counts.labels)
    rate = np.bincount(counts.classes[cells], counts.mass[cells] / UNIT, classes) * sizes.class_size / counts.class_mass
    texts, rest, spread = counts.documents[cells].sum(), rate.sum() - rate, math.sqrt(classes - 1)
    share = rate / rate.sum() * texts / (texts + 1)
    divergence = math.log(classes * np.square(share + 1 / (texts + 1) / classes).sum())
    idf = sizes.log_texts - math.log(texts + 1) + 0.5
    importances = np.array([1, idf, divergence * math.log(texts + 1), divergence**2 * math.sqrt(texts)])
    ratios = np.log1p([rate / LIGHT, rate / HEAVY, rate / (rest + LIGHT * spread), rate / (rest + HEAVY * spread)])
    views, base = np.zeros((classes, VIEWS)), PHRASES * (" " in counts.names[row])
    views[:, base : base + PHRASES] = np.hstack([*(ratios.T * x for x in importances), np.outer(share, importances)])
    return views


@pytest.fixture(scope="module", params=[(3, 1), (10, 1), (10, 0.01)], ids=["one block", "three", "light documents"])
def setting(request, invent, count):
    """Exact copies, near-copies, copies under another label, and uneven weights."""
    classes, scale = request.param
    texts, labels = invent(90, classes, length=24)
    texts += [*texts[:5], *(f"{text} again" for text in texts[3:12]), *texts[10:15]]
    labels += [*labels[:5], *labels[3:12], *labels[11:16]]
    weights = np.random.default_rng(0).uniform(0.5, 2, len(texts)) * scale
    counts, fitting = count(texts, labels, weights)
    tuning = tuning_set(counts, fitting)
    return (texts, labels, weights), counts, CountedViews.of(counts, tuning, np.arange(len(tuning.weights)), jobs=2)


def test_held_out_views_are_those_of_counts_without_the_group(setting, count):
    (texts, labels, weights), counts, views = setting
    error = 1e-4 if weights.mean() > 0.1 else 2e-3  # the counts round light documents more coarsely
    documents, sampled = views.documents, np.array(counts.sample.texts.tolist())
    scores = zeros(len(sampled), len(counts.labels), 4 + VIEWS)
    views.hold_out(np.arange(len(sampled)), scores, 4)
    assert np.bincount(documents.groups[: len(sampled)]).max() == 3
    assert not scores[:, :, :4].any()

    for document, text in enumerate(sampled):
        kept = ~np.isin(texts, sampled[documents.groups[: len(sampled)] == documents.groups[document]])
        rest, _ = count(np.array(texts)[kept], np.array(labels)[kept], weights[kept])
        rows = {name: row for row, name in enumerate(rest.names.tolist())}
        known = {name: value for name, value in values_of(text).items() if name in rows}
        expected = sum(feature_views(rest, rows[name], views.sizes) * value for name, value in known.items())
        expected /= math.sqrt(FLOOR + sum(x * x for x in known.values()))
        np.testing.assert_allclose(scores[document, :, 4:], expected - expected.mean(axis=0), rtol=error, atol=error)


def test_a_cell_weighs_the_blend_of_its_views(setting):
    _, counts, views = setting
    blend = np.random.default_rng(2).normal(size=VIEWS).astype(np.float32)
    by_row = np.array([feature_views(counts, row, views.sizes) @ blend for row in range(len(counts.keys))])
    expected = by_row[counts.for_cells(np.arange(len(by_row))), counts.classes]
    assert np.count_nonzero(by_row) == len(expected)  # an absent cell weighs exactly 0
    np.testing.assert_allclose(blended_weights(counts, views.sizes, blend, jobs=2), expected, rtol=1e-4, atol=1e-4)
