"""Files whose checksum is right and whose contents are not."""

import math
from pathlib import Path

import numpy as np
import pytest

from bayesmill import BayesmillError, Classifier, tensors
from bayesmill.model.file import model_from_bytes, model_pieces

TEXTS = ["央行降息 bank rates", "国足夺冠 goal", "股市 bank", "篮球 match goal"]
LABELS = ["财经", "体育", "财经", "体育"]
RELEASED = Path(__file__).with_name("released") / "1-auto-updatable.safetensors"


@pytest.fixture(scope="module")
def content():
    return b"".join(model_pieces(Classifier(updatable=True).fit(TEXTS, LABELS).model_))


def forged(content, path, change):
    """`path` is an array's name, or keys into the description. `change` is the new value, or makes it from the old."""
    description, arrays = tensors.unpack(content)
    *keys, last = path if isinstance(path, tuple) else [path]
    holder = description if isinstance(path, tuple) else arrays
    for key in keys:
        holder = holder[key]
    holder[last] = change(holder[last]) if callable(change) else change
    return b"".join(tensors.pack(description, arrays))


def last_is(value):
    return lambda array: np.append(array[:-1], array.dtype.type(value))


FORGERIES = [
    *((name, last_is(bad)) for name in ("values", "bias", "floor", "scale") for bad in (math.nan, math.inf)),
    ("mixing", np.full(4, math.nan)),
    *((name, np.flip) for name in ("keys", "sketch", "counts.keys", "counts.sketch")),
    *((name, np.zeros_like) for name in ("joined_names", "counts.class_weight", "counts.documents")),
    *((name, np.negative) for name in ("class_documents", "counts.mass")),
    *((name, lambda array: array + 9) for name in ("counts.class_documents", "counts.documents")),
    (("format",), 0),
    (("labels",), ["a", "a"]),
    (("labels",), "ab"),
    (("labels",), lambda labels: labels[::-1]),
    (("label_type",), "list"),
    (("analyzer", "stop_words"), [1]),
    (("analyzer", "ngrams"), 99),
    (("settings",), {}),
    (("settings", "method"), "os"),
    (("settings", "min_count"), None),
    (("settings", "max_df"), math.nan),
    (("settings", "alpha"), "1"),
    (("weights", "damping"), math.nan),
    (("weights", "damping"), -1),
    (("weights", "norm", "p"), math.nan),
    (("weights", "norm", "floor"), -64),
    (("weights", "weighting", "tf"), 1 << 70),
    (("weights", "findings", "estimated_accuracy"), math.nan),
    (("weights", "findings", "budget_threshold"), "many"),
]


@pytest.mark.parametrize(("path", "change"), FORGERIES, ids=[str(path) for path, _ in FORGERIES])
def test_it_is_refused_in_either_format(content, path, change):
    for original in content, RELEASED.read_bytes():
        with pytest.raises(BayesmillError, match="model is truncated or damaged"):
            model_from_bytes(forged(original, path, change), "model")


@pytest.mark.parametrize("name", ["classes", "counts.classes"])
def test_a_row_with_a_class_twice_is_refused(name):
    classifier = Classifier(method="multinomial", updatable=True).fit(["a b", "a c"], ["x", "y"])
    with pytest.raises(BayesmillError, match="out of order"):
        model_from_bytes(forged(b"".join(model_pieces(classifier.model_)), name, np.zeros_like), "model")


@pytest.mark.parametrize(
    "command",
    [
        "predict {model} {corpus}",
        "evaluate {model} {corpus}",
        "explain {model} --text goal",
        "inspect {model}",
        "update {model} {corpus} -o {out}",
        "merge {model} {model} -o {out}",
        "compact {model} -o {out}",
        "export {model} -o {out}",
        "serve {model} --port 0",
    ],
)
def test_every_command_gives_the_usual_error(content, command, cli, tmp_path):
    paths = {name: tmp_path / name for name in ("model", "corpus", "out")}
    paths["model"].write_bytes(forged(content, "values", last_is(math.nan)))
    paths["corpus"].write_text("体育\tgoal\n", "utf-8")
    result = cli(*(word.format(**paths) for word in command.split()), status=2, timeout=120)
    assert "is truncated or damaged (a weight is not a finite number)" in result.stderr
    assert not paths["out"].exists()


@pytest.mark.parametrize(
    ("path", "change"),
    [
        *(("cutoffs", last_is(bad)) for bad in (math.nan, -0.1, 1.1)),
        ("cutoffs", np.full(3, 0.5)),
        ("cutoffs", np.empty(0)),
        *((("multi_label_documents",), bad) for bad in (0, 1, "4", 1 << 70)),
    ],
)
def test_a_multi_label_model_is_checked_too(path, change):
    classifier = Classifier(method="multinomial", updatable=True).fit(TEXTS, [["a", "b"], ["a"], [], ["b"]])
    content = b"".join(model_pieces(classifier.model_))
    assert model_from_bytes(content, "m").documents == 4
    with pytest.raises(BayesmillError, match="damaged"):
        model_from_bytes(forged(content, path, change), "m")
