"""YARN kills a task whose processes stay above 2.1 times its memory in address space. Short tasks end unseen."""

import os
import signal
import time
from contextlib import suppress

import pytest

LIMIT = 2.1 * (1024 << 20)


@pytest.mark.usefixtures("ticket")
@pytest.mark.parametrize("store", ["hdfs", "s3"])
def test_a_mapper_that_lives_for_a_minute_and_fills_its_table(cluster, s3, data, remote, local_model, tmp_path, store):
    assert "Strict memory control enabled: false" in (cluster.home / "logs/nodemanager-1.log").read_text(), "--enforced"
    (path := tmp_path / "a.tsv").write_bytes((data / "corpora/sogou/train.tsv").read_bytes() * 5)
    source = (
        s3.write("a.tsv", path.read_bytes()) if store == "s3" else cluster.write(f"{remote}/a.tsv", path.read_bytes())
    )
    options = ("--ngrams", 3, "--method", "multinomial")
    jars = (cluster.home / "share/hadoop/common/lib").resolve()
    # Without this cluster's own options for the JVM, which make it smaller than a real one.
    realm = f"-Djava.security.krb5.conf={os.environ.get('KRB5_CONFIG', '')}"
    tuning = ("-D", f"mapreduce.admin.map.child.java.opts={realm} -cp '{jars}/*':$CLASSPATH")
    tuning += ("-D", "mapreduce.map.speculative=false", "-D", "mapreduce.map.maxattempts=1", "--task-memory", 1024)
    command = cluster.start("train", source, "-o", tmp_path / "model", *options, "--engine", "hadoop", *tuning)
    split = "manifests/0" if store == "s3" else "a.tsv"
    pid, _ = cluster.await_mapper(command, lambda task: task["mapreduce_map_input_file"].endswith(split))

    # Pauses stretch its work over more than a minute on a quick machine too.
    started = time.monotonic()
    with suppress(ProcessLookupError):
        while True:
            time.sleep(0.05)
            os.kill(pid, signal.SIGSTOP)
            time.sleep(5 if time.monotonic() - started < 60 else 0)
            os.kill(pid, signal.SIGCONT)
    lived = time.monotonic() - started
    _, said = command.communicate()

    assert command.returncode == 0, said
    assert lived > 60
    assert (tmp_path / "model").read_bytes() == local_model(path, *options).read_bytes()
    counters = cluster.counters(said)
    assert counters["Map output records"] > 2 * 16
    assert counters["Peak Map Virtual memory (bytes)"] < LIMIT
