"""A phrase is a feature of several tokens. Its name has a space between them, and no token holds a space."""

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.kernel import BoolArray, Int64Array, UInt8Array, kernel

_SPACE = 32


def are_phrases(names: Strings) -> BoolArray:
    found = np.empty(len(names), np.bool_)
    _find_spaces(names.data, names.starts, names.ends, found)
    return found


@kernel
def _find_spaces(data: UInt8Array, starts: Int64Array, ends: Int64Array, found: BoolArray) -> None:
    for name in range(len(found)):
        has_space = False
        for byte in range(np.uint64(starts[name]), np.uint64(ends[name])):
            has_space |= data[byte] == _SPACE
        found[name] = has_space
