"""Thresholds: whether --precision keeps its promise, and whether a threshold rejects text that is out of scope."""

import numpy as np

from bayesmill import Classifier
from benchmarks.harness import Bench
from benchmarks.harness.labelled import Labelled

CORPORA = "thucnews_titles", "banking77", "waimai", "r52"
PRECISION, SPLITS, TEST_SHARE = 0.95, 20, 0.3
KEPT_IN_SCOPE = 0.95


def run(bench: Bench) -> None:
    for part in precision, out_of_scope:
        part(bench)


def precision(bench: Bench) -> None:
    """Each corpus's two files are joined, and split at random. The best threshold is chosen on the test part itself."""
    rows = []
    for name in CORPORA:
        train, test = (Labelled.read(bench.corpus(name, part)) for part in ("train", "test"))
        corpus = Labelled(train.texts + test.texts, train.labels + test.labels)
        reached, answered, best = 100 * np.array([_split(corpus, seed) for seed in range(SPLITS)]).T
        met = int((reached >= 100 * PRECISION).sum())
        rows.append([name, f"{met} of {SPLITS}", reached.mean(), reached.min(), answered.mean(), best.mean()])
        bench.report.figure(f"{name}: splits that meet the precision", 100 * met / SPLITS, "%", at_least=90)
        bench.report.figure(f"{name}: points under the best threshold's share", (best - answered).mean(), at_most=5)
    bench.report.table(["corpus", "met", "mean precision", "lowest", "answered", "best threshold's"], rows)


def out_of_scope(bench: Bench) -> None:
    classifier = Classifier().fit(*Labelled.read(bench.corpus("clinc150")))
    in_scope = classifier.predict_top(Labelled.read(bench.corpus("clinc150", "test")).texts, 1)[1]
    threshold = float(np.quantile(in_scope, 1 - KEPT_IN_SCOPE, method="lower"))
    queries = bench.corpus("clinc150").with_name("out_of_scope.txt").read_text("utf-8").splitlines()
    rejected = np.mean([label is None for label in classifier.predict(queries, min_probability=threshold)])
    name = f"clinc150: out-of-scope queries rejected, with {KEPT_IN_SCOPE:.0%} of the others kept"
    bench.report.figure(name, 100 * float(rejected), "%", at_least=68)


def _split(corpus: Labelled, seed: int) -> tuple[float, float, float]:
    """The precision of the answers, the share answered, and the largest share that any threshold could answer."""
    order, size = np.random.default_rng(seed).permutation(len(corpus.texts)).tolist(), len(corpus.texts) * TEST_SHARE
    test, classifier = corpus.take(order[: int(size)]), Classifier(precision=PRECISION)
    classifier.fit(*corpus.take(order[int(size) :]))
    answered = np.array([label is not None for label in classifier.predict(test.texts)])
    labels, probabilities = (column[:, 0] for column in classifier.predict_top(test.texts, 1))
    right = labels == np.array(test.labels)
    counts = np.arange(1, len(right) + 1)
    enough = np.cumsum(right[np.argsort(-probabilities, kind="stable")]) >= PRECISION * counts
    return right[answered].sum() / max(answered.sum(), 1), answered.mean(), counts[enough].max(initial=0) / len(right)
