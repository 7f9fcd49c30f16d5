"""Peak memory: under `--memory`, beside the last release, and on inputs of extreme shapes."""

import filecmp
import shutil

from benchmarks.harness import Bench
from benchmarks.released import tree_environments

LIMIT = 3000  # MB
COPIES = 10
MANY_LABELS = 10_000


def run(bench: Bench) -> None:
    for part in english, chinese, released, extremes:
        part(bench)


def english(bench: Bench) -> None:
    _bounded(bench, "english")


def chinese(bench: Bench) -> None:
    _bounded(bench, "chinese")


def _bounded(bench: Bench, language: str) -> None:
    """Ten times the usual size, with the limit and without."""
    corpus, name = bench.generated(language, size=10 * bench.size), f"{10 * bench.size:,} MB of {language.title()}"
    with corpus.open("rb") as file:  # or else only the first run would wait for the disk
        while file.read(1 << 24):
            pass
    models, figure = [bench.scratch / f"{side}.model" for side in ("free", "bounded")], bench.report.figure
    free = bench.ours("train", corpus, "-o", models[0], repeats=1)
    figure(f"{name}: time", free.seconds, " s")
    figure(f"{name}: peak memory", free.peak_mb, " MB")
    bounded, name = bench.ours("train", corpus, "-o", models[1], "--memory", LIMIT, repeats=1), f"`--memory {LIMIT}`"
    figure(f"{name}: time", bounded.seconds, " s")
    figure(f"{name}: peak memory", bounded.peak_mb, " MB", at_most=LIMIT)
    figure(f"{name}: time against no limit", bounded.seconds / free.seconds, "x", at_most=1.5)
    figure(f"{name}: the same file (1 is yes)", filecmp.cmp(*models, shallow=False), at_least=1)


def released(bench: Bench) -> None:
    corpora = {
        f"{bench.tenth} MB of {language.title()}": bench.generated(language, size=bench.tenth)
        for language in ("chinese", "english")
    }
    for name, corpus in (corpora | {"sogou": bench.corpus("sogou")}).items():
        for verb, limit in ("train", 1), ("cv", 0.5):
            peaks = []
            for side, environment in enumerate(tree_environments(bench)):
                output = ("-o", bench.scratch / f"{side}.model") if verb == "train" else ()
                peaks.append(bench.ours(verb, corpus, *output, repeats=1, environment=environment).peak_mb)
            ours, theirs = peaks
            job = f"`{verb}` on {name}: {ours:,.0f} MB against the release's {theirs:,.0f} MB"
            bench.report.figure(job, ours / theirs, "x", at_most=limit)


def extremes(bench: Bench) -> None:
    one = bench.generated("chinese", size=bench.tenth)
    ten, labels, document = (bench.scratch / f"{name}.tsv" for name in ("ten", "labels", "long"))
    with ten.open("wb") as output:
        for _ in range(COPIES):
            with one.open("rb") as copy:
                shutil.copyfileobj(copy, output)
    headlines = bench.corpus("thucnews_titles").read_bytes().split(b"\n")[:-1][:MANY_LABELS]
    labels.write_bytes(b"".join(b"%d\t%s\n" % (i, line.partition(b"\t")[2]) for i, line in enumerate(headlines)))
    text = one.read_bytes().replace(b"\t", b" ").replace(b"\n", b" ")
    document.write_bytes(b"long\t" + text + b"\nshort\ttext\n")

    figure = bench.report.figure
    for method, limit in ("multinomial", 1000), ("auto", 2000):
        options = "-o", bench.scratch / "model", "--method", method, "--label-column", 1
        one_mb, ten_mb, labels_mb, document_mb = (
            bench.ours("train", corpus, *options, repeats=1).peak_mb for corpus in (one, ten, labels, document)
        )
        figure(f"{method}: peak memory, ten copies against one", ten_mb / one_mb, "x", at_most=1.2)
        figure(f"{method}: peak memory, {MANY_LABELS:,} labels", labels_mb, " MB", at_most=limit)
        figure(f"{method}: peak memory, a {bench.tenth} MB document", document_mb, " MB")
