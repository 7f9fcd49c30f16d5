"""The kernels against slow, obvious twins."""

import hashlib
import re
import unicodedata
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bayesmill.corpus.records.batch import Strings
from bayesmill.features import Extractor, Weighting
from bayesmill.text import Analyzer
from bayesmill.text.characters import GROWTH, characters
from bayesmill.text.stretches import Stretch

WORDS = Analyzer()
PIECES = [
    *"aZ09 _-.,'\t\n\r\0\x1f\x08éÉßİΣςя中国丂龦𠀀あガｶﾞ한ก่ัहिन्दी",
    *"，。ＡＢ１①😀\u2028\u3000\u00a0\u00ad\u200d\ufe0f\ufffd≠…",
    *("\u0301", "\u0323", "\u0302", "Internationalisation" * 2, " " * 70, "word " * 20, "中文" * 9),
    *("가", "한국어 배우기 " * 2, "\u11a8"),
]
texts = st.lists(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), max_size=4)


def tokens_of(analyzer, *strings):
    lines = [line for run in analyzer.token_texts(Strings.of(strings)) for line in run.tolist()]
    return [line.split(" ") if line else [] for line in lines]


def run_of(analyzer, strings):
    texts = Strings.of(strings)
    return Extractor.of(analyzer, Weighting()).run(texts, Stretch.whole(texts))


def composed(analyzer, text):
    return [unicodedata.normalize("NFC", token) for token in tokens_of(analyzer, text)[0]]


