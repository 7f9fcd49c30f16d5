"""No command writes over its own inputs, a corpus, or the work of another command."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from bayesmill import BayesmillError, Classifier
from bayesmill.cli.app import run
from bayesmill.corpus import write_aside

FILES = {"a.tsv": "a\tone\nb\ttwo\n", "docs/a/1.html": "one", "docs/b/2.html": "two", "stop.txt": "the\n"}


@pytest.mark.parametrize(
    "command",
    [
        "train a.tsv -o a.tsv",
        "train *.tsv -o docs/../a.tsv",
        "train a.tsv -o link",
        "train docs -o docs/a/1.html",
        "train a.tsv --stop-words stop.txt -o stop.txt",
        "update model a.tsv -o a.tsv",
        "predict model a.tsv -o a.tsv",
        "predict model a.tsv -o model",
        "predict model --text one -o model",
        "predict model docs/a/1.html -o docs --overwrite",
        "evaluate model docs --html docs/a/1.html",
        "evaluate model a.tsv --html model",
        "cv docs --html docs/a/1.html",
        "split a.tsv --train new.tsv --test a.tsv",
        "prepare a.tsv -o a.tsv",
        "words a.tsv -o a.tsv",
        "embed a.tsv -o a.tsv",
        "export model -o model --format text",
        "import a.tsv -o a.tsv --format text",
    ],
)
def test_an_output_that_is_an_input_is_refused(tmp_path, monkeypatch, capsys, command):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "link").symlink_to("a.tsv")
    assert run(["train", "a.tsv", "-o", "model", "--method", "multinomial", "--updatable"]) == 0
    before = contents()
    assert run(command.split()) == 2
    assert "an input, which would be lost" in capsys.readouterr().err
    assert contents() == before


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.tsv").write_text(FILES["a.tsv"])
    assert run(["train", "a.tsv", "-o", "model", "--method", "multinomial", "--updatable"]) == 0
    assert run(["export", "model", "-o", "exported"]) == 0
    return tmp_path


WRITE_MODELS = ["train a.tsv", "update model a.tsv", "merge model model", "compact model", "import exported"]


@pytest.mark.parametrize("command", [*WRITE_MODELS, "export model", "embed a.tsv"])
@pytest.mark.parametrize("content", [b"a\tone\n", "好 吃\n".encode("gb18030"), b"PAR1\x15\x04", b"one\ntwo\n"])
def test_a_corpus_that_is_no_input_is_not_replaced_by_a_model(folder, capsys, command, content):
    (folder / "part-0").write_bytes(content)
    assert run([*command.split(), "-o", "part-0"]) == 2
    assert "part-0 is not a" in capsys.readouterr().err
    assert (folder / "part-0").read_bytes() == content


@pytest.mark.parametrize("command", [*WRITE_MODELS, "export model"])
def test_an_empty_file_and_an_earlier_output_are_replaced(folder, command):
    (folder / "out").touch()
    assert [run([*command.split(), "-o", "out"]) for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("url", ["oss://bucket/x", "abfs://box/x.tsv", "hdfs:/x"])
@pytest.mark.parametrize(
    "command",
    [
        *(f"{command} -o" for command in (*WRITE_MODELS, "export model", "predict model a.tsv", "words a.tsv")),
        "predict model a.tsv --engine spark -o",
        "split a.tsv --train new.tsv --test",
        "mahout seqdirectory -i . -o",
        "demo --copy-to",
    ],
)
def test_a_url_that_cannot_be_written_is_refused(folder, capsys, command, url):
    before = set(folder.iterdir())
    assert run([*command.split(), url]) == 2
    assert "only local paths, hdfs:// and s3:// URLs" in capsys.readouterr().err
    assert set(folder.iterdir()) == before


@pytest.mark.linux
def test_a_replaced_file_keeps_its_owner_and_mode(folder):
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), max(os.getgroups(), default=os.getegid()))
    os.chown("model", *owner)
    (folder / "model").chmod(0o640)
    assert run(["update", "model", "a.tsv", "-o", "model"]) == 0
    found = (folder / "model").stat()
    assert (found.st_uid, found.st_gid, found.st_mode & 0o777) == (*owner, 0o640)


@pytest.mark.parametrize("other", ["update model a.tsv", "merge model model"])
def test_an_update_that_another_command_overtakes_is_refused(folder, other):
    command = [sys.executable, "-m", "bayesmill", "update", "model", "-", "-o", "model"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as slow:
        slow.stdin.write(FILES["a.tsv"] * 100_000)  # more than a pipe holds, so it has been reading
        assert run([*other.split(), "-o", "model"]) == 0
        assert "another command has changed model meanwhile" in slow.communicate()[1]
    assert (slow.returncode, Classifier.load("model").inspect()["documents"]) == (2, 4)
    assert not list(folder.glob(".*"))


def test_of_writers_that_finish_together_only_one_revises_a_file(tmp_path):
    path, barrier = tmp_path / "file", Barrier(8)

    def add_one(_):
        try:
            with write_aside(path, revising=True) as file:
                file.write(path.read_bytes() + b"+")
                barrier.wait()
        except BayesmillError:
            return 0
        return 1

    path.touch()
    with ThreadPoolExecutor(8) as pool:
        assert [sum(pool.map(add_one, range(8))) for _ in range(20)] == [1] * 20
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"+" * 20]
