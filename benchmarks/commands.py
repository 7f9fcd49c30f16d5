"""Every command and `Classifier` method, with default options, beside its fastest peer, in several sizes and shapes.

Serving, embedding, Mahout's pipeline and the clusters have suites of their own.
"""

import json
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchmarks.harness import Bench, Timing

SEED = 11  # not one that any profile was taken on
SHAPES = (
    ("chinese", "articles", 20),
    ("english", "headlines", 2),
    ("english", "articles", 1000),
    ("chinese", "headlines", 1000),
)
SMALL, MEDIUM = 1, 50  # MB
SMALL_SECONDS, TARGET = 1.5, 2
PATIENCE_SECONDS, PATIENCE_RATIO = 60, 2.5  # a peer is stopped once it is past both
MULTINOMIAL = ("--method", "multinomial")


@dataclass(frozen=True)
class Case:
    bench: Bench
    language: str
    shape: str
    classes: int
    size: int
    cells: dict[str, str] = field(default_factory=dict)  # by job

    @property
    def title(self) -> str:
        return f"{self.language.title()} {self.shape}, {self.classes:,} classes"

    @property
    def corpus(self) -> Path:
        return self.bench.generated(self.language, self.shape, size=self.size, classes=self.classes, seed=SEED)

    @property
    def hashing(self) -> str:
        return self.language + (":16" if self.classes > 100 else "")

    @property
    def has_peers(self) -> bool:
        """On a small input the target is a time, and any peer's is that of its imports."""
        return self.bench.peers and self.size > SMALL

    def file(self, name: str) -> Path:
        return self.bench.scratch / name

    def sklearn(self, verb: str, *arguments: object) -> tuple[object, ...]:
        return "sklearn_nb", verb, self.hashing, *arguments

    def polars(self, verb: str, *arguments: object) -> tuple[object, ...]:
        return "polars_jobs", verb, self.corpus, *arguments

    def race(self, command: tuple[object, ...], peer: tuple[object, ...]) -> Timing | None:
        ours, theirs = self.bench.ours(*command), None
        if self.has_peers:  # its model is needed, so its training is never stopped
            limit = 0 if peer[1] == "train" else _patience(ours.seconds)
            theirs = self.bench.peer("peer", *peer, again=True, limit=limit)
        self.report(str(command[0]), ours, theirs)
        return theirs

    def report(self, job: str, ours: Timing, peer: Timing | None) -> None:
        seconds = f"{ours.seconds:.2f}" if ours.seconds >= 0.01 else f"{ours.seconds:.2g}"
        if peer is None:
            cell, missed = f"{seconds}; {ours.peak_mb:,.0f}", self.size == SMALL and ours.seconds > SMALL_SECONDS
        else:
            ratio = peer.seconds / ours.seconds
            cell = f"{seconds}; {'>' * peer.stopped}{ratio:,.1f}x; {ours.peak_mb:,.0f} / {peer.peak_mb:,.0f}"
            missed = ratio < TARGET
        self.cells[job] = f"**{cell}**" if missed else cell


def run(bench: Bench) -> None:
    for part in small, medium, large:
        part(bench)


def small(bench: Bench) -> None:
    _every_job(bench, SMALL)


def medium(bench: Bench) -> None:
    _every_job(bench, MEDIUM)


def large(bench: Bench) -> None:
    _every_job(bench, bench.size)


def _every_job(bench: Bench, size: int) -> None:
    cases, rows = [Case(bench, *shape, size) for shape in SHAPES], defaultdict(dict)
    try:
        for case in cases:
            for jobs in _main_job, _models, _preparation, _text_models, _python:
                jobs(case)
    finally:  # what took minutes to measure is still printed if a later command fails
        for case in cases:
            for job, cell in case.cells.items():
                rows[job][case.title] = cell
        print(f"Seconds; {'times as fast as the peer; peak MB, ours / its' if cases[0].has_peers else 'peak MB'}.\n")
        titles = [case.title for case in cases]
        lines = ([f"`{job}`", *(cells.get(title, "") for title in titles)] for job, cells in rows.items())
        bench.report.table([f"{size} MB", *titles], lines)


