"""Each job here takes seconds to start, so each proves several things."""

import gzip
import itertools
import json
import os
import subprocess
import sys

import pandas as pd
import pytest

TIGHT = ("--max-cells", 300_000)
HADOOP = ("--engine", "hadoop")


@pytest.mark.parametrize(("reducers", "options"), [(0, TIGHT), (1, ()), (3, TIGHT)])
def test_auto_gives_the_local_model(cluster, cli, sogou, data, remote, local_model, reducers, options):
    model = f"{remote}/news.model"
    cluster.write(f"{remote}/other", b"")
    said = cli(
        "train", f"{sogou}/train.tsv", "-o", model, *options, *HADOOP, "--jobs", 2, "--reducers", reducers
    ).stderr

    assert cluster.read(model) == local_model(data / "corpora/sogou/train.tsv", *options).read_bytes()
    assert ("--max-cells" in said) == bool(options)
    counters = cluster.counters(said)
    assert counters["Records"] == 11_943
    assert counters["Launched map tasks"] >= 2
    assert counters["Kernels compiled"] == 0
    assert ("Reduce shuffle bytes" in counters) == bool(reducers)
    assert "map 100%" in said
    assert cluster.staged_jobs() == []


def test_the_local_engine_reads_and_writes_hdfs(cluster, cli, sogou, data, remote, local_model, local_rows):
    cluster.write(f"{remote}/other", b"")
    cli("train", f"{sogou}/train.tsv", "-o", f"{remote}/model")
    cli("predict", f"{remote}/model", f"{sogou}/test.tsv", "-o", f"{remote}/predictions")

    model = local_model(data / "corpora/sogou/train.tsv")
    assert cluster.read(f"{remote}/model") == model.read_bytes()
    assert cluster.read(f"{remote}/predictions").decode() == cli("predict", model, f"{sogou}/test.tsv").stdout


def test_predictions_replace_a_folder_of_parts(cluster, cli, sogou, data, remote, local_model, local_rows):
    model = local_model(data / "corpora/sogou/train.tsv")
    texts = [line.partition(b"\t")[2].replace(b"\t", b" ") for line in cluster.read(f"{sogou}/test.tsv").split(b"\n")]
    source = cluster.write(f"{remote}/texts.txt", b"\n".join(texts))
    output = f"{remote}/结果, 'new' $(x)"
    cluster.write(f"{output}/part-00007", b"an earlier output\n")

    assert "--overwrite" in cli("predict", model, source, "-o", output, *HADOOP, status=2).stderr
    said = cli("predict", model, source, "-o", output, *HADOOP, "--jobs", 2, "--overwrite").stderr

    offsets = itertools.accumulate((len(text) + 1 for text in texts), initial=0)
    places = [f"{source}:{offset}" for offset, text in zip(offsets, texts[:-1], strict=False)]
    expected = [[place, *row[1:]] for place, row in zip(places, local_rows(model, source), strict=True)]
    assert sorted(cluster.parts(output)) == sorted(expected)
    assert cluster.names(output) == ["_SUCCESS", "part-00000", "part-00001"]
    assert len(cluster.names(remote)) == 2
    assert cluster.counters(said)["Kernels compiled"] == 0
    assert "Launched reduce tasks" not in said
    assert "bayesmill-python" not in said  # it was uploaded by an earlier job


def test_one_output_file_is_the_local_engines(cluster, cli, data, remote, local_model, tmp_path):
    model = local_model(data / "corpora/waimai/train.tsv", "--method", "complement")
    table = pd.DataFrame({"text": ["太难吃了", '说 "好吃",\n很快'] * 50, "shop": range(100)})
    table.to_csv(tmp_path / "here.csv", index=False)
    there = cluster.write(f"{remote}/there.csv", table[::-1].head(60).to_csv(index=False).encode())
    inputs = (there, tmp_path / "here.csv", there)

    cli("predict", model, *inputs, "-o", tmp_path / "local.csv", "--top-k", 2)
    cli("predict", model, *inputs, "-o", tmp_path / "hadoop.csv", "--top-k", 2, *HADOOP, "--jobs", 2)
    assert (tmp_path / "hadoop.csv").read_bytes() == (tmp_path / "local.csv").read_bytes()


def test_evaluate_with_the_nodes_own_python(cli, sogou, data, local_model):
    command = ("evaluate", local_model(data / "corpora/sogou/train.tsv"), f"{sogou}/test.tsv", "--json")
    elsewhere = ("--cluster-python", sys.executable, "--staging", "hdfs:///tmp/暂存 区")
    local = json.loads(cli(*command).stdout)
    hadoop = json.loads(cli(*command, *HADOOP, "--jobs", 2, *elsewhere).stdout)
    for name in ("documents", "accuracy", "macro_f1", "labels", "confusion", "per_class"):
        assert hadoop[name] == local[name]


def test_update_from_standard_input_with_jieba(cli, data, local_model, tmp_path):
    old, new = data / "corpora/waimai/train.tsv", data / "corpora/waimai/test.tsv"
    options = ("--method", "multinomial", "--tokenizer", "jieba", "--updatable")
    with new.open() as stream:
        cli("update", local_model(old, *options), "-", "-o", tmp_path / "model", *HADOOP, stdin=stream)
    assert (tmp_path / "model").read_bytes() == local_model(old, new, *options).read_bytes()


