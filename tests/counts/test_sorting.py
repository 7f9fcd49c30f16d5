import random
from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bayesmill.corpus.records.batch import Coded, Strings
from bayesmill.counts.sample import Sample
from bayesmill.counts.sorting import merged

# Priorities that are equal, that differ only in their last bits, and that are far apart.
PRIORITIES = [0, 0, 1, 2, 3, 1 << 40, (1 << 40) + 1, 1 << 63, 1 << 63, (1 << 64) - 1]
records = st.lists(
    st.tuples(st.integers(0, 9), st.lists(st.sampled_from("abcdef"), unique=True), st.integers(0, 5)), max_size=30
)


def sample_of(rows):
    """A row is a text's number, its labels and its weight."""
    numbers, labels, weights = zip(*rows, strict=True) if rows else ((), (), ())
    texts, priorities = Strings.of(str(n) * 9 * n for n in numbers), np.array([PRIORITIES[n] for n in numbers], "u8")
    hashes = np.array([9 - n for n in numbers], "u8")
    return Sample.of(
        texts, priorities, hashes, Coded.of_lists(labels), np.zeros(len(rows), int), np.array(weights, int)
    )


@given(st.lists(records, max_size=4), st.sampled_from(PRIORITIES))
def test_it_agrees_with_sorted(parts, last):
    copies, weights = Counter(), Counter()
    for number, label, weight in (row for part in parts for row in part if PRIORITIES[row[0]] <= last):
        key = PRIORITIES[number], 9 - number, tuple(sorted(label)), str(number) * 9 * number
        copies[key] += 1
        weights[key] += weight
    whole = merged([sample_of(part) for part in parts], np.uint64(last))
    rows = zip(whole.items.tolist(), map(tuple, whole.labels().lists()), whole.texts.tolist(), strict=True)
    assert [(*item[:2], label, text, *item[3:]) for item, label, text in rows] == [
        (*key, copies[key], weights[key]) for key in sorted(copies)
    ]
    assert list(whole.labels().names) == sorted({label for key in copies for label in key[2]})


def test_long_lists_of_many_labels_are_told_apart_and_ordered():
    dice = random.Random(0)
    common = [f"{number:04}" for number in range(30)]
    lists = [common[: dice.randrange(30)] + [str(dice.randrange(1000, 9999))] * dice.randrange(2) for _ in range(3000)]
    whole = merged([sample_of([(1, own, 1) for own in lists[part::3]]) for part in range(3)])
    copies = zip(map(tuple, whole.labels().lists()), whole.items["copies"], strict=True)
    assert list(copies) == sorted(Counter(map(tuple, lists)).items())