def _patience(seconds: float) -> float:
    return max(PATIENCE_SECONDS, PATIENCE_RATIO * seconds)


def _main_job(case: Case) -> None:
    corpus, model, theirs, out = case.corpus, case.file("model"), case.file("theirs"), case.file("out.tsv")
    case.race(("train", corpus, "-o", model), case.sklearn("train", corpus, theirs))
    case.race(("predict", model, corpus, "-o", out), case.sklearn("predict", theirs, corpus, out))
    case.race(("evaluate", model, corpus, "--json"), case.sklearn("evaluate", theirs, corpus))
    peer = case.race(("cv", corpus, "--json"), case.sklearn("cv", corpus))
    if case.classes < 100:  # with more, scoring outweighs tuning
        case.report("cv --method multinomial", case.bench.ours("cv", corpus, "--json", *MULTINOMIAL), peer)


def _models(case: Case) -> None:
    corpus, model, theirs, out = case.corpus, case.file("model"), case.file("theirs"), case.file("out")
    with corpus.open(encoding="utf-8", newline="\n") as file:
        text = file.readline()[:10_000].partition("\t")[2].replace("\0", "")
    case.race(("explain", model, f"--text={text}"), case.sklearn("explain", theirs, text))
    case.race(("inspect", model), case.sklearn("inspect", theirs))
    case.race(("compact", model, "-o", out), case.sklearn("compact", theirs, out))

    case.bench.ours("train", corpus, "-o", model, "--updatable", repeats=1)
    if case.has_peers:  # its table is as large whatever it was trained on
        case.bench.peer(
            "peer", *case.sklearn("train", replace(case, size=MEDIUM).corpus, theirs, "updatable"), again=True
        )
    case.race(("update", model, corpus, "-o", out), case.sklearn("update", theirs, corpus, out))
    peer = case.race(("merge", model, model, "-o", out), case.sklearn("merge", theirs, theirs, out))
    case.bench.ours("train", corpus, "-o", model, "--updatable", *MULTINOMIAL, repeats=1)
    case.report("merge, multinomial", case.bench.ours("merge", model, model, "-o", out), peer)


def _preparation(case: Case) -> None:
    corpus, out, other = case.corpus, case.file("out.tsv"), case.file("other.tsv")
    case.race(("words", corpus, "-o", out), case.polars("words", case.language, out))
    case.race(("prepare", corpus, "-o", out), case.polars("prepare", case.language, out))
    case.race(("split", corpus, "--train", out, "--test", other), case.polars("split", out, other))


def _text_models(case: Case) -> None:
    if case.language != "english" or case.classes > 100:  # a text model lists every word for every class
        return
    model, text, theirs = case.file("model"), case.file("model.txt"), case.file("theirs")
    case.bench.ours("train", case.corpus, "-o", model, *MULTINOMIAL, repeats=1)
    case.bench.ours("export", model, "-o", text, repeats=1)
    case.race(("import", text, "-o", case.file("out")), ("text_model", "load", text, theirs))
    case.race(("export", model, "-o", text), ("text_model", "write", theirs, text))


def _python(case: Case) -> None:
    """One process does all the jobs, so each has the peak memory of the whole, lists of texts included."""
    arguments = case.corpus, case.file("model"), "all" if case.size <= MEDIUM else "main"
    ours, theirs = case.bench.probe("classifier", *arguments), None
    seconds = json.loads(ours.output)
    limit = _patience(seconds["predict"])
    if case.has_peers:
        theirs = case.bench.probe("classifier", *arguments, case.hashing, limit)
    for job, own in seconds.items():
        other = theirs and json.loads(theirs.output)[job]
        peer = theirs and replace(theirs, seconds=other or limit, stopped=other is None)
        case.report(f"Classifier.{job}", replace(ours, seconds=own), peer)
