"""Training on large inputs beside the usual pipelines, and the first run."""

import sys
from pathlib import Path

from benchmarks.harness import Bench, Timing
from benchmarks.harness.timing import time_process

MULTINOMIAL = ("--method", "multinomial")
EPOCHS = 5


def run(bench: Bench) -> None:
    for part in english, chinese, first_run:
        part(bench)


def english(bench: Bench) -> None:
    """scikit-learn is HashingVectorizer with MultinomialNB."""
    corpus, job = bench.generated("english"), f"train on {bench.size} MB of English"
    ours = _train(bench, corpus, *MULTINOMIAL, "--ngrams", 1)
    polars = bench.peer("Polars group-by count", "polars_jobs", "count", corpus)
    bench.report.race(f"{job}, multinomial", ours, polars, target=4)
    sklearn = bench.peer("scikit-learn", "sklearn_nb", "train", "english", corpus, bench.scratch / "peer")
    bench.main_race(f"{job}, multinomial", ours, sklearn, target=20)
    bench.main_race(f"{job}, auto", _train(bench, corpus), sklearn, target=2)


def chinese(bench: Bench) -> None:
    """scikit-learn is CountVectorizer with MultinomialNB. It and fastText, at five epochs, read rjieba's words."""
    corpus, job = bench.generated("chinese"), f"train on {bench.size} MB of Chinese"
    bigrams, auto = _train(bench, corpus, *MULTINOMIAL, "--ngrams", 2), _train(bench, corpus)
    sklearn = bench.peer("scikit-learn", "sklearn_pipeline", corpus, bench.scratch / "peer")
    bench.main_race(f"{job}, multinomial", bigrams, sklearn, target=25)
    bench.main_race(f"{job}, auto", auto, sklearn, target=12)
    fasttext = bench.peer("fastText", "fasttext_classifier", "train", corpus, bench.scratch / "peer", EPOCHS)
    bench.main_race(f"{job}, auto", auto, fasttext, target=15)


def first_run(bench: Bench) -> None:
    command = sys.executable, "-m", "bayesmill", "train", bench.corpus("waimai"), "-o", bench.scratch / "first.model"
    cold = time_process("bayesmill", command, {"NUMBA_CACHE_DIR": str(bench.scratch / "kernels")})
    bench.report.figure("the first `train`, which compiles", cold.seconds, " s", at_most=30)


def _train(bench: Bench, corpus: Path, *options: object) -> Timing:
    return bench.ours("train", corpus, "-o", bench.scratch / "model", *options)
