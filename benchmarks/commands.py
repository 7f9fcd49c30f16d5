"""Every command and `Classifier` method, with default options, beside its fastest peer; the worst ratio first.

PART is one of the inputs, as in `commands:sogou` or `commands:english-articles-1000`. A generated one has `--size` MB.
Serving, embedding, Mahout's pipeline and the clusters have suites of their own.
"""

import json
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import Bench, Timing
from benchmarks.harness.labelled import Labelled
from benchmarks.harness.report import echo

SEED = 11  # not one that any profile was taken on
INPUTS = {  # the language, the shape of a generated input, and the classes
    "sogou": ("chinese", None, 9),
    "20news": ("english", None, 20),
    "chinese-articles-20": ("chinese", "articles", 20),
    "english-headlines-2": ("english", "headlines", 2),
    "english-articles-1000": ("english", "articles", 1000),
    "chinese-headlines-1000": ("chinese", "headlines", 1000),
}
MANY_CLASSES = 100
PATIENCE_SECONDS, PATIENCE_RATIO = 10, 2.5  # a peer is stopped once it is past both
ONNX_TEXTS = 2000  # that the models to export learn from: with all, the peer would take minutes to train
QUICK_SECONDS = 0.5  # a job that is quicker is listed last, whatever its ratio
MULTINOMIAL = ("--method", "multinomial")
HEADER = "input", "times as fast", "seconds", "the peer's", "peak MB", "the peer's"


class Result(NamedTuple):
    job: str
    input: str
    ours: Timing
    peer: Timing | None

    @property
    def ratio(self) -> float:
        return self.peer.seconds / self.ours.seconds if self.peer else math.inf

    @property
    def row(self) -> list[str]:
        ours, peer = self.ours, self.peer
        ratio = f"{'over ' * peer.stopped}{self.ratio:,.2f}" if peer else ""
        seconds = (f"{side.seconds:.2{'f' if side.seconds >= 0.1 else 'g'}}" if side else "" for side in (ours, peer))
        peaks = (f"{side.peak_mb:,.0f}" if side and side.peak_mb else "" for side in (ours, peer))
        return [f"`{self.job}`", self.input, ratio, *seconds, *peaks]


@dataclass(frozen=True)
class Case:
    bench: Bench
    results: list[Result]
    name: str
    language: str
    shape: str | None
    classes: int

    @property
    def corpus(self) -> Path:
        if self.shape is None:
            return self.bench.corpus(self.name)
        return self.bench.generated(self.language, self.shape, classes=self.classes, seed=SEED)

    @property
    def has_many_classes(self) -> bool:
        """Too many for a peer whose table is dense and has a row for every word: it would fill the memory."""
        return self.classes > MANY_CLASSES

    @property
    def hashing(self) -> str:
        return self.language + (":16" if self.has_many_classes else "")

    def file(self, name: str) -> Path:
        return self.bench.scratch / name

    def sklearn(self, verb: str, *arguments: object) -> tuple[object, ...]:
        return "sklearn_nb", verb, self.hashing, *arguments

    def polars(self, verb: str, *arguments: object) -> tuple[object, ...]:
        return "polars_jobs", verb, self.corpus, *arguments

    def race(self, command: tuple[object, ...], peer: tuple[object, ...] | None, job: str = "") -> Timing | None:
        ours, theirs = self.bench.ours(*command), None
        if peer:
            limit = 0 if peer[1] in ("train", "load") else _patience(ours.seconds)  # the next job needs such a model
            theirs = self.bench.peer("peer", *peer, again=True, limit=limit)
        self.report(job or str(command[0]), ours, theirs)
        return theirs

    def report(self, job: str, ours: Timing, peer: Timing | None) -> None:
        self.results.append(Result(job, self.name, ours, peer))
        echo(self.results[-1].row)


def run(bench: Bench, names: Iterable[str] = INPUTS) -> None:
    results: list[Result] = []
    try:
        for name in names:
            for jobs in _main_job, _labelling, _models, _preparation, _text_models, _onnx, _python:
                jobs(Case(bench, results, name, *INPUTS[name]))
    finally:  # what took minutes to measure is still printed if a later command fails
        results.sort(key=lambda result: (result.ratio, -result.ours.seconds))
        for title, is_quick in ("job", False), (f"job of under {QUICK_SECONDS} s", True):
            rows = (result.row for result in results if (result.ours.seconds < QUICK_SECONDS) == is_quick)
            bench.report.table([title, *HEADER], rows)


def __getattr__(name: str) -> Callable[[Bench], None]:
    if name not in INPUTS:
        raise AttributeError(f"no input is called {name}: choose from {', '.join(INPUTS)}")
    return partial(run, names=[name])


def _patience(seconds: float) -> float:
    return max(PATIENCE_SECONDS, PATIENCE_RATIO * seconds)


