"""Counts: all that one pass over a corpus gathers.

A document adds to the class of each of its labels. Sums over the classes then miss the documents with no label, and
repeat those with several. So those two kinds, and only they, also add to two columns of `corrections`.
"""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np

from bayesmill import tensors
from bayesmill.corpus.records.batch import Strings, positions
from bayesmill.corpus.records.strings import as_lines, of_lines
from bayesmill.counts import sparse
from bayesmill.counts.cells import CountArrays
from bayesmill.counts.examples import Examples
from bayesmill.counts.matrix import CountMatrix
from bayesmill.counts.sample import Sample
from bayesmill.counts.sampler import resampled
from bayesmill.errors import BayesmillError
from bayesmill.features import are_phrases
from bayesmill.kernel import Array, BoolArray, Float64Array, Int32Array, Int64Array, IntArray, UInt64Array
from bayesmill.threads import map_slices

UNIT = 1 << 24  # mass is in fixed point, so that sums are exact in any order; a cell can hold 5e11 of these
SKETCH_SIZE = 4096
# A fold's columns of `corrections`: a document with no label adds once to the first, and one with n labels adds n - 1
# times to the second.
UNLABELLED, REPEATS = range(2)
CORRECTIONS = 2
_BINNED_FREQUENCIES = 1 << 12  # few features are in more documents

Histogram: TypeAlias = tuple[Int64Array, Int64Array]  # document frequencies, and the cells of the features with each


