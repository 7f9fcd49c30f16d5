import json
import random
from dataclasses import replace

import numpy as np
import pytest
from safetensors import safe_open

from bayesmill import BayesmillError, Classifier, tensors
from bayesmill.corpus.records.batch import Batch, Strings
from bayesmill.model.compaction import compact_model
from bayesmill.model.file import FORMAT_VERSION, load_model, model_from_bytes, model_pieces
from bayesmill.model.schema import Schema
from bayesmill.model.training import merge_models, update_model

TEXTS = ["央行降息 my secret sentence here", "国足夺冠 goal", "股市 bank", "篮球 match goal"]
LABELS = ["财经", "体育", "财经", "体育"]


@pytest.fixture(scope="module")
def content():
    return b"".join(model_pieces(Classifier(updatable=True).fit(TEXTS, LABELS).model_))


@pytest.mark.parametrize("method", ["auto", "multinomial", "bernoulli", "complement"])
def test_saving_and_loading_change_nothing(tmp_path, method):
    classifier = Classifier(method=method, stop_words="en").fit(TEXTS, LABELS)
    classifier.save(tmp_path / "model")
    assert np.array_equal(Classifier.load(tmp_path / "model").predict_proba(TEXTS), classifier.predict_proba(TEXTS))
    assert b"".join(model_pieces(load_model(str(tmp_path / "model")))) == (tmp_path / "model").read_bytes()


def test_the_safetensors_library_reads_the_file(tmp_path, content):
    (tmp_path / "model").write_bytes(content)
    with safe_open(tmp_path / "model", "numpy") as file:
        assert json.loads(file.metadata()["bayesmill"])["labels"] == ["体育", "财经"]
        assert np.array_equal(file.get_tensor("values"), load_model(str(tmp_path / "model")).weights.values)


def test_the_schema_outlasts_saving_updating_merging_and_compacting(content):
    plain, schema = model_from_bytes(content, "model"), Schema(("title", "body"), "topic", (("体育", "Sport"),))
    model = model_from_bytes(b"".join(model_pieces(replace(plain, schema=schema))), "model")
    updated = update_model(model, "model", lambda plan: plain.counts)
    derived = model, updated, merge_models([plain, model], "ab"), compact_model(model, 10**6)
    assert (plain.schema, {each.schema for each in derived}) == (Schema(), {schema})


def test_only_an_updatable_model_holds_counts_or_text(content):
    default = b"".join(model_pieces(Classifier().fit(TEXTS, LABELS).model_))
    assert b"my secret sentence" in content
    assert b"my secret sentence" not in default
    assert not any(name.startswith("counts") for name in tensors.unpack(default)[1])


@pytest.mark.parametrize("foreign", [b"", b"label\ttext\n" * 9, b"\x80\x04\x95pickle", b"\x02\0\0\0\0\0\0\0{}"])
def test_a_foreign_file_is_named(tmp_path, foreign):
    (tmp_path / "other").write_bytes(foreign)
    with pytest.raises(BayesmillError, match="other is not a bayesmill model"):
        Classifier.load(tmp_path / "other")


def test_a_newer_file_asks_for_an_upgrade():
    with pytest.raises(BayesmillError, match="upgrade"):
        model_from_bytes(b"".join(tensors.pack({"format": FORMAT_VERSION + 1}, {})), "new.model")


def test_any_cut_and_any_flipped_bit_is_noticed(content):
    for place in range(len(content)):
        for damaged in (
            content[:place],
            content[:place] + bytes([content[place] ^ 1 << place % 8]) + content[place + 1 :],
        ):
            with pytest.raises(BayesmillError, match="truncated or damaged"):
                model_from_bytes(damaged, "model")


def test_a_forged_file_with_a_right_checksum_is_refused_or_safe(content):
    draw, refused = random.Random(0), 0
    for _ in range(600):
        description, arrays = tensors.unpack(content)
        name = draw.choice([name for name, array in arrays.items() if array.size])
        array = arrays[name].copy()
        array.view(np.uint8)[draw.randrange(array.nbytes)] = draw.randrange(256)
        arrays[name] = draw.choice([array, array, array[:-1], array.view(np.uint8), array.reshape(1, -1)])
        try:
            model = model_from_bytes(b"".join(tensors.pack(description, arrays)), "model")
        except BayesmillError:
            refused += 1
            continue
        assert set(model.rank(Batch(Strings.of(TEXTS)))[0].ravel()) <= {0, 1}
    assert 300 < refused < 600
