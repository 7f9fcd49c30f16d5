"""Training and prediction with no options, beside one pass of Vowpal Wabbit, which is given tokenised text."""

from pathlib import Path

from benchmarks.harness import Bench, trials

CORPORA = "sogou", "20news", "nsmc", "weibo_topics"
TARGET = 2


def run(bench: Bench) -> None:
    for part in corpora, two_classes:
        part(bench)


def corpora(bench: Bench) -> None:
    for name in CORPORA:
        _race(bench, name, bench.corpus(name), bench.corpus(name, "test"), is_real=True)


def two_classes(bench: Bench) -> None:
    """The test texts are spliced from the same documents as the training texts, so their accuracy means little."""
    train, test = (bench.generated("english", classes=2, seed=seed) for seed in (0, 1))
    _race(bench, f"{bench.size} MB of English, 2 classes", train, test)


def _race(bench: Bench, name: str, train: Path, test: Path, is_real: bool = False) -> None:
    model = bench.scratch / "model"
    training = bench.ours("train", train, "-o", model)
    peer = trials.VowpalWabbit(bench, train) if bench.peers else None
    bench.main_race(f"train on {name}", training, peer and peer.training, TARGET)
    ours, theirs = trials.predict(bench, model, test), peer and peer.predict(test)
    bench.main_race(f"predict {name}", ours.timing, theirs and theirs.timing, TARGET)
    if theirs:
        bench.report.figure(f"{name}: test accuracy of {trials.VOWPAL_WABBIT}", theirs.accuracy, "%")
    least = round(theirs.accuracy, 2) if theirs and is_real else None
    bench.report.figure(f"{name}: our test accuracy", ours.accuracy, "%", at_least=least)
