"""Sorts the items of many samples into one, and joins copies. There may be millions, so little memory is used."""

import itertools
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from bayesmill.corpus.records.batch import Coded, Strings, positions
from bayesmill.counts.sample import ITEM, Sample, compacted
from bayesmill.kernel import Array, Int32Array, Int64Array, UInt8Array, UInt64Array, inline, kernel, prefetch
from bayesmill.threads import run_all

_PRIORITY, _HASH, _FOLD, _COPIES, _WEIGHT = _FIELDS = range(5)  # of an ITEM, as kernels see it
_AHEAD = 12  # items
_RANK_BITS = 38  # a label and a fold each have at most 24
_WORTH_THREADS = 1 << 20  # bytes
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
    """Of all the items, in the parts' order."""

    priorities: UInt64Array
    hashes: UInt64Array
    strata: Int64Array  # numbers that sort as the items' folds and then their lists of labels do
    lengths: Int32Array


def merged(parts: Sequence[Sample], last: np.uint64 = _LAST, jobs: int = 1) -> Sample:
    """The items of all the parts up to a priority, by priority, hash, fold and labels. Copies become one item."""
    if not (size := sum(map(len, parts))):
        return Sample.empty()
    jobs = jobs if sum(part.nbytes for part in parts) >= _WORTH_THREADS else 1
    labels, bounds = _joint_labels([part.coded_labels for part in parts]), itertools.accumulate(map(len, parts))
    keys = _Keys(np.empty(size, np.uint64), np.empty(size, np.uint64), _label_ranks(labels), np.empty(size, np.int32))
    sources = [(_Part.of(own.items, own.texts), end - len(own)) for own, end in zip(parts, bounds, strict=True)]
    run_all((partial(_read_keys, *source, keys) for source in sources), jobs)

    wanted = np.count_nonzero(keys.priorities <= last)
    order, is_first = _sorted(keys)
    order, is_first = order[:wanted], is_first[:wanted]
    places, offsets = keys.priorities.view(np.int64), np.zeros(wanted + 1, np.int64)  # the priorities are done with
    offsets = offsets[: _find_places(order, is_first, keys.lengths, places, offsets) + 1]
    labels = compacted(labels.take(order[is_first.view(bool)]))
    del order, is_first, keys

    items, texts = np.empty(len(offsets) - 1, ITEM), Strings(np.empty(offsets[-1], np.uint8), offsets[:-1], offsets[1:])
    whole, limit = _Part.of(items, texts), np.array([last], np.uint64)
    run_all((partial(_place_firsts, part, limit, places[at:], whole) for part, at in sources), jobs)
    for part, at in sources:
        _add_copies(part, limit, places[at:], whole)
    return Sample(items, texts, labels)


def _joint_labels(parts: Sequence[Coded]) -> Coded:
    """One part's records after another's. The names are sorted, and so is each list."""
    shared = {id(part.names): part.names for part in parts}
    shared = {key: tuple(names) for key, names in shared.items()}  # a counter's list may grow meanwhile
    names = sorted(set().union(*shared.values()))
    places = positions([name for own in shared.values() for name in own], names).astype(np.int32)
    starts = dict(zip(shared, itertools.accumulate(map(len, shared.values()), initial=0), strict=False))
    codes = np.concatenate([places[starts[id(part.names)] :][part.codes] for part in parts])
    if all(part.starts is None for part in parts):
        return Coded(names, codes)
    return Coded(names, codes, np.cumsum(np.concatenate([[0], *(np.diff(part.bounds) for part in parts)]))).distinct()


def _label_ranks(labels: Coded) -> Int64Array:
    """Numbers that sort as the lists do, and leave the top bits for a fold. Lists are ranked from their ends."""
    if labels.starts is None:
        return labels.codes.astype(np.int64)
    lengths, ranks, bound = np.diff(labels.starts), np.zeros(labels.size, np.int64), 1
    reaching = [np.flatnonzero(lengths)]  # for each place, the lists that have a label there
    while len(reaching[-1]):
        reaching.append(reaching[-1][lengths[reaching[-1]] > len(reaching)])
    for place, rows in reversed(list(enumerate(reaching[:-1]))):
        ranks[rows] += (labels.codes[labels.starts[rows] + place] + np.int64(1)) * bound
        bound *= len(labels.names) + 1
        if bound >> _RANK_BITS:
            distinct, inverse = np.unique(ranks[rows], return_inverse=True)
            ranks[rows], bound = inverse + 1, len(distinct) + 1
    return ranks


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
def _read_keys(part: _Part, at: int, keys: _Keys) -> None:
    for row in range(len(part.starts)):
        keys.priorities[at + row], keys.hashes[at + row] = part.items[row, _PRIORITY], part.items[row, _HASH]
        keys.strata[at + row] += np.int64(part.items[row, _FOLD]) << _RANK_BITS
        keys.lengths[at + row] = part.ends[row] - part.starts[row]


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
    """Where each item goes, inverted for a copy, and where each place's text starts. Returns the number of places."""
    count = 0
    for index in range(len(order)):
        coming = _ahead(order, index, 2 * _AHEAD)
        prefetch(lengths, coming)
        prefetch(places, coming)
        if is_first[index]:
            offsets[count + 1] = offsets[count] + lengths[order[index]]
            count += 1
        places[order[index]] = count - 1 if is_first[index] else ~(count - 1)
    return count


@kernel
def _place_firsts(part: _Part, last: UInt64Array, places: Int64Array, whole: _Part) -> None:
    """Puts the wanted items of a part at their places, but for copies, so that threads never share a place."""
    for row in range(len(part.starts)):
        prefetch(whole.starts, _ahead(places, row, 2 * _AHEAD))
        coming = _ahead(places, row, _AHEAD)
        if 0 <= coming < len(whole.starts):
            prefetch(whole.items[coming], _PRIORITY)
            prefetch(whole.items[coming], _WEIGHT)
            prefetch(whole.data, whole.starts[coming])
            prefetch(whole.data, whole.ends[coming])
        if part.items[row, _PRIORITY] > last[0] or places[row] < 0:
            continue
        for field in range(_WEIGHT + 1):
            whole.items[places[row], field] = part.items[row, field]
        start, at = np.uint64(part.starts[row]), np.uint64(whole.starts[places[row]])
        for step in range(np.uint64(part.ends[row] - part.starts[row])):
            whole.data[at + step] = part.data[start + step]


@kernel
def _add_copies(part: _Part, last: UInt64Array, places: Int64Array, whole: _Part) -> None:
    for row in range(len(part.starts)):
        if places[row] < 0 and part.items[row, _PRIORITY] <= last[0]:
            whole.items[~places[row], _COPIES] += part.items[row, _COPIES]
            whole.items[~places[row], _WEIGHT] += part.items[row, _WEIGHT]


@inline
def _ahead(values: Int64Array, index: int, steps: int) -> int:
    return int(values[min(index + steps, len(values) - 1)])
