"""The kernels on one core, beside a loop that merely looks at each byte."""

from benchmarks.harness import Bench


def run(bench: Bench) -> None:
    rows, model = [], bench.scratch / "model"
    for language, corpus in ("english", "20news"), ("chinese", "sogou"):
        for method in "multinomial", "auto":
            bench.ours("train", bench.corpus(corpus), "-o", model, "--method", method, repeats=1)
            scan, *rates = map(float, bench.probe("scanning", model, bench.generated(language, size=50)).output.split())
            rows.append((f"{language.title()}, {method}", round(scan), *(f"{r:.0f} ({r / scan:.1%})" for r in rates)))
    bench.report.table(("MB/s on one core", "looking at each byte", "counting", "scoring"), rows)
