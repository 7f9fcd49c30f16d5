"""`auto`'s examples on real clusters. Their budget is lowered in the submitter, which gives each task its allowance."""

import gzip
import subprocess
import sys

import pytest

BUDGET = 1 << 20
HADOOP = ("--engine", "hadoop")
SPARK = ("--engine", "spark", "--master", "local[2]")
RUN_MAIN = "runpy.run_module('bayesmill', run_name='__main__')"
AGAIN = "counted once more"


def train(budget, *arguments):
    """What `bayesmill train --updatable` says with this budget. The file then holds the examples themselves."""
    program = f"import bayesmill.counts.examples as e, runpy; e.BUDGET = {budget}; {RUN_MAIN}"
    command = [sys.executable, "-c", program, "train", "--updatable", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert result.returncode == 0, result.stderr
    return result.stderr


@pytest.fixture(scope="module")
def titles(data):
    """Several times the budget, in texts that are too short to be cut."""
    return data / "corpora/weibo_topics/train.tsv"


@pytest.mark.parametrize("engine", [HADOOP, SPARK])
def test_a_job_moves_the_budget_about_once(cluster, titles, remote, tmp_path, engine):
    source = cluster.write(f"{remote}/titles.tsv", titles.read_bytes() * 2)  # four shards
    options = ("--jobs", 4, "--reducers", 2)
    said = train(BUDGET, source, "-o", tmp_path / "cluster", *engine, *options)
    train(BUDGET, source, "-o", tmp_path / "local")
    assert (tmp_path / "cluster").read_bytes() == (tmp_path / "local").read_bytes()
    assert AGAIN not in said
    counters = cluster.counters(said)
    assert counters.get("Launched map tasks", counters.get("Map tasks")) >= 4
    assert not counters.get("Kernels compiled")

    # Half the budget changes only the examples. If each task kept it whole, this would be 4.
    less = cluster.counters(train(BUDGET // 2, source, "-o", tmp_path / "less", *engine, *options))
    assert 0.3 < (counters["Map output bytes"] - less["Map output bytes"]) / (BUDGET // 2) < 2


@pytest.mark.parametrize("engine", [HADOOP, SPARK])
def test_a_task_with_more_text_than_its_size_shows_costs_a_second_job(cluster, titles, remote, tmp_path, engine):
    lines = titles.read_bytes().splitlines(keepends=True)
    inputs = (
        cluster.write(f"{remote}/plain.tsv", b"".join(lines)),
        cluster.write(f"{remote}/dense.tsv.gz", gzip.compress(b"".join(line * 4 for line in lines[:50_000]))),
    )
    said = train(BUDGET, *inputs, "-o", tmp_path / "cluster", *engine, "--jobs", 3)
    train(BUDGET, *inputs, "-o", tmp_path / "local")
    assert (tmp_path / "cluster").read_bytes() == (tmp_path / "local").read_bytes()
    assert said.count(AGAIN) == 1
