"""These tests run inside scripts/with-cluster, whose namespaces hold no server or process but their own."""

import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from bayesmill.corpus import storage

PATIENCE_SECONDS = 300


class Cluster:
    def __init__(self, home):
        self.home = home

    def write(self, url, content):
        client, path = storage.hdfs_client(url)
        with client.create(path) as file:
            file.write(content)
        return url

    def put_tree(self, folder, url):
        files = [path for path in folder.rglob("*") if path.is_file()]
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(lambda path: self.write(f"{url}/{path.relative_to(folder)}", path.read_bytes()), files))
        return url

    def read(self, url):
        with storage.open_file(url) as file:
            return file.read()

    def names(self, folder):
        return [name for name, _ in storage.children(folder)]

    def parts(self, folder):
        """The rows of a finished output folder."""
        names = self.names(folder)
        assert names[0] == "_SUCCESS"
        assert all(name.startswith("part-") for name in names[1:])
        text = b"".join(self.read(f"{folder}/{name}") for name in names[1:]).decode()
        return [line.split("\t") for line in text.split("\n")[:-1]]

    def staged_jobs(self):
        return [name for name in self.names(f"hdfs:///user/{self.user()}/.bayesmill") if name.startswith("job-")]

    def user(self):
        return storage.hdfs_client("hdfs:///")[0].get_file_info(".bayesmill").owner

    def application(self, messages):
        """YARN's report on the application that these messages speak of."""
        name = re.search(r"application_\w+", messages)[0]
        report = subprocess.run(["yarn", "application", "-status", name], capture_output=True, text=True, check=True)
        return dict(re.findall(r"\t(.+?) : (.*)", report.stdout))

    def counters(self, messages):
        return {name: float(value.replace(",", "")) for name, value in re.findall(r"  (.+): ([\d,.]+)", messages)}

    def start(self, *arguments):
        """Start a bayesmill command without waiting for it."""
        command = [sys.executable, "-m", "bayesmill", *map(str, arguments)]
        return subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8")

    def processes(self, word):
        """The environments, by process id, of the cluster's processes that have this word in their command."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if word.encode() in (folder / "cmdline").read_bytes():
                    entries = (folder / "environ").read_text(errors="replace").split("\0")
                    found[int(folder.name)] = dict(entry.partition("=")[::2] for entry in entries)
        return found

    def await_mapper(self, command, wanted=lambda environment: True):
        """The process id and environment of a running Python mapper."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            assert command.poll() is None, command.stderr.read()
            for pid, environment in self.processes("bayesmill.engines.hadoop.task\0map").items():
                if "CONTAINER_ID" in environment and wanted(environment):
                    return pid, environment
            time.sleep(0.02)
        raise TimeoutError("no such mapper started")


@pytest.fixture(scope="session")
def cluster():
    home = Path(os.environ.get("HADOOP_HOME", ""))
    if not (home / "logs/nodemanager-1.pid").exists():
        pytest.skip("run these tests with `make test-cluster`")
    return Cluster(home)


@pytest.fixture(scope="session")
def sogou(cluster, data):
    return cluster.put_tree(data / "corpora/sogou", f"hdfs:///tmp/sogou-{os.getpid()}")


@pytest.fixture
def ticket(cluster):
    """On a secured cluster, the user is logged in."""
    keytab = os.environ.get("CLUSTER_KEYTAB")
    if keytab:
        subprocess.run(["kinit", "-kt", keytab, "learner"], check=True)
    yield
    if keytab:
        subprocess.run(["kdestroy"], check=True)


@pytest.fixture
def remote(cluster):
    """A new folder on HDFS."""
    return f"hdfs:///tmp/test-{os.urandom(4).hex()}"


@pytest.fixture(scope="session")
def local_model(cli, tmp_path_factory):
    """local_model(INPUT, OPTION...) is the file that the local engine trains: what every cluster must match."""
    models = {}

    def train(*arguments):
        if arguments not in models:
            models[arguments] = tmp_path_factory.mktemp("local") / "model"
            cli("train", *arguments, "-o", models[arguments])
        return models[arguments]

    return train


@pytest.fixture(scope="session")
def local_rows(cli):
    """What the local engine predicts."""
    return lambda *arguments: [line.split("\t") for line in cli("predict", *arguments).stdout.split("\n")[:-1]]
