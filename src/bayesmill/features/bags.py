"""Each document's distinct features, with how often they occur."""

from typing import NamedTuple, Self

import numpy as np

from bayesmill.kernel import Array, Float64Array, Int64Array, UInt8Array, UInt32Array, UInt64Array, inline, kernel
from bayesmill.text.buffers import Allocator
from bayesmill.text.keys import extend_key
from bayesmill.text.scanner import Tokens

_ROOMY_SLOTS = 1 << 16


class Bags(NamedTuple):
    """Document d has the entries from `starts[d]` up to `starts[d + 1]`: unigrams first, each order as first seen."""

    starts: Int64Array
    keys: UInt64Array
    tf: UInt32Array
    first: UInt32Array  # the token at which the feature first starts
    order: UInt8Array  # how many tokens it has
    values: Float64Array  # left for a weighting to fill

    @classmethod
    def of_size(cls, documents: int, entries: int, empty: Allocator = np.empty) -> Self:
        columns = (empty(entries + 1, dtype) for dtype in (np.uint64, np.uint32, np.uint32, np.uint8, np.float64))
        return cls(np.empty(documents + 1, np.int64), *columns)


def new_slots(tokens: int, empty: Allocator = np.empty) -> UInt32Array:
    return empty(_slot_count(tokens), np.uint32)


@inline
def _slot_count(tokens: int) -> int:
    """A nearly empty table seldom has to probe, which is the one branch that the processor cannot predict."""
    size = 16
    while size < 2 * tokens or (size < 16 * tokens and size < _ROOMY_SLOTS):
        size *= 2
    return size


@kernel
def fill_bags(tokens: Tokens, documents: int, ngrams: int, joinable: int, slots: Array, bags: Bags) -> int:
    """`joinable` has a bit for each kind of token that forms n-grams. Returns the number of entries."""
    count = cleared = seen = 0
    for document in range(documents):
        first, end = tokens.documents[document], tokens.documents[document + 1]
        size = _slot_count(end - first)
        for slot in range(np.uint64(cleared), np.uint64(size)):
            slots[slot] = 0
        cleared = max(cleared, size)
        bags.starts[document] = count
        for order in range(1, min(ngrams, end - first) + 1):
            places = end - first - order + 1
            keys, tf = bags.keys[count : count + places], bags.tf[count : count + places]
            if not _mark_usable(tokens.kinds[first:], order, joinable, bags.order[count : count + places]):
                break
            _list_ngrams(tokens.keys[first:], order, keys)
            _count_repeats(keys, slots[:size], np.uint64(seen), tf)
            count, seen = _keep_firsts(bags, count, places, first, order), seen + places
    bags.starts[documents] = count
    return count


@inline
def _mark_usable(kinds: Array, order: int, joinable: int, usable: Array) -> bool:
    """Mark the places where an n-gram starts, and say if there is any. These loops all become vector instructions."""
    for place in range(np.uint64(len(usable))):
        usable[place] = 1
    if order == 1:
        return True
    found = 0
    for step in range(np.uint64(order)):
        found = 0
        for place in range(np.uint64(len(usable))):
            usable[place] &= np.uint8(joinable) >> kinds[step + place]
            found |= usable[place]
    return found != 0


@inline
def _list_ngrams(token_keys: Array, order: int, keys: Array) -> None:
    for place in range(np.uint64(len(keys))):
        keys[place] = token_keys[place]
    for step in range(np.uint64(1), np.uint64(order)):
        for place in range(np.uint64(len(keys))):
            keys[place] = extend_key(keys[place], token_keys[step + place])


@inline
def _count_repeats(keys: Array, slots: Array, seen: np.uint64, tf: Array) -> None:
    """Leave each key's count at its first place, and 0 at the others.

    A slot holds `seen` + 1 + a place. What earlier calls left there wraps around to a huge place, so no slot is ever
    cleared, and `min` picks between a repeat and a new key without a branch, which would be a coin toss.
    """
    mask, one = np.uint64(len(slots) - 1), np.uint64(1)
    for place in range(np.uint64(len(keys))):
        tf[place] = 0
    for place in range(np.uint64(len(keys))):
        slot = keys[place] & mask
        while True:
            earliest = min(np.uint64(slots[slot]) - seen - one, np.uint64(place))
            if keys[earliest] == keys[place]:
                break
            slot = (slot + one) & mask
        slots[slot] = seen + one + earliest
        tf[earliest] += 1


@inline
def _keep_firsts(bags: Bags, count: int, places: int, first: int, order: int) -> int:
    """Close the gaps. So far `bags.order` has said which places are usable."""
    start = free = np.uint64(count)
    for place in range(start, start + np.uint64(places)):
        tf, usable = bags.tf[place], bags.order[place]
        bags.keys[free], bags.tf[free], bags.first[free] = bags.keys[place], tf, place - start + np.uint64(first)
        free += np.uint64((tf != 0) & (usable != 0))
    for entry in range(start, free):
        bags.order[entry] = order
    return int(np.int64(free))
