"""The object that every suite is given."""

import csv
import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.harness.generator import SCRIPTS, Splicer, generate
from benchmarks.harness.report import Report
from benchmarks.harness.timing import Timing, time_process

LONG_SECONDS = 8  # past this, noise and a cold cache matter too little to repeat a command
SOURCES = {
    ("chinese", "articles"): "sogou",
    ("chinese", "headlines"): "thucnews_titles",
    ("english", "articles"): "20news",
    ("english", "headlines"): "mr",
}


@dataclass
class Bench:
    data: Path
    cache: Path
    scratch: Path  # removed after the run
    size: int = 500  # MB
    repeats: int = 3
    peers: bool = True
    report: Report = field(default_factory=Report)
    _peer_timings: dict[tuple[object, ...], Timing] = field(default_factory=dict)

    @property
    def tenth(self) -> int:
        """The MB of a medium input."""
        return max(1, self.size // 10)

    def corpus(self, name: str, part: str = "train") -> Path:
        """A real corpus: `label<TAB>text` lines, a table, or JSON Lines with several labels."""
        return min(
            (self.data / "corpora" / name).glob(f"{part}.*"), default=self.data / "corpora" / name / f"{part}.tsv"
        )

    def peer_figures(self, file: str) -> dict[str, dict[str, float]]:
        """The accuracies that come with the corpora, by corpus and peer."""
        with (self.data / file).open(encoding="utf-8") as lines:
            rows = {row.pop("corpus"): row for row in csv.DictReader(lines, delimiter="\t")}
        rows.pop("mean", None)
        return {name: {peer: float(figure) for peer, figure in row.items() if figure} for name, row in rows.items()}

    def single_label_corpora(self) -> list[str]:
        names = *self.peer_figures("accuracy.tsv"), *self.peer_figures("wider.tsv")
        return [name for name in names if self.corpus(name).suffix != ".jsonl"]

    def generated(
        self,
        language: str,
        shape: str = "articles",
        *,
        size: int | None = None,
        classes: int | None = None,
        seed: int = 0,
    ) -> Path:
        """`size` MB of `label<TAB>text` lines, by default in as many classes as their source."""
        source, megabytes = SOURCES[language, shape], size or self.size

        def build(path: Path) -> None:
            splicer = Splicer(self.corpus(source), SCRIPTS[language], classes)
            generate(splicer, path, megabytes * 10**6, seed)

        return self.cached(f"{language}-{shape}-{megabytes}MB-{classes or 'own'}-{seed}.tsv", build)

    def cached(self, name: str, build: Callable[[Path], object]) -> Path:
        """A file that `build` writes once, and later runs reuse."""
        path = self.cache / name
        if not path.exists():
            self.cache.mkdir(parents=True, exist_ok=True)
            aside = path.with_name(f"{os.getpid()}-{name}")
            build(aside)
            aside.replace(path)
        return path

    def kept(self, name: str, **results: object) -> dict[str, Any]:
        """Results by key, which later runs at this size see too, so that a chart can join those of several."""
        path = self.cache / f"{name}-{self.size}MB.json"
        known = (json.loads(path.read_bytes()) if path.exists() else {}) | results
        self.cache.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(known, indent=1))
        return known

    def main_race(self, job: str, ours: Timing, peer: Timing | None, target: float) -> None:
        """A race that the `chart` suite also draws."""
        self.report.race(job, ours, peer, target)
        if peer:
            self.kept("races", **{f"{peer.name}: {job}": (peer.name, job, peer.seconds / ours.seconds)})

    def time(
        self,
        name: str,
        command: Sequence[object],
        *,
        repeats: int | None = None,
        environment: Mapping[str, str] | None = None,
        limit: float = 0,
    ) -> Timing:
        """The fastest of a few runs of any command. A run that compiled is made again: a user compiles once."""
        run = partial(time_process, name, command, environment or {}, limit)
        timings = [run() if (first := run()).compiled else first]
        while len(timings) < (repeats or self.repeats) and timings[-1].seconds <= LONG_SECONDS:
            timings.append(run())
        return min(timings, key=lambda timing: timing.seconds)

    def ours(
        self,
        *arguments: object,
        repeats: int | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> Timing:
        """Time `bayesmill ARGUMENTS`."""
        command = [sys.executable, "-m", "bayesmill", *arguments]
        return self.time("bayesmill", command, repeats=repeats, environment=environment)

    def probe(self, script: str, *arguments: object, environment: Mapping[str, str] | None = None) -> Timing:
        """Run probes/SCRIPT.py once: it measures bayesmill from inside and prints what it found."""
        command = [sys.executable, "-m", f"benchmarks.probes.{script}", *arguments]
        return self.time("bayesmill", command, repeats=1, environment=environment)

    def peer(self, name: str, script: str, *arguments: object, again: bool = False, limit: float = 0) -> Timing | None:
        """Time peers/SCRIPT.py, once for all rows that race it unless `again`; None when peers are left out."""
        if not self.peers:
            return None
        command = (sys.executable, "-m", f"benchmarks.peers.{script}", *arguments)
        if again or command not in self._peer_timings:
            self._peer_timings[command] = self.time(name, command, limit=limit)
        return self._peer_timings[command]
