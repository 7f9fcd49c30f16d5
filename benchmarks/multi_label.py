"""Several labels for a text: accuracy against the peers' figures, and speed against one-against-the-rest training."""

import itertools
import json
import random
from functools import partial
from pathlib import Path

from benchmarks.harness import Bench

CORPORA = "reuters90", "goemotions", "cooking", "cail_divorce"
PEERS = {"linear_svc": "TF-IDF + one-against-the-rest `LinearSVC`", "fasttext_ova": "fastText, `ova`"}
NOT_PEERS = "0.2.0", "reference"  # columns of wider.tsv
MEGABYTES, LABELS, MOST_LABELS_A_TEXT = 200, 1000, 4
PATIENCE = 10.5  # a peer is stopped once it has run this many times as long as we did


def run(bench: Bench) -> None:
    for part in accuracy, cooking, large:
        part(bench)


def accuracy(bench: Bench) -> None:
    theirs = bench.peer_figures("wider.tsv")
    model, rows = bench.scratch / "corpus.model", []
    for name in CORPORA:
        bench.ours("train", bench.corpus(name), "-o", model, repeats=1)
        found = json.loads(bench.ours("evaluate", model, bench.corpus(name, "test"), "--json", repeats=1).output)
        best = max(figure for peer, figure in theirs[name].items() if peer not in NOT_PEERS)
        rows.append([name, best, *(100 * found[key] for key in ("micro_f1", "macro_f1", "calibration_error"))])
    bench.report.table(["corpus", "best peer's micro F1", "micro F1", "macro F1", "calibration error"], rows)
    leads = [ours - best for _, best, ours, _, _ in rows]
    bench.report.figure("least lead over a corpus's best peer", min(leads), at_least=0)
    bench.report.figure("mean lead", sum(leads) / len(leads), at_least=1)
    bench.report.figure("largest calibration error of the labels given", max(row[-1] for row in rows), "%", at_most=4)


def cooking(bench: Bench) -> None:
    _race(bench, "train on cooking", bench.corpus("cooking"))


def large(bench: Bench) -> None:
    """The single-label model learns the same texts, each with its first label."""
    size = min(bench.size, MEGABYTES)
    source = bench.generated("english", "headlines", size=size, classes=LABELS)
    several, first = (
        bench.cached(f"{kind}-{source.stem}.jsonl", partial(_join_lines, source, kept))
        for kind, kept in (("multi-label", MOST_LABELS_A_TEXT), ("first-label", 1))
    )
    job = f"{size} MB with {LABELS:,} labels"
    multi_label, single_label = _race(bench, f"train on {job}", several), bench.scratch / "single-label.model"
    bench.ours("train", first, "-o", single_label, repeats=1)
    ours, single = (bench.ours("predict", m, several, "-o", bench.scratch / "out") for m in (multi_label, single_label))
    bench.report.figure(f"predict {job}", ours.seconds, " s")
    bench.report.figure(f"predict {job}, against single-label", ours.seconds / single.seconds, "x", at_most=1.5)


def _race(bench: Bench, job: str, corpus: Path) -> Path:
    """Gives our model."""
    model = bench.scratch / "multi-label.model"
    ours = bench.ours("train", corpus, "-o", model)
    for verb, name in PEERS.items():
        peer = bench.peer(name, "one_vs_rest", verb, corpus, bench.scratch / verb, limit=PATIENCE * ours.seconds)
        bench.report.race(job, ours, peer, 10)
    return model


def _join_lines(source: Path, labels_kept: int, output: Path) -> None:
    """A text is a few generated lines, and has their classes as its labels."""
    draw = random.Random(0)
    with source.open(encoding="utf-8", newline="\n") as lines, output.open("w", encoding="utf-8") as file:
        while group := list(itertools.islice(lines, draw.randint(1, MOST_LABELS_A_TEXT))):
            labels, texts = zip(*(line.rstrip("\n").split("\t", 1) for line in group), strict=True)
            print(json.dumps({"labels": labels[:labels_kept], "text": " ".join(texts)}, ensure_ascii=False), file=file)
