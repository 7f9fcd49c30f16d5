from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bayesmill.corpus.records.batch import Coded, Strings
from bayesmill.counts.sample import Sample
from bayesmill.counts.sorting import merged

# Priorities that are equal, that differ only in their last bits, and that are far apart.
PRIORITIES = [0, 0, 1, 2, 3, 1 << 40, (1 << 40) + 1, 1 << 63, 1 << 63, (1 << 64) - 1]
records = st.lists(st.tuples(st.integers(0, 9), st.sampled_from("abc"), st.integers(0, 5)), max_size=30)


def sample_of(rows):
    """A row is a text's number, its label and its weight."""
    numbers, labels, weights = zip(*rows, strict=True) if rows else ((), (), ())
    texts, priorities = Strings.of(str(n) * 9 * n for n in numbers), np.array([PRIORITIES[n] for n in numbers], "u8")
    hashes = np.array([9 - n for n in numbers], "u8")
    return Sample.of(texts, priorities, hashes, Coded.of(labels), np.zeros(len(rows), int), np.array(weights, int))


@given(st.lists(records, max_size=4), st.sampled_from(PRIORITIES))
def test_it_agrees_with_sorted(parts, last):
    copies, weights = Counter(), Counter()
    for number, label, weight in (row for part in parts for row in part if PRIORITIES[row[0]] <= last):
        key = PRIORITIES[number], 9 - number, label, str(number) * 9 * number
        copies[key] += 1
        weights[key] += weight
    whole = merged([sample_of(part) for part in parts], np.uint64(last))
    rows = zip(whole.items.tolist(), whole.labels().tolist(), whole.texts.tolist(), strict=True)
    assert [(*item[:2], label, text, *item[3:]) for item, label, text in rows] == [
        (*key, copies[key], weights[key]) for key in sorted(copies)
    ]
    assert [stratum.labels[0] for stratum in whole.strata] == sorted({key[2] for key in copies})
