"""Whatever happens to a command that writes, its old output is intact or the new one complete."""

import os
import random
import shutil
import subprocess
import sys
import time
from contextlib import chdir

import pytest

from bayesmill.cli.app import COMMANDS, run

OLD = b"the old output"
MAHOUT_FILES = "--format mahout --label-index labels --dictionary vectors"
WRITERS = {
    "train": "train corpus.tsv -o {out}",
    "update": "update updatable corpus.tsv -o {out}",
    "merge": "merge updatable updatable -o {out}",
    "compact": "compact updatable -o {out}",
    "predict": "predict updatable corpus.tsv -o {out}.tsv",
    "predict gzip": "predict updatable corpus.tsv -o {out}.jsonl.gz",
    "predict parquet": "predict updatable corpus.tsv -o {out}.parquet",
    "predict excel": "predict updatable corpus.tsv -o {out}.xlsx",
    "evaluate": "evaluate updatable corpus.tsv --html {out}.html",
    "cv": "cv corpus.tsv --folds 2 --method multinomial --html {out}.html",
    "suggest": "suggest updatable corpus.tsv -o {out}.tsv",
    "audit": "audit corpus.tsv --folds 2 --method multinomial -o {out}.tsv",
    "split": "split corpus.tsv --train {out}.tsv --test {out}.csv",
    "prepare": "prepare corpus.tsv -o {out}",
    "words": "words corpus.tsv -o {out}",
    "embed": "embed corpus.tsv -o {out} --jobs 1 --epochs 1 --dimensions 8 --tokenizer unicode",
    "export": "export updatable -o {out}",
    "import": "import exported -o {out}",
    "import mahout": f"import model -o {{out}} {MAHOUT_FILES}",
    "seqdirectory": "mahout seqdirectory -i tree -o {out} -ow",
    "seq2sparse": "mahout seq2sparse -i seq -o {out} -ow",
    "mahout split": "mahout split -i seq -mro {out} -rp 40 --seed 0 -ow",
    "mahout split sequential": "mahout split -i seq -tr {out} -te {out}-test -sp 40 -xm sequential -ow",
    "trainnb": "mahout trainnb -i vectors/tf-vectors -o {out} -li {out}-labels -ow",
    "trainnb with labels inside": "mahout trainnb -i vectors/tf-vectors -o {out} -li {out}/labels -ow",
    "testnb": "mahout testnb -i vectors/tf-vectors -m model -l labels -o {out} -ow",
}
REPLACE_NOTHING = {"compare", "demo", "explain", "inspect", "serve"}


def test_every_command_that_writes_is_tried():
    assert {line.split()[0] for line in WRITERS.values()} == set(COMMANDS) - REPLACE_NOTHING


@pytest.fixture(scope="module")
def inputs(sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "corpus.tsv").write_bytes(sample.read_bytes() * 20)
    for number, line in enumerate(sample.read_text("utf-8").splitlines()):
        label, text = line.split("\t")
        (folder / "tree" / label).mkdir(parents=True, exist_ok=True)
        (folder / "tree" / label / str(number)).write_text(text, "utf-8")
    with chdir(folder):
        for line in (
            "train corpus.tsv -o updatable --updatable --method multinomial --ngrams 1",
            "export updatable -o exported",
            "mahout seqdirectory -i tree -o seq",
            "mahout seq2sparse -i seq -o vectors",
            "mahout trainnb -i vectors/tf-vectors -o model -li labels",
        ):
            assert run(line.split()) == 0
    return folder


class Job:
    """A command whose outputs hold something old, and what they would hold if it finished."""

    def __init__(self, line, folder):
        self.folder, self.arguments = folder, [word.format(out=folder / "out") for word in line.split()]
        self.command = [sys.executable, "-m", "bayesmill", *self.arguments]
        assert run(self.arguments) == 0
        self.new = self.outputs()
        self.sizes = [path.stat().st_size for path in files_in(folder)]
        self.make_old()

    def make_old(self):
        for path in self.folder.glob(".*"):  # what a killed process left, which every reader skips
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        for files in self.new.values():
            for path in files:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(OLD)

    def outputs(self):
        """The files of each output, which is a file or a folder."""
        return {top: {path: gist(path) for path in files_in(top)} for top in self.folder.glob("[!.]*")}

    def assert_whole(self):
        found = self.outputs()
        assert found.keys() <= self.new.keys()
        for top, new in self.new.items():
            if top not in found:  # a folder takes two renames to replace, and between them the old one is aside
                (top_aside,) = self.folder.glob(".*/old")
                found[top] = {top / path.relative_to(top_aside): gist(path) for path in files_in(top_aside)}
            assert found[top] in (dict.fromkeys(new, OLD), new)


def files_in(top):
    return [path for path in (top, *top.rglob("*")) if path.is_file()]


def gist(path):
    content = path.read_bytes()
    if content.startswith(b"SEQ"):  # its sync marker is random
        return len(content)
    if content.startswith(b"PK"):  # a workbook records when it was made, and ends with this mark
        return content[-22:-18]
    return content


@pytest.fixture(params=WRITERS.values(), ids=WRITERS)
def job(request, inputs, tmp_path, monkeypatch):
    if request.param.startswith("embed"):
        pytest.importorskip("gensim")
    monkeypatch.chdir(inputs)
    return Job(request.param, tmp_path)


def test_a_kill_at_a_random_moment(job):
    draw = random.Random(job.arguments[0])
    for longest in 0.005, 0.2:
        with subprocess.Popen(job.command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None and not any(job.folder.glob(".*")):
                time.sleep(0.001)  # until it has begun to write, so that the moment is one that matters
            time.sleep(draw.uniform(0, longest))
            process.kill()
        job.assert_whole()
        job.make_old()


def test_the_moments_that_chance_would_miss(job, monkeypatch):
    """What a kill would leave just before each rename or removal."""

    def checked(change):
        return lambda *arguments, **options: job.assert_whole() or change(*arguments, **options)

    with monkeypatch.context() as patch:
        for name in "rename", "replace", "unlink", "rmdir":
            patch.setattr(os, name, checked(getattr(os, name)))
        assert run(job.arguments) == 0
    assert job.outputs() == job.new
    assert not any(job.folder.glob(".*"))


@pytest.mark.linux
def test_a_disk_that_fills_up(job):
    import resource

    old, room = job.outputs(), max(job.sizes) // 2

    def limit_files():  # writes past the limit fail as they do on a full disk, and this needs no root
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    result = subprocess.run(job.command, capture_output=True, encoding="utf-8", preexec_fn=limit_files)
    assert (result.returncode, "Traceback" in result.stderr) == (2, False), result.stderr
    assert "File too large" in result.stderr
    assert ".bayesmill-" not in result.stderr  # the message names the output, not its hidden stand-in
    assert job.outputs() == old
    assert not any(job.folder.glob(".*"))


@pytest.mark.linux
def test_a_split_replaces_neither_file_unless_both_can_be_written(inputs, tmp_path):
    paths = tmp_path / "train.xlsx", tmp_path / "test.tsv"  # a workbook is written only as it closes
    paths[1].write_bytes(OLD)
    paths[0].symlink_to("/dev/full")
    command = [
        sys.executable,
        "-m",
        "bayesmill",
        "split",
        inputs / "corpus.tsv",
        "--train",
        paths[0],
        "--test",
        paths[1],
    ]
    assert subprocess.run(command, capture_output=True).returncode == 2
    assert paths[1].read_bytes() == OLD
