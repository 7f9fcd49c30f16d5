"""Softmax regression, or with several labels an SVM, by AdaGrad.

Unlike the counts, it learns not to count twice what several features say alike.

Documents are taken in batches whose sizes depend on nothing but their number. All of a batch are scored, and then all
their steps are taken. Threads share out the documents and then the features, so their number changes no bit.
"""

import math
import time
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from bayesmill.kernel import BoolArray, Float32Array, Int32Array, Int64Array, UInt32Array, inline, kernel, mix, prefetch
from bayesmill.kernel.instructions import atomic_add, atomic_load
from bayesmill.kernel.lanes import zeros
from bayesmill.methods.auto.linear.cells import Cells, Labelled, Occurrences, add_scores, prefetch_document, row_of
from bayesmill.methods.auto.linear.losses import MOST_ERRORS, hinge_errors, softmax_errors
from bayesmill.methods.auto.linear.matrix import DocumentMatrix
from bayesmill.threads import run_all

_BATCH = 3.0  # times the root of the documents seen: steps shrink as fast, so their sum stays safe to take at once
_SLOW = 500  # and at most this part of them
_ABSENT = -1e4  # the score of the padding
_PART_WORK, _PART_ROWS = 200_000, 32  # cells, or documents. With less, weights would mostly travel between cores
_MOST_SPINS, _NAP = 400_000, 1e-4  # a thread that waits longer than about the latter sleeps that many seconds
_ONE, _AHEAD, _TWICE_AHEAD = np.uint64(1), np.uint64(8), np.uint64(16)
_QUEUED = 256  # steps


class Steps(NamedTuple):
    rate: float
    first_squares: float  # what a cell's sum of squared gradients starts from
    averaged: int = 1  # the weights end as the mean of this many, from the second half of the learning


class Problem(NamedTuple):
    matrix: DocumentMatrix
    labelled: Labelled
    cells: Cells
    offsets: Float32Array  # the scores of an empty text, padded to the cells' width
    steps: Steps
    row_work: float  # of scoring a document, in cells

    @classmethod
    def of(
        cls, matrix: DocumentMatrix, labelled: Labelled, found: Occurrences, offsets: Float32Array, steps: Steps
    ) -> Self:
        offsets = np.append(offsets, np.full(found.cells.width - len(offsets), _ABSENT, np.float32))
        return cls(matrix, labelled, found.cells, offsets, steps, found.work() / max(found.documents, 1) + 1)


class State(NamedTuple):
    """For each cell."""

    weights: Float32Array
    squares: Float32Array


class _Errors(NamedTuple):
    """For each document of a batch: the classes whose probability is wrong, and by how much."""

    counts: Int32Array
    classes: Int32Array
    sizes: Float32Array


class _Schedule(NamedTuple):
    """A batch has two phases, scoring and stepping. Each is cut into parts, which go to whichever threads are free."""

    order: Int64Array
    bounds: Int64Array  # of the batches
    parts: Int64Array  # for each batch
    taken: Int64Array  # for each phase, as is `done`
    done: Int64Array


class _Queue(NamedTuple):
    """One thread's scratch: the items of a document that are its own, and steps that wait to be taken."""

    items: UInt32Array
    found: UInt32Array  # for each error, its cell in the row at hand
    cells: UInt32Array
    gradients: Float32Array
    may_start: BoolArray

    @classmethod
    def of_size(cls, items: int) -> Self:
        return cls(
            np.empty(items, np.uint32), *(np.empty(_QUEUED + MOST_ERRORS, kind) for kind in ("u4", "u4", "f4", "?"))
        )


