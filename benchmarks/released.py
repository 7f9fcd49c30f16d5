"""This tree beside the last release, which git provides: reading, training, prediction, start-up and model sizes."""

import subprocess
from pathlib import Path

import numpy as np

from benchmarks.formats import TABLES, UNIGRAMS, saved_as
from benchmarks.harness import Bench

RELEASE = "2e7414b"
SOURCES = {"english": "20news", "chinese": "sogou"}


def run(bench: Bench) -> None:
    for part in reading, training, prediction, one_text, model_sizes:
        part(bench)


def reading(bench: Bench) -> None:
    source = bench.generated("english")
    for name in "TSV", *TABLES:
        _race(bench, f"train on {name}, multinomial, unigrams", "train", saved_as(bench, source, name), *UNIGRAMS)


def training(bench: Bench) -> None:
    for language in SOURCES:
        job, corpus = f"train on {bench.size} MB {language.title()}", bench.generated(language)
        _race(bench, f"{job}, multinomial", "train", corpus, "--method", "multinomial")
        _race(bench, f"{job}, auto", "train", corpus, at_most=1.5)


def prediction(bench: Bench) -> None:
    for language, name in SOURCES.items():
        for method, limit in ("multinomial", 1), ("auto", 1.2):
            job, texts = f"predict {bench.size} MB {language.title()}, {method}", bench.generated(language)
            _race(bench, job, "predict", texts, models=tree_models(bench, name, method), at_most=limit)


def one_text(bench: Bench) -> None:
    texts = bench.corpus("thucnews_titles", "test")
    for method in "multinomial", "auto":
        models = tree_models(bench, "thucnews_titles", method)
        _race(bench, f"predict --text, {method}", "predict", "--text", "央行发布报告", models=models)
        ours, theirs = (
            float(bench.probe("latency", model, texts, environment=environment).output)
            for model, environment in zip(models, tree_environments(bench), strict=True)
        )
        bench.report.figure(f"classify, {method}: time against the release", ours / theirs, "x", at_most=1)


def model_sizes(bench: Bench) -> None:
    names = [name for name in bench.single_label_corpora() if bench.corpus(name).suffix == ".tsv"]
    sizes = np.array([[model.stat().st_size / 1e6 for model in tree_models(bench, name, "auto")] for name in names])
    bench.report.table(["MB", "this tree", "the release"], zip(names, *sizes.T.tolist(), strict=True))
    bench.report.figure("mean size against the release", (sizes[:, 0] / sizes[:, 1]).mean(), "x", at_most=1.5)


def _race(
    bench: Bench, job: str, verb: str, *arguments: object, models: list[Path] | None = None, at_most: float = 1
) -> None:
    """The two take turns, so that a slow spell of the machine falls on both."""
    times = [[], []]
    for _ in range(bench.repeats):
        for side, environment in enumerate(tree_environments(bench)):
            (output := bench.scratch / ("predictions.tsv" if models else "model")).unlink(missing_ok=True)
            command = verb, *(models or [])[side : side + 1], *arguments, "-o", output
            times[side].append(bench.ours(*command, repeats=1, environment=environment).seconds)
    ours, theirs = map(min, times)
    bench.report.figure(f"{job}: {ours:.2f} s against {theirs:.2f} s", ours / theirs, "x", at_most=at_most)


def tree_models(bench: Bench, corpus: str, method: str) -> list[Path]:
    models = [bench.scratch / f"{corpus}.{method}.{side}.model" for side in ("ours", "released")]
    for model, environment in zip(models, tree_environments(bench), strict=True):
        if not model.exists():
            bench.ours(
                "train", bench.corpus(corpus), "-o", model, "--method", method, repeats=1, environment=environment
            )
    return models


def tree_environments(bench: Bench) -> list[dict[str, str]]:
    """The variables under which a command is this tree's, and the release's."""

    def unpack(folder: Path) -> None:
        folder.mkdir()
        archive = subprocess.check_output(["git", "archive", RELEASE, "src"], cwd=Path(__file__).parents[1])
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)

    tree = bench.cached(f"release-{RELEASE}", unpack)
    return [{}, {"PYTHONPATH": str(tree / "src"), "NUMBA_CACHE_DIR": str(tree / "kernels")}]
