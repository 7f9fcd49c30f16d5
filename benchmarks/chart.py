"""The manual's charts: accuracy against training time, and how many times as fast the main jobs are."""

import statistics
from collections import defaultdict
from pathlib import Path

from bayesmill.threads import core_count
from benchmarks.harness import Bench, charts, trials
from benchmarks.harness.labelled import Labelled
from benchmarks.harness.report import echo
from benchmarks.harness.tokenised import class_numbers

IMAGES = Path(__file__).parents[1] / "docs/images"
MOST_CLASSES = 200  # with more, the peers take many minutes; the `many_classes` suite has those corpora
METHODS = {"bayesmill": "auto", "bayesmill, multinomial": "multinomial"}


def run(bench: Bench) -> None:
    for part in measure, draw:
        part(bench)


def measure(bench: Bench) -> None:
    results = {}
    for name in bench.single_label_corpora():
        train, test = (_lines(bench, name, part) for part in ("train", "test"))
        if len(class_numbers(train)) <= MOST_CLASSES:
            results[name] = _each_tool(bench, train, test)
            echo(
                [
                    name,
                    *(f"{tool} {accuracy:.2f}% {seconds:.2f} s" for tool, (seconds, accuracy) in results[name].items()),
                ]
            )
            if bench.peers:
                bench.kept("corpora", **results)
    points = _means(results)
    tools = [point.name for point in points]
    for title, column, mean in ("test accuracy", 1, "mean"), ("seconds to train", 0, "geometric mean"):
        rows = [[name, *(row[tool][column] for tool in tools)] for name, row in results.items()]
        means = [(point.seconds, point.accuracy)[column] for point in points]
        bench.report.table([title, *tools], [*rows, [mean, *means]])


def draw(bench: Bench) -> None:
    """From the latest results of `measure`, and of the main races of `training`, `prediction` and `vowpal_wabbit`."""
    if results := bench.kept("corpora"):
        caption = (
            f"Mean test accuracy and geometric mean time on {core_count()} cores, over the single-label corpora "
            f"of up to {MOST_CLASSES} classes.",
            "The peers read tokens and pairs, from text that was tokenised for them. bayesmill reads the raw text.",
        )
        title = f"Accuracy against training time on {len(results)} corpora"
        (IMAGES / "accuracy-and-time.svg").write_text(charts.scatter(title, _means(results), caption), "utf-8")
    groups = defaultdict(list)
    for peer, job, ratio in bench.kept("races").values():
        groups[f"against {peer}"].append((job, ratio))
    if groups:
        caption = [f"Whole processes on {core_count()} cores. The black line is the peer's speed."]
        fastest_first = dict(sorted(groups.items(), key=lambda group: -max(ratio for _, ratio in group[1])))
        (IMAGES / "speed.svg").write_text(charts.bars("Times as fast", fastest_first, caption), "utf-8")


def _each_tool(bench: Bench, train: Path, test: Path) -> dict[str, tuple[float, float]]:
    """By tool, the seconds to train and the test accuracy."""
    found, model = {}, bench.scratch / "model"
    for tool, method in METHODS.items():
        training = bench.ours("train", train, "-o", model, "--method", method)
        found[tool] = training.seconds, trials.predict(bench, model, test, repeats=1).accuracy
    if bench.peers:
        peer = trials.VowpalWabbit(bench, train)
        found[trials.VOWPAL_WABBIT] = peer.training.seconds, peer.predict(test, repeats=1).accuracy
        for kind in "sklearn", "fasttext":
            found |= trials.ngram_peers(bench, kind, train, test)
    return found


def _means(results: dict[str, dict[str, tuple[float, float]]]) -> list[charts.Point]:
    points = []
    for tool in next(iter(results.values())):
        seconds, accuracies = zip(*(row[tool] for row in results.values()), strict=True)
        points.append(
            charts.Point(tool, statistics.geometric_mean(seconds), statistics.fmean(accuracies), tool in METHODS)
        )
    return points


def _lines(bench: Bench, name: str, part: str) -> Path:
    """Every tool gets a table's columns joined."""
    path = bench.corpus(name, part)
    return (
        path
        if path.suffix == ".tsv"
        else bench.cached(f"{name}-{part}.tsv", lambda new: Labelled.read(path).write(new))
    )
