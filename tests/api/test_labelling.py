"""`suggest` and `audit`, and the data in memory that they share with `evaluate` and `cross_validate`."""

import json
import random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from bayesmill import BayesmillError, Classifier
from bayesmill.api.evaluation import cross_validate, evaluate
from bayesmill.api.labelling import audit, suggest
from bayesmill.corpus import ReadOptions
from bayesmill.corpus.records.batch import Strings
from bayesmill.demo import REVIEWS, TRAIN
from bayesmill.evaluation.deciding_words import deciding_words

LABELS, TEXTS = map(list, zip(*(line.split("\t") for line in TRAIN.read_text("utf-8").splitlines()), strict=True))
PLAIN = Classifier(method="multinomial")


def topics(count, seed=0):
    """Texts of three classes, each with its own words, among common ones."""
    draw, labels = random.Random(seed), [row % 3 for row in range(count)]
    words = [[f"{stem}{letter}" for letter in "abcdefghijkl"] for stem in ("red", "green", "blue", "any")]
    return [" ".join(draw.sample(words[label], 4) + draw.sample(words[3], 4)) for label in labels], labels


@pytest.fixture(scope="module")
def classifier():
    return Classifier().fit(TEXTS[::5], LABELS[::5])


@pytest.mark.parametrize("method", ["auto", "multinomial"])
def test_audit_finds_flipped_labels_and_says_why(method):
    texts, truth = topics(600)
    labels = [(label + 1) % 3 if row % 20 == 0 else label for row, label in enumerate(truth)]
    found = audit(Classifier(method=method), texts, labels, top=30)
    assert {row.id for row in found.suspects} == set(range(0, 600, 20))
    assert 15 <= found.estimated_errors <= 45
    for row in found.suspects:
        assert (row.text, row.label, row.suggested_label) == (texts[row.id], labels[row.id], truth[row.id])
        assert ("red", "green", "blue")[row.suggested_label] in row.words[0]


def test_copies_do_not_vouch_for_each_other_and_conflicts_stand_together():
    texts, labels = topics(300)
    copied = "reda redb " + " ".join(f"rare{letter}" for letter in "abcdefghij")
    texts, labels = [*texts, *[copied] * 3, texts[0].upper() + "!", texts[0]], [*labels, 1, 1, 1, 2, 0]
    rows = audit(PLAIN, texts, labels).suspects
    assert [(row.id, row.conflict) for row in rows] == [
        (303, True),
        (0, True),
        (300, False),
        (301, False),
        (302, False),
    ]


@pytest.mark.parametrize("method", ["auto", "multinomial"])
def test_audit_finds_a_missing_and_a_wrongly_given_label(method):
    (first, one), (second, other) = topics(400), topics(401, 1)
    texts = [f"{a} {b}" if row % 2 else a for row, (a, b) in enumerate(zip(first, second[1:], strict=True))]
    truth = [sorted({"rgb"[one[row]], "rgb"[other[row + row % 2]]}) for row in range(400)]
    found = audit(Classifier(method=method), texts, [["g", "r"], ["g"], *truth[2:]], top=2)
    assert {row.id: sorted(row.suggested_label) for row in found.suspects} == {0: ["r"], 1: ["b", "g"]}
    assert all(row.probability > 0.5 and row.words for row in found.suspects)


def test_the_deciding_words_are_those_of_explain(classifier):
    texts, model = TEXTS[1:100:5], classifier.model_
    found = deciding_words(model, Strings.of(texts), np.zeros(20, int), np.ones(20, int))
    for text, words in zip(texts, found, strict=True):
        parts = classifier.explain(text, label=model.labels[0], against=model.labels[1]).contributions
        weights = {part.feature: part.weight for part in parts if part.weight > 0}
        assert [weights[word] for word in words] == pytest.approx(sorted(weights.values(), reverse=True)[:3])


def test_suggestions_are_uncertain_and_hold_no_copy_blank_or_excluded_text(classifier):
    pool = [*TEXTS, *(f" {text}！" for text in TEXTS), "", "……"]
    everything = suggest(classifier, pool, top=1000, exclude=TEXTS[::5])
    assert sorted(row.id % 250 for row in everything) == [row for row in range(250) if row % 5]
    rows = suggest(classifier, pool, top=10, exclude=TEXTS[::5])
    assert all(classifier.classify(pool[row.id]) == pytest.approx(row[1:3]) for row in rows)
    assert np.mean([row.probability for row in rows]) < np.mean([row.probability for row in everything]) - 0.1
    assert suggest(classifier, TEXTS, exclude=TEXTS) == []


def test_suggestions_are_varied():
    classifier, draw = Classifier().fit(*topics(60)), random.Random(0)
    stems = "parcel", "refund", "login", "price"
    pool = [
        f"{s}x {s}y {s}z {draw.random()}" for s, count in zip(stems, (16, 8, 8, 8), strict=True) for _ in range(count)
    ]
    assert {row.text.partition("x")[0] for row in suggest(classifier, pool, top=4)} == set(stems)


def test_a_multi_label_model_suggests_lists():
    frame = pd.DataFrame(map(json.loads, REVIEWS.read_text("utf-8").splitlines()))
    classifier = Classifier().fit(frame.text[:40], frame.labels[:40])
    rows = suggest(classifier, frame, top=5, exclude=frame[:40])
    assert all(row.id >= 40 for row in rows)
    assert [row.suggested_label for row in rows] == classifier.predict([row.text for row in rows])


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_lists_and_data_frames_give_what_files_do(classifier, kind):
    frame = kind({"id": [f"row{row}" for row in range(250)], "category": LABELS, "text": TEXTS})
    odd, reading = kind({"a": TEXTS, "b": LABELS, "c": TEXTS[::-1]}), ReadOptions(text_column=("a",))
    expected = evaluate(classifier, [TRAIN]).to_dict()
    assert evaluate(classifier, TEXTS, LABELS).to_dict() == evaluate(classifier, frame).to_dict() == expected
    assert evaluate(classifier, odd, "b", reading=reading).to_dict() == expected
    expected = cross_validate([TRAIN], options=PLAIN).to_dict()
    assert cross_validate(PLAIN, TEXTS, LABELS).to_dict() == cross_validate(PLAIN, frame).to_dict() == expected
    suspects = audit([TRAIN], options=PLAIN).suspects
    assert audit(PLAIN, frame).suspects == [row._replace(id=f"row{row.id - 1}") for row in suspects] != []
    assert [row.text for row in suggest(classifier, frame)] == [row.text for row in suggest(classifier, TRAIN)]


def test_mistakes_are_named(classifier):
    for call, message in (
        (lambda: cross_validate(TEXTS, LABELS), "follow a Classifier"),
        (lambda: evaluate(classifier, pd.Series(TEXTS)), "have no labels"),
        (lambda: evaluate(classifier, TEXTS, LABELS[1:]), "more texts than"),
        (lambda: evaluate(Classifier(), TEXTS, LABELS), "learnt nothing"),
        (lambda: evaluate(TEXTS, LABELS), "must be a fitted Classifier"),
        (lambda: suggest(classifier, TEXTS, top=0), "--top must be"),
    ):
        with pytest.raises(BayesmillError, match=message):
            call()
