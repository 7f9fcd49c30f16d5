"""Softmax regression by AdaGrad. Unlike the counts, it learns not to count twice what several features say alike.

Documents are taken in batches whose sizes depend on nothing but their number. All of a batch are scored, and then all
their steps are taken. Threads share out the documents and then the features, so their number changes no bit.
"""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from bayesmill.kernel import Float32Array, Int32Array, Int64Array, UInt32Array, inline, kernel, mix, prefetch
from bayesmill.kernel.lanes import LANES, Lanes, lane, lanes, load, store, total, where_positive, zeros
from bayesmill.methods.auto.linear.cells import Cells, Labelled, add_scores, cell_of, prefetch_document, row_of
from bayesmill.methods.auto.linear.matrix import DocumentMatrix

MARGIN = 3.0  # taken from the right class's score, so that a document teaches until it is well on the right side
FIRST_SQUARES = 0.01  # what a cell's sum of squared gradients starts from
LEAST_ERROR = 0.15  # smaller ones are drawn by lot, so that a step costs the same with any number of classes
_MOST_ERRORS = int(1 / LEAST_ERROR) + 3
_BATCH = 3.0  # times the root of the documents seen: steps shrink as fast, so their sum stays safe to take at once
_ABSENT = -1e4
_AHEAD = 8


class Problem(NamedTuple):
    matrix: DocumentMatrix
    labelled: Labelled
    cells: Cells
    offsets: Float32Array  # the log prior, padded to the cells' width
    rate: float

    @classmethod
    def of(
        cls, matrix: DocumentMatrix, labelled: Labelled, cells: Cells, prior: Float32Array, rate: float
    ) -> "Problem":
        offsets = np.full(cells.width, _ABSENT, np.float32)
        offsets[: len(prior)] = np.log(prior / prior.sum())
        return cls(matrix, labelled, cells, offsets, rate)


class State(NamedTuple):
    """For each cell."""

    weights: Float32Array
    squares: Float32Array


class _Errors(NamedTuple):
    """For each document of a batch: the classes whose probability is wrong, and by how much."""

    counts: Int32Array
    classes: Int32Array
    sizes: Float32Array


