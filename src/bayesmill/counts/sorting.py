"""Sorts the items of many samples into one, and joins copies. There may be millions, so little memory is used."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.counts.sample import ITEM, Sample
from bayesmill.kernel import Array, Int32Array, Int64Array, UInt8Array, UInt64Array, inline, kernel, prefetch

_PRIORITY, _HASH, _STRATUM, _COPIES, _WEIGHT = _FIELDS = range(5)  # of an ITEM, as kernels see it
_AHEAD = 12  # items
_LAST = np.uint64(np.iinfo(np.uint64).max)


class _Part(NamedTuple):
    items: UInt64Array  # (items, fields)
    data: UInt8Array
    starts: Int64Array
    ends: Int64Array

    @classmethod
    def of(cls, items: Array, texts: Strings) -> "_Part":
        return cls(items.view(np.uint64).reshape(-1, len(_FIELDS)), texts.data, texts.starts, texts.ends)


class _Keys(NamedTuple):
    """Of the items that are wanted, in the parts' order."""

    priorities: UInt64Array
    hashes: UInt64Array
    strata: Int32Array
    lengths: Int32Array


def merged(parts: Sequence[Sample], last: np.uint64 = _LAST) -> Sample:
    """The items of all the parts up to a priority, by priority, hash and stratum. Copies become one item."""
    strata = sorted({stratum for part in parts for stratum in part.strata})
    numbers = {stratum: number for number, stratum in enumerate(strata)}
    room, bounds, limit = sum(map(len, parts)), [0], np.array([last], np.uint64)
    keys = _Keys(*np.empty((2, room), np.uint64), *np.empty((2, room), np.int32))
    sources, is_used = [_Part.of(part.items, part.texts) for part in parts], np.zeros(len(strata), np.uint8)
    for part, source in zip(parts, sources, strict=True):
        codes = np.array([numbers[stratum] for stratum in part.strata], np.int32)
        bounds.append(_read_keys(source, limit, codes, keys, bounds[-1], is_used))
    keys = _Keys._make(column[: bounds[-1]] for column in keys)

    order, is_first = _sorted(keys)
    places, offsets = keys.priorities.view(np.int64), np.zeros(len(order) + 1, np.int64)  # the priorities are done with
    offsets = offsets[: _find_places(order, is_first, keys.lengths, places, offsets) + 1]
    codes = np.cumsum(is_used, dtype=np.int32) - np.int32(1)
    del order, is_first

    items, texts = np.zeros(len(offsets) - 1, ITEM), Strings(np.empty(offsets[-1], np.uint8), offsets[:-1], offsets[1:])
    for source, start, end in zip(sources, bounds, bounds[1:], strict=False):
        _place(source, limit, codes[keys.strata[start:end]], places[start:end], _Part.of(items, texts))
    return Sample(tuple(stratum for stratum, used in zip(strata, is_used, strict=True) if used), items, texts)


def _sorted(keys: _Keys) -> tuple[Int64Array, UInt8Array]:
    """The order, and which items in it are no copy of the one before.

    Plain numbers sort several times as fast as indexes do, so each priority gives up its last bits to its index.
    """
    size = len(keys.priorities)
    bits, numbers = size.bit_length(), np.empty(size, np.uint64)
    _number(keys.priorities, bits, numbers)
    numbers.sort()
    is_first, is_mixed = np.ones(size, np.uint8), np.zeros(size, bool)
    if _mark(numbers, bits, keys, is_first, is_mixed.view(np.uint8)):
        mixed = numbers[is_mixed]
        rows = (mixed & np.uint64((1 << bits) - 1)).view(np.int64)
        numbers[is_mixed] = mixed[np.lexsort((keys.strata[rows], keys.hashes[rows], keys.priorities[rows]))]
        _mark(numbers, bits, keys, is_first, is_mixed.view(np.uint8))
    numbers &= np.uint64((1 << bits) - 1)
    return numbers.view(np.int64), is_first


@kernel
def _read_keys(part: _Part, last: UInt64Array, codes: Int32Array, keys: _Keys, at: int, is_used: UInt8Array) -> int:
    for row in range(len(part.starts)):
        code, is_wanted = codes[part.items[row, _STRATUM]], part.items[row, _PRIORITY] <= last[0]
        keys.priorities[at], keys.hashes[at] = part.items[row, _PRIORITY], part.items[row, _HASH]
        keys.strata[at], keys.lengths[at] = code, part.ends[row] - part.starts[row]
        is_used[code] |= is_wanted
        at += is_wanted
    return at


@kernel
def _number(priorities: UInt64Array, bits: int, numbers: UInt64Array) -> None:
    for row in range(len(priorities)):
        numbers[row] = priorities[row] >> np.uint64(bits) << np.uint64(bits) | np.uint64(row)


@kernel
def _mark(numbers: UInt64Array, bits: int, keys: _Keys, is_first: UInt8Array, is_mixed: UInt8Array) -> int:
    """Marks the items that tie with an unequal one, and returns how many there are."""
    marked = unmarked = 0
    mask = (np.uint64(1) << np.uint64(bits)) - np.uint64(1)
    for place in range(1, len(numbers)):
        if numbers[place] ^ numbers[place - 1] > mask:
            unmarked = place
            continue
        item, before = numbers[place] & mask, numbers[place - 1] & mask
        is_first[place] = keys.hashes[item] != keys.hashes[before] or keys.strata[item] != keys.strata[before]
        if is_first[place] or is_mixed[place - 1]:
            for tied in range(unmarked, place + 1):
                is_mixed[tied] = 1
            marked, unmarked = marked + place + 1 - unmarked, place + 1
    return marked


@kernel
def _find_places(
    order: Int64Array, is_first: UInt8Array, lengths: Int32Array, places: Int64Array, offsets: Int64Array
) -> int:
    """Where each item goes, and where the text of each place starts. Returns how many places there are."""
    count = 0
    for index in range(len(order)):
        coming = _ahead(order, index, 2 * _AHEAD)
        prefetch(lengths, coming)
        prefetch(places, coming)
        if is_first[index]:
            offsets[count + 1] = offsets[count] + lengths[order[index]]
            count += 1
        places[order[index]] = count - 1
    return count


@kernel
def _place(part: _Part, last: UInt64Array, strata: Int32Array, places: Int64Array, whole: _Part) -> None:
    """Adds the wanted items of a part to those at their places. The first copy brings its text."""
    index = 0
    for row in range(len(part.starts)):
        if part.items[row, _PRIORITY] > last[0]:
            continue
        place, coming = places[index], _ahead(places, index, _AHEAD)
        prefetch(whole.starts, _ahead(places, index, 2 * _AHEAD))
        prefetch(whole.items[coming], _PRIORITY)
        prefetch(whole.items[coming], _WEIGHT)
        prefetch(whole.data, whole.starts[coming])
        prefetch(whole.data, whole.ends[coming])
        if not whole.items[place, _COPIES]:
            whole.items[place, _PRIORITY] = part.items[row, _PRIORITY]
            whole.items[place, _HASH], whole.items[place, _STRATUM] = part.items[row, _HASH], strata[index]
            start, at = np.uint64(part.starts[row]), np.uint64(whole.starts[place])
            for step in range(np.uint64(part.ends[row] - part.starts[row])):
                whole.data[at + step] = part.data[start + step]
        whole.items[place, _COPIES] += part.items[row, _COPIES]
        whole.items[place, _WEIGHT] += part.items[row, _WEIGHT]
        index += 1


@inline
def _ahead(values: Int64Array, index: int, steps: int) -> int:
    return int(values[min(index + steps, len(values) - 1)])
