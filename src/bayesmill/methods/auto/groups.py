"""Finds the near-copies in a sample. A document is only held out if its copies are held out with it."""

import numpy as np

from bayesmill.features import Bags, Projection, Run
from bayesmill.kernel import BoolArray, Float32Array, Int32Array, Int64Array, UInt32Array, UInt64Array, kernel, mix
from bayesmill.text import Tokens
from bayesmill.text.digits import has_digit

HASHES = 32
_BAND = 4  # hashes that must all agree for two documents to be compared
_NEAR = 24  # hashes that agree between near-copies: they share about three features in four
_LARGEST_GROUP = 32  # more texts than this that differ in known words are a template, filled in with real content
_FEW_FEATURES = 6
_ID_SHARE = 0.001  # of the corpus
_BOILERPLATE_SHARE = 0.25
_MULTIPLIERS = (mix(np.arange(1, HASHES + 1, dtype=np.uint64)) | np.uint64(1)).astype(np.uint32)


def min_hashes(
    run: Run, known: Projection, frequency: Float32Array, copies: Int64Array, hashes: UInt64Array, corpus_size: int
) -> UInt32Array:
    """MinHashes of the features that tell documents apart.

    Ids do not: no other text has them, or they have a digit and are rare. Nor does what much of the corpus has.
    But in a very short text, a word that no other text has is content.
    """
    bounds = max(int(_ID_SHARE * corpus_size), _LARGEST_GROUP), int(_BOILERPLATE_SHARE * corpus_size)
    telling = np.empty(len(frequency), bool)
    _mark_telling(run.tokens, run.bags, known, frequency, copies, *bounds, telling)
    # A document with no telling feature keeps these, and any feature's hashes are smaller.
    minima: UInt32Array = (hashes[:, None] * _MULTIPLIERS >> np.uint64(32)).astype(np.uint32) | np.uint32(1 << 31)
    _sign(known, telling, _MULTIPLIERS, minima)
    return minima


def find_groups(minima: UInt32Array) -> Int64Array:
    """For each document, the first document of its group."""
    near = _gather(minima, _BAND, _NEAR)
    templated = np.bincount(near)[near] > _LARGEST_GROUP
    if templated.any():
        near[templated] = _gather(minima, HASHES, HASHES)[templated]
    return near


def _gather(minima: UInt32Array, band: int, agreement: int) -> Int64Array:
    leaders = np.empty(len(minima), np.int64)
    slots = np.full((HASHES // band, 4 << len(minima).bit_length()), -1, np.int32)
    _follow_leaders(minima, band, agreement, slots, np.empty(len(slots), np.int64), leaders)
    return leaders


@kernel
def _mark_telling(
    tokens: Tokens,
    bags: Bags,
    known: Projection,
    frequency: Float32Array,
    copies: Int64Array,
    rare: int,
    common: int,
    telling: BoolArray,
) -> None:
    for document in range(len(copies)):
        for least in (copies[document], 0):
            found = 0
            for item in range(np.uint64(known.starts[document]), np.uint64(known.starts[document + 1])):
                entry, count = known.entries[item], frequency[item]
                first = int(np.int64(bags.first[entry]))
                is_id = (count <= rare) & (has_digit(tokens, first) | has_digit(tokens, first + bags.order[entry] - 1))
                telling[item] = (count > least) & (count <= common) & (not is_id)
                found += telling[item]
            if found >= _FEW_FEATURES:
                break


@kernel
def _sign(known: Projection, telling: BoolArray, multipliers: UInt32Array, minima: UInt32Array) -> None:
    for document in range(len(minima)):
        own = minima[document]
        for item in range(np.uint64(known.starts[document]), np.uint64(known.starts[document + 1])):
            if telling[item]:
                word = np.uint32(mix(np.uint64(known.rows[item]) + np.uint64(1)))
                for index in range(len(own)):
                    own[index] = min(own[index], np.uint32(np.uint32(word * multipliers[index]) >> np.uint32(1)))


@kernel
def _follow_leaders(
    minima: UInt32Array, band: int, agreement: int, slots: Int32Array, places: Int64Array, leaders: Int64Array
) -> None:
    """Documents join a leader, never a follower, so that a chain of small changes does not become one group."""
    mask = slots.shape[1] - 1
    for document in range(len(minima)):
        leaders[document] = document
        for part in range(len(slots)):
            key = np.uint64(0)
            for index in range(part * band, (part + 1) * band):
                key = mix(key + np.uint64(minima[document, index]))
            place = np.int64(key) & mask
            while slots[part, place] >= 0:  # probe until the leader with this band, or a free slot
                leader, agreed, in_band = slots[part, place], 0, 0
                for index in range(minima.shape[1]):
                    agreed += minima[leader, index] == minima[document, index]
                for index in range(part * band, (part + 1) * band):
                    in_band += minima[leader, index] == minima[document, index]
                if agreed >= agreement:
                    leaders[document] = min(leaders[document], leader)
                if in_band == band:
                    break
                place = (place + 1) & mask
            places[part] = place
        for part in range(len(slots)):
            if leaders[document] == document and slots[part, places[part]] < 0:
                slots[part, places[part]] = document