@dataclass(frozen=True, eq=False)
class Counts:
    """Feature f has the cells from `starts[f]` up to `starts[f + 1]`, in class order. A cell has a document or more.

    In cross-validation each fold has classes of its own: class `fold * len(labels) + label`. A fit sees one fold.
    """

    labels: tuple[str, ...]  # sorted
    keys: UInt64Array  # sorted
    names: Strings
    starts: Int64Array
    classes: Int32Array
    mass: Int64Array  # the summed values, in UNITs
    documents: Int64Array
    class_documents: Int64Array
    class_weight: Int64Array  # the documents' summed weights, in UNITs
    sample: Sample  # to tune on
    sketch: UInt64Array  # the smallest distinct hashes of the documents' tokens, sorted
    examples: Examples = dataclasses.field(default_factory=Examples)  # to learn from
    corrections: CountMatrix | None = None  # None where every document has one label
    folds: int = 1
    budget_threshold: int = 1  # features in fewer documents were dropped to fit a budget of cells
    jobs: int = 1  # the threads that work on these counts may use

    @classmethod
    def of(cls, labels: Sequence[str], keys: UInt64Array, names: Strings, matrix: CountMatrix, **rest: Any) -> Self:
        counts = cls(tuple(labels), keys, names, *matrix, **{"sample": Sample.empty(), "sketch": keys[:0], **rest})
        if any(own.mass.min(initial=0) < 0 for own in (matrix, counts.corrections) if own):
            raise BayesmillError("a feature's summed weight in one class is negative, or too large (above 5e11)")
        return counts

    @property
    def matrix(self) -> CountMatrix:
        return CountMatrix(
            self.starts, self.classes, self.mass, self.documents, self.class_documents, self.class_weight
        )

    def arrays(self, matrix: CountMatrix | None = None) -> CountArrays:
        """For kernels: the features, with the classes' cells or with those of another matrix."""
        names = self.names
        return CountArrays(self.keys, *(matrix or self.matrix)[:4], names.data, names.starts, names.ends)

    @functools.cached_property
    def document_frequency(self) -> Int64Array:
        """The documents that have each feature, whatever their labels."""
        return self._feature_totals("documents")

    @functools.cached_property
    def feature_mass(self) -> Int64Array:
        """Each feature's values, summed over the documents, in UNITs."""
        return self._feature_totals("mass")

    @property
    def total_documents(self) -> int:
        return self._total("column_documents")

    @property
    def total_weight(self) -> int:
        """In UNITs."""
        return self._total("column_weight")

    def _feature_totals(self, field: str) -> Int64Array:
        totals: Int64Array = sparse.row_sums(self.starts, getattr(self.matrix, field), self.jobs)
        if own := self.corrections:
            totals += sparse.row_sums(own.starts, getattr(own, field) * _signs(own.columns), self.jobs)
        return totals

    def _total(self, field: str) -> int:
        corrections = getattr(self.corrections, field) if self.corrections else np.zeros(0, np.int64)
        return int(getattr(self.matrix, field).sum() + corrections @ _signs(np.arange(len(corrections))))

    @functools.cached_property
    def is_phrase(self) -> BoolArray:
        parts = map_slices(lambda rows: are_phrases(self.names.take(rows)), len(self.keys), self.jobs)
        return np.concatenate([np.empty(0, bool), *parts])

    @property
    def feature_bytes(self) -> int:
        """The memory that all but the texts take."""
        return self.arrays().nbytes + (self.arrays(self.corrections).nbytes if self.corrections else 0)

    @functools.cached_property
    def class_mass(self) -> Float64Array:
        """Each class's summed values."""
        return sparse.column_sums(self.classes, self.mass, len(self.class_documents)) / UNIT

    def for_cells(self, by_feature: Array) -> Array:
        """Each feature's value, once for each of its cells."""
        return np.repeat(by_feature, np.diff(self.starts))

    def take(self, rows: IntArray) -> Self:
        """These features alone. Only rows in rising order leave the keys sorted."""
        corrections = self.corrections and self.corrections.take(rows, self.jobs)
        return self._with(self.matrix.take(rows, self.jobs), corrections, **self._features(rows))

    def _features(self, rows: IntArray) -> dict[str, Any]:
        columns: tuple[Array, ...] = self.keys, self.names.starts, self.names.ends
        keys, starts, ends = taken = [np.empty(len(rows), column.dtype) for column in columns]

        def copy(part: slice) -> None:
            for column, out in zip(columns, taken, strict=True):
                column.take(rows[part], out=out[part], mode="clip")  # any other mode writes by way of a buffer

        map_slices(copy, len(rows), self.jobs)
        return {"keys": keys, "names": Strings(self.names.data, starts, ends)}

    def select(self, keep: BoolArray) -> Self:
        return self if keep.all() else self.take(np.flatnonzero(keep))

    def within(self, max_cells: int | None) -> Self:
        """Without the rarest features, by the lowest threshold on document frequency that fits the budget."""
        if max_cells is None or len(self.classes) <= max_cells:
            return self
        threshold = budget_threshold(*self.cell_histogram(), max_cells)
        return replace(self.select(self.document_frequency >= threshold), budget_threshold=threshold)

    def cell_histogram(self) -> Histogram:
        frequency = self.document_frequency

        def histogram(rows: slice) -> Histogram:
            own, cells = frequency[rows], np.diff(self.starts[rows.start : rows.stop + 1])
            bins = np.bincount(np.minimum(own, _BINNED_FREQUENCIES), cells)[:_BINNED_FREQUENCIES].astype(np.int64)
            low, is_high = np.flatnonzero(bins), own >= _BINNED_FREQUENCIES
            return np.append(low, own[is_high]), np.append(bins[low], cells[is_high])

        return joint_histogram(map_slices(histogram, len(frequency), self.jobs))

    def relabelled(self, new_labels: Mapping[str, str]) -> Self:
        """As if these labels had had their new names. No document may have two labels that become one."""
        renamed = [new_labels.get(label, label) for label in self.labels]
        labels = tuple(sorted(set(renamed)))
        classes = fold_columns(np.arange(self.folds), positions(renamed, labels), len(labels))
        texts = self.changed_texts(lambda sample: sample.relabelled(new_labels), labels)
        matrix = self.matrix.regroup(classes, self.folds * len(labels), self.jobs)
        return self._with(matrix, self.corrections, labels=labels, **texts)

    def without_fold(self, fold: int) -> Self:
        """What counting the documents of the other folds, as one, would give. The sketch is lost.

        All the folds have shared one budget of examples.
        """
        new_folds = np.where(np.arange(self.folds) == fold, -1, 0)
        is_left = self.class_documents.reshape(self.folds, -1)[new_folds == 0].any(axis=0)
        texts = self.changed_texts(lambda sample: sample.without_fold(fold), self.labels)
        # Partial counts may have texts whose documents were counted in another part.
        samples = texts["sample"], texts["examples"].sample(self.jobs)
        kept = {label for sample in samples for label in sample.coded_labels.names}
        labels = tuple(
            label for label, left in zip(self.labels, is_left.tolist(), strict=True) if left or label in kept
        )
        matrix = self.matrix.regroup(fold_columns(new_folds, positions(self.labels, labels), 0), len(labels), self.jobs)
        has_cells, corrections = matrix.starts[1:] > matrix.starts[:-1], self.corrections
        if corrections:
            corrections = corrections.regroup(
                fold_columns(new_folds, np.arange(CORRECTIONS), 0), CORRECTIONS, self.jobs
            )
            has_cells |= corrections.starts[1:] > corrections.starts[:-1]
        rows = np.flatnonzero(has_cells)
        return self._with(
            matrix.without_empty(rows),
            corrections.without_empty(rows) if corrections and corrections.column_documents.any() else None,
            labels=labels,
            sketch=self.sketch[:0],
            folds=1,
            **self._features(rows),
            **texts,
        )

    def partition(self, parts: int) -> Iterator[Self]:
        """Counts that add up to these, each with one range of keys and a share of the texts. The first has the rest."""
        rows = key_ranges(self.keys, parts)
        texts, features = zip(self.sample.split(parts), self.examples.split(parts, self.jobs), strict=True), self
        for part, (sample, examples) in enumerate(texts):
            yield replace(features.take(np.arange(rows[part], rows[part + 1])), sample=sample, examples=examples)
            features = features if part else self.features_alone()

    @property
    def nbytes(self) -> int:
        return self.feature_bytes + self.sample.nbytes + self.examples.nbytes

    def features_alone(self) -> Self:
        corrections = self.corrections and self.corrections.without_totals()
        texts = {"sample": Sample.empty(), "examples": Examples(), "sketch": self.sketch[:0]}
        return self._with(self.matrix.without_totals(), corrections, **texts)

    def changed_texts(self, change: Callable[[Sample], Sample], labels: Sequence[str]) -> dict[str, Any]:
        """The fields for the sample and the examples, with a change that leaves the counts these labels."""
        sample = resampled(change(self.sample), labels, self.jobs)
        return {"sample": sample, "examples": self.examples.changed(change, self.jobs)}

    def _with(self, matrix: CountMatrix, corrections: CountMatrix | None, **changes: Any) -> Self:
        changes.update(zip(_MATRIX_FIELDS, matrix, strict=True), corrections=corrections)
        return replace(self, **changes)

    def to_arrays(self) -> dict[str, Array]:
        """All but the labels and the number of folds."""
        arrays = {name: getattr(self, name) for name in (*_MATRIX_FIELDS, "keys", "sketch")}
        arrays |= prefixed("sample", self.sample.to_arrays(self.labels))
        arrays |= prefixed("examples", self.examples.to_arrays(self.labels))
        arrays |= prefixed("corrections", self.corrections._asdict() if self.corrections else {})
        return {**arrays, "names": as_lines(self.names).data}

    @classmethod
    def from_arrays(cls, labels: Sequence[str], arrays: Mapping[str, Array], folds: int = 1) -> Self:
        """Raises ValueError or KeyError for arrays that a kernel could not safely read."""
        keys, corrections = sparse.checked(arrays["keys"], np.uint64), section("corrections", arrays)
        cells = {field: arrays[name] for field, name in zip(CountMatrix._fields, _MATRIX_FIELDS, strict=True)}
        return cls(
            tuple(labels),
            keys,
            of_lines(sparse.checked(arrays["names"], np.uint8), len(keys)),
            *CountMatrix.from_arrays(cells, len(keys), folds * len(labels)),
            sample=Sample.from_arrays(labels, section("sample", arrays), folds),
            examples=Examples.from_arrays(labels, section("examples", arrays), folds),
            sketch=sparse.checked(arrays["sketch"], np.uint64),
            corrections=CountMatrix.from_arrays(corrections, len(keys), folds * CORRECTIONS) if corrections else None,
            folds=folds,
        )

    def to_bytes(self) -> bytes:
        return b"".join(tensors.pack({"labels": self.labels, "folds": self.folds}, self.to_arrays()))

    @classmethod
    def from_bytes(cls, data: Any) -> Self:
        description, arrays = tensors.unpack(data)
        return cls.from_arrays(description["labels"], arrays, description["folds"])


