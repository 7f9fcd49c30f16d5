"""The analyzer against Mahout's known tokens and a regular expression. tests/cluster/mahout runs the real one."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bayesmill.corpus.records.batch import Strings
from bayesmill.text.lucene import STOP_WORDS, segment


def tokens(text, legacy=False):
    return segment(Strings.of([text]), legacy)[0].split(" ")[:-1]


@pytest.mark.parametrize("legacy", [False, True])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don't don’t it's", "don't don’t it's"),
        ("U.S.A. dogs' 'quoted' e-mail", "u.s.a dogs quoted e mail"),
        ("john.doe@mail.example.com", "john.doe mail.example.com"),
        ("http://www.example.com/a_b?x=1", "http www.example.com a_b x 1"),
        ("3.14 1,000.50 1;2 v1.2.3 a:b __init__ 12:30", "3.14 1,000.50 1;2 v1.2.3 a:b __init__ 12 30"),
        ("C++ AT&T $5 x² ___ ½ 😀 ab\ufffdcd", "c t 5 x ab cd"),
        ("co\u00adop e\u0301 ﬁn", "co\u00adop e\u0301 ﬁn"),
        ("中文ひら カタカナ 한국어 ภาษาไทย", "中 文 ひ ら カタカナ 한국어 ภาษาไทย"),
        ("İstanbul ΟΔΟΣ ȺȺȺ", "istanbul οδοσ ⱥⱥⱥ"),
        (STOP_WORDS.upper() + " theirs", "theirs"),
    ],
)
def test_known_tokens(text, expected, legacy):
    assert tokens(text, legacy) == expected.split()


def test_where_the_versions_differ():
    assert tokens("x" * 300 + ' צה"ל') == ["x" * 255, "x" * 45, 'צה"ל']
    assert tokens("x" * 300 + ' צה"ל', legacy=True) == ["צה", "ל"]


@pytest.mark.parametrize("legacy", [False, True])
def test_a_long_rule_of_underscores_is_not_quadratic(legacy):
    assert tokens("_" * 300_000 + " x", legacy) == ["x"]


# UAX #29 as one pattern, with a character for each kind. The twin tries every end, to find the longest match.
_MARKS = "\u0301*"
_LETTER, _HEBREW, _DIGIT, _KANA, _LOW = (f"(?:{c}{_MARKS})" for c in ("[aXא]", "א", "1", "ア", "_"))
_PIECE = (
    f"""(?:{_HEBREW}(?:'{_MARKS}|"{_MARKS}{_HEBREW})"""
    f"|{_DIGIT}(?:[,.']{_MARKS}{_DIGIT})*|{_LETTER}(?:[:.']{_MARKS}{_LETTER})*)"
)
_RUN = f"(?:{_KANA}+|{_PIECE}+)"
_WORD = re.compile(f"{_LOW}*{_RUN}(?:{_LOW}+{_RUN})*{_LOW}*|中{_MARKS}")


def slow_tokens(text):
    start = 0
    while start < len(text):
        end = next((end for end in range(len(text), start, -1) if _WORD.fullmatch(text, start, end)), None)
        if end and text[start:end] != "a":
            yield text[start:end].lower()
        start = end or start + 1


@settings(max_examples=400)
@given(st.lists(st.text("aXא1ア_中\u0301.,:'\" ", max_size=12), max_size=4))
def test_agrees_with_its_slow_twin(texts):
    assert [text.split() for text in segment(Strings.of(texts)).tolist()] == [list(slow_tokens(t)) for t in texts]
