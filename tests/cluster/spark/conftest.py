import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pyspark
import pytest
from pyspark.sql import SparkSession

from bayesmill.demo import TRAIN

SETTINGS = {"spark.master": "local[2]", "spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "2"}
STARTUP_SECONDS = 300


@pytest.fixture(scope="module", autouse=True)
def spark_environment():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_HOME", str(Path(pyspark.__file__).parent))
        patch.setenv("SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1")
        yield


@pytest.fixture(scope="session")
def spark_submit():
    """The start of a command."""
    settings = (f"--conf={name}={value}" for name, value in SETTINGS.items())
    return [Path(pyspark.__file__).parent / "bin/spark-submit", *settings]


@contextmanager
def connect_server(spark_submit, folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [*spark_submit, "--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]
    command += [f"--conf=spark.connect.grpc.binding.{setting}" for setting in ("address=127.0.0.1", f"port={port}")]
    log, deadline = folder / "log", time.monotonic() + STARTUP_SECONDS
    with (
        log.open("w") as output,
        subprocess.Popen([*command, "spark-internal"], cwd=folder, stdout=output, stderr=output) as server,
    ):
        try:
            while "Spark Connect server started" not in log.read_text():
                assert server.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield f"sc://127.0.0.1:{port}"
        finally:
            server.terminate()


@pytest.fixture(scope="module", params=["classic", "connect"])
def spark(request, spark_submit, tmp_path_factory):
    """A session in this process, and then one on a Connect server."""
    if request.param == "classic":
        with SparkSession.Builder().config(map=SETTINGS).getOrCreate() as session:
            yield session
        return
    networks = [name for name, interface in psutil.net_if_stats().items() if interface.isup]
    if pyspark.__version__.startswith("3.") and networks != ["lo"]:
        pytest.skip("Spark 3's Connect server listens on every address: run these tests with `make test-spark-3`")
    with connect_server(spark_submit, tmp_path_factory.mktemp("connect")) as url, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_REMOTE", url)  # Spark sets these too, but does not clear them
        patch.setenv("SPARK_CONNECT_MODE_ENABLED", "1")
        session = SparkSession.Builder().getOrCreate()
        yield session
        session.stop()


@pytest.fixture(scope="session")
def news():
    """Rows of a text and its label."""
    return [tuple(line.split("\t")[::-1]) for line in TRAIN.read_text("utf-8").splitlines()]
