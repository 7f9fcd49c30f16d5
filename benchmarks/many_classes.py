"""The default method with 1,000 classes beside the last release, with 100,000, and on real corpora with thousands."""

from dataclasses import replace
from functools import partial

from benchmarks.accuracy import calibration_error
from benchmarks.harness import Bench, trials
from benchmarks.released import tree_environments

SHAPES = ("chinese", "headlines"), ("english", "articles")
LABELLED = "--label-column", 1  # at a small --size most labels occur once, and would be taken for ids
PEERS = {"poetry_author": "plt", "reddit_titles": "fasttext"}  # the most accurate that can train on each


def run(bench: Bench) -> None:
    for part in thousand, hundred_thousand, corpora:
        part(bench)


def thousand(bench: Bench) -> None:
    """Each version labels new texts with its own model."""
    release, model = tree_environments(bench)[1], bench.scratch / "model"
    for language, shape in SHAPES:
        name = f"{bench.tenth} MB of {language.title()} {shape}, 1,000 classes"
        train, test = (bench.generated(language, shape, size=bench.tenth, classes=1000, seed=seed) for seed in (0, 1))
        training = partial(bench.ours, "train", train, *LABELLED, "-o", repeats=1)
        bench.report.race(f"train on {name}", training(model), None)
        old = bench.cached(f"{train.stem}.release", partial(training, environment=release))
        ours, theirs = trials.predict(bench, model, test), trials.predict(bench, old, test, environment=release)
        bench.report.race(f"predict {name}", ours.timing, replace(theirs.timing, name="the release"), target=4)
        bench.report.figure(f"{name}: accuracy", ours.accuracy, "%")
        bench.report.figure(f"{name}: the release's accuracy", theirs.accuracy, "%")


def hundred_thousand(bench: Bench) -> None:
    """A class has a few headlines, spliced from text that its neighbours share, so most answers must be wrong."""
    headlines = partial(bench.generated, "chinese", "headlines", classes=100_000)
    train, test, model = headlines(size=bench.tenth), headlines(size=1, seed=1), bench.scratch / "model"
    training, figure = bench.ours("train", train, *LABELLED, "-o", model, repeats=1), bench.report.figure
    figure(f"100,000 labels, {bench.tenth} MB: training time", training.seconds, " s")
    figure("peak memory in training", training.peak_mb, " MB", at_most=4000)
    figure("the model's size", model.stat().st_size / 1e6, " MB")
    found = trials.predict(bench, model, test, repeats=1)
    figure(f"`predict` on {len(found.is_right):,} new headlines", found.timing.seconds, " s")
    figure("their accuracy", found.accuracy, "%")
    figure("their mean probability", 100 * found.probabilities.mean(), "%")
    figure("their calibration error", 100 * calibration_error(found.probabilities, found.is_right), "%", at_most=4)
    figure("`classify`", float(bench.probe("latency", model, test).output), " µs", at_most=1000)


def corpora(bench: Bench) -> None:
    """The peers are given tokenised text."""

    def rows():
        for name, kind in PEERS.items():
            train, test, model = bench.corpus(name), bench.corpus(name, "test"), bench.scratch / "model"
            training = bench.ours("train", train, "-o", model)
            accuracy = trials.predict(bench, model, test, repeats=1).accuracy
            yield name, "bayesmill", training.seconds, accuracy, f"{training.peak_mb:,.0f}"
            for peer, figures in trials.ngram_peers(bench, kind, train, test).items() if bench.peers else ():
                yield name, peer, *figures, ""

    bench.report.table(["corpus", "tool", "seconds to train", "test accuracy", "peak MB"], rows())
