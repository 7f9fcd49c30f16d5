import gzip
import json
import random

import pytest


def write(path, lines):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.compress(b"".join(lines), 1) if path.suffix == ".gz" else b"".join(lines))
    return path


@pytest.mark.parametrize("options", [(), ("--method", "complement", "--weighting", "tfidf", "--max-cells", 200_000)])
def test_row_order_files_and_threads_change_no_byte(cli, data, tmp_path, options):
    corpus = data / "corpora/20news/train.tsv"
    lines = corpus.read_bytes().split(b"\n")[:-1]
    lines = [line + b"\n" for line in random.Random(0).sample(lines, len(lines))]
    for number, part in enumerate((lines[:10], lines[10:4000], lines[4000:])):
        write(tmp_path / "job" / f"part-{number}{'.gz' * (number == 1)}", part)
    cli("train", corpus, "-o", tmp_path / "one", "--jobs", 1, *options)
    cli("train", tmp_path / "job", "-o", tmp_path / "many", "--jobs", 5, *options)
    with write(tmp_path / "shuffled", lines).open("rb") as shuffled:
        cli("train", "-", "-o", tmp_path / "piped", *options, stdin=shuffled)
    assert (tmp_path / "one").read_bytes() == (tmp_path / "many").read_bytes() == (tmp_path / "piped").read_bytes()


@pytest.mark.parametrize("options", [(), ("--method", "bernoulli", "--min-count", 2), ("--max-cells", 2000)])
def test_update_and_merge_give_the_file_that_training_on_everything_does(cli, sample, tmp_path, options):
    lines = sorted(sample.read_bytes().splitlines(keepends=True))  # so that the second part brings new labels
    for name, part in {"all": lines, "old": lines[:120], "new": lines[120:]}.items():
        cli("train", write(tmp_path / f"{name}.tsv", part), "-o", tmp_path / name, "--updatable", *options)
    cli("merge", tmp_path / "new", tmp_path / "old", "-o", tmp_path / "merged")
    cli("update", tmp_path / "old", tmp_path / "new.tsv", "-o", tmp_path / "old")
    assert (tmp_path / "all").read_bytes() == (tmp_path / "merged").read_bytes() == (tmp_path / "old").read_bytes()


def test_update_and_merge_on_a_corpus_larger_than_the_tuning_sample(cli, data, tmp_path):
    lines = sorted(line + b"\n" for line in (data / "corpora/sogou/train.tsv").read_bytes().split(b"\n")[:-1])
    for name, part in {"all": lines, "old": lines[:7000], "new": lines[7000:]}.items():
        cli("train", write(tmp_path / f"{name}.tsv", part), "-o", tmp_path / name, "--updatable")
    cli("merge", tmp_path / "new", tmp_path / "old", "-o", tmp_path / "merged")
    cli("update", tmp_path / "old", tmp_path / "new.tsv", "-o", tmp_path / "old")
    assert (tmp_path / "all").read_bytes() == (tmp_path / "merged").read_bytes() == (tmp_path / "old").read_bytes()


def test_what_cannot_be_added_up_is_refused_and_the_old_model_stays(cli, sample, model, tmp_path):
    cli("train", sample, "-o", tmp_path / "a", "--updatable")
    cli("train", sample, "-o", tmp_path / "b", "--updatable", "--ngrams", 1)
    before, bad = (tmp_path / "a").read_bytes(), write(tmp_path / "bad.tsv", [b"x\tfine\n", b"x\t\xff\n"])
    assert "--updatable" in cli("update", model, sample, "-o", tmp_path / "a", status=2).stderr
    assert "--updatable" in cli("merge", tmp_path / "a", model, "-o", tmp_path / "a", status=2).stderr
    assert "differ in --ngrams" in cli("merge", tmp_path / "a", tmp_path / "b", "-o", tmp_path / "a", status=2).stderr
    assert "bad.tsv" in cli("update", tmp_path / "a", bad, "-o", tmp_path / "a", status=2).stderr
    assert (tmp_path / "a").read_bytes() == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b", "bad.tsv"]


def test_training_reports_its_estimate_and_a_budget_that_bites(cli, sample, tmp_path):
    result = cli("train", sample, "-o", tmp_path / "model", "--max-cells", 3000)
    assert result.stdout == ""
    assert "Held-out accuracy estimate" in result.stderr
    assert "fewer than 2 documents" in result.stderr
    facts = json.loads(cli("inspect", tmp_path / "model", "--json").stdout)
    assert (facts["documents"], len(facts["labels"])) == (250, 5)
    assert 0 < facts["features"] <= facts["cells"] <= 3000


def test_a_model_is_never_written_over_its_own_corpus(cli, sample, tmp_path):
    corpus = write(tmp_path / "corpus.tsv", [sample.read_bytes()])
    assert "is also an input" in cli("train", corpus, "-o", corpus, status=2).stderr
    assert corpus.read_bytes() == sample.read_bytes()


def test_a_50_mb_document(cli, tmp_path):
    corpus = write(tmp_path / "long.tsv", [b"long\t" + "足球 match ".encode() * 4_000_000 + b"\n", b"short\tbank\n"])
    cli("train", corpus, "-o", tmp_path / "model")
    assert [line.split("\t")[1] for line in cli("predict", tmp_path / "model", corpus).stdout.splitlines()] == [
        "long",
        "short",
    ]
