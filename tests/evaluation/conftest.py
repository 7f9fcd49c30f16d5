import numpy as np
import pytest
from scipy.special import softmax

from bayesmill.corpus.records.batch import Coded, Strings
from bayesmill.evaluation.tally import Verdicts, tally_verdicts
from bayesmill.text import content_hashes


@pytest.fixture(scope="session")
def tally_of():
    """The tally of given scores, with no model behind them."""

    def tally(classes, scores, labels, texts=None):
        texts = Strings.of(texts or [f"text {row}" for row in range(len(labels))])
        column = {label: position for position, label in enumerate(classes)}
        truth = np.array([column.get(label, -1) for label in labels], np.int64)
        scores, each = np.array(scores, float), np.arange(len(labels))
        best, shares = scores.argmax(axis=1), softmax(scores, axis=1)
        margins, true_shares = scores[each, best] - scores[each, truth], shares[each, truth] * (truth >= 0)
        verdicts = Verdicts(
            truth, best, shares[each, best], true_shares, margins, content_hashes(texts), np.ones(len(best))
        )
        return tally_verdicts(tuple(classes), np.empty(0, np.uint64), verdicts, Coded.of(labels), texts)

    return tally


@pytest.fixture(scope="session")
def noisy():
    """Seeded classes, scores and true labels, with skewed classes and scores that are often right."""

    def draw(classes, documents, seed=0, sharpness=1.0):
        random = np.random.default_rng(seed)
        names = sorted(f"类{number}" for number in range(classes))
        truth = random.choice(classes, documents, p=random.dirichlet(np.ones(classes)))
        scores = random.normal(size=(documents, classes))
        scores[np.arange(documents), truth] += 2
        return names, scores * sharpness, [names[position] for position in truth]

    return draw


@pytest.fixture
def write_corpus(tmp_path):
    def write(name, rows):
        (tmp_path / name).write_bytes("".join(f"{label}\t{text}\n" for label, text in rows).encode())
        return str(tmp_path / name)

    return write
