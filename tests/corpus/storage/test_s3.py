"""Against a real server on loopback. The cluster engines have their own tests."""

import glob
import gzip
import io
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import psutil
import pytest

from bayesmill import BayesmillError
from bayesmill.cli.app import run
from bayesmill.corpus import ReadOptions, open_corpus, storage
from bayesmill.corpus.storage import s3 as store
from bayesmill.corpus.storage.s3_settings import task_variables
from bayesmill.engines.folders import folder_aside
from benchmarks.harness.s3_server import READER

PLAIN = ("--method", "multinomial")
ROWS = [(("体育", "news")[row % 2], f"第{row}行 w{row % 977} " + "some words " * 9) for row in range(80_000)]
LINES = "".join(f"{label}\t{text}\n" for label, text in ROWS).encode()
FEW = b"a\tone two\nb\tthree four\n"


def ok(*arguments):
    assert run(list(map(str, arguments))) == 0


def records(*inputs):
    batches = open_corpus(inputs, ReadOptions(), labelled=True).batches()
    return [bytes(text) for batch in batches for text in batch.texts.views()]


@pytest.fixture
def requests(monkeypatch):
    """The length of each range that is asked for."""
    lengths, ranges = [], store.ranges

    def watched(url, known):
        size, fetch = ranges(url, known)
        return size, lambda offset, length: lengths.append(length) or fetch(offset, length)

    monkeypatch.setattr(store, "ranges", watched)
    return lengths


def test_models_and_predictions_are_those_of_local_files(s3, tmp_path):
    name = "数据 1+1=2, 100% #?.tsv"
    (local := tmp_path / "train.tsv").write_bytes(LINES)
    source, model = s3.write(name, LINES), f"{s3.url}/model".replace("s3:", "s3a:")
    for train, path, output in (source, model, f"{s3.url}/out.tsv.gz"), (local, tmp_path / "model", tmp_path / "out"):
        ok("train", train, "-o", path, *PLAIN, "--updatable")
        ok("update", path, train, "-o", path)
        ok("predict", path, train, "-o", output)

    assert s3.read("model") == (tmp_path / "model").read_bytes()
    assert gzip.decompress(s3.read("out.tsv.gz")) == (tmp_path / "out").read_bytes()
    assert s3.names() == ["model", "out.tsv.gz", name]


@pytest.mark.parametrize("kind", ["tsv", "tsv.gz", "parquet"])
def test_a_file_is_read_in_a_few_ranges_and_never_whole(s3, requests, kind):
    table = io.BytesIO()
    pd.DataFrame(ROWS, columns=["label", "text"]).to_parquet(table, row_group_size=20_000, compression=None)
    content = {"tsv": LINES, "tsv.gz": gzip.compress(LINES, 0), "parquet": table.getvalue()}[kind]
    assert records(s3.write(f"train.{kind}", content)) == [text.encode() for _, text in ROWS]
    assert max(requests) < 0.6 * len(content)
    assert sum(requests) < 1.6 * len(content)
    assert len(requests) < 50


def test_a_listing_of_several_pages(s3):
    texts = [b"text %04d" % number for number in range(1100)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda text: s3.write(f"tree/one/{text.decode()}.txt", text), texts))
    s3.write("tree/two/last.txt", b"last")
    assert records(f"{s3.url}/tree/") == [*texts, b"last"]
    assert len(storage.matches(f"{s3.url}/tree/o*/*.txt")) == 1100


def test_globs_match_as_on_disk(s3, tmp_path):
    for name in "a.tsv", "b.csv", "d=1/a.tsv", "d=2/b.tsv", "d=2/deep/a.tsv":
        s3.write(name, FEW)
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    for pattern in "*.tsv", "*/a.tsv", "d=[12]/?.tsv", "**/a.tsv", "d=*", "d=2/**/*", "none/*", "a.tsv/*":
        local = glob.glob(pattern, root_dir=tmp_path, recursive=True)  # noqa: PTH207
        assert storage.matches(f"{s3.url}/{pattern}") == sorted(f"{s3.url}/{name}" for name in local), pattern
    assert storage.matches(f"{s3.url}/{{a,b,c}}.?sv") == [f"{s3.url}/a.tsv", f"{s3.url}/b.csv"]


def test_a_failure_leaves_the_old_object(s3, tmp_path):
    s3.write("out", b"old")
    with pytest.raises(KeyboardInterrupt), storage.write_aside(f"{s3.url}/out") as file:  # noqa: PT012
        file.write(LINES * 2)
        raise KeyboardInterrupt
    assert (s3.names(), s3.read("out")) == (["out"], b"old")


