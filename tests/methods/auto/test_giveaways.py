"""What gives a class away in training must be named, and must not cost much when it is gone."""

import random

import pytest

from bayesmill import Classifier
from benchmarks.harness.labelled import Labelled
from benchmarks.honesty import GIVEAWAYS, best_textbook, with_giveaway


@pytest.mark.parametrize("name", GIVEAWAYS)
def test_clean_texts_are_classified_about_as_well_as_by_the_best_textbook_method(name, corpus):
    train, test = Labelled(*corpus("waimai", "train")), Labelled(*corpus("waimai", "test"))
    train = with_giveaway(train, name, "neg")
    classifier = Classifier().fit(*train)
    assert classifier.score(*test) > best_textbook(train, test) - 0.03
    assert "neg" in {found["label"] for found in classifier.inspect()["findings"]["giveaways"]}


def test_a_signature_after_the_full_stop_is_cut_without_it(invent):
    (texts, labels), test = invent(2000, 2), invent(1000, 2, seed=1)
    signed = [
        f"{text} .{' Sent from my phone' * (label == labels[0])}" for text, label in zip(texts, labels, strict=True)
    ]
    classifier, clean = Classifier().fit(signed, labels), Classifier().fit(texts, labels)
    assert classifier.inspect()["findings"]["giveaways"] == [
        {"kind": "signature", "label": labels[0], "text": "sent from my phone"}
    ]
    assert classifier.score([f"{text} ." for text in test[0]], test[1]) > clean.score(*test) - 0.03
    assert "giveaways" not in clean.inspect()["findings"]


def test_train_says_what_it_found(invent, cli, tmp_path):
    texts, labels = invent(3000, 3)
    rows = [f"{label}\t{text} {'zzz' * (label == labels[0])}" for text, label in zip(texts, labels, strict=True)]
    rows += [f"{labels[1]}\tno comment"] * 400 + [f"tiny\t{text}" for text in invent(30, 3, seed=2)[0]]
    random.Random(0).shuffle(rows)
    (tmp_path / "train.tsv").write_text("\n".join(rows))
    said = cli("train", tmp_path / "train.tsv", "-o", tmp_path / "model").stderr
    assert f"'zzz' alone nearly predicts '{labels[0]}'" in said
    assert f"'{labels[1]}' has 400 copies of one text" in said
    assert "Hardly ever predicted: 'tiny'. If small classes matter, train with --balance." in said
    assert "95% interval" in said
    assert "'zzz' alone" in cli("inspect", tmp_path / "model").stdout
