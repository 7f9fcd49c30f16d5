"""How the program starts and ends."""

import os
import signal
import subprocess
import sys

import pytest

from bayesmill.cli.app import COMMANDS, run

PROGRAM = [sys.executable, "-m", "bayesmill"]


def test_help_lists_every_command_without_loading_numba():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *PROGRAM[1:], "--help"], capture_output=True, text=True
    )
    assert all(f"  {name} " in result.stdout for name in COMMANDS)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numba", "numpy"}


def test_labelling_one_text_loads_no_reader(model):
    command = [sys.executable, "-X", "importtime", *PROGRAM[1:], "predict", model, "--text", "进球"]
    imported = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stderr
    assert "bayesmill.model" in imported
    assert "bayesmill.corpus.readers" not in imported


def test_compiled_kernels_run_without_numba(sample):
    command = [sys.executable, "-X", "importtime", *PROGRAM[1:], "cv", sample]
    first, second = (subprocess.run(command, capture_output=True, encoding="utf-8", check=True) for _ in range(2))
    assert second.stdout == first.stdout
    assert "numba" not in second.stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help(cli, command):
    assert f"bayesmill {command}" in cli(command, "--help").stdout


def test_a_mistake_is_one_line(cli, sample, tmp_path):
    for arguments in (
        ("train", tmp_path / "missing.tsv", "-o", tmp_path / "model"),
        ("train", sample, "-o", tmp_path),
        ("train", sample, "-o", tmp_path / "model", "--jobs", 0),
        ("predict", sample, "--text", "a"),
        ("inspect", tmp_path),
    ):
        result = cli(*arguments, status=2)
        assert (result.stdout, result.stderr.count("\n")) == ("", 1), result.stderr
    assert not list(tmp_path.iterdir())


def test_a_closed_pipe_ends_it_quietly(cli, model, tmp_path):
    (tmp_path / "many.txt").write_text("足球\n" * 500_000, encoding="utf-8")
    command = ["predict", model, tmp_path / "many.txt"]
    cli(*command)  # compiles, which would leave a notice
    with subprocess.Popen([*PROGRAM, *command], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"1\t")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.linux
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_an_interrupt_leaves_the_old_output_and_nothing_else(sample, tmp_path, name):
    stop = signal.Signals[name]
    (tmp_path / "model").write_text("old")
    with subprocess.Popen(
        [*PROGRAM, "train", "-", "-o", tmp_path / "model"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),  # a background job ignores some
    ) as process:
        process.stdin.write(sample.read_bytes() * 600)  # more than a pipe holds, so it has been reading
        process.send_signal(stop)
        assert process.wait() == 130
        assert b"Traceback" not in process.stderr.read()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("model", "old")]


@pytest.mark.parametrize("module", ["click", "numpy"])
@pytest.mark.parametrize("swallow", ["pass", "raise ImportError"])
def test_an_interrupt_during_the_imports_is_quiet(sample, tmp_path, module, swallow):
    script = f"""
import signal, sys
from bayesmill.cli import main

class Finder:
    def find_spec(name, path, target):
        if name == {module!r}:
            try:
                signal.raise_signal(signal.SIGINT)
            finally:
                {swallow}

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Finder)
main()
"""
    result = subprocess.run([sys.executable, "-c", script, "train", sample, "-o", tmp_path / "m"], capture_output=True)
    assert (result.returncode, result.stderr, list(tmp_path.iterdir())) == (130, b"", [])


@pytest.mark.linux
def test_under_nohup_a_hangup_changes_nothing(sample, tmp_path):
    with subprocess.Popen(
        [*PROGRAM, "train", "-", "-o", tmp_path / "model", "--method", "multinomial"],
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN),
    ) as process:
        process.stdin.write(sample.read_bytes() * 20)
        process.send_signal(signal.SIGHUP)
    assert process.returncode == 0


@pytest.mark.linux
@pytest.mark.parametrize("command", ["predict --text 足球", "inspect", "inspect --json --top 2000", "inspect --help"])
def test_a_full_standard_output_is_named(model, command):
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        result = subprocess.run([*PROGRAM, *command.split(), model], stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 2
    assert result.stderr.endswith("bayesmill: cannot write standard output: No space left on device\n")


def test_a_memory_error_without_words_gets_some(model, monkeypatch, capsys):
    monkeypatch.setattr("bayesmill.api.models.inspect", lambda *_: bytes(1 << 60))
    assert run(["inspect", str(model)]) == 2
    assert capsys.readouterr().err.startswith("bayesmill: out of memory: ")


@pytest.mark.linux
def test_long_work_shows_a_bar_on_a_terminal(sample, tmp_path):
    ours, theirs = os.openpty()
    command = [*PROGRAM, "train", "-", "-o", tmp_path / "model", "--method", "multinomial"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(theirs)
        process.stdin.write(sample.read_bytes() * 600)
        shown = b""
        while b"Counting" not in shown:  # the input stays open, so the work lasts until the bar shows
            shown += os.read(ours, 1024)
        process.stdin.close()
        assert process.wait() == 0
    os.close(ours)