def _main_job(case: Case) -> None:
    corpus, model, theirs, out = case.corpus, case.file("model"), case.file("theirs"), case.file("out.tsv")
    case.race(("train", corpus, "-o", model), case.sklearn("train", corpus, theirs))
    case.race(("predict", model, corpus, "-o", out), case.sklearn("predict", theirs, corpus, out))
    case.race(("evaluate", model, corpus, "--json"), case.sklearn("evaluate", theirs, corpus))
    peer = case.race(("cv", corpus, "--json"), case.sklearn("cv", corpus))
    if not case.has_many_classes:  # with more, scoring outweighs tuning
        case.report("cv --method multinomial", case.bench.ours("cv", corpus, "--json", *MULTINOMIAL), peer)


def _labelling(case: Case) -> None:
    corpus, model, theirs, out = case.corpus, case.file("model"), case.file("theirs"), case.file("out.tsv")
    case.race(("compare", model, model, corpus, "--json"), case.sklearn("compare", theirs, theirs, corpus))
    case.race(("suggest", model, corpus, "-o", out), case.sklearn("suggest", theirs, corpus, out))
    cleanlab = "cleanlab_audit", case.language, corpus, out, "threading"
    case.race(("audit", corpus, "-o", out), None if case.has_many_classes else cleanlab)


def _models(case: Case) -> None:
    corpus, (model, out, theirs, their_out) = case.corpus, map(case.file, ("model", "out", "theirs", "their-out"))
    with corpus.open(encoding="utf-8", newline="\n") as file:
        text = file.readline()[:10_000].partition("\t")[2].replace("\0", "")
    case.race(("explain", model, f"--text={text}"), case.sklearn("explain", theirs, text))
    case.race(("inspect", model), case.sklearn("inspect", theirs))
    case.race(("compact", model, "-o", out), case.sklearn("compact", theirs, their_out))

    case.bench.ours("train", corpus, "-o", model, "--updatable", repeats=1)
    case.bench.peer("peer", *case.sklearn("train", corpus, theirs, "updatable"), again=True)
    case.race(("update", model, corpus, "-o", out), case.sklearn("update", theirs, corpus, their_out))
    peer = case.race(("merge", model, model, "-o", out), case.sklearn("merge", theirs, theirs, their_out))
    case.bench.ours("train", corpus, "-o", model, "--updatable", *MULTINOMIAL, repeats=1)
    case.report("merge, multinomial", case.bench.ours("merge", model, model, "-o", out), peer)


def _preparation(case: Case) -> None:
    corpus, out, other = case.corpus, case.file("out.tsv"), case.file("other.tsv")
    case.race(("words", corpus, "-o", out), case.polars("words", case.language, out))
    case.race(("prepare", corpus, "-o", out), case.polars("prepare", case.language, out))
    case.race(("split", corpus, "--train", out, "--test", other), case.polars("split", out, other))


def _text_models(case: Case) -> None:
    if case.language != "english" or case.has_many_classes:  # a text model lists every word for every class
        return
    model, text, theirs = case.file("model"), case.file("model.txt"), case.file("theirs")
    case.bench.ours("train", case.corpus, "-o", model, *MULTINOMIAL, repeats=1)
    case.bench.ours("export", model, "-o", text, repeats=1)
    case.race(("import", text, "-o", case.file("out")), ("text_model", "load", text, theirs))
    case.race(("export", model, "-o", text), ("text_model", "write", theirs, text))


def _onnx(case: Case) -> None:
    model, theirs, out = case.file("model"), case.file("theirs"), case.file("out.onnx")
    whole, job = Labelled.read(case.corpus), f"export to ONNX, of {ONNX_TEXTS:,} texts"
    part = whole.take(range(0, len(whole.texts), len(whole.texts) // ONNX_TEXTS + 1)).write(case.file("part.tsv"))
    case.bench.ours("train", part, "-o", model, repeats=1)
    peer = None if case.has_many_classes else ("skl2onnx_pipeline", "export", theirs, out)
    if peer:
        case.bench.peer("peer", "skl2onnx_pipeline", "train", part, theirs, again=True)
    case.race(("export", model, "-o", out), peer, job)


def _python(case: Case) -> None:
    """One process does all the jobs, so none has a peak of its own. `Classifier.export` is the command's code."""
    ours = json.loads(case.bench.probe("classifier", case.corpus, case.file("model")).output)
    limit, theirs = _patience(ours["predict"]), None
    if case.bench.peers:
        theirs = json.loads(
            case.bench.probe("classifier", case.corpus, case.file("theirs"), case.hashing, limit).output
        )
    blank = Timing("", 0, 0, 0, "")
    for job, seconds in ours.items():
        peer = theirs and replace(blank, seconds=theirs[job] or limit, stopped=theirs[job] is None)
        case.report(f"Classifier.{job}", replace(blank, seconds=seconds), peer)
