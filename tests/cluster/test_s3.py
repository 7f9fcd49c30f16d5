"""The cluster has no connector for S3 and no keys of its own: tasks get all that from the job."""

import re
import subprocess

import pytest

HADOOP = ("--engine", "hadoop")
SPARK = ("--engine", "spark", "--master", "yarn", "-D", "spark.executor.instances=1")


@pytest.mark.parametrize("engine", [HADOOP, SPARK], ids=["hadoop", "spark"])
def test_the_local_model_and_rows_and_no_key_where_others_read(
    cluster, cli, s3, s3_variables, data, local_model, local_rows, engine
):
    corpus = data / "corpora/waimai"
    inputs = [s3.write(name, (corpus / name).read_bytes()) for name in ("train.tsv", "test.tsv")]
    inputs[1] = inputs[1].replace("s3:", "s3a:")
    model = local_model(corpus / "train.tsv", corpus / "test.tsv")
    said = cli("train", *inputs, "-o", f"{s3.url}/model", *engine, "--jobs", 2).stderr
    assert s3.read("model") == model.read_bytes()

    texts = s3.write("texts.txt", ("太难吃了\n" + "很快，好吃" * 100 + "\n").encode() * 4000)
    s3.write("out/part-00007", b"an earlier output\n")
    assert "--overwrite" in cli("predict", model, texts, "-o", f"{s3.url}/out", *engine, status=2).stderr
    said += cli("predict", f"{s3.url}/model", texts, "-o", f"{s3.url}/out", *engine, "--jobs", 2, "--overwrite").stderr
    parts = ["out/part-00000", "out/part-00001"]
    assert s3.names() == ["model", "out/_SUCCESS", *parts, "test.tsv", "texts.txt", "train.tsv"]
    rows = [line.split("\t") for line in b"".join(map(s3.read, parts)).decode().splitlines()]
    assert [row[1:] for row in rows] == [row[1:] for row in local_rows(model, texts)]
    assert rows[1][0] == f"{texts}:13"

    secret = s3_variables["AWS_SECRET_ACCESS_KEY"]
    assert secret not in said
    history = subprocess.run(["hadoop", "fs", "-cat", "/history*/{*,*/*/*/*}/*.xml"], capture_output=True, text=True)
    assert engine == SPARK or "bayesmill_" in history.stdout.replace(".", "_")
    assert secret not in history.stdout
    on_nodes = [cluster.home / "logs", *cluster.home.glob("data/nodemanager-*")]
    found = subprocess.run(["grep", "-rlsF", "--exclude=*.so*", secret, *on_nodes], capture_output=True, text=True)
    sparks_own = r".*/usercache/\w+/filecache/.*/__spark_hadoop_conf__\.xml"  # in the user's private cache
    assert [path for path in found.stdout.splitlines() if not re.fullmatch(sparks_own, path)] == []
