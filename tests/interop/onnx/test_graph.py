"""The graph against the kernels, on any text. The weights are random, so that every misread feature shows."""

import itertools
import math
import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bayesmill.corpus.records.batch import Batch, Strings
from bayesmill.counts.sparse import SparseMatrix
from bayesmill.features import Norm, Weighting
from bayesmill.features.weighting import BINARY, COUNT, LOGARITHM, SQUARE_ROOT
from bayesmill.methods.weights import Bend, Weights, WeightTable
from bayesmill.model import Model
from bayesmill.text import Analyzer
from bayesmill.text.stretches import Stretch

CLASSES = 9
PARTS = [
    *"aZb09 _-.,'\t\n\0\x1f\x08\x7féÉßİΣςяǖΐ中国國丂龦𠀀𐐀あガｶﾞ한ㅠก่ัहिन्दी，。ＡＢ１①½㎒ﷺ😀≠…",
    *"\u2028\u3000\u00a0\u00ad\u200d\ufe0f\ufffd\u0301\u0323\u0302\u0334\u05b0\U0010ffff",
    *(" ", " the ", "the end ", "哈", "哈哈", "我们", "们的", "2024 ", "3.5% ", "abcdefg7 ", "abcdefgh7 ", "lǜ "),
    *("Internationalisation", "достопримечательность", "abcdefg中", "word " * 20, "\u0301" * 8),
]
TEXT = st.lists(st.sampled_from(PARTS) | st.characters(codec="utf-8"), max_size=30).map("".join)
STOP_WORDS = "the", "the end", "哈哈", "哈哈哈中", "我们", "们的", "ＡＢ", "…"
AUTO = {"weighting": Weighting(LOGARITHM, early=True), "norm": Norm(2.0, 3.0, unknown=4.0), "damping": 0.1}
READINGS = {
    "auto": (Analyzer(ngrams=2, punctuation=True, variants="國国"), {**AUTO, "ngrams": 4, "cut_below": 9}),
    "characters": (Analyzer(ngrams=3, word_ngrams=False), {"weighting": Weighting(COUNT, unit_length=True)}),
    "whitespace": (Analyzer("whitespace", 2, variants="國国"), {**AUTO, "cut_below": 256}),
    "filters": (Analyzer(ngrams=2, punctuation=True, stop_words=STOP_WORDS, drop_numbers=True, min_length=2), AUTO),
    "whitespace filters": (Analyzer("whitespace", stop_words=("the",), drop_numbers=True), {}),
}


def random_model(analyzer, texts, known=0.8, seed=0, **fields):
    """Knows a share of the texts' features and pieces, with rows of any length."""
    draw = np.random.default_rng(seed)

    def weights_of(keys):
        lengths = draw.choice([0, 1, 2, 4, CLASSES], len(keys))
        classes = np.nonzero(draw.random((len(keys), CLASSES)).argsort() < lengths[:, None])[1]
        matrix = SparseMatrix(np.append(0, np.cumsum(lengths)), classes, draw.normal(0, 0.3, len(classes)))
        table = WeightTable(keys, Strings.of([""] * len(keys)), draw.integers(1, 8, len(keys)), matrix)
        return replace(Weights.build(table, draw.normal(size=CLASSES), weighting=Weighting()), **fields)

    strings = Strings.of(texts)
    empty = Model(analyzer, weights_of(np.empty(0, np.uint64)), tuple("abcdefghi"), np.ones(CLASSES, np.int64), {})
    run, out = empty.pipeline.score(strings, Stretch.whole(strings))
    pieces = out.pieces.keys[: out.pieces.starts[-1] if fields.get("cut_below") else 0]
    keys = np.unique(np.concatenate([run.bags.keys[: run.bags.starts[-1]], pieces]))
    return replace(empty, weights=weights_of(keys[draw.random(len(keys)) < known]))


def random_texts(count, parts=PARTS, longest=30):
    draw = random.Random(0)
    return ["".join(draw.choices(parts, k=draw.randint(0, longest))) for _ in range(count)]


@pytest.mark.parametrize("reading", READINGS)
def test_any_text_is_read_as_the_kernels_read_it(exported, reading):
    analyzer, fields = READINGS[reading]
    seen = random_texts(2000) + random_texts(1000, longest=3)
    both = exported(random_model(analyzer, seen, **fields))
    for texts in seen, [], [""], ["", "a", ""], ["\u0301"], ["a", "\u0301b"], ["ASCII only, The End 12"]:
        both.check(texts)
    settings(max_examples=100)(given(st.lists(TEXT, max_size=4))(lambda texts: both.check(texts)))()


