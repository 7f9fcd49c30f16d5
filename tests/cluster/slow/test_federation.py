"""Run inside `scripts/with-cluster --federated --enforced`, with and without `--kerberos`."""

import os
import signal
import subprocess

import pytest

from bayesmill.engines.cluster.precompile import SMALL_JVM

PLAIN = ("--method", "multinomial")
HADOOP = ("--engine", "hadoop")
SPARK = ("--engine", "spark", "--master", "yarn", "-D", "spark.executor.instances=1")
SECURED = "CLUSTER_KEYTAB" in os.environ
REALM = f"-Djava.security.krb5.conf={os.environ.get('KRB5_CONFIG', '')}"  # it is not in /etc
SPARK += (f"-Dspark.executor.extraJavaOptions={REALM}", f"-Dspark.yarn.am.extraJavaOptions={REALM} {SMALL_JVM}")


@pytest.fixture(autouse=True)
def logged_in(ticket, monkeypatch):
    monkeypatch.setenv("SPARK_SUBMIT_OPTS", REALM)


@pytest.fixture
def administer(cluster, tmp_path):
    """Runs a command as HDFS's superuser."""
    environment = os.environ | {"KRB5CCNAME": str(tmp_path / "ticket")}
    if SECURED:
        subprocess.run(["kinit", "-kt", os.environ["CLUSTER_KEYTAB"], "hadoop/localhost"], env=environment, check=True)
    return lambda command: subprocess.run(command.split(), env=environment, check=True)


@pytest.fixture(scope="module")
def reviews(data):
    return data / "corpora/waimai/train.tsv"


def for_tasks_to_open(cluster, folder, path):
    """Hadoop passes over a hidden name, so our own client reads this one."""
    return cluster.write(f"{folder}/_{path.name}", path.read_bytes())


@pytest.mark.parametrize("engine", [HADOOP, SPARK], ids=["hadoop", "spark"])
def test_tasks_read_a_second_name_service(cluster, cli, administer, reviews, remote, local_model, tmp_path, engine):
    administer("hadoop fs -mkdir -p hdfs://localhost/open")
    administer("hadoop fs -chmod 777 hdfs://localhost/open")
    second = f"hdfs://localhost/open/{os.urandom(4).hex()}"
    inputs = [for_tasks_to_open(cluster, folder, reviews) for folder in (remote, second)]
    cli("train", *inputs, "-o", tmp_path / "model", *PLAIN, *engine)
    assert (tmp_path / "model").read_bytes() == local_model(reviews, reviews, *PLAIN).read_bytes()


def test_an_encryption_zone(cluster, cli, administer, reviews, local_model):
    for command in "hadoop key create key", "hadoop fs -mkdir /zone", "hadoop fs -chmod 777 /zone":
        administer(command)
    administer("hdfs crypto -createZone -keyName key -path /zone")
    subprocess.run(["hadoop", "fs", "-put", reviews, "/zone/fed.tsv"], check=True)
    expected = local_model(reviews, *PLAIN).read_bytes()

    cli("train", "hdfs:///zone/fed.tsv", "-o", "hdfs:///zone/local.model", *PLAIN)
    cli("train", "hdfs:///zone/fed.tsv", "-o", "hdfs:///zone/fed.model", *PLAIN, *HADOOP)
    assert subprocess.check_output(["hadoop", "fs", "-cat", "/zone/*.model"]) == expected * 2

    train = ("train", for_tasks_to_open(cluster, "hdfs:///zone", reviews), "-o", "hdfs:///zone/opened", *PLAIN, *HADOOP)
    if SECURED:
        assert "encryption zone" in cli(*train, status=2).stderr
    else:
        cli(*train)
        assert cluster.read("hdfs:///zone/opened") == expected


def test_the_active_name_node_dies_during_a_job(cluster, administer, reviews, remote, local_model):
    source, model = for_tasks_to_open(cluster, remote, reviews), f"{remote}/model"
    command = cluster.start("train", source, "-o", model, *PLAIN, *HADOOP, "-D", "mapreduce.job.name=failover")
    cluster.await_mapper(command, lambda task: task["mapreduce_job_name"] == "failover")
    os.kill(int((cluster.home / "logs/namenode-one.pid").read_text()), signal.SIGKILL)
    reader = cluster.start("words", source, "-o", f"{remote}/words.tsv")
    assert "No NameNode of hdfs://main is active" in reader.stderr.readline()
    administer("hdfs haadmin -ns main -transitionToActive --forceactive two")

    said = [process.communicate()[1] for process in (command, reader)]
    assert (command.returncode, reader.returncode) == (0, 0), said
    assert cluster.read(model) == local_model(reviews, *PLAIN).read_bytes()
    assert "Failed map tasks" not in said[0]
    assert cluster.staged_jobs() == []
