"""The linear views against plain NumPy twins, and as users meet them."""

import collections
import random

import numpy as np
import pytest
from scipy.special import softmax

from bayesmill import Classifier
from bayesmill.corpus.records.batch import Strings
from bayesmill.counts import sampler
from bayesmill.features.pieces import piece_names
from bayesmill.kernel.lanes import zeros
from bayesmill.methods.auto.documents import sample_extractor, tuning_set
from bayesmill.methods.auto.linear import formulas, learners, linear_views, losses, regression, training_set, views
from bayesmill.methods.auto.linear.learners import Lesson
from bayesmill.methods.auto.linear.matrix import longer_phrases, piece_keys
from bayesmill.methods.auto.linear.readings import Phrases
from bayesmill.methods.auto.linear.training_set import TrainingSet
from bayesmill.methods.auto.tuning import make_views

STEPS = regression.Steps(rate=1.0, first_squares=0.01)


def names(size, seed):
    """Words that hardly ever repeat, whose class shows in how they end."""
    dice, endings = random.Random(seed), {"greek": "opoulos", "polish": "owski", "welsh": "wyn"}
    labels = dice.choices(list(endings), k=size)
    return ["".join(dice.choices("bcdfgklmnprstaeiou", k=6)) + endings[label] for label in labels], labels


def orders(size, seed):
    """Only three words together tell the class."""
    dice, texts, labels = random.Random(seed), [], []
    for _ in range(size):
        bits = dice.choices([0, 1], k=3)
        texts.append(" ".join(f"{'abc'[place]}{'xy'[bit]}" for place, bit in enumerate(bits)))
        texts[-1] += " " + " ".join("".join(dice.choices("defg", k=3)) for _ in range(6))
        labels.append(str(sum(bits) % 2))
    return texts, labels


@pytest.fixture(scope="module", params=[2, 11])
def lesson(request, invent, count):
    texts, labels = invent(300, request.param, own=6)
    counts, fitting = count(texts, labels, np.random.default_rng(0).uniform(0.5, 2, 300))
    training = TrainingSet.of(counts, tuning_set(counts, fitting), 1000)
    phrases = Phrases.of(counts, training, sample_extractor(fitting), jobs=2)
    return Lesson.of(training, phrases.for_training(training, jobs=2), len(phrases.keys), jobs=3)


def documents_of(lesson):
    matrix = lesson.matrix
    dense = np.zeros((len(matrix.starts), len(lesson.found.support)))
    for row, own in enumerate(map(slice, matrix.starts, matrix.ends)):
        dense[row, matrix.columns[own]] = matrix.values[own] * matrix.scales[row]
    return dense


def table_of(lesson, values):
    cells = lesson.found.cells
    dense = np.zeros((len(cells.starts) - 1, cells.width))
    dense[np.repeat(np.arange(len(dense)), np.diff(cells.starts)), cells.classes] = values
    return dense[:, : lesson.training.classes]


def mass_of(lesson, rows):
    labelled = lesson.training.labelled
    targets = np.eye(lesson.training.classes)[labelled.classes[rows]] * labelled.weights[rows, None]
    return documents_of(lesson)[rows].T @ targets * (lesson.found.support >= 1.5)[:, None]


def test_cells_hold_the_mass_of_each_feature_in_each_class(lesson):
    shares = lesson.training.labelled.shares
    np.testing.assert_allclose(lesson.found.support, shares @ (documents_of(lesson) > 0), rtol=1e-2)
    np.testing.assert_allclose(table_of(lesson, lesson.found.mass), mass_of(lesson, lesson.rows), rtol=1e-4)


@pytest.mark.parametrize(
    ("formula", "twin"),
    [
        (formulas.OF_PHRASES[0], lambda mass: np.log1p(mass / 3)),
        (formulas.OF_PIECES[0], lambda mass: np.log1p(mass / mass.sum(axis=0) * mass.sum(axis=0).mean() / 0.03)),
    ],
)
def test_naive_bayes_without_a_fold_is_that_of_the_other_documents(lesson, formula, twin):
    (learned,) = learners.naive_bayes(lesson, 2, [formula])
    usual = mass_of(lesson, lesson.rows).sum() / lesson.found.support.sum()
    for weights, fold, least in (learned.without_fold[1], lesson.fold(1), 2.5), (learned.final, [], 0):
        mass = mass_of(lesson, np.setdiff1d(lesson.rows, fold).astype(int))
        expected = twin(mass / usual) * (lesson.found.support >= least)[:, None]
        np.testing.assert_allclose(table_of(lesson, weights), expected, atol=1e-3)