def slow_tokens(text, punctuation):
    text = re.sub("[\u00ad\u200d\ufe0f]", "", text)
    tokens, growing = [], None
    for character in unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold()):
        category, name = unicodedata.category(character)[0], unicodedata.name(character, "")
        if category == "M" or "JUNGSEONG" in name or "JONGSEONG" in name:
            if growing:
                tokens[-1] += character
        elif category in "LN" and not name.startswith(("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "THAI")):
            if growing != "word":
                tokens.append("")
            tokens[-1], growing = tokens[-1] + character, "word"
        elif category in "LN" or (punctuation and category in "PS" and character != "\ufffd"):
            tokens, growing = [*tokens, character], "other"
        else:
            growing = None
    return tokens


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我 不 喜欢", "我 不 喜 欢"),
        ("Hello, WORLD! I x_y", "hello world i x y"),
        ("ＧＤＰ增长７％，iPhone15发布", "gdp 增 长 7 iphone15 发 布"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        ("𠀀𠀁 𐐀𐐁", "𠀀 𠀁 𐐨𐐩"),
        ("한국어 ㅠㅠ", "한 국 어 ㅠ ㅠ"),
        ("ｶﾞラスと", "ガ ラ ス と"),
        ("สวัสดี", "ส วั ส ดี"),
        ("Straße STRASSE ΟΔΟΣ", "strasse strasse οδοσ"),
        ("co\u00adoperate\0\0\ufeff", "cooperate"),
        ("Việt Vie\u0323\u0302t Vie\u0302\u0323t Viê\u0323t", "việt việt việt việt"),
    ],
)
def test_worked_examples(text, expected):
    assert composed(WORDS, text) == expected.split()


@settings(max_examples=300)
@given(texts, st.booleans())
def test_the_scanner_agrees_with_unicodedata(strings, punctuation):
    found = tokens_of(Analyzer(punctuation=punctuation), *strings)
    assert found == [slow_tokens(text, punctuation) for text in strings]


def test_every_hangul_syllable_is_its_jamo():
    syllables = list(map(chr, range(0xAC00, 0xD7A4)))
    jamo = [unicodedata.normalize("NFD", syllable) for syllable in syllables]
    assert tokens_of(WORDS, "".join(syllables), " ".join(syllables)) == [jamo, jamo]
    assert WORDS.keys_of(Strings.of(syllables)).tolist() == WORDS.keys_of(Strings.of(jamo)).tolist()


@given(texts)
def test_whitespace_takes_tokens_as_they_are(strings):
    assert tokens_of(Analyzer("whitespace"), *strings) == [text.replace("\0", " ").split() for text in strings]


@given(texts, st.integers(1, 3), st.booleans())
def test_bags_count_each_distinct_ngram_under_the_key_of_its_text(strings, ngrams, word_ngrams):
    analyzer = Analyzer(ngrams=ngrams, word_ngrams=word_ngrams)
    run = run_of(analyzer, strings)
    for document, tokens in enumerate(tokens_of(analyzer, *strings)):
        grams = [tokens[at : at + order] for order in range(1, ngrams + 1) for at in range(len(tokens) - order + 1)]
        by_characters = re.compile("[\u0e00-\u0e7f\u1100-\u11ff\u3040-\u9fff𠀀]").match
        expected = Counter(" ".join(g) for g in grams if len(g) == 1 or word_ngrams or all(map(by_characters, g)))
        entries = slice(*run.bags.starts[document : document + 2])
        assert run.bags.keys[entries].tolist() == analyzer.keys_of(Strings.of(expected)).tolist()
        assert run.bags.tf[entries].tolist() == list(expected.values())
        firsts = run.bags.first[entries] - run.tokens.documents[document]
        named = [" ".join(tokens[at : at + n]) for at, n in zip(firsts, run.bags.order[entries], strict=True)]
        assert named == list(expected)


@settings(max_examples=300)
@given(
    st.lists(st.binary(max_size=30) | st.sampled_from(PIECES).map(str.encode), max_size=20).map(b"".join),
    st.sampled_from(["unicode", "whitespace", "jieba"]),
    st.data(),
)
def test_any_bytes_cut_anywhere_read_the_same_whatever_surrounds_them(content, tokenizer, data):
    start = data.draw(st.integers(0, len(content)))
    end = data.draw(st.integers(start, len(content)))
    analyzer = Analyzer(tokenizer, ngrams=3, punctuation=True, min_length=2)
    runs = (
        analyzer.tokens(strings, spans=True)
        for strings in (
            Strings.of_bytes([content[start:end]]),
            Strings(np.frombuffer(content + b"a" * 200, np.uint8), np.array([start]), np.array([end])),
        )
    )
    alone, surrounded = (tokens.text[: tokens.starts[tokens.documents[1]]].tobytes() for tokens in runs)
    assert alone == surrounded
    assert len(alone) <= GROWTH * (end - start)


def test_every_code_point_fits_the_buffers():
    everything = "".join(chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000)
    strings = Strings.of(everything)
    tokens = Analyzer(punctuation=True).tokens(strings)
    assert (np.diff(tokens.documents) <= strings.ends - strings.starts).all()
    assert (np.diff(tokens.starts[tokens.documents]) <= GROWTH * (strings.ends - strings.starts)).all()


def test_runs_cover_long_and_many_texts_in_order():
    strings = ["a"] * 40_000 + ["b " * 600_000, "", "c"]
    assert [len(tokens) for tokens in tokens_of(WORDS, *strings)] == [1] * 40_000 + [600_000, 0, 1]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"stop_words": ("THE", "我们", "的")}, "a cat 3 14 x2 我 猫"),
        ({"drop_numbers": True}, "a the cat x2 我 们 的 我 猫"),
        ({"min_length": 3}, "the cat 我 们 的 我 猫"),
    ],
)
def test_filters(options, expected):
    assert composed(Analyzer(**options), "A the cat 3.14 x2 我们的我猫") == expected.split()


def test_ngrams_bridge_dropped_tokens():
    analyzer = Analyzer(ngrams=2, stop_words=("the",))
    run = run_of(analyzer, ["feed the cat"])
    assert run.bags.keys[:3].tolist() == analyzer.keys_of(Strings.of(["feed", "cat", "feed cat"])).tolist()


def test_features_are_shown_as_people_write_them():
    assert [WORDS.display(name) for name in ("中 国", "new york", "cafe\u0301")] == ["中国", "new york", "café"]


def test_the_table_and_the_keys_that_saved_models_depend_on_stay_fixed():
    assert hashlib.sha256(b"".join(map(bytes, characters()))).hexdigest()[:16] == "2c303d15abe92fb1"
    assert WORDS.keys_of(Strings.of(["中国", "internationalisation"])).tolist() == [
        3637979537229345798,
        2501237635405497786,
    ]


@given(texts)
def test_composed_tokens_are_in_normal_form(strings):
    lines = [line for run in WORDS.token_texts(Strings.of(strings)) for line in WORDS.composed(run).tolist()]
    assert lines == [" ".join(composed(WORDS, text)) for text in strings]
    assert WORDS.composed(Strings.of([])).tolist() == []
