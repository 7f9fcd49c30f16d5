"""Finds the near-copies in a sample. A document is only held out if its copies are held out with it."""

import numpy as np

from bayesmill.counts.sampler import has_digit
from bayesmill.features import Bags, Projection, Run
from bayesmill.kernel import Array, kernel, mix
from bayesmill.text import Tokens

_HASHES = 32
_BAND = 4  # hashes that must all agree for two documents to be compared
_NEAR = 24  # hashes that agree between near-copies: they share about three features in four
_LARGEST_GROUP = 32  # more texts than this that differ in known words are a template, filled in with real content
_ID_SHARE = 0.001  # of the corpus
_BOILERPLATE_SHARE = 0.25
_MULTIPLIERS = (mix(np.arange(1, _HASHES + 1, dtype=np.uint64)) | np.uint64(1)).astype(np.uint32)


def signatures(run: Run, known: Projection, frequency: Array, copies: Array, hashes: Array, corpus_size: int) -> Array:
    """MinHashes of the features that tell documents apart.

    Ids do not: no other text has them, or they have a digit and are rare. Nor does what much of the corpus has.
    """
    bounds = max(int(_ID_SHARE * corpus_size), _LARGEST_GROUP), int(_BOILERPLATE_SHARE * corpus_size)
    telling = np.empty(len(frequency), bool)
    _mark_telling(run.tokens, run.bags, known, frequency, copies, *bounds, telling)
    # A document with no telling feature keeps these, and any feature's hashes are smaller.
    minima: Array = (hashes[:, None] * _MULTIPLIERS >> np.uint64(32)).astype(np.uint32) | np.uint32(1 << 31)
    _sign(known, telling, _MULTIPLIERS, minima)
    return minima


def find_groups(minima: Array) -> Array:
    """For each document, the first document of its group."""
    near = _gather(minima, _BAND, _NEAR)
    templated = np.bincount(near)[near] > _LARGEST_GROUP
    if templated.any():
        near[templated] = _gather(minima, _HASHES, _HASHES)[templated]
    return near


def _gather(minima: Array, band: int, agreement: int) -> Array:
    leaders = np.empty(len(minima), np.int64)
    slots = np.full((_HASHES // band, 4 << len(minima).bit_length()), -1, np.int32)
    _follow_leaders(minima, band, agreement, slots, np.empty(len(slots), np.int64), leaders)
    return leaders


@kernel
def _mark_telling(
    tokens: Tokens,
    bags: Bags,
    known: Projection,
    frequency: Array,
    copies: Array,
    rare: int,
    common: int,
    telling: Array,
) -> None:
    for document in range(len(copies)):
        for item in range(np.uint64(known.starts[document]), np.uint64(known.starts[document + 1])):
            entry, count = known.entries[item], frequency[item]
            first = int(np.int64(bags.first[entry]))
            is_id = (count <= rare) & (has_digit(tokens, first) | has_digit(tokens, first + bags.order[entry] - 1))
            telling[item] = (count > copies[document]) & (count <= common) & (not is_id)


@kernel
def _sign(known: Projection, telling: Array, multipliers: Array, minima: Array) -> None:
    for document in range(len(minima)):
        own = minima[document]
        for item in range(np.uint64(known.starts[document]), np.uint64(known.starts[document + 1])):
            if telling[item]:
                word = np.uint32(mix(np.uint64(known.rows[item]) + np.uint64(1)))
                for index in range(len(own)):
                    own[index] = min(own[index], np.uint32(np.uint32(word * multipliers[index]) >> np.uint32(1)))


@kernel
def _follow_leaders(minima: Array, band: int, agreement: int, slots: Array, places: Array, leaders: Array) -> None:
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