def test_a_tree_of_small_documents_takes_a_handful_of_tasks(cluster, cli, data, local_model, tmp_path):
    tree, options = data / "raw/sogou/Reduced", ("--encoding", "gb18030", "--encoding-errors", "replace")
    # It is staged from this disk, since creating its files on HDFS takes minutes. The Kerberos test has a tree there.
    said = cli("train", tree, "-o", tmp_path / "model", *options, *HADOOP).stderr

    assert (tmp_path / "model").read_bytes() == local_model(tree, *options).read_bytes()
    assert cluster.counters(said)["Records"] == 17_910
    assert cluster.counters(said)["Launched map tasks"] <= 5


def test_awkward_files_names_and_labels_in_one_job(cluster, cli, remote, local_model, tmp_path):
    canary = tmp_path / "canary"
    labels = ["体育 新闻", 'a, "b"', "it's", f"$(touch {canary})"]
    lines = [f"{labels[row % 4]}\tline {row} 第{row % 7}行\rafter a lone CR w{row % 50}" for row in range(2000)]
    folder = f"{remote}/数据 集, 'a' \"b\" [c]{{d}}* 100% #1;`id`"
    windows = "\ufeff" + "\r\n".join(["label\ttext", *lines]) + "\r\n"
    frame = pd.DataFrame([line.split("\t") for line in lines[:100]], columns=["label", "text"])
    (tmp_path / "本地, 'x'.tsv").write_text("\n".join(lines[:300]), newline="")
    inputs = (
        cluster.write(f"{folder}/体育.tsv", windows.encode()),
        cluster.write(f"{folder}/财经.tsv.gz", gzip.compress(("\ufeff" + "\n".join(lines[:500])).encode())),
        cluster.write(f"{folder}/_hidden from Hadoop.tsv", "\n".join(lines[:40]).encode()),
        cluster.write(f"{folder}/${{user.name}}.tsv", "\n".join(lines[:30]).encode()),
        cluster.write(f"{folder}/table.parquet", frame.to_parquet()),
        tmp_path / "本地, 'x'.tsv",
    )
    options = ("--method", "complement")
    tuning = ("--jobs", 2, "--queue", "batch", "-D", "mapreduce.job.name=a b=c")
    said = cli("train", *inputs, "-o", tmp_path / "model", *options, *HADOOP, *tuning, "--task-memory", 1024).stderr

    assert (tmp_path / "model").read_bytes() == local_model(*inputs, *options).read_bytes()
    assert sorted(labels) == json.loads(cli("inspect", tmp_path / "model", "--json").stdout)["labels"]
    assert not canary.exists()
    report = cluster.application(said)
    assert report["Queue"].endswith("batch")
    assert report["Application-Name"] == "a b=c"


def test_a_huge_class_makes_no_slow_reducer(cluster, cli, data, remote, local_model, tmp_path):
    lines = (data / "corpora/sogou/train.tsv").read_bytes().split(b"\n")[:-1]
    skewed = [line if row % 100 < 3 else b"huge\t" + line.partition(b"\t")[2] for row, line in enumerate(lines)]
    source, options = (
        cluster.write(f"{remote}/skewed.tsv", b"\n".join(skewed)),
        ("--method", "multinomial", "--ngrams", 3),
    )
    tuning = ("--reducers", 3, "--task-memory", 1024)
    counters = cluster.counters(cli("train", source, "-o", tmp_path / "model", *options, *HADOOP, *tuning).stderr)

    assert (tmp_path / "model").read_bytes() == local_model(source, *options).read_bytes()
    assert 1 <= counters["Largest reducer input"] <= 1.2
    assert counters["Map output records"] > 3 * 16  # the one mapper's memory filled up, and it flushed


def test_prepare_and_words_need_nothing_of_their_own(cluster, cli, data, remote):
    source = cluster.write(f"{remote}/reviews.tsv", (data / "corpora/waimai/test.tsv").read_bytes())
    cli("prepare", source, "-o", f"{remote}/parts", *HADOOP)
    cli("prepare", source, "-o", f"{remote}/local.tsv")
    assert cluster.read(f"{remote}/parts/part-00000") == cluster.read(f"{remote}/local.tsv")
    assert cli("words", source, *HADOOP).stdout == cli("words", source).stdout


def test_a_file_on_hdfs_keeps_its_mode_and_is_revised_by_one_writer_at_a_time(remote):
    script = """
import subprocess
import sys
from bayesmill import BayesmillError
from bayesmill.corpus import storage

def write(content, meanwhile=lambda: None):
    with storage.write_aside(sys.argv[1], revising=True) as file:
        file.write(content)
        meanwhile()

client, path = storage.hdfs_client(sys.argv[1])
with storage.write_aside(sys.argv[1], private=True) as file:
    file.write(b"old")
try:
    write(b"slow", lambda: write(b"quick"))
except BayesmillError:
    print(storage.read_start(sys.argv[1], 99).decode(), oct(client.get_file_info(path).permission))
"""
    result = subprocess.run([sys.executable, "-c", script, f"{remote}/revised"], capture_output=True, text=True)
    assert result.stdout == "quick 0o600\n", result.stderr


def test_a_name_node_without_its_port_and_from_an_included_file(cluster, cli, remote, tmp_path):
    source = cluster.write(f"{remote}/a.tsv", b"a\tone two\n")
    (tmp_path / "core-site.xml").write_text(
        '<configuration xmlns:xi="http://www.w3.org/2001/XInclude">'
        f'<xi:include href="{cluster.home}/etc/hadoop/core-site.xml"/></configuration>'
    )
    inputs = (source.replace("://", f"://{host}") for host in ("", "localhost", "localhost:8020"))
    assert cli("prepare", *inputs, env=os.environ | {"HADOOP_CONF_DIR": str(tmp_path)}).stdout.count("one two") == 3
