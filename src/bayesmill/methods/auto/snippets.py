"""Parts of sampled texts. They keep a fit from leaning on length or on boilerplate, which later texts may not have."""

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.kernel import Int64Array, IntArray, UInt8Array, kernel, mix

EVERY = 8  # one document in this many gives a snippet
BYTES = 32  # or 2, 4 or 8 times as many, and at most half of the text
_SPACE = 32


def usual_snippets(texts: Strings) -> tuple[Int64Array, Int64Array]:
    """The texts that give one, and its size."""
    rows = np.arange(EVERY - 1, len(texts), EVERY)
    return rows, np.minimum(BYTES << _dice(rows) % 4, (texts.ends - texts.starts)[rows] // 2)


def snippets(texts: Strings, rows: Int64Array, sizes: Int64Array) -> Strings:
    """Whole tokens, from a random place in each of these texts."""
    starts, ends = texts.starts[rows], texts.ends[rows]
    cut_starts = starts + _dice(rows) // 4 % (ends - starts - sizes + 1)
    cut_ends = cut_starts + sizes
    _widen_to_tokens(texts.data, starts, ends, cut_starts, cut_ends)
    return Strings(texts.data, cut_starts, cut_ends)


def median(values: IntArray) -> float:
    """The lower one; 1 for no values."""
    return float(np.sort(values)[(len(values) - 1) // 2]) if len(values) else 1.0


def _dice(rows: Int64Array) -> Int64Array:
    dice: Int64Array = (mix(rows.astype(np.uint64)) >> np.uint64(1)).astype(np.int64)
    return dice


@kernel
def _widen_to_tokens(
    data: UInt8Array, starts: Int64Array, ends: Int64Array, cut_starts: Int64Array, cut_ends: Int64Array
) -> None:
    for text in range(len(starts)):
        while cut_starts[text] > starts[text] and data[cut_starts[text] - 1] != _SPACE:
            cut_starts[text] -= 1
        while cut_ends[text] < ends[text] and data[cut_ends[text]] != _SPACE:
            cut_ends[text] += 1
