"""Models that releases saved. Each must open, whole, for ever: add files to released/, and never replace one."""

import json
from pathlib import Path

import pytest

from bayesmill import Classifier
from bayesmill.model.rounded import MOST_ERROR

RELEASED = Path(__file__).with_name("released")
ANSWERS = json.loads((RELEASED / "answers.json").read_text("utf-8"))


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*.safetensors")), ids=lambda path: path.stem)
def test_it_predicts_and_explains_as_it_did(path):
    classifier = Classifier.load(path)
    for text, (label, probability, feature) in ANSWERS[path.stem].items():
        exact = sorted(classifier.predict_proba([text])[0], reverse=True)
        assert (exact[: len(label)] if isinstance(label, list) else exact[0]) == pytest.approx(probability, abs=1e-6)
        error = MOST_ERROR if len(exact) > 128 else 1e-6
        assert classifier.classify(text) == (label, pytest.approx(probability, abs=error))
        assert classifier.explain(text).contributions[0].feature == feature


@pytest.mark.parametrize("name", ["1-auto-updatable", "2-auto-updatable"])
def test_its_counts_still_add_to_new_ones(name):
    classifier = Classifier.load(RELEASED / f"{name}.safetensors")
    before = classifier.inspect()
    after = classifier.partial_fit(["央行宣布降息"], ["财经"]).inspect()
    assert (after["documents"], after["features"]) == (before["documents"] + 1, before["features"])


def test_the_counts_of_several_labels_still_add_to_new_ones():
    classifier = Classifier.load(RELEASED / "2-auto-multi-label-updatable.safetensors")
    assert classifier.partial_fit(["银行 芯片"], [["财经", "科技"]]).inspect()["documents"] == 151
    assert classifier.classify("比赛").labels == ["体育"]


def test_what_a_model_remembers_is_still_there():
    assert Classifier.load(RELEASED / "2-auto-columns.safetensors").model_.schema.text_columns == ("title", "body")
    assert Classifier.load(RELEASED / "2-auto-tuned.safetensors").classify("§").label is None  # by its threshold


def test_word_vectors_still_lend_to_unseen_words():
    for name in "1-auto-vectors", "1-embedding":
        strongest = Classifier.load(RELEASED / f"{name}.safetensors").explain("排球").contributions[0]
        assert (strongest.feature, strongest.borrowed_from) == ("排球", "冠军")
    assert Classifier.load(RELEASED / "2-embedding.safetensors").explain("排球").contributions[0].borrowed_from
    assert Classifier.load(RELEASED / "2-auto-vectors.safetensors").classify("贷款").label == "财经"


def test_two_still_merge_and_update_with_a_note(cli, tmp_path):
    first, second = (RELEASED / f"1-auto-updatable{suffix}.safetensors" for suffix in ("", "-other"))
    (tmp_path / "other.tsv").write_text(
        "财经\t银行 加息\n科技\t手机 芯片\n体育\t足球 比赛\n", "utf-8"
    )  # as in the second
    merged = cli("merge", first, second, "-o", tmp_path / "merged")
    updated = cli("update", first, tmp_path / "other.tsv", "-o", tmp_path / "updated")
    assert [result.stderr.count("Training it again would learn more") for result in (merged, updated)] == [2, 1]
    models = [Classifier.load(tmp_path / name) for name in ("merged", "updated")]
    assert models[0].inspect()["documents"] == Classifier.load(first).inspect()["documents"] + 3
    assert models[0].classify("芯片") == models[1].classify("芯片")
    assert models[0].classify("芯片").label == "科技"
