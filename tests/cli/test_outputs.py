"""No command writes over one of its own inputs."""

import pytest

from bayesmill.cli.app import run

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