@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_kill_during_the_upload_leaves_no_partial_object(s3, stop):
    size, url = 120 << 20, s3.write("out", b"old")
    script = f"""
from bayesmill.corpus import write_aside
with write_aside({url!r}) as file:
    file.write(bytes({size}))
    print(flush=True)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as writer:
        writer.stdout.readline()
        before = server_bytes()
        while server_bytes() < before + (20 << 20):
            assert writer.poll() is None
            time.sleep(0.01)
        writer.send_signal(signal.Signals[stop])
    assert s3.names() == ["out"]
    assert storage.status(url).size == (3 if stop == "SIGKILL" else size)


def server_bytes():
    """What the server, a child of this process, has stored."""
    server = next(child for child in psutil.Process().children() if child.name() == "weed")
    return sum(path.stat().st_size for path in Path(server.cwd()).glob("*.dat"))


def test_an_update_is_refused_if_the_object_was_replaced_meanwhile(s3):
    url = s3.write("model", b"old")
    with pytest.raises(BayesmillError, match="another command"), storage.write_aside(url, revising=True):
        s3.write("model", b"new")
    assert s3.read("model") == b"new"


def test_a_folder_has_its_mark_only_while_it_is_complete(s3, monkeypatch):
    for name in "part-00000", "part-00007", "_SUCCESS":
        s3.write(f"out/{name}", b"old")
    seen, copy = [], store.copy

    def watched(url, target):
        seen.append([name for name in s3.names() if name.startswith("out/")])
        copy(url, target)

    monkeypatch.setattr(store, "copy", watched)
    with folder_aside(f"{s3.url}/out/") as folder:
        for name in "_SUCCESS", "part-00000", "part-00001":
            s3.write(f"{folder.removeprefix(s3.url + '/')}/{name}", b"new")
    assert not any("out/_SUCCESS" in names for names in seen)
    assert seen[-1] == ["out/part-00000", "out/part-00001"]
    assert {name: s3.read(name) for name in s3.names()} == dict.fromkeys(["out/_SUCCESS", *seen[-1]], b"new")


def test_mahouts_steps_give_the_local_files(s3, tmp_path):
    for number, (label, text) in enumerate(ROWS[:6]):
        s3.write(f"texts/{label}/{number}", text.encode())
    for root in s3.url, s3.url, tmp_path:
        ok("mahout", "seqdirectory", "-i", f"{s3.url}/texts", "-o", f"{root}/seq", "-ow")
        ok("mahout", "seq2sparse", "-i", f"{root}/seq", "-o", f"{root}/vectors", "-ow")
    local = sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*") if path.is_file())
    assert [name for name in s3.names() if not name.startswith("texts/")] == local


def test_an_input_is_not_replaced_under_the_other_scheme(s3, capsys):
    source = s3.write("a.tsv", FEW)
    assert run(["prepare", source, "-o", source.replace("s3:", "s3a:")]) == 2
    assert "is also an input" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("url", "variables", "advice"),
    [
        ("{url}/none.tsv", {}, "no such file or folder"),
        ("{url}//a.tsv", {}, "two slashes"),
        ("{url}/a.tsv", {"AWS_SECRET_ACCESS_KEY": "wrong/secret"}, "check AWS_ACCESS_KEY_ID"),
        ("s3://key:wrong/secret@corpora/a.tsv", {}, "keys in AWS_ACCESS_KEY_ID"),
        ("oss://key:wrong/secret@corpora/a.tsv", {}, "start it with s3://, and set AWS_ENDPOINT_URL"),
    ],
)
def test_mistakes_get_advice_and_no_key_is_shown(s3, cli, url, variables, advice):
    s3.write("a.tsv", FEW)
    said = cli("words", url.format(url=s3.url), status=2, env=os.environ | variables).stderr
    assert advice in said
    assert "wrong/secret" not in said
    assert os.environ["AWS_SECRET_ACCESS_KEY"] not in said


def test_reading_needs_no_right_to_write_and_writing_without_it_is_refused_at_once(s3, cli):
    source, variables = s3.write("a.tsv", FEW), os.environ | {"AWS_ACCESS_KEY_ID": READER}
    assert "three" in cli("prepare", source, env=variables).stdout
    said = cli("train", source, "-o", f"{s3.url}/model", env=variables, status=2).stderr
    assert said.startswith(f"bayesmill: cannot write {s3.url}/model: ")


def test_keys_from_a_profile_reach_the_store_and_tasks(s3, s3_variables, cli, tmp_path, monkeypatch):
    keys = {name: s3_variables[name] for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")}
    (tmp_path / "keys").write_text("[work]\n" + "".join(f"{name.lower()} = {key}\n" for name, key in keys.items()))
    for name in keys:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "keys"))
    monkeypatch.setenv("AWS_PROFILE", "work")
    assert "three" in cli("prepare", s3.write("a.tsv", FEW)).stdout
    assert keys.items() <= task_variables().items()


def test_s3a_follows_hadoops_configuration(s3, s3_variables, cli, tmp_path):
    """Its default puts the bucket in the host's name. libcurl takes any name under localhost for loopback."""
    settings = {
        "bucket.corpora.endpoint": s3_variables["AWS_ENDPOINT_URL_S3"].replace("http://127.0.0.1", "localhost"),
        "connection.ssl.enabled": "false",
        "access.key": s3_variables["AWS_ACCESS_KEY_ID"],
        "secret.key": s3_variables["AWS_SECRET_ACCESS_KEY"],
    }
    entries = "".join(f'<property name="fs.s3a.{name}" value="{value}"/>' for name, value in settings.items())
    (tmp_path / "core-site.xml").write_text(f"<configuration>{entries}</configuration>")
    variables = os.environ | {"HADOOP_CONF_DIR": str(tmp_path), "AWS_SECRET_ACCESS_KEY": "wrong"}
    assert "three" in cli("prepare", s3.write("a.tsv", FEW).replace("s3:", "s3a:"), env=variables).stdout
