"""What is settled before a job starts, and how its failure is put."""

import sys
from pathlib import Path

import pytest

from bayesmill.engines.cluster.outputs import check_replaceable, is_one_file
from bayesmill.engines.cluster.pack import Pack, python_pack
from bayesmill.engines.folders import folder_aside
from bayesmill.engines.hadoop import settings
from bayesmill.engines.hadoop.client import Transcript
from bayesmill.engines.hadoop.failures import explain_failure
from bayesmill.engines.hadoop.installation import Installation
from bayesmill.engines.options import EngineOptions
from bayesmill.errors import BayesmillError


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"engine": "hadoop", "define": ("novalue",)}, "-D takes KEY=VALUE"),
        ({"master": "yarn"}, "add --engine spark"),
        ({"engine": "spark", "streaming_jar": "a.jar"}, "add --engine hadoop"),
        ({"engine": "hadoop", "staging": "s3://bucket/x"}, "--staging must be on HDFS"),
        ({"reducers": 0}, "are for clusters"),
        ({"engine": "hadoop", "staging": "a,b"}, "--staging cannot hold ','"),
    ],
)
def test_options_that_would_do_nothing_or_harm_are_refused(options, message):
    with pytest.raises(BayesmillError, match=message):
        EngineOptions(**options)


def test_the_jvm_and_python_share_the_container_that_a_property_names():
    options = EngineOptions("hadoop", define=("mapreduce.map.memory.mb=6000",))
    assert settings.resource_properties(options)["mapreduce.map.java.opts"].startswith("-Xmx1000m")
    assert 4000 < settings.python_megabytes(options) < 5000


def test_apaches_layout_is_found_from_the_path_alone(tmp_path, monkeypatch):
    monkeypatch.delenv("HADOOP_HOME", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    with pytest.raises(BayesmillError, match="set HADOOP_HOME"):
        Installation.find(None)

    for folder in ("bin", "etc/hadoop", "share/hadoop/tools/lib"):
        (tmp_path / folder).mkdir(parents=True)
    for command in ("hadoop", "yarn"):
        (tmp_path / "bin" / command).touch(0o755)
    with pytest.raises(BayesmillError, match="--streaming-jar"):
        Installation.find(None)

    jar = tmp_path / "share/hadoop/tools/lib/hadoop-streaming-2.10.2.jar"
    jar.touch()
    jar.with_name("hadoop-streaming-2.10.2-sources.jar").touch()
    found = Installation.find(None)
    assert (Path(found.streaming_jar), Path(found.configuration)) == (jar, tmp_path / "etc/hadoop")


def test_a_pack_is_named_by_its_content(tmp_path):
    for name, content in {"a": "same", "b": "same", "c": "other"}.items():
        (tmp_path / name).write_text(content)
    a, b, c = (Pack("pack", {"module.py": tmp_path / name}).file_name for name in "abc")
    assert a == b != c


def test_a_submitter_that_is_not_linux_is_told_what_to_do(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(BayesmillError, match=r"built for darwin.*--cluster-python"):
        python_pack()


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("Container [pid=1] is running 9B beyond the 'PHYSICAL' memory limit.", "raise --task-memory"),
        ("Container [pid=1] is running beyond virtual memory limits.", "raise --task-memory"),
        ('Caused by: java.io.IOException: Cannot run program "python": error=8', "could not run the packed Python"),
        ("Error: PipeMapRed.waitOutputThreads(): subprocess failed with code 127", "could not run the packed Python"),
        ("Error: PipeMapRed.waitOutputThreads(): subprocess failed with code 70", "could not reach HDFS"),
        ("ERROR streaming.StreamJob: the moon is full", "Hadoop said:\nERROR streaming.StreamJob: the moon is full"),
    ],
)
def test_a_failure_that_no_task_could_report(tmp_path, line, advice):
    (tmp_path / "errors").mkdir()
    transcript = Transcript()
    for said in ("2026-01-01 INFO mapreduce.Job: Running job: job_1_0002", line, "\tat org.apache.Frame(Frame.java:1)"):
        transcript.read(said)
    message = str(explain_failure(transcript, str(tmp_path), EngineOptions("hadoop")))
    assert advice in message
    assert "application_1_0002" in message
    assert "Frame" not in message


def test_an_extension_means_one_file():
    assert all(map(is_one_file, ["-", "out.tsv", "out.CSV", "a/out.jsonl.gz", "out.txt"]))
    assert not any(map(is_one_file, ["out", "run.2", "a.tsv/out"]))


@pytest.fixture
def earlier(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/part-00000").write_text("old")
    return tmp_path / "out"


def test_only_success_replaces_a_folder(earlier):
    with pytest.raises(KeyboardInterrupt), folder_aside(str(earlier)):
        raise KeyboardInterrupt
    assert (earlier / "part-00000").read_text() == "old"
    with folder_aside(str(earlier)) as folder:
        Path(folder).mkdir()
        Path(folder, "part-00001").touch()
    assert [path.name for path in earlier.iterdir()] == ["part-00001"]
    assert list(earlier.parent.iterdir()) == [earlier]


def test_a_folder_with_a_users_file_is_never_replaced(earlier):
    (earlier / "thesis.tex").touch()
    with pytest.raises(BayesmillError, match=r"holds thesis\.tex"):
        check_replaceable(str(earlier))
