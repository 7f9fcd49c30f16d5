"""Adds Counts together. They are sorted, so that is a merge, which reads and writes memory in order."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from bayesmill.corpus.records.batch import positions
from bayesmill.corpus.records.strings import COPY_PADDING, copy_string
from bayesmill.counts.cells import CountArrays
from bayesmill.counts.counter import Counter, CountPlan
from bayesmill.counts.counts import CORRECTIONS, Counts, fold_columns, joint_sketch
from bayesmill.counts.examples import ExampleCollector, Examples
from bayesmill.counts.matrix import CountMatrix
from bayesmill.counts.sample import Sample
from bayesmill.counts.sampler import Sampler
from bayesmill.kernel import Int64Array, inline, kernel

_NO_CLASS = 1 << 31


class Total:
    """Parts of like size are merged with each other, so many small parts cost little more than a few large ones."""

    def __init__(self, first: Counts | None = None) -> None:
        self._labels: set[str] = set()
        self._sampler, self._examples = Sampler(self._labels), ExampleCollector()
        self._parts: list[Counts] = []  # each over twice as large as the next
        if first:
            self.add(first)

    def add(self, counts: Counts) -> None:
        self._labels.update(counts.labels)
        self._sampler.add_sample(counts.sample)
        self._examples.add_examples(counts.examples)
        counts = replace(counts, sample=Sample.empty(), examples=Examples())
        while self._parts and len(self._parts[-1].classes) <= 2 * len(counts.classes):
            counts = _merged(self._parts.pop(), counts)
        self._parts.append(counts)

    def finish(self) -> Counts:
        counts = self._parts.pop() if self._parts else Counter(CountPlan()).finish()
        while self._parts:
            counts = _merged(self._parts.pop(), counts)
        return replace(counts, sample=self._sampler.finish(), examples=self._examples.flush())


def add_up(parts: Iterable[Counts]) -> Counts:
    total = Total()
    for part in parts:
        total.add(part)
    return total.finish()


def _merged(*pair: Counts) -> Counts:
    labels, folds = sorted({label for counts in pair for label in counts.labels}), max(counts.folds for counts in pair)
    places = [fold_columns(np.arange(own.folds), positions(own.labels, labels), len(labels)) for own in pair]
    out, matrix = _sum(pair, [counts.matrix for counts in pair], places, folds * len(labels))
    corrections, width = None, folds * CORRECTIONS
    if any(counts.corrections for counts in pair):
        matrices = [counts.corrections or CountMatrix.zeros(len(counts.keys), 0, width) for counts in pair]
        _, corrections = _sum(pair, matrices, [np.arange(len(own.column_weight)) for own in matrices], width)
    sketch = joint_sketch(pair[0].sketch, pair[1].sketch)
    return Counts.of(labels, out.keys, out.strings(), matrix, sketch=sketch, corrections=corrections, folds=folds)


def _sum(
    pair: Sequence[Counts], matrices: Sequence[CountMatrix], places: Sequence[Int64Array], width: int
) -> tuple[CountArrays, CountMatrix]:
    """The features of both, and the sum of a matrix of each, whose columns go to those places."""
    totals, room = np.zeros((2, width), np.int64), np.array([0, 0, COPY_PADDING])
    for counts, matrix, own in zip(pair, matrices, places, strict=True):
        totals[:, own] += matrix.column_documents, matrix.column_weight
        room += len(counts.keys), len(matrix.columns), counts.names.ends.sum() - counts.names.starts.sum()
    out = CountArrays.of_size(*room.tolist())
    out = out.cut(*_merge(pair[0].arrays(matrices[0]), places[0], pair[1].arrays(matrices[1]), places[1], out))
    return out, out.matrix(totals)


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
