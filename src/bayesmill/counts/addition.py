"""Adds Counts together. They are sorted, so that is a merge, which reads and writes memory in order.

Threads each merge one range of keys at a time, which fits their cache, and copy the result to its place.
"""

import heapq
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from bayesmill.corpus.records.batch import positions
from bayesmill.corpus.records.strings import COPY_PADDING, copy_string
from bayesmill.counts.cells import CountArrays
from bayesmill.counts.counter import Counter, CountPlan
from bayesmill.counts.counts import CORRECTIONS, Counts, fold_columns, joint_sketch, key_ranges
from bayesmill.counts.examples import ExampleCollector, Examples
from bayesmill.counts.matrix import CountMatrix
from bayesmill.counts.memory import require_memory
from bayesmill.counts.sample import Sample
from bayesmill.counts.sampler import Sampler
from bayesmill.kernel import Array, Int64Array, inline, kernel
from bayesmill.threads import in_order, run_all

_NO_CLASS = 1 << 31
_CELLS_AT_ONCE = 1 << 17


class Total:
    """Parts of like size are merged with each other, so many small parts cost little more than a few large ones."""

    def __init__(self, first: Counts | None = None, jobs: int = 1) -> None:
        self._jobs = jobs
        self._labels: set[str] = set()
        self._sampler, self._examples = Sampler(self._labels), ExampleCollector()
        self._parts: list[Counts] = []  # after `add`, each over twice as large as the next
        if first:
            self.add(first)

    def add(self, counts: Counts) -> None:
        self.hold(counts)
        parts = self._parts
        while len(parts) > 1 and len(parts[-2].classes) <= 2 * len(parts[-1].classes):
            parts[-2:] = [_merged(parts[-2:], self._jobs)]

    def hold(self, counts: Counts) -> None:
        """Leaves the merging to `finish`, which takes less time and more memory."""
        self._labels.update(counts.labels)
        self._sampler.add_sample(counts.sample)
        self._examples.add_examples(counts.examples)
        self._parts.append(replace(counts, sample=Sample.empty(), examples=Examples()))

    def finish(self) -> Counts:
        parts = self._parts or [Counter(CountPlan()).finish()]
        counts, self._parts = parts[0] if len(parts) == 1 else _merged(parts, self._jobs), []
        del parts
        sample = self._sampler.finish(self._jobs)
        return replace(counts, sample=sample, examples=self._examples.flush(), jobs=self._jobs)


def add_up(parts: Iterable[Counts], jobs: int = 1) -> Counts:
    """For parts that memory can hold all at once."""
    total = Total(jobs=jobs)
    for part in parts:
        total.hold(part)
    return total.finish()


def require_room(cells: int, size: int) -> None:
    require_memory(
        size,
        f"adding up about {cells:,} (feature, class) counts",
        "train with a --max-cells far below that number and no --updatable",
    )


class _Term(NamedTuple):
    """Of a sum."""

    arrays: CountArrays
    places: Int64Array  # of its columns in the sum

    @property
    def size(self) -> tuple[int, int, int]:
        """As `CountArrays.of_size` takes it."""
        own = self.arrays
        return len(own.keys), int(own.starts[-1] - own.starts[0]), int(own.name_ends.sum() - own.name_starts.sum())


def _merged(parts: Sequence[Counts], jobs: int) -> Counts:
    folds, vocabularies = max(own.folds for own in parts), {own.labels for own in parts}
    labels = parts[0].labels if len(vocabularies) == 1 else sorted(set().union(*vocabularies))
    known = {own: np.arange(len(own)) if len(own) == len(labels) else positions(own, labels) for own in vocabularies}
    places = [fold_columns(np.arange(own.folds), known[own.labels], len(labels)) for own in parts]
    out, matrix = _sum(parts, [own.matrix for own in parts], places, folds * len(labels), jobs)
    corrections, width = None, folds * CORRECTIONS
    if any(own.corrections for own in parts):
        matrices = [own.corrections or CountMatrix.zeros(len(own.keys), 0, width) for own in parts]
        _, corrections = _sum(parts, matrices, [np.arange(len(own.column_weight)) for own in matrices], width, jobs)
    sketch = joint_sketch(parts[0].sketch, np.concatenate([own.sketch for own in parts[1:]]))
    return Counts.of(labels, out.keys, out.strings(), matrix, sketch=sketch, corrections=corrections, folds=folds)


