"""Slips in Python that would otherwise give a wrong result."""

from pathlib import Path

import pandas as pd
import pytest

from bayesmill import BayesmillError, Classifier

TEXTS, LABELS = ["央行下调利率", "股市今天上涨", "国足赢得比赛", "球队夺得冠军"], ["财经", "财经", "体育", "体育"]


def new(**options):
    return Classifier(method="multinomial", **options)


def test_a_set_has_no_order():
    fitted = new().fit(TEXTS, LABELS)
    for call in (
        lambda: new().fit(set(TEXTS), LABELS),
        lambda: new().fit(TEXTS[1:3], frozenset(LABELS)),
        lambda: fitted.predict(set(TEXTS)),
    ):
        with pytest.raises(BayesmillError, match="a set has no order"):
            call()
    assert fitted.predict(dict.fromkeys(TEXTS).keys()).tolist() == LABELS


@pytest.mark.parametrize("column", [list, iter, pd.Series])
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_swapped_texts_and_labels(column, method):
    with pytest.raises(BayesmillError, match="seem swapped"):
        getattr(new(), method)(column(LABELS), column(TEXTS))
    with pytest.raises(BayesmillError, match="texts before the labels"):
        getattr(new(), method)(column([0, 0, 1, 1]), column(TEXTS))
    assert len(getattr(new(), method)(column(TEXTS), column(TEXTS)).classes_) == 4  # a label for each text may be meant


@pytest.mark.parametrize("wrong", [80, -0.1, float("nan")])
def test_a_probability_is_from_0_to_1(wrong):
    with pytest.raises(BayesmillError, match="from 0 to 1"):
        new().fit(TEXTS, LABELS).predict(TEXTS, min_probability=wrong)


@pytest.mark.parametrize("given", [["stpo.txt"], ["zh", "lists/stpo.TXT"], {"./stpo"}, [Path("stpo")], "stpo"])
def test_a_mistyped_file_is_no_stop_word(given):
    with pytest.raises(BayesmillError, match=r"cannot read the word list .*stpo"):
        new(stop_words=given).fit(TEXTS, LABELS)


def test_words_that_hold_dots_and_slashes_are_words():
    given = ["and/or", "e.g.", "/", "./", "...", "en"]
    assert new(stop_words=given).fit(TEXTS, LABELS).model_.analyzer.stop_words == tuple(sorted(given))
