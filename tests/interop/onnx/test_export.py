"""Trained models, through the command, Python and Java."""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest

from bayesmill import BayesmillError, Classifier
from bayesmill.api.models import export
from bayesmill.model.compaction import compact_model
from bayesmill.model.file import load_model
from bayesmill.text import Analyzer

ROOT = Path(__file__).parents[3]
RELEASED = ROOT / "tests/model/released"
ODD_TEXTS = ["", "ＣＡＲＤ 😀 ćard\0x", "这家餐廳的飯菜很難吃", "o\u0302\u0323 " + "достопримечательность" * 2]


def metadata(path):
    return {entry.key: json.loads(entry.value) for entry in onnx.load(path).metadata_props}


@pytest.fixture(scope="module")
def mixed(corpus):
    """Some English and Chinese texts with their labels, and others to predict."""
    parts = [(texts[::12], labels[::12]) for texts, labels in (corpus(n, "test") for n in ("banking77", "waimai"))]
    texts, labels = (english + chinese for english, chinese in zip(*parts, strict=True))
    return texts, labels, corpus("banking77", "train")[0][::50] + corpus("waimai", "train")[0][::50] + ODD_TEXTS


@pytest.fixture(scope="module")
def auto(mixed):
    return Classifier().fit(*mixed[:2])


@pytest.fixture
def small(here):
    Classifier(method="multinomial").fit(["a b", "c d"], [10, 9]).save("m.model")


def test_auto_and_its_compact_form(exported, auto, mixed):
    compact = compact_model(auto.model_, 200_000)
    assert len(compact.weights.keys) < len(auto.model_.weights.keys)
    for model in auto.model_, compact:
        exported(model).check(mixed[2])


@pytest.mark.parametrize(
    "options",
    [
        {"method": "multinomial", "stop_words": ("en", "zh"), "drop_numbers": True},
        {"method": "bernoulli", "tokenizer": "whitespace"},
        {"method": "complement", "weighting": "tfidf", "ngrams": 2},
    ],
    ids=lambda options: options["method"],
)
def test_the_textbook_methods(exported, mixed, options):
    exported(Classifier(**options).fit(*mixed[:2]).model_).check([*mixed[2], " ".join(mixed[2])])


@pytest.mark.parametrize("method", ["auto", "multinomial"])
def test_several_labels_follow_from_the_metadata(exported, mixed, here, method):
    texts, _, unseen = mixed
    classifier = Classifier(method=method).fit(texts, [[w for w in ("card", "my", "好") if w in t] for t in texts])
    classifier.export(here / "m.onnx")
    found, both = metadata("m.onnx"), exported(classifier.model_)
    both.check(unseen)
    given = [set(np.compress(row >= found["cutoffs"], found["labels"])) for row in both.run(unseen)]
    assert given == [set(labels) for labels in classifier.predict(unseen)]
    assert {len(labels) for labels in given} >= {0, 1, 2}


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*.safetensors")), ids=lambda path: path.stem)
def test_released_models_are_exported_unless_they_need_jieba(exported, path, here):
    model = load_model(str(path))
    if model.analyzer.needs_segmenter:
        with pytest.raises(BayesmillError, match=r"jieba.*ONNX's operators cannot do: train"):
            export(str(path), "m.onnx")
        assert not list(here.iterdir())
    else:
        exported(model).check(["央行宣布降息", "足球 比赛 手机 芯片", *ODD_TEXTS])


def test_the_name_chooses_the_format_unless_one_is_given(bayesmill, small):
    bayesmill("export m.model -o m.ONNX")
    bayesmill("export m.model -o m.bin --format onnx")
    bayesmill("export m.model -o text.onnx --format text")
    assert metadata("m.bin") == {"labels": ["10", "9"]}
    assert Path("m.ONNX").read_bytes() == Path("m.bin").read_bytes()
    assert Path("text.onnx").read_text().startswith("10\t__PRIOR__")
    bayesmill("export m.model -o m.ONNX")
    assert "is not an ONNX model, and would be lost" in bayesmill("export m.model -o text.onnx", fails=True)
    assert "is also an input" in bayesmill("export m.model -o m.model --format onnx", fails=True)
    with pytest.raises(BayesmillError, match="must be onnx or text, not 'pmml'"):
        export("m.model", "m.pmml", "pmml")


def test_a_table_names_its_text_columns(bayesmill, here):
    Path("t.csv").write_text("label,title,body\nx,a,b\ny,c,d\n")
    bayesmill("train t.csv -o m.model --method multinomial --text-column body --text-column title")
    bayesmill("export m.model -o m.onnx")
    assert metadata("m.onnx")["text_columns"] == ["body", "title"]


def test_refusals_say_why(bayesmill, small, monkeypatch):
    with pytest.raises(BayesmillError, match="cuts words as Lucene does"):
        export(replace(load_model("m.model"), analyzer=Analyzer("lucene")), "m.onnx")
    monkeypatch.setattr("bayesmill.interop.onnx.export.MOST_BYTES", 100)
    assert "too large for an ONNX file" in bayesmill("export m.model -o m.onnx", fails=True)
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert 'pip install ".[onnx]"' in bayesmill("export m.model -o m.onnx", fails=True)
    assert not Path("m.onnx").exists()


def test_the_manuals_java_program(auto, mixed, here):
    if not (shutil.which("mvn") and shutil.which("javac")):
        pytest.skip("install Maven and a JDK")
    jars = subprocess.check_output([ROOT / "scripts/cluster/jars", Path(__file__).with_name("pom.xml")], text=True)
    page = (ROOT / "docs/model-format.md").read_text("utf-8")
    Path("Classify.java").write_text(re.search(r"```java\n(.*?)```", page, re.DOTALL)[1], "utf-8")
    auto.export("m.onnx")
    texts = [re.sub("[\r\n]", " ", text) for text in mixed[2]]
    command = ["java", "-Dfile.encoding=UTF-8", "-cp", f"{jars.strip()}/*", "Classify.java", "m.onnx"]
    output = subprocess.check_output(command, input="\n".join(texts), encoding="utf-8")
    labels, probabilities = zip(*(line.split("\t") for line in output.splitlines()), strict=True)
    assert list(labels) == auto.predict(texts).tolist()
    np.testing.assert_allclose(np.array(probabilities, float), auto.predict_proba(texts).max(axis=1), atol=1e-5)
