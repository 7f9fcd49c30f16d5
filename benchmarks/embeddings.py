"""Word vectors: the published method, what they add to `auto`, and what they cost."""

from pathlib import Path

import numpy as np
from sklearn.metrics import precision_recall_fscore_support

from bayesmill import Classifier
from bayesmill.corpus import Strings
from bayesmill.text import Analyzer
from benchmarks.harness import Bench
from benchmarks.harness.labelled import Labelled

CLASS_WORDS = 200
THRESHOLDS = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
OTHER_CORPORA = ("thucnews_titles", "iflytek", "chnsenticorp_hotel", "waimai")
LABELS_A_CLASS = (2, 5, 20, 100, None)
DRAWS = 5
SOGOU_TARGETS = {5: 6, 20: 1, None: -0.3}


def run(bench: Bench) -> None:
    for part in paper, sogou_curve, news_curve, speed, embed:
        part(bench)


def vectors(bench: Bench, corpus: str) -> Path:
    """What `embed` makes of a corpus's training texts, with no options."""
    return _embedded(bench, corpus, [bench.corpus(corpus)])


def paper(bench: Bench) -> None:
    train, test = (_segmented(Labelled.read(bench.corpus("sogou", part))) for part in ("train", "test"))
    _compare(bench, "vectors from the training texts", train, test, vectors(bench, "sogou"), target=2.2)

    half = bench.scratch / "half.tsv"
    half.write_bytes(b"\n".join(bench.corpus("sogou").read_bytes().split(b"\n")[1::2]))
    other_half, from_half = train.take(range(0, len(train.texts), 2)), _embedded(bench, "sogou-half", [half])
    _compare(bench, "half of the labels, vectors from the other half's texts", other_half, test, from_half)

    from_others = _embedded(bench, "other-corpora", [bench.corpus(name) for name in OTHER_CORPORA])
    _compare(bench, "vectors from four other corpora", train, test, from_others)


def sogou_curve(bench: Bench) -> None:
    for each, gain in _learning_curve(bench, "sogou").items():
        if each in SOGOU_TARGETS:
            name = f"sogou, auto, {each or 'all'} labels a class: gain from vectors"
            bench.report.figure(name, gain, " points", at_least=SOGOU_TARGETS[each])


def news_curve(bench: Bench) -> None:
    _learning_curve(bench, "20news")


def speed(bench: Bench) -> None:
    given, figure = ("--vectors", vectors(bench, "sogou")), bench.report.figure
    for name, plain, with_vectors in (
        ("auto", (), given),
        ("embedding", ("--method", "multinomial", "--tokenizer", "jieba"), ("--method", "embedding", *given)),
    ):
        models = bench.scratch / "plain.model", bench.scratch / "vectors.model"
        without, ours = (
            bench.ours("train", bench.corpus("sogou"), "-o", model, *options)
            for model, options in zip(models, (plain, with_vectors), strict=True)
        )
        figure(f"{name}: training sogou with vectors", ours.seconds, " s")
        figure(f"{name}: that time against none", ours.seconds / without.seconds, "x", at_most=4)
        figure(f"{name}: peak memory", ours.peak_mb, " MB", at_most=3000)
        without, ours = (
            bench.ours("predict", model, bench.corpus("sogou", "test"), "-o", bench.scratch / "predictions.tsv")
            for model in models
        )
        target = 0.5 if name == "embedding" else None
        figure(f"{name}: speed of prediction against none", without.seconds / ours.seconds, "x", at_least=target)


def embed(bench: Bench) -> None:
    corpus, output = bench.corpus("sogou", "test"), bench.scratch / "vectors.bin"
    ours = bench.ours("embed", corpus, "-o", output, "--epochs", 1, repeats=1)
    peer = bench.peer("rjieba + gensim", "gensim_word2vec", corpus, output, 1)
    bench.report.race("embed, 24 MB Chinese, one epoch", ours, peer, target=1)


def _embedded(bench: Bench, name: str, inputs: list[Path]) -> Path:
    """One job, so that the vectors are the same in every run."""
    return bench.cached(
        f"{name}.vectors.bin", lambda path: bench.ours("embed", *inputs, "-o", path, "--jobs", 1, repeats=1)
    )


def _compare(
    bench: Bench, title: str, train: Labelled, test: Labelled, path: Path, target: float | None = None
) -> None:
    """At a threshold of 1 each word has only itself, which is plain Naive Bayes on the same words."""

    def fitted(threshold: float, part: Labelled) -> Classifier:
        options = {"class_words": CLASS_WORDS, "similarity": threshold, "tokenizer": "whitespace"}
        return Classifier(method="embedding", vectors=path, **options).fit(*part)

    rows = range(len(train.texts))
    most, held_out = train.take([row for row in rows if row % 4]), train.take(rows[::4])
    threshold = max(THRESHOLDS, key=lambda threshold: fitted(threshold, most).score(*held_out))
    predictions = [fitted(choice, train).predict(test.texts) for choice in (1, threshold)]
    metrics = [column for p in predictions for column in precision_recall_fscore_support(test.labels, p)[:3]]
    plain, embedding = (100 * np.mean(p == test.labels) for p in predictions)

    print(f"sogou, {CLASS_WORDS} words a class, {title}. A held-out quarter chose the threshold {threshold}.\n")
    header = [f"{method} {metric}" for method in ("plain", "embedding") for metric in ("precision", "recall", "F1")]
    by_class = zip(sorted(set(test.labels)), *(100 * column for column in metrics), strict=True)
    bench.report.table(["class", *header], [*by_class, ["accuracy", "", "", plain, "", "", embedding]])
    bench.report.figure(f"embedding against plain, {title}", embedding - plain, " points", at_least=target)


def _learning_curve(bench: Bench, corpus: str) -> dict[int | None, float]:
    train, test = (Labelled.read(bench.corpus(corpus, part)) for part in ("train", "test"))
    path, curve = vectors(bench, corpus), {}
    for each in LABELS_A_CLASS:
        draws = [train.draw(each, seed) for seed in range(DRAWS)] if each else [train]
        scores = [[Classifier(vectors=given).fit(*draw).score(*test) for given in (None, path)] for draw in draws]
        curve[each] = 100 * np.mean(scores, axis=0)
    rows = [[each or "all", plain, ours, f"{ours - plain:+.2f}"] for each, (plain, ours) in curve.items()]
    bench.report.table([f"{corpus}: labels a class", "auto", "auto --vectors", "gain"], rows)
    return {each: ours - plain for each, (plain, ours) in curve.items()}


def _segmented(corpus: Labelled) -> Labelled:
    """Cut once, for the many models that read the same words."""
    runs = Analyzer("jieba").token_texts(Strings.of(corpus.texts))
    return corpus._replace(texts=[text for run in runs for text in run.tolist()])
