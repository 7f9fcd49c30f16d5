import json
import os
import re
import sys
from pathlib import Path

import pandas as pd
import pyspark
import pytest

from bayesmill.demo import TRAIN

TIGHT = ("--max-cells", 300_000)
LOCAL = ("--engine", "spark", "--master", "local[2]")
YARN = ("--engine", "spark", "--master", "yarn")
INSTALLED_JARS = ("-D", f"spark.yarn.jars=local:{Path(pyspark.__file__).parent}/jars/*")  # spares their upload


def without_hadoop():
    return {name: value for name, value in os.environ.items() if not name.startswith("HADOOP")}


@pytest.mark.parametrize(("spark", "reducers", "options"), [(LOCAL, 0, ()), (LOCAL, 3, TIGHT), (YARN, 2, TIGHT)])
def test_auto_gives_the_local_model(cluster, cli, sogou, data, local_model, tmp_path, spark, reducers, options):
    said = cli("train", f"{sogou}/train.tsv", "-o", tmp_path / "model", *options, *spark, "--reducers", reducers).stderr
    assert (tmp_path / "model").read_bytes() == local_model(data / "corpora/sogou/train.tsv", *options).read_bytes()
    counters = cluster.counters(said)
    assert (counters["Records"], counters["Map tasks"]) == (11_943, 2)
    assert "Kernels compiled" not in counters


@pytest.mark.parametrize("spark", [LOCAL, YARN])
def test_predictions_are_the_local_ones(cluster, cli, sogou, data, remote, local_model, local_rows, tmp_path, spark):
    model = local_model(data / "corpora/sogou/train.tsv")
    (tmp_path / "本地, 'x'.tsv").write_text("编号 1\t央行发布报告\n2\t国足夺冠\n")
    inputs = (f"{sogou}/test.tsv", tmp_path / "本地, 'x'.tsv")
    output = f"{remote}/结果, 'a' 100%" if spark == YARN else str(tmp_path / "结果, 'a' 100%")
    cli("predict", model, *inputs, "-o", output, *spark, "--queue", "batch", *INSTALLED_JARS)
    assert cluster.parts(output) == local_rows(model, *inputs)


def test_the_raw_tree_and_a_windows_file_on_the_default_master(cli, data, local_model, tmp_path):
    windows = tmp_path / "windows.tsv"
    windows.write_bytes("label\ttext\r\nC000008\t一行\r还是一行\r\n".encode("gb18030"))
    arguments = (data / "raw/sogou/Reduced", windows, "--encoding", "gb18030", "--encoding-errors", "replace")
    cli("train", *arguments, "-o", tmp_path / "model", "--engine", "spark")
    assert (tmp_path / "model").read_bytes() == local_model(*arguments).read_bytes()


def test_executors_without_hdfs_run_from_the_pack_for_several_jobs(cli, data):
    command = ("cv", data / "corpora/waimai/train.tsv", "--method", "multinomial", "--folds", 2, "--json")
    spark = cli(*command, "--engine", "spark", "--master", "local-cluster[1,1,1024]", env=without_hadoop())
    assert json.loads(spark.stdout)["confusion"] == json.loads(cli(*command).stdout)["confusion"]


def test_standalone_executors_take_the_cores_that_their_heap_is_for(cli, tmp_path):
    (tmp_path / "events").mkdir()
    log = {"enabled": "true", "dir": (tmp_path / "events").as_uri(), "compress": "false", "rolling.enabled": "false"}
    options = [f"-Dspark.eventLog.{name}={value}" for name, value in log.items()]
    options += ["--engine", "spark", "--master", "local-cluster[1,2,1024]", "--cluster-python", sys.executable]
    cli("train", TRAIN, "-o", tmp_path / "model", "--method", "multinomial", *options, env=without_hadoop())
    (events,) = (tmp_path / "events").glob("app-*")
    assert set(re.findall(r'"Total Cores":(\d+)', events.read_text())) == {"1"}


def test_two_passes_over_a_table(cli, corpus, local_model, tmp_path):
    texts, labels = corpus("waimai", "train")
    pd.DataFrame({"text": texts, "label": labels}).to_csv(tmp_path / "reviews.csv", index=False)
    arguments = (tmp_path / "reviews.csv", "--method", "complement", "--weighting", "tfidf", "--length-norm")
    said = cli("train", *arguments, "-o", tmp_path / "model", *LOCAL).stderr
    assert (tmp_path / "model").read_bytes() == local_model(*arguments).read_bytes()
    assert said.count("Map tasks") == 2


def test_skipped_rows_are_reported_once_for_all_jobs(cli, tmp_path):
    (tmp_path / "rows.tsv").write_text("".join(f"{row % 2}\tword{row}\n" for row in range(20)) + "no tab\n")
    said = cli("cv", tmp_path / "rows.tsv", "--method", "multinomial", "--skip-bad-rows", *LOCAL).stderr
    assert (said.count("Map tasks"), said.count("Skipped 1 bad row")) == (3, 1)


def test_a_tasks_own_error_reaches_the_user(cli, tmp_path):
    (tmp_path / "bad.tsv").write_bytes(b"a\tfine\n" * 100_000 + b"b\t\xff\n")
    command = ("train", tmp_path / "bad.tsv", "-o", tmp_path / "model")
    assert cli(*command, *LOCAL, status=2).stderr.endswith(cli(*command, status=2).stderr)
    assert not (tmp_path / "model").exists()


def test_labels_are_settled_and_columns_remembered_as_they_are_locally(cli, local_model, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("team,body\n" + "".join(f"{team},word{at}\n" for at, team in enumerate(["A", "a", "a", "1.0"] * 9)))
    options = ("--label-column", "team", "--text-column", "body", "--method", "multinomial")
    assert "--labels fold" in cli("train", path, "-o", tmp_path / "model", *options, *LOCAL, status=2).stderr
    cli("train", path, "-o", tmp_path / "model", *options, "--labels", "fold", *LOCAL)
    assert (tmp_path / "model").read_bytes() == local_model(path, *options, "--labels", "fold").read_bytes()