_MATRIX_FIELDS = "starts", "classes", "mass", "documents", "class_documents", "class_weight"  # as in CountMatrix


def fold_columns(new_folds: IntArray, places: IntArray, width: int) -> Int64Array:
    """For each fold and each column of a fold, the new column: -1 where the fold or the place is."""
    columns: Int64Array = np.where((new_folds[:, None] < 0) | (places < 0), -1, new_folds[:, None] * width + places)
    return columns.ravel()


def key_ranges(keys: UInt64Array, parts: int) -> Int64Array:
    """Where each of so many equal ranges of all possible keys starts among these, and where the last ends."""
    firsts = np.arange(parts, dtype=np.uint64) * np.uint64(((1 << 64) - 1) // parts)
    return np.append(keys.searchsorted(firsts), len(keys))


def _signs(columns: IntArray) -> Int64Array:
    return np.where(columns % CORRECTIONS == UNLABELLED, 1, -1)


def joint_sketch(sketch: UInt64Array, hashes: UInt64Array) -> UInt64Array:
    if len(sketch) == SKETCH_SIZE:
        hashes = hashes[hashes < sketch[-1]]
    if not len(hashes):
        return sketch
    merged = np.sort(np.concatenate([sketch, hashes]))
    distinct: UInt64Array = merged[np.append(True, merged[1:] != merged[:-1])]
    return distinct[:SKETCH_SIZE]


def joint_histogram(parts: Sequence[Histogram]) -> Histogram:
    """With each frequency once, rising."""
    frequencies, cells = (np.concatenate([np.empty(0, np.int64), *(part[side] for part in parts)]) for side in (0, 1))
    frequencies, places = np.unique(frequencies, return_inverse=True)
    return frequencies, np.bincount(places, cells, len(frequencies)).astype(np.int64)


def budget_threshold(frequencies: Int64Array, cells: Int64Array, max_cells: int) -> int:
    """The lowest document frequency from which on the cells fit."""
    falling = np.argsort(frequencies)[::-1]
    too_many = np.cumsum(cells[falling]) > max_cells
    return int(frequencies[falling][too_many.argmax()]) + 1 if too_many.any() else 1


def prefixed(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def section(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """The inverse of `prefixed`."""
    return {name.removeprefix(f"{prefix}."): array for name, array in arrays.items() if name.startswith(f"{prefix}.")}
