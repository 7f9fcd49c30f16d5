"""How far each command can use more cores: its serial share, and counting on two threads against one.

The serial share is that of Amdahl's law: the CPU time spent while only one thread can run, as a share of the
process's whole CPU time. It includes start-up. A thread that waits for the GIL cannot run, so a phase that the GIL
holds to one thread counts as serial. Python code that runs beside another thread's kernel does not, though on many more
cores it could become the limit. Time in which no thread can run, as in waiting for the disk, is given apart.
"""

import json
from collections.abc import Iterator

from benchmarks.harness import Bench

LANGUAGES = "chinese", "english"
HEADER = "seconds", "of CPU", "on one thread", "waiting", "longest stretch on one", "starting at", "serial share"


def run(bench: Bench) -> None:
    for part in training, commands, counting:
        part(bench)


def training(bench: Bench) -> None:
    jobs = {
        f"{language.title()}, {method}": ("train", bench.generated(language), "--method", method)
        for language in LANGUAGES
        for method in ("auto", "multinomial")
    }
    jobs["sogou, auto"] = "train", bench.corpus("sogou")
    shares = _profile(bench, "`train`", {name: (*job, "-o", bench.scratch / "model") for name, job in jobs.items()})
    for language in LANGUAGES:
        name = f"{language.title()}, auto"
        bench.report.figure(f"serial share of `train` on {bench.size} MB of {name}", shares[name], "%", at_most=10)


def commands(bench: Bench) -> None:
    """Those that fit a model get a tenth of the usual size, as does the model that the others read."""
    large, medium = (bench.generated("chinese", size=size) for size in (bench.size, bench.tenth))
    model, new, out, other = (bench.scratch / name for name in ("model", "new.model", "out.tsv", "other.tsv"))
    bench.ours("train", medium, "-o", model, "--updatable", repeats=1)
    fitting = ("merge", model, model, "-o", new), ("update", model, medium, "-o", new), ("cv", medium)
    fitting += ("audit", medium, "-o", out), ("compact", model, "-o", other.with_suffix(".model")), ("inspect", model)
    fitting += (("export", model, "-o", other.with_suffix(".onnx")),)
    _profile(bench, f"{bench.tenth} MB of Chinese", {f"`{job[0]}`": job for job in fitting})
    reading = ("predict", model, large, "-o", out), ("evaluate", model, large), ("compare", model, new, large)
    reading += ("suggest", model, large, "-o", out), ("words", large, "-o", out), ("prepare", large, "-o", out)
    reading += (("split", large, "--train", out, "--test", other),)
    _profile(bench, f"{bench.size} MB of Chinese", {f"`{job[0]}`": job for job in reading})


def counting(bench: Bench) -> None:
    for language in LANGUAGES:
        one, two = map(float, bench.probe("counting", bench.generated(language)).output.split())
        name = f"counting {bench.size} MB of {language.title()}"
        bench.report.figure(f"{name}, one thread", bench.size / one, " MB/s")
        bench.report.figure(f"{name}, two threads against one", one / two, "x", at_least=1.7)


def _profile(bench: Bench, title: str, jobs: dict[str, tuple[object, ...]]) -> dict[str, float]:
    """Print a table, and give each job's serial share in percent."""
    shares = {}

    def rows() -> Iterator[list[object]]:
        for name, arguments in jobs.items():
            found = json.loads(bench.probe("serial", *arguments).output)
            shares[name] = 100 * found["serial"] / found["cpu"]
            times = (found[key] for key in ("wall", "cpu", "serial", "idle"))
            yield [name, *times, *found["longest"], f"{shares[name]:.1f}%"]

    bench.report.table([title, *HEADER], rows())
    return shares
