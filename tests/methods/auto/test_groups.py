import random
import uuid

import numpy as np
import pytest

from bayesmill.methods.auto.documents import tuning_set

DICE = random.Random(0)
TAGS = {
    "a number": lambda text, number: f"{text} #{number}",
    "a UUID": lambda text, number: f"{uuid.UUID(int=DICE.getrandbits(128))} {text}",
    "a word": lambda text, number: f"{text} {''.join(DICE.choices('abcdefgh', k=9))}",
    "the copy's name": lambda text, number: f"{('first', 'second', 'third')[number // 400]} {text}",
}


def group_sizes(counts, fitting):
    tuning = tuning_set(counts, fitting)
    sizes = np.bincount(tuning.documents.groups, tuning.documents.copies)
    return sizes[sizes > 0], tuning.redundancy


@pytest.mark.parametrize("tag", TAGS)
def test_copies_with_different_ids_are_one_group(tag, invent, count):
    texts, labels = invent(400, length=20)
    sizes, redundancy = group_sizes(*count([TAGS[tag](t, n) for n, t in enumerate(texts * 3)], labels * 3))
    assert (sizes == 3).sum() >= 390
    assert (sizes.max(), redundancy) == (3, 3)


def test_many_copies_are_still_one_group(invent, count):
    texts, labels = invent(30)
    sizes, _ = group_sizes(*count([f"{text} {number}" for number, text in enumerate(texts * 50)], labels * 50))
    assert sizes.tolist() == [50] * 30


@pytest.mark.parametrize("classes", [2, 8])
def test_texts_that_fill_in_a_template_are_not_copies(classes, invent, count):
    texts, labels = invent(800, classes, length=6)
    forms = invent(classes, classes, seed=1, length=60, signal=1, own=400)[0]
    sizes, redundancy = group_sizes(*count([f"{forms[n % classes]} {text}" for n, text in enumerate(texts)], labels))
    assert len(sizes) > 500
    assert redundancy == 1


def test_words_with_digits_do_not_make_different_texts_copies(count):
    texts = [" ".join(f"w{DICE.randrange(2000)}" for _ in range(10)) + " the end" for _ in range(500)]
    assert len(group_sizes(*count(texts, "ab" * 250))[0]) == 500


def test_very_short_texts_that_share_a_word_are_not_copies(count):
    words = ["".join(DICE.choices("abcdefgh", k=9)) for _ in range(500)]
    texts = [f"{words[number % 100]} {words[100 + number]}" for number in range(400)]
    assert len(group_sizes(*count(texts, "ab" * 200))[0]) > 390
