"""Input formats: tables beside tab-separated lines, many small files beside `cat`, and jieba beside its peer."""

import csv
import functools
import itertools
import json
from collections.abc import Iterator
from pathlib import Path

import pyarrow
import pyarrow.parquet

from benchmarks.harness import Bench, Timing

TABLES = ("CSV", "JSONL", "Parquet")
SMALL_FILES = 100_000
UNIGRAMS = ("--method", "multinomial", "--ngrams", 1)  # the quickest training, which reading weighs on most


def run(bench: Bench) -> None:
    for part in tables, reading, small_files, jieba:
        part(bench)


def tables(bench: Bench) -> None:
    for language in "english", "chinese":
        source, job = bench.generated(language), f"{bench.size} MB {language.title()}"
        lines = _train(bench, source)
        bench.report.figure(f"{job}, TSV", lines.seconds, " s")
        for name in TABLES:
            ours = _train(bench, saved_as(bench, source, name))
            bench.report.figure(f"{job}, {name}: rate against TSV", lines.seconds / ours.seconds, "x", at_least=0.5)


def reading(bench: Bench) -> None:
    """Without counting, whose memory follows the vocabulary."""
    sources = [bench.generated("chinese", size=size) for size in (bench.size, max(bench.size // 10, 10))]
    rows = []
    for name in "TSV", *TABLES:
        whole, tenth = (bench.probe("reading", saved_as(bench, source, name)) for source in sources)
        rows.append([name, round(float(whole.output)), round(whole.peak_mb), round(tenth.peak_mb)])
    bench.report.table(["reading Chinese", "MB/s on one core", "peak MB", "peak MB on a tenth"], rows)


def small_files(bench: Bench) -> None:
    source = bench.generated("english", size=500)
    one_file = bench.cached(f"{SMALL_FILES}-documents.tsv", functools.partial(_write_first_lines, source))
    folder = bench.cached(f"{SMALL_FILES}-documents", functools.partial(_write_folders, one_file))
    cat = bench.time("cat", ["sh", "-c", 'find "$0" -type f -exec cat {} + > /dev/null', folder])
    lines, ours = _train(bench, one_file), _train(bench, folder)
    bench.report.figure(f"{SMALL_FILES:,} files: cat", cat.seconds, " s")
    bench.report.figure(f"{SMALL_FILES:,} documents in one file: train", lines.seconds, " s")
    limit = round(2 * cat.seconds + lines.seconds, 2)
    bench.report.figure(f"{SMALL_FILES:,} files: train", ours.seconds, " s", at_most=limit)


def jieba(bench: Bench) -> None:
    name, model = "rjieba + HashingVectorizer + MultinomialNB", bench.scratch / "sklearn"
    for job, corpus in ("sogou", bench.corpus("sogou")), (f"{bench.size} MB Chinese", bench.generated("chinese")):
        ours = _train(bench, corpus, "--tokenizer", "jieba")
        peer = bench.peer(name, "sklearn_nb", "train", "chinese", corpus, model)
        bench.report.race(f"{job}, multinomial, jieba's words", ours, peer, target=3)


def _train(bench: Bench, corpus: Path, *options: object) -> Timing:
    return bench.ours("train", corpus, "-o", bench.scratch / "model", *UNIGRAMS, *options)


def saved_as(bench: Bench, source: Path, name: str) -> Path:
    write = {"CSV": _write_csv, "JSONL": _write_json_lines, "Parquet": _write_parquet}.get(name)
    return bench.cached(f"{source.stem}.{name.lower()}", functools.partial(write, source)) if write else source


def _rows(source: Path) -> Iterator[list[str]]:
    with source.open(encoding="utf-8", newline="\n") as lines:
        yield from (line.removesuffix("\n").split("\t", 1) for line in lines)


def _write_csv(source: Path, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(itertools.chain([["label", "text"]], _rows(source)))


def _write_json_lines(source: Path, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for label, text in _rows(source):
            file.write(json.dumps({"label": label, "text": text}, ensure_ascii=False) + "\n")


def _write_parquet(source: Path, path: Path) -> None:
    """With pandas' defaults, which make one row group of all this: the hardest case for threads and memory."""
    table = pyarrow.Table.from_pylist([{"label": label, "text": text} for label, text in _rows(source)])
    pyarrow.parquet.write_table(table, path)


def _write_first_lines(source: Path, path: Path) -> None:
    with source.open("rb") as lines, path.open("wb") as file:
        file.writelines(itertools.islice(lines, SMALL_FILES))


def _write_folders(source: Path, folder: Path) -> None:
    for number, (label, text) in enumerate(_rows(source)):
        (folder / label).mkdir(parents=True, exist_ok=True)
        (folder / label / f"{number}.txt").write_text(text, "utf-8")
