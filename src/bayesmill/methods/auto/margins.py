"""One more view: margins learned on the sample, for features that say the same thing and would be counted twice.

Each class is set against the rest by dual coordinate descent on the squared hinge loss (Hsieh et al., 2008), on the
cells that the counts already have. Each lane learns without one fold, so all four cost one pass, and every document
has a lane that never saw it. A model gets the mean of the lanes.
"""

from typing import NamedTuple

import numpy as np

from bayesmill.counts import Counts
from bayesmill.kernel import Array, inline, kernel, mix, prefetch
from bayesmill.kernel.lanes import LANES, Lanes, add_to, lanes, load, store, total, where_positive, zeros
from bayesmill.methods.auto.documents import Documents, HeldOut

EPOCHS = 2
SOFTNESS = 0.5  # 1 / 2C, for the usual C of 1
INTERCEPT = 0.1  # the square of a feature that every document has
_AHEAD = 20


class _State(NamedTuple):
    """Every element is a value for each lane."""

    margins: Array  # for each cell
    duals: Array  # for each document and class
    intercepts: Array  # for each class
    steps: Array  # for each class: its score, then its change


def learn_margins(counts: Counts, held_out: HeldOut, chosen: Array) -> Array:
    """A row of lanes for each cell."""
    documents, weights, classes = held_out.documents, held_out.weights[chosen], len(counts.labels)
    state = _State(
        zeros(len(counts.classes), LANES),
        zeros(len(chosen), classes, LANES),
        zeros(classes, LANES),
        zeros(classes, LANES),
    )
    for epoch in range(EPOCHS):
        order = np.argsort(mix(np.arange(len(chosen), dtype=np.uint64) + np.uint64(epoch << 32)))
        _descend(counts.starts, counts.classes, documents, chosen, weights, order, state)
    return state.margins


@inline
def fold_of(documents: Documents, document: int) -> int:
    return int(np.int64(mix(np.uint64(documents.groups[document])) % np.uint64(LANES)))


@inline
def prefetch_margins(starts: Array, classes: Array, margins: Array, rows: Array, item: int) -> tuple[int, int]:
    """Start loading the cells of an item to come, and return the first and last. Their start is asked for earlier."""
    prefetch(starts, rows[min(item + 2 * _AHEAD, len(rows) - 1)])
    row = rows[min(item + _AHEAD, len(rows) - 1)]
    first, last = starts[row], starts[row + 1] - 1
    for cell in (first, (first + last) >> 1, last):
        prefetch(classes, cell)
        prefetch(margins, LANES * cell)
    return first, last


@kernel
def _descend(
    starts: Array, classes: Array, documents: Documents, chosen: Array, weights: Array, order: Array, state: _State
) -> None:
    width = len(state.steps)
    for place in order:
        document = chosen[place]
        items = range(documents.starts[document], documents.starts[document + 1])
        for label in range(width):
            store(state.steps, LANES * label, load(state.intercepts, LANES * label))
        square, scale = np.float64(INTERCEPT), documents.scales[document]
        for item in items:
            prefetch_margins(starts, classes, state.margins, documents.rows, item)
            row, value = documents.rows[item], _value(documents, item, scale)
            square += value * value
            for cell in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                add_to(state.steps, LANES * classes[cell], load(state.margins, LANES * np.int64(cell)) * value)
        if not _step(state, place, documents.labels[document], fold_of(documents, document), square, weights[place]):
            continue
        for item in items:
            row, value = documents.rows[item], _value(documents, item, scale)
            for cell in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                add_to(state.margins, LANES * int(np.int64(cell)), load(state.steps, LANES * classes[cell]) * value)


@inline
def _value(documents: Documents, item: int, scale: float) -> np.float32:
    """0 for a feature that only the document's own group has: adding that is cheaper than a branch."""
    return np.float32(documents.values[item] * scale * (documents.frequency[item] > 0))


@inline
def _step(state: _State, place: int, truth: int, fold: int, square: float, weight: float) -> bool:
    """Turn one document's scores into the changes that it asks for, and say whether there is any."""
    width, softness = len(state.steps), SOFTNESS / weight
    rate = lanes(fold != 0, fold != 1, fold != 2, fold != 3) / (square + softness)
    moved = lanes(0, 0, 0, 0)
    for label in range(width):
        sign, at = 1.0 if label == truth else -1.0, LANES * (place * width + label)
        old = load(state.duals, at)
        new = old + (1 - load(state.steps, LANES * label) * sign - old * softness) * rate
        new = where_positive(new, new)
        change: Lanes = (new - old) * sign
        store(state.duals, at, new)
        store(state.steps, LANES * label, change)
        add_to(state.intercepts, LANES * label, change * INTERCEPT)
        moved = moved + change * change
    return bool(total(moved) > 0)