@pytest.mark.parametrize("lesson", [2], indirect=True)
def test_with_two_classes_regression_takes_the_steps_of_plain_adagrad(lesson):
    training, documents = lesson.training, documents_of(lesson) * (lesson.found.support >= 1.5)
    problem = regression.Problem.of(lesson.matrix, training.labelled, lesson.found, training.offsets, STEPS)
    learner, (weights, squares) = regression.Regression(problem), np.zeros((2, documents.shape[1], training.classes))
    for row in lesson.rows[:60]:
        truth = np.eye(2)[training.labelled.classes[row]]
        errors = softmax(documents[row] @ weights + np.log(training.prior) - losses.MARGIN * truth) - truth
        if np.abs(errors).max() > 1.05 * losses.LEAST_ERROR:
            learner.learn(np.array([row]), 1, 1)
            gradient = np.outer(documents[row] * training.labelled.weights[row], errors)
            squares += gradient**2
            weights -= gradient / np.sqrt(squares + STEPS.first_squares)
    np.testing.assert_allclose(table_of(lesson, learner.state.weights), weights, atol=0.03)


def test_errors_that_are_drawn_by_lot_are_right_on_average():
    scores, classes, sizes = np.random.default_rng(0).normal(size=40).astype("f4"), np.empty(9, "i4"), zeros(9)
    summed = np.zeros(40)
    for lot in (np.arange(400) + 0.5) / 400:
        count = losses.softmax_errors(scores.copy(), 7, lot, classes, sizes)
        summed[classes[:count]] += sizes[:count] / 400
    np.testing.assert_allclose(summed, softmax(scores - losses.MARGIN * np.eye(40)[7]) - np.eye(40)[7], atol=2e-3)


def test_threads_change_no_bit_of_a_regression(lesson, monkeypatch):
    monkeypatch.setattr(regression, "_SLOW", 5)
    monkeypatch.setattr(regression, "_PART_ROWS", 2)
    alone, shared = (learners.regression(lesson, 1, 1, STEPS, jobs)[0].final for jobs in (1, 3))
    assert alone.any()
    assert alone.tobytes() == shared.tobytes()


@pytest.mark.parametrize("spare_work", [0, 1e10], ids=["two models", "a model a fold"])
def test_a_documents_label_does_not_reach_its_own_held_out_scores(spare_work, invent, count, monkeypatch):
    monkeypatch.setattr(views, "SPARE_WORK", spare_work)
    counts, fitting = count(*invent(3000, 6, signal=0))
    tuning = tuning_set(counts, fitting)
    found, folds = linear_views(counts, fitting, training := TrainingSet.of(counts, tuning, 10_000))
    chosen = np.flatnonzero(training.folds[: len(counts.sample)] < folds)
    for own in found:
        scores = zeros(len(chosen), 6, len(own.safe_shares))
        own.hold_out(chosen, scores, 0)
        right = scores[np.arange(len(chosen)), tuning.documents.labels[chosen]]
        assert (np.abs(right.mean(axis=0)) <= 5 * right.std(axis=0) / np.sqrt(len(chosen))).all()


def test_equal_pieces_have_equal_keys_and_no_others_do(count):
    words = ["ab", "abc", "cab", "naïve", "ёлка", "лка", "abab"]
    extractor = sample_extractor(count(words, "a" * len(words), tokenizer="whitespace")[1])
    keys = piece_keys(Strings.of([*words, "a", "x" * 25, "2024"]), extractor, 1).tolist()
    pieces = [piece for word in words for piece in piece_names(word)]
    assert len(set(zip(keys, pieces, strict=True))) == len(set(keys)) == len(set(pieces))
    assert piece_names("ab") == ["a-", "-ab-", "ab-", "-b", "-ab", "ab"]


def test_unknown_words_are_classified_and_explained_by_their_pieces(tmp_path):
    classifier = Classifier().fit(*names(300, 0))
    texts, labels = names(200, 1)
    assert classifier.score(texts, labels) > 0.98
    classifier.save(tmp_path / "model")
    assert [Classifier.load(tmp_path / "model").classify(text).label for text in texts[:20]] == labels[:20]
    explanation = classifier.explain("Mr Zzzzowski")
    (word,) = (entry for entry in explanation.contributions if entry.feature == "zzzzowski")
    assert (explanation.label, word.spans) == ("polish", [(3, 12)])
    assert "-ski" in word.pieces
    assert sum(word.pieces.values()) == pytest.approx(word.weight)
    assert explanation.baseline + sum(c.weight for c in explanation.contributions) == pytest.approx(explanation.score)


