import shlex
from importlib.resources import files

import pytest

from bayesmill.cli.app import run


@pytest.fixture(scope="session")
def sample():
    """The demo's training file."""
    return files("bayesmill.demo") / "train.tsv"


@pytest.fixture(scope="session")
def model(cli, sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "news.model"
    cli("train", sample, "-o", path)
    return path


@pytest.fixture
def bayesmill(tmp_path, monkeypatch, capfd):
    """Run a command line in this process, in an empty folder. Gives what it printed, and the messages."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("bayesmill.progress._enabled", True)

    def run_line(line, status=0):
        found, printed = run(shlex.split(line)), capfd.readouterr()
        assert found == status, printed.err
        return printed

    return run_line
