"""Training a tool on one file of `label<TAB>text` lines, and testing it on another."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.harness.bench import Bench
from benchmarks.harness.timing import Timing
from benchmarks.harness.tokenised import class_numbers, tokenised
from benchmarks.peers.records import columns

VOWPAL_WABBIT = "Vowpal Wabbit"
BETTER_BY_WORDS = {"sogou"}  # there it is quicker and more accurate than on characters
ONE_PASS = "--ngram", 2, "-b", 24, "--loss_function", "logistic", "--predict_only_model"


class Predictions(NamedTuple):
    timing: Timing
    is_right: np.ndarray
    probabilities: np.ndarray | None = None

    @property
    def accuracy(self) -> float:
        return 100 * float(self.is_right.mean())


def predict(
    bench: Bench, model: Path, test: Path, repeats: int | None = None, environment: Mapping[str, str] | None = None
) -> Predictions:
    output = bench.scratch / "predictions.tsv"
    timing = bench.ours("predict", model, test, "-o", output, repeats=repeats, environment=environment)
    given = [line.split("\t") for line in columns(str(output))[1]]
    is_right = [label == truth for (label, _), truth in zip(given, columns(str(test))[0], strict=True)]
    return Predictions(timing, np.array(is_right), np.array([float(probability) for _, probability in given]))


class VowpalWabbit:
    """One pass with bigrams, over tokenised text."""

    def __init__(self, bench: Bench, train: Path) -> None:
        self._bench, self._train, self._model = bench, train, bench.scratch / "model.vw"
        self._by_words = train.parent.name in BETTER_BY_WORDS
        self.training = self._run(train, "--oaa", len(class_numbers(train)), *ONE_PASS, "-f", self._model)

    def predict(self, test: Path, repeats: int | None = None) -> Predictions:
        output = self._bench.scratch / "predictions.txt"
        timing = self._run(test, "--testonly", "-i", self._model, "-p", output, repeats=repeats)
        with self._tokenised(test).open("rb") as lines:
            pairs = zip(output.read_bytes().split(), lines, strict=True)
            return Predictions(timing, np.array([line.startswith(label + b" ") for label, line in pairs]))

    def _tokenised(self, source: Path) -> Path:
        return tokenised(self._bench, source, self._train, self._by_words)

    def _run(self, source: Path, *options: object, repeats: int | None = None) -> Timing:
        command = sys.executable, "-m", "vowpalwabbit", "--quiet", "-d", self._tokenised(source)
        return self._bench.time(VOWPAL_WABBIT, [*command, *options], repeats=repeats)


def ngram_peers(bench: Bench, kind: str, train: Path, test: Path) -> dict[str, tuple[float, float]]:
    """By peer, the seconds to train and the test accuracy, from one run of peers/ngram_pipelines.py."""
    files = tokenised(bench, train, train), tokenised(bench, test, train)
    command = sys.executable, "-m", "benchmarks.peers.ngram_pipelines", kind, *files
    return json.loads(bench.time(kind, command, repeats=1).output)
