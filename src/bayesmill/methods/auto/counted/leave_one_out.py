"""Scores sampled documents in the counted views, each with its group taken out of the counts."""

from typing import NamedTuple

import numpy as np

from bayesmill.counts import UNIT
from bayesmill.kernel import Float32Array, Int64Array, inline, kernel
from bayesmill.kernel.lanes import (
    LANES,
    WIDE,
    add_to_wide,
    folded,
    lane,
    lanes,
    load,
    load_wide,
    padded,
    store,
    stretched,
    tiled,
    total,
    where_positive,
    zeros,
)
from bayesmill.methods.auto.counted.blocks import BlockedCounts, blocks_of, prefetch_blocks
from bayesmill.methods.auto.counted.formulas import (
    PHRASES,
    SHARES,
    VIEWS,
    Sizes,
    against_rest,
    feature_statistics,
    log_ratios,
    smoothings,
)
from bayesmill.methods.auto.documents import Documents, owner_of

_BLOCK_SUMS = LANES * VIEWS
_ROUNDING = 1 + 1e-6


class _Scratch(NamedTuple):
    """The first three have a value for each class, in whole blocks."""

    factors: Float32Array  # from mass to rate
    leaving: Float32Array  # the mass that the group takes from a feature
    rates: Float32Array  # of that feature, block after block
    sums: Float32Array  # for each block of classes and each four views: those four for one class after another
    means: Float32Array  # for each view


def leave_one_out(
    sizes: Sizes, blocked: BlockedCounts, documents: Documents, chosen: Int64Array, scores: Float32Array, first: int
) -> None:
    """Fill `scores[:, :, first:][:VIEWS]` with what each document scores without its group, less the classes' mean."""
    width = padded(len(sizes.class_mass))
    scratch = _Scratch(zeros(width), zeros(width), zeros(width), zeros(width * VIEWS), zeros(VIEWS))
    _score(sizes, blocked, documents, chosen, scratch, scores, first)


@kernel
def _score(
    sizes: Sizes,
    blocked: BlockedCounts,
    documents: Documents,
    chosen: Int64Array,
    scratch: _Scratch,
    scores: Float32Array,
    first: int,
) -> None:
    for place in range(len(chosen)):
        _resize_classes(sizes, documents, chosen[place], scratch.factors)
        _sum_views(sizes, blocked, documents, chosen[place], scratch)
        _move_sums(scratch, scores[place], first)


@inline
def _sum_views(sizes: Sizes, blocked: BlockedCounts, documents: Documents, document: int, scratch: _Scratch) -> None:
    is_against_rest, smoothing = tiled(against_rest()), tiled(smoothings(sizes))
    for item in range(documents.starts[document], documents.starts[document + 1]):
        prefetch_blocks(blocked, documents.rows, item)
        if not documents.frequency[item]:
            continue
        rate_sum, square_sum = _fill_rates(blocked, documents, document, item, scratch)
        to_share, importances = feature_statistics(sizes, documents.frequency[item], rate_sum, square_sum)
        value = np.float32(documents.values[item] * documents.scales[document])
        importances, base = importances * value, LANES * PHRASES * documents.is_phrase[item]
        for block in blocks_of(blocked, documents.rows[item]):
            block_id = np.int64(blocked.block_ids[block])
            rates, at = stretched(load(scratch.rates, LANES * block_id)), _BLOCK_SUMS * block_id
            ratios = log_ratios(rates, rate_sum, is_against_rest, smoothing)
            for index in range(LANES):
                add_to_wide(scratch.sums, at + base + WIDE * index, ratios * lane(importances, index))
            add_to_wide(scratch.sums, at + base + LANES * SHARES, rates * tiled(importances * to_share))


@inline
def _resize_classes(sizes: Sizes, documents: Documents, document: int, factors: Float32Array) -> None:
    for label in range(len(sizes.class_mass)):
        factors[label] = sizes.class_mass[label]
    member = document
    while True:
        value_sum = 0.0
        for item in range(documents.starts[member], documents.starts[member + 1]):
            value_sum += documents.values[item]
        factors[documents.labels[member]] -= value_sum * documents.counted[member] * UNIT
        member = documents.next_member[member]
        if member == document:
            break
    for label in range(len(sizes.class_mass)):
        factors[label] = sizes.class_size / max(factors[label], 1.0)


@inline
def _fill_rates(
    blocked: BlockedCounts, documents: Documents, document: int, item: int, scratch: _Scratch
) -> tuple[float, float]:
    """Returns the sum of the rates, and that of their squares."""
    sums = squares = lanes(0, 0, 0, 0)
    _add_leaving(documents, document, item, 1, scratch.leaving)
    for block in blocks_of(blocked, documents.rows[item]):
        at = LANES * np.int64(blocked.block_ids[block])
        mass = load(blocked.mass, LANES * np.int64(block)) - load(scratch.leaving, at)
        rates = where_positive(mass, mass) * load(scratch.factors, at)
        store(scratch.rates, at, rates)
        sums, squares = sums + rates, squares + rates * rates
    _add_leaving(documents, document, item, 0, scratch.leaving)
    return total(sums), total(squares)


@inline
def _add_leaving(documents: Documents, document: int, item: int, sign: int, leaving: Float32Array) -> None:
    """With sign 1, note what the group takes from each class of the item's feature; with 0, forget it again.

    It takes as much more as rounding can have added, so that a cell which was the group's alone is left with nothing.
    """
    other = item
    while True:
        owner = owner_of(documents, other, document)
        label, mass = documents.labels[owner], documents.values[other] * documents.counted[owner] * UNIT * _ROUNDING
        own = label % LANES  # four are stored, as four will be loaded: loading what a narrower store wrote is slow
        taken = lanes(own == 0, own == 1, own == 2, own == 3) * (mass + documents.copies[owner])
        store(leaving, label - own, (load(leaving, label - own) + taken) * sign)
        other = documents.next_item[other]
        if other == item:
            break


@inline
def _move_sums(scratch: _Scratch, views: Float32Array, offset: int) -> None:
    """Centre and clear them."""
    sums, means, nothing = scratch.sums, scratch.means, lanes(0, 0, 0, 0)
    for at in range(0, _BLOCK_SUMS, WIDE):
        summed = tiled(nothing)
        for block in range(0, len(sums), _BLOCK_SUMS):
            summed = summed + load_wide(sums, block + at)
        store(means, at // LANES, folded(summed) / len(views))
    for label in range(len(views)):
        first = _BLOCK_SUMS * (label // LANES) + LANES * (label % LANES)
        for view in range(0, VIEWS, LANES):
            store(views, views.shape[1] * label + offset + view, load(sums, first + LANES * view) - load(means, view))
            store(sums, first + LANES * view, nothing)
