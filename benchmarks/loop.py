"""The labelling loop: `suggest` against random picks, and `audit` on flipped labels against cleanlab."""

import random
import statistics
from pathlib import Path

from bayesmill import Classifier
from bayesmill.api import labelling
from benchmarks.harness import Bench
from benchmarks.harness.labelled import Labelled

LANGUAGES = {"thucnews_titles": "chinese", "banking77": "english"}
DRAWS = 5
ROUND, SUGGESTED, RANDOM = 50, 750, 1000  # labels
FLIPPED = 0.1
FOUND = {"thucnews_titles": 87, "banking77": 95}  # percent
PEER = "five-fold `LogisticRegression` + cleanlab"


def run(bench: Bench) -> None:
    for part in suggest, audit, audit_speed:
        part(bench)


def suggest(bench: Bench) -> None:
    """Both start from the same random labels, and the rest of the training file is the pool."""
    rows = []
    for name in LANGUAGES:
        pool, test = (Labelled.read(bench.corpus(name, part)) for part in ("train", "test"))
        draws = []
        for draw in range(DRAWS):
            drawn = random.Random(draw).sample(range(len(pool.texts)), RANDOM)
            picks = drawn[:SUGGESTED], drawn, _suggested(pool, drawn[:ROUND])
            draws.append([100 * Classifier().fit(*pool.take(own)).score(*test) for own in picks])
        rows.append([name, *map(statistics.fmean, zip(*draws, strict=True))])
        bench.report.figure(
            f"{name}: {SUGGESTED} suggested over {RANDOM:,} random", rows[-1][3] - rows[-1][2], at_least=0
        )
    bench.report.table(["corpus", f"{SUGGESTED} random", f"{RANDOM:,} random", f"{SUGGESTED} suggested"], rows)


def _suggested(pool: Labelled, rows: list[int]) -> list[int]:
    while len(rows) < SUGGESTED:
        known = pool.take(rows)
        sheet = labelling.suggest(Classifier().fit(*known), pool.texts, top=ROUND, exclude=known.texts)
        rows = rows + [row.id for row in sheet]
    return rows


def audit(bench: Bench) -> None:
    """The share of flipped rows among as many top suspects. The corpora's own wrong labels count against it."""
    for name, target in FOUND.items():
        corpus, flipped = _flipped(bench, name)
        found = labelling.audit([corpus], top=len(flipped))
        share = 100 * len(flipped & {row.id for row in found.suspects}) / len(flipped)
        bench.report.figure(f"{name}: top suspects that were flipped", share, "%", at_least=target)
        bench.report.figure(f"{name}: wrong labels estimated, with {len(flipped):,} flipped", found.estimated_errors)


def audit_speed(bench: Bench) -> None:
    for name, language in LANGUAGES.items():
        (corpus, flipped), ranking = _flipped(bench, name), bench.scratch / "ranking.txt"
        ours = bench.ours("audit", corpus, "-o", bench.scratch / "sheet.tsv", "--top", len(flipped))
        peer = bench.peer(PEER, "cleanlab_audit", language, corpus, ranking)
        bench.report.race(f"audit {name}", ours, peer, 10)
        if peer:
            found = flipped & set(map(int, ranking.read_text().split()[: len(flipped)]))
            bench.report.figure(
                f"{name}: the peer's top suspects that were flipped", 100 * len(found) / len(flipped), "%"
            )


def _flipped(bench: Bench, name: str) -> tuple[Path, set[int]]:
    """The training file with some labels changed to any other, and the numbers of those rows."""
    (texts, labels), draw = Labelled.read(bench.corpus(name)), random.Random(0)
    classes, rows = sorted(set(labels)), draw.sample(range(len(labels)), round(FLIPPED * len(labels)))
    for row in rows:
        labels[row] = draw.choice([label for label in classes if label != labels[row]])
    path = Labelled(texts, labels).write(bench.scratch / f"flipped-{name}.tsv")
    return path, {row + 1 for row in rows}
