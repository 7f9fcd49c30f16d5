import functools
import operator

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bayesmill.corpus.records.batch import Batch, Strings
from bayesmill.evaluation.shortlist import Shortlist

ROWS = st.lists(st.tuples(st.sampled_from([-np.inf, 0.0, 1.0, 2.0]), st.integers(0, 6)), min_size=1, max_size=8)


@given(st.lists(ROWS, min_size=1, max_size=5), st.integers(1, 6), st.booleans())
def test_batches_add_up_to_one_sort_of_the_corpus(batches, size, has_keys):
    def shortlist(rows):
        priorities, keys = zip(*rows, strict=True)
        batch = Batch(Strings.of(map(str, keys)))
        return Shortlist.of(size, batch, np.array(priorities), np.array(keys, np.uint64) if has_keys else None)

    rows, expected = [row for batch in batches for row in batch], {}
    for position in sorted(range(len(rows)), key=lambda position: -rows[position][0]):
        if rows[position][0] > -np.inf:
            expected.setdefault(rows[position][1] if has_keys else position, (position, str(rows[position][1])))
    parts = list(map(shortlist, batches))
    for total in functools.reduce(operator.add, parts), functools.reduce(lambda b, a: a + b, reversed(parts)):
        assert [(record.position, record.text) for record in total.records] == list(expected.values())[:size]