class Regression:
    """Weights that go on learning."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._seen = problem, 0
        self.state = State(zeros(len(problem.cells.classes)), zeros(len(problem.cells.classes)))

    def learn(self, rows: Int64Array, epochs: int, jobs: int) -> None:
        problem, state = self._problem, self.state
        order = np.concatenate([_shuffled(rows, self._seen + epoch) for epoch in range(epochs)])
        bounds = np.fromiter(self._bounds(len(order)), np.int64)
        most = int(np.diff(bounds).max(initial=0))
        errors = _Errors(
            np.empty(most, "i4"), np.empty((most, _MOST_ERRORS), "i4"), np.empty((most, _MOST_ERRORS), "f4")
        )
        longest = int((problem.matrix.ends - problem.matrix.starts).max(initial=0)) + 1
        sums, items = [zeros(problem.cells.width) for _ in range(jobs)], np.empty((jobs, longest), np.uint32)

        def find(part: int, batch: Int64Array) -> None:
            own = slice(len(batch) * part // jobs, len(batch) * (part + 1) // jobs)
            _find_errors(problem, state.weights, batch[own], sums[part], errors._make(array[own] for array in errors))

        def step(part: int, batch: Int64Array) -> None:
            first, end = ((len(problem.cells.starts) * own) // jobs for own in (part, part + 1))
            _take_steps(problem, state, batch, errors, first, end, items[part])

        if jobs == 1:
            _learn_batches(problem, state, order, bounds, sums[0], errors, items[0])
            return
        with ThreadPoolExecutor(jobs - 1) as pool:
            for batch in np.split(order, bounds[1:-1]):
                for phase in find, step:
                    others = [pool.submit(phase, part, batch) for part in range(1, jobs)]
                    phase(0, batch)
                    for other in others:
                        other.result()

    def _bounds(self, count: int) -> Iterator[int]:
        done = 0
        while done < count:
            yield done
            done += 1 + int(min(_BATCH * math.sqrt(self._seen + done), (self._seen + done) / 64))
        self._seen += count
        yield count


def _shuffled(rows: Int64Array, seed: int) -> Int64Array:
    """Sorting numbers is several times as fast as sorting their places."""
    lots = mix(rows.astype(np.uint64) + np.uint64(seed << 32)) << np.uint64(32) | rows.astype(np.uint64)
    order: Int64Array = (np.sort(lots) & np.uint64((1 << 32) - 1)).astype(np.int64)
    return order


@kernel
def _learn_batches(
    problem: Problem,
    state: State,
    order: Int64Array,
    bounds: Int64Array,
    sums: Float32Array,
    errors: _Errors,
    items: UInt32Array,
) -> None:
    for batch in range(len(bounds) - 1):
        rows = order[bounds[batch] : bounds[batch + 1]]
        _find_errors(problem, state.weights, rows, sums, errors)
        _take_steps(problem, state, rows, errors, 0, len(problem.cells.starts), items)


@kernel
def _find_errors(problem: Problem, weights: Float32Array, rows: Int64Array, sums: Float32Array, out: _Errors) -> None:
    matrix, labelled, cells = problem.matrix, problem.labelled, problem.cells
    for place in range(len(rows)):
        later = rows[min(place + 4, len(rows) - 1)]
        prefetch(matrix.starts, later)
        prefetch(matrix.ends, later)
        prefetch(matrix.scales, later)
        prefetch(labelled.classes, later)
        prefetch(labelled.weights, later)
        prefetch_document(matrix, rows[min(place + 2, len(rows) - 1)])
        row, truth = rows[place], labelled.classes[rows[place]]
        for label in range(0, cells.width, LANES):
            store(sums, label, load(problem.offsets, label))
        add_scores(matrix, row, cells, weights, sums)
        sums[truth] -= MARGIN
        lot = (mix(np.uint64(row)) >> np.uint64(40)) / (1 << 24)
        out.counts[place] = list_errors(sums, truth, lot, out.classes[place], out.sizes[place])


@kernel
def list_errors(scores: Float32Array, truth: int, lot: float, classes: Int32Array, sizes: Float32Array) -> int:
    """The right class comes first. Small errors are summed, and each LEAST_ERROR of them falls to one class."""
    mass = _exponentiate(scores)
    error, least = scores[truth] / mass - 1, LEAST_ERROR * mass
    if not error < -LEAST_ERROR / 2:
        return 0
    classes[0], sizes[0], scores[truth], count, summed = truth, error, 0, 1, lot * least
    for first in range(0, len(scores), LANES):
        block = total(load(scores, first))
        if summed + block < least:
            summed += block
            continue
        for label in range(first, first + LANES):
            is_small = scores[label] < least
            summed += scores[label] * is_small
            if (not is_small or summed >= least) and count < len(classes):
                classes[count], sizes[count] = label, max(scores[label], least) / mass
                count, summed = count + 1, summed - least * is_small
    return count


@inline
def _exponentiate(scores: Float32Array) -> float:
    """To about a hundredth, which is enough for a gradient: the 32nd power of a short series. Returns their sum."""
    tops = load(scores, 0)
    for first in range(LANES, len(scores), LANES):
        tops = _larger(tops, load(scores, first))
    top, mass = max(lane(tops, 0), lane(tops, 1), lane(tops, 2), lane(tops, 3)), lanes(0, 0, 0, 0)
    for first in range(0, len(scores), LANES):
        gaps = (load(scores, first) - top) * (1 / 32)
        is_near = gaps + 0.6
        gaps = where_positive(is_near, gaps)
        powers = 1 + gaps * (1 + gaps * 0.5)
        for _ in range(5):
            powers = powers * powers
        powers = where_positive(is_near, powers)
        store(scores, first, powers)
        mass = mass + powers
    return float(total(mass))


@inline
def _larger(one: Lanes, other: Lanes) -> Lanes:
    return one + where_positive(other - one, other - one)


@kernel
def _take_steps(
    problem: Problem, state: State, rows: Int64Array, errors: _Errors, first: int, end: int, items: UInt32Array
) -> None:
    """For the features from `first` up to `end`."""
    matrix, cells = problem.matrix, problem.cells
    for place in range(len(rows)):
        if not errors.counts[place]:
            continue
        row, count = rows[place], np.uint64(0)
        for item in range(np.uint64(matrix.starts[row]), np.uint64(matrix.ends[row])):
            items[count] = item
            count += np.uint64((matrix.columns[item] >= first) & (matrix.columns[item] < end))
        scale, truth = matrix.scales[row] * problem.labelled.weights[row], errors.classes[place, 0]
        for own in range(np.int64(count) + _AHEAD):
            if own < np.int64(count):
                start, stop = row_of(cells, matrix.columns[items[own]])
                prefetch(state.squares, start + truth if stop - start == cells.width else start)
            if own >= _AHEAD:
                due = np.uint64(items[own - _AHEAD])
                _step_row(problem, state, errors, place, matrix.columns[due], np.float32(matrix.values[due]) * scale)


@inline
def _step_row(problem: Problem, state: State, errors: _Errors, place: int, feature: np.uint32, value: float) -> None:
    start, stop = row_of(problem.cells, feature)
    for error in range(errors.counts[place] if stop > start else 0):
        found = cell_of(problem.cells, start, stop, errors.classes[place, error])
        cell = np.uint64(found)
        # A cell of a sparse row may be there for a held-out document alone, so it waits for a document of its class.
        if found >= 0 and (error == 0 or stop - start == problem.cells.width or state.squares[cell] > 0):
            gradient = errors.sizes[place, error] * value
            state.squares[cell] += gradient * gradient
            root = np.sqrt(state.squares[cell] + np.float32(FIRST_SQUARES))
            state.weights[cell] -= np.float32(problem.rate) * gradient / root