@pytest.mark.parametrize("reading", ["auto", "whitespace"])
def test_every_code_point(exported, reading):
    """But for most of the planes that hold only Han characters, private ones or none."""
    codes = [*range(0xD800), *range(0xE000, 0x20000), *range(0x2F800, 0x2FA20), *range(0xE0000, 0xE0200)]
    codes += range(0x20000, 0x110000, 251)
    texts = [" ".join(f"a{chr(code)}" for code in codes[at : at + 16]) for at in range(0, len(codes), 16)]
    exported(random_model(replace(READINGS[reading][0], ngrams=1), texts, known=1)).check(texts)


@pytest.mark.parametrize(
    ("reading", "texts"),
    [
        ("auto", random_texts(300, ["a", *"\u0301\u0302\u0323\u0334\u05b0\u0e48" * 4, "\u0903"], 40)),
        ("auto", random_texts(500, ["ǖ", "ΐ", "ǖǘǚ", "ǜǖǘǚǖ", " ", "ab"], 12)),
        ("auto", [f"{'x' * size}{tail}" for size in range(50) for tail in ("", "é", "ह", "𐐀", "𐐀y")]),
        ("filters", [*random_texts(300, "哈哈哈中我们的"), "哈" * 10_001, "哈" * 10_000]),
    ],
    ids=["stacked marks", "more characters than bytes", "long words", "overlapping stop words"],
)
def test_steps_that_the_kernels_take_in_order(exported, reading, texts):
    analyzer, fields = READINGS[reading]
    exported(random_model(analyzer, texts, **fields)).check(texts)


@pytest.mark.parametrize(
    "fields",
    [
        {"weighting": Weighting(BINARY), "norm": Norm(0.0)},
        {"weighting": Weighting(SQUARE_ROOT), "norm": Norm(2.0, logarithmic=True)},
        {"norm": Norm(1.5, 2.0), "ngrams": 2, "cut_below": 9},
        {"norm": Norm(math.inf), "cutoffs": np.full(CLASSES, 0.4), "bend": Bend(-0.5, 0.3)},
        {"bend": Bend(0.2, 0.4)},
    ],
    ids=["binary", "logarithmic", "power", "multi-label", "bent"],
)
def test_every_term_of_the_formula(exported, fields):
    texts, draw = random_texts(300), np.random.default_rng(0)
    model = random_model(Analyzer(), texts, damping=0.2, **fields)
    sizes = {"importance": len(model.weights.keys), "base": len(model.weights.keys), "mixing": CLASSES**2}
    terms = {name: draw.random(size) for name, size in (sizes | {"floor": CLASSES, "scale": CLASSES}).items()}
    exported(replace(model, weights=replace(model.weights, **terms))).check(texts)


def test_a_model_without_features_gives_its_prior(exported):
    exported(random_model(Analyzer(), ["a b"], known=0, cut_below=9, **AUTO)).check(["a bc", ""])


@pytest.mark.parametrize("threshold", [1e-9, 0.45, math.inf])
def test_it_answers_where_the_model_does(exported, threshold):
    analyzer, fields = READINGS["auto"]
    texts, findings = random_texts(2000, longest=4), {"target_precision": 0.9, "min_probability": threshold}
    model = random_model(analyzer, texts, known=0.3, findings=findings, **fields)
    both, expected = exported(model), model.rank(Batch(Strings.of(texts))).answered(threshold)
    assert both.run(texts, "answered").tolist() == expected.tolist()
    assert (expected.any(), expected.all()) == (threshold < 1, False)
    assert float(both.session.get_modelmeta().custom_metadata_map["min_probability"]) == threshold


def test_wrong_inputs_fail_the_run(exported):
    session = exported(random_model(Analyzer(), ["a b c d"], known=1)).session

    def run(data, ends):
        return session.run(None, {"text": np.frombuffer(data, np.uint8), "ends": np.array(ends, np.int64)})

    for ends in [], [2], [7], [4, 3, 6], [-1, 6]:
        with pytest.raises(Exception, match="ends must rise to the number of bytes in text"):
            run("中文".encode(), ends)
    with pytest.raises(Exception, match="each text must be UTF-8"):
        run("中文".encode(), [2, 6])
    broken = b"\x80", b"\xff", b"\xe4\xb8", b"\xc0\x80", b"\xe0\x80\x80", b"\xf4\x90\x80\x80", b"\xc3\xa9\xa9"
    for data in map(b"".join, itertools.product((b"", b"a"), broken, (b"", b"b"))):
        with pytest.raises(Exception, match="each text must be UTF-8"):
            run(data, [len(data)])
