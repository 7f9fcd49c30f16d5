"""One more view: margins learned on the sample, for features that say the same thing and would be counted twice.

Each class is set against the rest by dual coordinate descent on the squared hinge loss (Hsieh et al., 2008), on the
cells that the counts already have. Each lane learns without one fold, so all four cost one pass, and every document
has a lane that never saw it. A model gets the mean of the lanes.
"""

from typing import NamedTuple

import numpy as np

from bayesmill.kernel import Array, inline, kernel, mix
from bayesmill.kernel.lanes import (
    LANES,
    WIDE,
    add_to,
    add_to_wide,
    lanes,
    load,
    load_wide,
    padded,
    store,
    stretched,
    total,
    where_positive,
    zeros,
)
from bayesmill.methods.auto.documents import Documents, HeldOut
from bayesmill.methods.auto.excerpt import Excerpt, blocks_of, prefetch_blocks

EPOCHS = 2
SOFTNESS = 0.5  # 1 / 2C, for the usual C of 1
INTERCEPT = 0.1  # the square of a feature that every document has


class _State(NamedTuple):
    """Every element is a value for each lane."""

    duals: Array  # for each document and class
    intercepts: Array  # for each class
    steps: Array  # for each class, in whole blocks: its score, then its change


def learn_margins(excerpt: Excerpt, held_out: HeldOut, chosen: Array) -> None:
    """Fills in the excerpt's margins."""
    weights, classes = held_out.weights[chosen], len(held_out.class_weights)
    state = _State(zeros(len(chosen), classes, LANES), zeros(classes, LANES), zeros(padded(classes), LANES))
    for epoch in range(EPOCHS):
        order = np.argsort(mix(np.arange(len(chosen), dtype=np.uint64) + np.uint64(epoch << 32)))
        _descend(excerpt, held_out.documents, chosen, weights, order, state)


@inline
def fold_of(documents: Documents, document: int) -> int:
    return int(np.int64(mix(np.uint64(documents.groups[document])) % np.uint64(LANES)))


@kernel
def _descend(
    excerpt: Excerpt, documents: Documents, chosen: Array, weights: Array, order: Array, state: _State
) -> None:
    spans, quartets, mass, margins, _ = excerpt
    for place in order:
        document = chosen[place]
        items = range(documents.starts[document], documents.starts[document + 1])
        for label in range(len(state.intercepts)):
            store(state.steps, LANES * label, load(state.intercepts, LANES * label))
        square, scale = np.float32(INTERCEPT), np.float32(documents.scales[document])
        for item in items:
            prefetch_blocks(excerpt, item)
            value = documents.values[np.uint64(item)] * scale
            square += value * value * np.float32(spans[np.uint64(item), 1] > 0)
            for block in blocks_of(spans, item):
                add_to_wide(state.steps, WIDE * quartets[block], load_wide(margins, WIDE * np.int64(block)) * value)
        if not _step(state, place, documents.labels[document], fold_of(documents, document), square, weights[place]):
            continue
        for item in items:
            value = documents.values[np.uint64(item)] * scale
            for block in blocks_of(spans, item):
                exists = stretched(load(mass, LANES * np.int64(block)))
                change = where_positive(exists, load_wide(state.steps, WIDE * quartets[block])) * value
                add_to_wide(margins, WIDE * np.int64(block), change)


@inline
def _step(state: _State, place: int, truth: int, fold: int, square: np.float32, weight: float) -> bool:
    """Turn one document's scores into the changes that it asks for, and say whether there is any."""
    width, softness = len(state.intercepts), SOFTNESS / weight
    rate = lanes(fold != 0, fold != 1, fold != 2, fold != 3) / (square + softness)
    moved = lanes(0, 0, 0, 0)
    for label in range(width):
        sign, at = 1.0 if label == truth else -1.0, LANES * (place * width + label)
        old = load(state.duals, at)
        new = old + (1 - load(state.steps, LANES * label) * sign - old * softness) * rate
        new = where_positive(new, new)
        change = (new - old) * sign
        store(state.duals, at, new)
        store(state.steps, LANES * label, change)
        add_to(state.intercepts, LANES * label, change * INTERCEPT)
        moved = moved + change * change
    return bool(total(moved) > 0)