class Regression:
    """Weights that go on learning."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._seen = problem, 0
        self.state = State(zeros(len(problem.cells.classes)), zeros(len(problem.cells.classes)))

    def learn(self, rows: Int64Array, epochs: int, jobs: int) -> None:
        order = np.concatenate([_shuffled(rows, self._seen + epoch) for epoch in range(epochs)])
        count, weights = self._problem.steps.averaged, self.state.weights
        if count == 1:
            self._learn(order, jobs)
            return
        summed = np.zeros_like(weights)
        for part in np.split(order, np.linspace(len(order) // 2, len(order), count, dtype=int)[:-1]):
            self._learn(part, jobs)
            summed += weights
        np.divide(summed, np.float32(count), out=weights)

    def _learn(self, order: Int64Array, jobs: int) -> None:
        problem, bounds = self._problem, np.fromiter(self._bounds(len(order)), np.int64)
        sizes, lengths = np.diff(bounds), problem.matrix.ends - problem.matrix.starts
        most = int(sizes.max(initial=0))
        errors = _Errors(np.empty(most, "i4"), np.empty((most, MOST_ERRORS), "i4"), np.empty((most, MOST_ERRORS), "f4"))
        parts = (sizes // min(max(int(_PART_WORK / problem.row_work), 1), _PART_ROWS)).clip(1, jobs)
        schedule = _Schedule(order, bounds, parts, *np.zeros((2, 2 * len(sizes)), np.int64))

        def work() -> None:
            sums, queue = zeros(problem.cells.width), _Queue.of_size(int(lengths.max(initial=0)) + 1)
            phase = 0
            while (phase := _learn_from(phase, problem, self.state, schedule, errors, sums, queue)) < 2 * len(sizes):
                time.sleep(_NAP)

        threads = int(parts.max(initial=1))
        run_all([work] * threads, threads)

    def _bounds(self, count: int) -> Iterator[int]:
        done = 0
        while done < count:
            yield done
            done += 1 + int(min(_BATCH * math.sqrt(self._seen + done), (self._seen + done) / _SLOW))
        self._seen += count
        yield count


def _shuffled(rows: Int64Array, seed: int) -> Int64Array:
    """Sorting numbers is several times as fast as sorting their places."""
    lots = mix(rows.astype(np.uint64) + np.uint64(seed << 32)) << np.uint64(32) | rows.astype(np.uint64)
    order: Int64Array = (np.sort(lots) & np.uint64((1 << 32) - 1)).astype(np.int64)
    return order


@kernel
def _learn_from(
    first: int, problem: Problem, state: State, schedule: _Schedule, errors: _Errors, sums: Float32Array, queue: _Queue
) -> int:
    """Take free parts of each phase in turn. Returns the phase at which it stopped waiting, so as to free its core."""
    for phase in range(first, len(schedule.done)):
        batch = phase >> 1
        rows, parts = schedule.order[schedule.bounds[batch] : schedule.bounds[batch + 1]], schedule.parts[batch]
        part = atomic_add(schedule.taken, phase, 1)
        while part < parts:
            size = len(problem.cells.starts) if phase & 1 else len(rows)
            start, end = size * part // parts, size * (part + 1) // parts
            if phase & 1:
                _take_steps(problem, state, rows, errors, start, end, queue)
            else:
                _find_errors(problem, state.weights, rows, start, end, sums, errors)
            atomic_add(schedule.done, phase, 1)
            part = atomic_add(schedule.taken, phase, 1)
        spins = 0
        while atomic_load(schedule.done, phase) < parts:
            spins += 1
            if spins > _MOST_SPINS:
                return phase
    return len(schedule.done)


@kernel
def _find_errors(
    problem: Problem, weights: Float32Array, rows: Int64Array, first: int, end: int, sums: Float32Array, out: _Errors
) -> None:
    matrix, labelled, cells = problem.matrix, problem.labelled, problem.cells
    for place in range(first, end):
        later = rows[min(place + 4, len(rows) - 1)]
        prefetch(matrix.starts, later)
        prefetch(matrix.ends, later)
        prefetch(matrix.scales, later)
        prefetch(labelled.classes, later)
        prefetch(labelled.weights, later)
        prefetch_document(matrix, rows[min(place + 2, len(rows) - 1)])
        row, classes, sizes = rows[place], out.classes[place], out.sizes[place]
        lot = (mix(np.uint64(row)) >> np.uint64(40)) / (1 << 24)
        for label in range(np.uint64(cells.width)):
            sums[label] = problem.offsets[label]
        add_scores(matrix, row, cells, weights, sums)
        if labelled.is_multi_label:
            labels = labelled.classes[labelled.starts[row] : labelled.starts[row + 1] - 1]
            out.counts[place] = hinge_errors(sums, labels, lot, classes, sizes)
        else:
            out.counts[place] = softmax_errors(sums, labelled.classes[row], lot, classes, sizes)


@kernel
def _take_steps(
    problem: Problem, state: State, rows: Int64Array, errors: _Errors, first: int, end: int, queue: _Queue
) -> None:
    """For the features from `first` up to `end`. Steps are queued and then taken, so their trips to memory overlap."""
    matrix, cells, items, queued = problem.matrix, problem.cells, queue.items, np.uint64(0)
    for place in range(len(rows)):
        if not errors.counts[place]:
            continue
        row, count = rows[place], np.uint64(0)
        for item in range(np.uint64(matrix.starts[row]), np.uint64(matrix.ends[row])):
            items[count] = item
            count += np.uint64((matrix.columns[item] >= first) & (matrix.columns[item] < end))
        scale = matrix.scales[row] * problem.labelled.weights[row]
        for own in range(count):
            prefetch(cells.starts, np.int64(matrix.columns[items[min(own + _TWICE_AHEAD, count - _ONE)]]))
            start, stop = row_of(cells, matrix.columns[items[min(own + _AHEAD, count - _ONE)]])
            prefetch(cells.classes, (start + stop) >> 1 if stop - start < cells.width else 0)
            value = np.float32(matrix.values[items[own]]) * scale
            queued = _queue_row(cells, state, errors, place, matrix.columns[items[own]], value, queue, queued)
            if queued >= _QUEUED:
                _step(problem.steps, state, queue, queued)
                queued = np.uint64(0)
    _step(problem.steps, state, queue, queued)


@inline
def _queue_row(
    cells: Cells, state: State, errors: _Errors, place: int, feature: np.uint32, value: float, queue: _Queue, at: Any
) -> Any:
    start, stop = row_of(cells, feature)
    count, labels, found = np.uint64(errors.counts[place] if stop > start else 0), errors.classes[place], queue.found
    is_full = stop - start == cells.width
    for error in range(count):
        found[error] = start + labels[error] * is_full
    length = 1 if is_full else stop - start
    while length > 1:  # all the binary searches in step, so that none waits for another
        half = np.uint32(length >> 1)
        for error in range(count):
            found[error] += half * np.uint32(cells.classes[found[error] + half] <= labels[error])
        length -= length >> 1
    for error in range(count):
        cell, gradient = found[error], errors.sizes[place, error] * value
        prefetch(state.weights, cell)
        prefetch(state.squares, cell)
        queue.cells[at], queue.gradients[at] = cell, gradient
        # A cell of a sparse row may be there for a held-out document alone, so it waits for a document of its class.
        queue.may_start[at] = (gradient < 0) | is_full
        at += np.uint64(is_full or cells.classes[cell] == labels[error])
    return at


@inline
def _step(steps: Steps, state: State, queue: _Queue, count: np.uint64) -> None:
    for at in range(count):
        cell = queue.cells[at]
        gradient = queue.gradients[at] * np.float32(queue.may_start[at] | (state.squares[cell] > 0))
        state.squares[cell] = square = state.squares[cell] + gradient * gradient
        state.weights[cell] -= np.float32(steps.rate) * gradient / np.sqrt(square + np.float32(steps.first_squares))
