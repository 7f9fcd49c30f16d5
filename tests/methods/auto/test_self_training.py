import random
import string
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

from bayesmill import Classifier
from bayesmill.corpus import Batch, Strings
from bayesmill.counts.sparse import SparseMatrix
from bayesmill.counts.unlabelled import gather_texts
from bayesmill.errors import BayesmillError
from bayesmill.methods.auto.self_training.rounds import scores_of
from bayesmill.text import Analyzer

TOPICS = "abcde"


def word(topic, number):
    """Its spelling does not tell its topic."""
    return "".join(random.Random(f"{topic}{number}").choices(string.ascii_lowercase, k=6))


def texts_on(topics, seed):
    """Each topic has 200 words of its own, so that a few texts show few of them."""
    rng = random.Random(seed)
    return [" ".join(word(rng.choice([topic, topic, "x"]), rng.randrange(200)) for _ in range(9)) for topic in topics]


def written(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return str(path)


LABELS, ANSWERS = list(TOPICS * 5), list(TOPICS * 100)
TEXTS, NEW, UNLABELLED = texts_on(LABELS, 0), texts_on(ANSWERS, 1), texts_on(TOPICS * 400, 2)


@pytest.fixture
def unlabelled(tmp_path):
    return written(tmp_path / "unlabelled.txt", UNLABELLED)


def test_scores_are_the_product_of_the_matrices():
    texts = sparse.random(30, 20, 0.2, "csr", np.float32, 0)
    weights = np.random.default_rng(0).normal(size=(20, 19)).astype(np.float32)
    scores = scores_of(SparseMatrix(texts.indptr.astype(np.int64), texts.indices, texts.data), weights)
    np.testing.assert_allclose(scores, texts @ weights, atol=1e-5)


@pytest.mark.parametrize("topics", [TOPICS * 400, (TOPICS + "aaa") * 250], ids=["even", "one class is half"])
def test_words_that_no_labelled_text_has_are_learnt(tmp_path, topics):
    classifier = Classifier(unlabelled=written(tmp_path / "raw.txt", texts_on(topics, 2))).fit(TEXTS, LABELS)
    assert Classifier().fit(TEXTS, LABELS).score(NEW, ANSWERS) < 0.75
    assert classifier.score(NEW, ANSWERS) > 0.95


def test_one_text_a_class_is_enough(unlabelled):
    assert Classifier(unlabelled=unlabelled).fit(TEXTS[:5], LABELS[:5]).score(NEW, ANSWERS) > 0.7


def test_it_backs_off_where_the_classes_are_not_the_clusters(tmp_path):
    def marked(count, seed):
        rng = random.Random(seed)
        labels = rng.choices("pqrst", k=count)
        pairs = zip(texts_on(rng.choices(TOPICS, k=count), seed), labels, strict=True)
        return [f"{text} {word(label, rng.randrange(8))}" for text, label in pairs], labels

    path = written(tmp_path / "raw.txt", marked(2000, 2)[0])
    alone, taught = (Classifier(unlabelled=given).fit(*marked(150, 0)) for given in ((), path))
    assert taught.score(*marked(1000, 1)) > alone.score(*marked(1000, 1)) - 0.01


def test_labels_that_mean_nothing_get_no_high_estimate(tmp_path):
    """A held-out text that had seeded the view would be recognised, the more so as it is among the unlabelled."""
    texts, labels = texts_on("x" * 200, 3), list(TOPICS * 40)
    path = written(tmp_path / "raw.txt", texts + texts_on("x" * 200, 4))
    assert Classifier(unlabelled=path).fit(texts, labels).model_.weights.findings["estimated_accuracy"] < 0.3


def test_the_file_is_the_same_for_any_order_copies_and_threads(cli, tmp_path, unlabelled):
    rows = [f"{label}\t{text}" for label, text in zip(LABELS, TEXTS, strict=True)]
    one, other = written(tmp_path / "one.tsv", rows), written(tmp_path / "other.tsv", rows[::-1])
    first, second = written(tmp_path / "1.txt", UNLABELLED[:700:-1]), written(tmp_path / "2.txt", UNLABELLED[:900])
    cli("train", one, "-o", tmp_path / "one", "--unlabelled", unlabelled, "--jobs", 1)
    cli("train", other, "-o", tmp_path / "other", "--unlabelled", first, "--unlabelled", second, "--jobs", 3)
    assert (tmp_path / "one").read_bytes() == (tmp_path / "other").read_bytes()
    assert Classifier.load(tmp_path / "one").score(NEW, ANSWERS) > 0.95


def test_it_needs_no_extra(unlabelled):
    fit = f"bayesmill.Classifier(unlabelled={unlabelled!r}).fit({TEXTS}, {LABELS})"
    code = f"import sys; sys.modules.update(gensim=None, rjieba=None); import bayesmill; {fit}"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_it_combines_with_vectors(tmp_path, unlabelled):
    rng = np.random.default_rng(0)
    words = [(word(topic, number), place) for place, topic in enumerate(TOPICS) for number in range(300)]
    rows = [" ".join([name, *map(str, np.eye(8)[place] + rng.normal(0, 0.2, 8))]) for name, place in words]
    classifier = Classifier(vectors=written(tmp_path / "words.vec", rows), unlabelled=unlabelled).fit(TEXTS, LABELS)
    assert classifier.model_.weights.findings["self_training_weight"] > 0
    assert classifier.score(NEW, ANSWERS) > 0.95
    in_vectors_alone = [f"{word(topic, 250)} {word(topic, 260)}" for topic in TOPICS]
    assert list(classifier.predict(in_vectors_alone)) == list(TOPICS)


def test_past_the_budget_the_texts_are_chosen_by_hash(monkeypatch):
    monkeypatch.setattr("bayesmill.counts.unlabelled.BUDGET", 20_000)

    def gathered(texts, size):
        batches = (Batch(Strings.of(texts[first : first + size])) for first in range(0, len(texts), size))
        return gather_texts(batches, Analyzer(), 2).tolist()

    kept = gathered(UNLABELLED, 100)
    assert 16_000 < sum(map(len, kept)) < 24_000
    assert kept == gathered(UNLABELLED[::-1], 333)


@pytest.mark.parametrize("lines", [["one text"], ["the same"] * 50])
def test_too_few_texts_leave_the_model_of_the_labels(tmp_path, lines):
    taught = Classifier(unlabelled=written(tmp_path / "raw.txt", lines)).fit(TEXTS, LABELS)
    assert (taught.predict_proba(NEW) == Classifier().fit(TEXTS, LABELS).predict_proba(NEW)).all()


def test_what_it_cannot_do_is_refused(unlabelled):
    with pytest.raises(BayesmillError, match="several labels, and --unlabelled"):
        Classifier(unlabelled=unlabelled).fit(TEXTS, [[label, "all"] for label in LABELS])
    with pytest.raises(BayesmillError, match="cannot be --updatable"):
        Classifier(unlabelled=unlabelled, updatable=True).fit(TEXTS, LABELS)
    with pytest.raises(BayesmillError, match="no counts to add to"):
        Classifier(unlabelled=unlabelled).fit(TEXTS, LABELS).partial_fit(TEXTS, LABELS)
