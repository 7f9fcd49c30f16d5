"""What differs between systems: globs, separators, files in use, line ends, encodings and Ctrl-C."""

import os
import subprocess
import sys
import threading
from contextlib import nullcontext
from pathlib import Path

import pytest

from bayesmill import BayesmillError, Classifier
from bayesmill.corpus import write_aside
from bayesmill.model.file import load_model
from tests.consoles import OWN_CONSOLE, stop

FILES = {"语料/一.tsv": "体育\t足球 比赛\r\n财经\t银行 利率\r\n", "语料/二.tsv": "科技\t手机 芯片\r\n"}
TRAIN = "train --method multinomial --updatable"


@pytest.fixture(autouse=True)
def files(bayesmill):
    for name, text in FILES.items():
        save(name, text)


def save(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode())


def native(path):
    return f"'{Path(path)}'"


def documents(model):
    return Classifier.load(model).inspect()["documents"]


@pytest.mark.parametrize("pattern", ["语料/*.tsv", "语料/?.tsv", "*/[一二].tsv", "**/*.tsv", "语料"])
def test_globs_need_no_shell(bayesmill, pattern):
    for number, given in enumerate([f"'{pattern}'", native(pattern), native(Path.cwd() / pattern)]):
        bayesmill(f"{TRAIN} {given} -o {number}.model")
    bayesmill("merge *.model -o merged")
    assert documents("merged") == 9


def test_a_glob_that_matches_nothing_says_so(bayesmill):
    assert "no file matches" in bayesmill(f"{TRAIN} 语料/*.csv -o model", status=2).err


@pytest.mark.parametrize("given", ["table/day=1", "table/day=1/*.tsv"])
def test_a_versioned_table_is_seen_above_either_separator(bayesmill, given):
    save("table/day=1/part-0.tsv", FILES["语料/一.tsv"])
    save("table/_delta_log/0.json", "{}")
    assert "Delta" in bayesmill(f"{TRAIN} {native(given)} -o model", status=2).err


def test_results_are_the_same_bytes_on_every_system(bayesmill):
    save("new/today/稿.txt", "足球")
    bayesmill(f"{TRAIN} 语料 -o model")
    bayesmill(f"predict model {native('new/today')} -o out.tsv")
    assert Path("out.tsv").read_bytes().startswith("new/today/稿.txt\t体育\t".encode())
    assert b"\r" not in Path("out.tsv").read_bytes()
    bayesmill(f"predict model new -o {os.devnull}")


@pytest.mark.parametrize(
    ("command", "count"), [("update model 语料", 6), ("merge model model", 6), ("compact model", 3)]
)
def test_a_model_is_replaced_in_place_while_another_command_uses_it(bayesmill, command, count):
    bayesmill(f"{TRAIN} 语料 -o model")
    in_use = load_model("model")
    bayesmill(f"{command} -o model")
    assert (documents("model"), in_use.classify("足球")[0]) == (count, "体育")
    assert sorted(path.name for path in Path().iterdir()) == ["model", "语料"]


def test_an_output_that_another_program_has_open_for_a_moment_is_replaced():
    save("out", "old")
    with Path("out").open("rb") as held, write_aside("out") as file:
        file.write(b"new")
        threading.Timer(0.05, held.close).start()
    assert Path("out").read_bytes() == b"new"


def test_an_output_that_stays_open_is_kept_where_it_cannot_be_replaced():
    save("out", "old")
    refusal = pytest.raises(BayesmillError, match="close it there") if os.name == "nt" else nullcontext()
    with Path("out").open("rb"), refusal, write_aside("out") as file:
        file.write(b"new")
    assert Path("out").read_bytes() == (b"old" if os.name == "nt" else b"new")
    assert not list(Path().glob(".*"))


def test_pipes_carry_utf_8_whatever_the_code_page(bayesmill, cli):
    bayesmill(f"{TRAIN} 语料 -o model")
    western = os.environ | {"PYTHONIOENCODING": "cp1252"}
    lines = cli(
        "predict", "model", "-", input="足球\x1a\n芯片\n", env=western
    ).stdout.splitlines()  # Ctrl-Z ends no input
    assert [line.split("\t")[1] for line in lines] == ["体育", "科技"]
    assert "体育" in cli("inspect", "model", env=western).stdout
    assert "没有" in cli("inspect", "没有", status=2, env=western).stderr


@pytest.mark.parametrize("command", ["predict model 语料", "inspect model"])
def test_a_reader_that_has_left_is_no_error(bayesmill, command):
    bayesmill(f"{TRAIN} 语料 -o model")
    bayesmill(command)  # compiles, which would leave a notice
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(
        [sys.executable, "-m", "bayesmill", *command.split()], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert result.returncode == 0, result.stderr
    assert b"bayesmill:" not in result.stderr


def test_ctrl_c_leaves_the_old_output_and_nothing_else():
    save("model", "old")
    command = [sys.executable, "-m", "bayesmill", *TRAIN.split(), "-", "-o", "model"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, creationflags=OWN_CONSOLE) as process:
        process.stdin.write(FILES["语料/一.tsv"].encode() * 50_000)  # more than a pipe holds, so it has been reading
        stop(process)
        assert b"Traceback" not in process.communicate()[1]
    assert (process.returncode, Path("model").read_bytes(), list(Path().glob(".*"))) == (130, b"old", [])
