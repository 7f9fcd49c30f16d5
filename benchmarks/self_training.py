"""`--unlabelled`: what it adds to a few labels, and what it costs. The training texts are the unlabelled ones."""

from collections import Counter
from pathlib import Path

import numpy as np

from bayesmill import Classifier
from benchmarks.harness import Bench
from benchmarks.harness.labelled import Labelled

CORPORA = ("thucnews_titles", "sogou", "20news", "waimai", "mr", "banking77")
TARGETS = {5: 68, 20: 77}  # for the mean, by labels a class
DRAWS = 3


def run(bench: Bench) -> None:
    accuracy(bench)
    speed(bench)


def accuracy(bench: Bench) -> None:
    scores = np.array([_scores(bench, corpus) for corpus in CORPORA])  # corpora by sizes by settings
    settings = "labels alone", "`--unlabelled`", "one class is half"
    rows = [[name, *own.ravel()] for name, own in (*zip(CORPORA, scores, strict=True), ("mean", scores.mean(axis=0)))]
    bench.report.table(["corpus", *(f"{each} a class: {name}" for each in TARGETS for name in settings)], rows)
    for (each, target), mean in zip(TARGETS.items(), scores[:, :, 1].mean(axis=0), strict=True):
        bench.report.figure(f"mean accuracy with {each} labels a class", mean, "%", at_least=target)
    for place, name in enumerate(settings[1:], 1):
        least = (scores[:, :, place] - scores[:, :, 0]).min()
        bench.report.figure(f"{name}: least gain over the labels alone", least, " points", at_least=-1)


def speed(bench: Bench) -> None:
    """Against word2vec on the same texts and a fit with those vectors."""
    corpus, model, vectors = bench.corpus("sogou"), bench.scratch / "few.model", bench.scratch / "words.bin"
    few = _written(Labelled.read(corpus).draw(5, 0), bench.scratch / "few.tsv")
    ours = bench.ours("train", few, "-o", model, "--unlabelled", corpus)
    embedding = bench.ours("embed", corpus, "-o", vectors, repeats=1)
    other = embedding.seconds + bench.ours("train", few, "-o", model, "--vectors", vectors).seconds
    bench.report.figure("sogou: training with --unlabelled", ours.seconds, " s")
    bench.report.figure("sogou: its peak memory", ours.peak_mb, " MB")
    bench.report.figure("sogou: its speed against embed and --vectors", other / ours.seconds, "x", at_least=20)


def _scores(bench: Bench, corpus: str) -> np.ndarray:
    train, test = (Labelled.read(bench.corpus(corpus, part)) for part in ("train", "test"))
    inputs = (), str(bench.corpus(corpus)), str(_written(_skewed(train), bench.scratch / "skewed.tsv"))
    draws = [[train.draw(each, seed) for seed in range(DRAWS)] for each in TARGETS]
    scores = [
        [[Classifier(unlabelled=given).fit(*draw).score(*test) for given in inputs] for draw in own] for own in draws
    ]
    return 100 * np.mean(scores, axis=1)


def _skewed(corpus: Labelled) -> Labelled:
    """As many texts of the largest class as of all the others."""
    is_largest = np.array(corpus.labels) == Counter(corpus.labels).most_common(1)[0][0]
    halves = [np.random.default_rng(0).permutation(np.flatnonzero(own)) for own in (is_largest, ~is_largest)]
    return corpus.take([row for pair in zip(*halves, strict=False) for row in pair])


def _written(corpus: Labelled, path: Path) -> Path:
    path.write_text("".join(f"{label}\t{text}\n" for text, label in zip(*corpus, strict=True)), "utf-8")
    return path
