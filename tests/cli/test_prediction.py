import json

import pytest

from bayesmill import Classifier

TEXT = "央行下调贷款利率"


def rows(result):
    return [line.split("\t") for line in result.stdout.splitlines()]


def test_one_text_gets_one_answer_through_every_door(cli, model, tmp_path):
    (tmp_path / "texts.tsv").write_text(f"a\t{TEXT}\nb\t\n", encoding="utf-8")
    label, probability = Classifier.load(model).classify(TEXT)
    answer = [label, f"{probability:.6f}"]
    assert rows(cli("predict", model, "--text", TEXT)) == [["1", *answer]]
    assert rows(cli("predict", model, input=TEXT + "\n")) == [["1", *answer]]
    first, empty = rows(cli("predict", model, tmp_path / "texts.tsv"))
    assert (first, empty[0], empty[2]) == (["a", *answer], "b", "0.200000")


def test_top_k_and_min_probability(cli, model):
    sure, unsure = rows(cli("predict", model, "--text", TEXT, "--text", "", "--top-k", 99, "--min-probability", 0.5))
    assert (sure[1], unsure[1], len(sure)) == ("财经", "", 11)
    assert all(sure[3::2] + unsure[3::2])
    assert sum(map(float, sure[2::2])) == pytest.approx(1, abs=1e-5)
    assert "--top-k" in cli("predict", model, "--text", TEXT, "--top-k", 0, status=2).stderr


def test_records_keep_their_order_across_threads(cli, model, tmp_path):
    (tmp_path / "many.txt").write_text(f"{TEXT}\n球队赢得了比赛\n" * 250_000, encoding="utf-8")
    found = rows(cli("predict", model, tmp_path / "many.txt", "--jobs", 4))
    assert [row[:2] for row in found] == [[str(n + 1), "体育" if n % 2 else "财经"] for n in range(500_000)]


def test_explain_and_inspect(cli, model):
    found = json.loads(cli("explain", model, "--text", TEXT, "--json").stdout)
    assert found["baseline"] + sum(entry["weight"] for entry in found["contributions"]) == pytest.approx(found["score"])
    shown = cli("explain", model, "--text", TEXT).stdout
    assert "For 财经" in shown
    assert found["contributions"][0]["feature"] in shown
    assert "财经   50" in cli("inspect", model).stdout