def _sum(
    parts: Sequence[Counts], matrices: Sequence[CountMatrix], places: Sequence[Int64Array], width: int, jobs: int
) -> tuple[CountArrays, CountMatrix]:
    """The features of all, and the sum of a matrix of each, whose columns go to those places."""
    totals, terms = np.zeros((2, width), np.int64), []
    for counts, matrix, own in zip(parts, matrices, places, strict=True):
        totals[:, own] += matrix.column_documents, matrix.column_weight
        terms.append(_Term(counts.arrays(matrix), own))
    room = np.sum([term.size for term in terms], axis=0).tolist()
    ranges = max(room[:2]) // _CELLS_AT_ONCE + 1
    bounds = np.array([key_ranges(own.keys, ranges) for own, _ in terms])

    def of_range(number: int) -> CountArrays:
        spans = bounds[:, number : number + 2]
        having = np.flatnonzero(spans[:, 0] < spans[:, 1]).tolist()
        return _sum_terms([_Term(terms[at].arrays.rows(*spans[at]), terms[at].places) for at in having], width)

    if ranges == 1:
        out = of_range(0)
    else:
        out = _concatenated(in_order((partial(of_range, n) for n in range(ranges)), jobs), ranges, room, jobs)
    return out, out.matrix(totals)


def _sum_terms(terms: Sequence[_Term], width: int) -> CountArrays:
    """The two smallest are merged first. A lone term is merged with nothing, which moves its columns."""
    same, nothing, numbers = np.arange(width), CountArrays.of_size(0, 0, 0), itertools.count()
    nothing.starts[0] = 0
    waiting = [
        (len(own.arrays.keys), next(numbers), own) for own in [*terms, *[_Term(nothing, same)] * (2 - len(terms))]
    ]
    heapq.heapify(waiting)
    while len(waiting) > 1:
        left, right = heapq.heappop(waiting)[2], heapq.heappop(waiting)[2]
        out = CountArrays.of_size(*map(sum, zip(left.size, right.size, (0, 0, COPY_PADDING), strict=True)))
        out = out.cut(*_merge(*left, *right, out))
        heapq.heappush(waiting, (len(out.keys), next(numbers), _Term(out, same)))
    return waiting[0][2].arrays


def _concatenated(pieces: Iterable[CountArrays], count: int, room: Sequence[int], jobs: int) -> CountArrays:
    """`count` pieces of about equal size. What they leave of the room is never touched, and so takes no memory."""
    out, ends = CountArrays.of_size(*room), [0, 0, 0]

    def copy(piece: CountArrays, row: int, cell: int, byte: int) -> None:
        places, shifts = (row, row, cell, cell, cell, byte, row, row), (0, cell, 0, 0, 0, 0, byte, byte)
        sources: Sequence[Array] = piece._replace(starts=piece.starts[:-1])
        targets: Sequence[Array] = out
        for source, target, place, shift in zip(sources, targets, places, shifts, strict=True):
            np.add(source, shift, out=target[place:][: len(source)])

    def copies() -> Iterator[Callable[[], None]]:
        for number, piece in enumerate(pieces):
            if not number:
                require_room(count * len(piece.classes), count * piece.nbytes)
            yield partial(copy, piece, *ends)
            ends[:] = ends[0] + len(piece.keys), ends[1] + len(piece.classes), ends[2] + len(piece.names)

    run_all(copies(), jobs)
    out.starts[ends[0]] = ends[1]
    return out.cut(*ends)


@kernel
def _merge(
    left: CountArrays, left_places: Int64Array, right: CountArrays, right_places: Int64Array, out: CountArrays
) -> tuple[int, int, int]:
    """Returns how many features, cells and bytes of names it wrote."""
    left_row = right_row = row = cell = byte = 0
    while left_row < len(left.keys) or right_row < len(right.keys):
        in_left, in_right = left_row < len(left.keys), right_row < len(right.keys)
        if in_left and in_right:
            left_key, right_key = left.keys[left_row], right.keys[right_row]
            in_left, in_right = left_key <= right_key, right_key <= left_key
        out.starts[row], out.name_starts[row] = cell, byte
        byte = _copy_feature(left, left_row, out, row) if in_left else _copy_feature(right, right_row, out, row)
        at_left, left_end = left.starts[left_row], left.starts[left_row + in_left]
        at_right, right_end = right.starts[right_row], right.starts[right_row + in_right]
        while at_left < left_end or at_right < right_end:
            left_class = left_places[left.classes[at_left]] if at_left < left_end else _NO_CLASS
            right_class = right_places[right.classes[at_right]] if at_right < right_end else _NO_CLASS
            out.classes[cell], out.mass[cell], out.documents[cell] = min(left_class, right_class), 0, 0
            if left_class <= right_class:
                at_left = _add_cell(left, at_left, out, cell)
            if right_class <= left_class:
                at_right = _add_cell(right, at_right, out, cell)
            cell += 1
        left_row, right_row, row = left_row + in_left, right_row + in_right, row + 1
    out.starts[row] = cell
    return row, cell, byte


@inline
def _copy_feature(source: CountArrays, source_row: int, out: CountArrays, row: int) -> int:
    start, length = source.name_starts[source_row], source.name_ends[source_row] - source.name_starts[source_row]
    out.keys[row] = source.keys[source_row]
    end = out.name_ends[row] = copy_string(source.names, start, length, out.names, out.name_starts[row])
    return end


@inline
def _add_cell(source: CountArrays, source_cell: int, out: CountArrays, cell: int) -> int:
    out.mass[cell] += source.mass[source_cell]
    out.documents[cell] += source.documents[source_cell]
    return source_cell + 1