def test_adding_a_words_pieces_into_its_weights_changes_no_answer(monkeypatch):
    texts, labels = names(300, 0)
    monkeypatch.setattr(views, "ADDED_CELLS", 0)
    cut = Classifier().fit(texts, labels)
    monkeypatch.setattr(views, "ADDED_CELLS", 100)
    added = Classifier().fit(texts, labels)
    assert cut.model_.weights.cut_below > added.model_.weights.cut_below == 1
    mixed = [" ".join(pair) for pair in zip(texts, names(300, 1)[0], strict=True)]
    np.testing.assert_allclose(cut.predict_proba(mixed), added.predict_proba(mixed), atol=1e-4)


def test_longer_phrases_are_kept_where_they_pay_and_dropped_where_not(invent):
    classifier = Classifier().fit(*orders(1500, 0))
    assert classifier.score(*orders(500, 1)) > 0.97
    assert classifier.explain("ax bx cy").contributions[0].feature.count(" ") == 2
    assert Classifier(ngrams=1).fit(*orders(1500, 0)).model_.weights.ngrams == 0
    assert Classifier().fit(*invent(3000)).model_.weights.ngrams == 0


def test_texts_outside_the_tuning_sample_are_learned_from(monkeypatch):
    monkeypatch.setattr(sampler, "BUDGET", 150_000)
    dice = random.Random(0)
    topics = [[f"{a}{b}" for a in "pq" for b in ["".join(dice.choices("abcdefgh", k=5))]] for _ in range(150)]

    def make(size, seed):
        texts, labels = orders(size, seed)
        chosen = random.Random(seed).choices(topics, k=size)
        pairs = zip(texts, chosen, strict=True)
        return [text.replace("bx", topic[0]).replace("by", topic[1]) for text, topic in pairs], labels

    assert Classifier().fit(*make(12_000, 0)).score(*make(1000, 1)) > 0.9


@pytest.mark.parametrize(("signal", "is_learned"), [(1.0, False), (0.2, True)])
def test_a_large_corpus_that_the_counts_get_right_is_spared_the_learning(
    signal, is_learned, invent, count, monkeypatch
):
    monkeypatch.setattr(sampler, "BUDGET", 300_000)
    counts, fitting = count(*invent(4000, signal=signal, length=30))
    assert (len(make_views(counts, fitting, tuning_set(counts, fitting))[0]) > 1) == is_learned


@pytest.mark.parametrize(
    ("free", "most", "enough", "share"), [(1, 1, 0, 1), (0.5, 1, 0, 0.5), (0, 0.6, 999, 0.6), (0, 0.01, 999, 0)]
)
def test_a_costly_regression_learns_from_fewer_documents(lesson, monkeypatch, free, most, enough, share):
    monkeypatch.setattr(learners, "FREE_WORK", free * lesson.pass_work)
    monkeypatch.setattr(learners, "MOST_WORK", most * lesson.pass_work)
    monkeypatch.setattr(learners, "ENOUGH_A_CLASS", enough)
    assert len(lesson.affordable_rows) == pytest.approx(share * len(lesson.rows), abs=1)
    assert learners.regression(lesson, 1, 1, STEPS, 1)[0].final.any() == (share > 0)


def test_more_text_asks_more_documents_of_a_feature_and_still_finds_common_phrases(count, monkeypatch):
    monkeypatch.setattr(training_set, "SUPPORT_BYTES", 100)
    counts, fitting = count(*orders(1500, 0))
    assert TrainingSet.of(counts, tuning_set(counts, fitting), 1000).least_documents == 5
    assert Classifier().fit(*orders(1500, 0)).score(*orders(500, 1)) > 0.97


@pytest.mark.parametrize("least", [2, 3, 5])
def test_longer_phrases_are_those_that_enough_texts_have(least, invent, count):
    texts, labels = invent(2000, own=3, signal=0.6)
    words = [text.split() for text in texts]
    found = collections.Counter(phrase for own in words for phrase in set(zip(own, own[1:], own[2:], strict=False)))
    extractor = sample_extractor(count(texts, labels)[1])._replace(ngrams=3)
    keys = longer_phrases([Strings.of(texts[:700]), Strings.of(texts[700:])], extractor, 2, least, jobs=2)
    assert len(keys) == sum(times >= least for times in found.values()) > 0
    assert (keys[1:] > keys[:-1]).all()
