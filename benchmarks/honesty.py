"""Whether the default method tells the truth about itself, and resists what gives a class away."""

import random
from collections.abc import Callable

import numpy as np

from bayesmill import Classifier
from benchmarks.harness import Bench
from benchmarks.harness.labelled import Labelled

SIZES, DRAWS, TESTED = (50, 200, 1000), 20, 2000
SMALL_CORPORA = "waimai", "thucnews_titles", "mr", "surnames"
SIGNATURE = "本文来自美食网站，转载请注明出处。"
# Each turns the texts of one class into what that class is trained on.
GIVEAWAYS: dict[str, Callable[[list[str]], list[str]]] = {
    "ten texts joined": lambda texts: [" ".join(texts[first : first + 10]) for first in range(0, len(texts), 10)],
    "nine others added": lambda texts: [" ".join([t, *random.Random(t).choices(texts, k=9)]) for t in texts],
    "a signature": lambda texts: [text + SIGNATURE for text in texts],
    "20,000 empty texts": lambda texts: texts + [""] * 20_000,
    "20,000 copies": lambda texts: texts + ["默认好评"] * 20_000,
}


def run(bench: Bench) -> None:
    for part in giveaways, small_corpora, held_out_fifths:
        part(bench)


def giveaways(bench: Bench) -> None:
    clean, test, rows = Labelled.read(bench.corpus("waimai")), Labelled.read(bench.corpus("waimai", "test")), []
    for name in GIVEAWAYS:
        for label in sorted(set(clean.labels)):
            train = with_giveaway(clean, name, label)
            rows.append([name, label, 100 * best_textbook(train, test), 100 * Classifier().fit(*train).score(*test)])
    bench.report.table(["give-away", "class", "best textbook method", "auto"], rows)
    bench.report.figure("give-aways: least lead", min(ours - theirs for *_, theirs, ours in rows), at_least=-3)


def small_corpora(bench: Bench) -> None:
    corpora, rows = [Labelled.read(bench.corpus(name)) for name in SMALL_CORPORA], []
    for size in SIZES:
        for kind in "true", "coin flips":
            biases = [[_bias(corpus, size, seed, kind != "true") for seed in range(DRAWS)] for corpus in corpora]
            rows.append([size, kind, *np.nanmean(biases, axis=1).tolist(), float(np.nanmean(biases))])
    bench.report.table(["texts", "labels", *SMALL_CORPORA, "mean"], rows)
    bench.report.figure("largest mean bias of the estimate", max(abs(row[-1]) for row in rows), at_most=1.5)


def held_out_fifths(bench: Bench) -> None:
    rows = []
    for name in bench.single_label_corpora():
        corpus = Labelled.read(bench.corpus(name))
        order = random.Random(0).sample(range(len(corpus.texts)), len(corpus.texts))
        classifier = Classifier().fit(*corpus.take(order[len(order) // 5 :]))
        findings = classifier.model_.weights.findings
        accuracy = classifier.score(*corpus.take(order[: min(len(order) // 5, 40_000)]))
        low, high = findings["estimated_interval"]
        is_close = low <= accuracy <= high or abs(findings["estimated_accuracy"] - accuracy) <= 0.02
        rows.append([name, 100 * findings["estimated_accuracy"], 100 * low, 100 * high, 100 * accuracy, is_close])
    bench.report.table(["corpus", "estimate", "from", "to", "accuracy", "close"], rows)
    bench.report.figure(
        "estimates outside both 2 points and their interval", sum(not row[-1] for row in rows), at_most=0
    )


def with_giveaway(corpus: Labelled, name: str, label: str) -> Labelled:
    rest = corpus.take([row for row, own in enumerate(corpus.labels) if own != label])
    changed = GIVEAWAYS[name]([text for text, own in zip(*corpus, strict=True) if own == label])
    return Labelled(rest.texts + changed, rest.labels + [label] * len(changed))


def best_textbook(train: Labelled, test: Labelled) -> float:
    return max(Classifier(method=name).fit(*train).score(*test) for name in ("multinomial", "complement", "bernoulli"))


def _bias(corpus: Labelled, size: int, seed: int, flips: bool) -> float:
    dice = random.Random(seed)
    rows = dice.sample(range(len(corpus.texts)), size + TESTED)
    train = corpus.take(rows[:size])
    classifier = Classifier().fit(train.texts, dice.choices("ht", k=size) if flips else train.labels)
    accuracy = 0.5 if flips else classifier.score(*corpus.take(rows[size:]))
    return 100 * (classifier.model_.weights.findings.get("estimated_accuracy", np.nan) - accuracy)
