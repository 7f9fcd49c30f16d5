"""Counts: all that one pass over a corpus gathers."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bayesmill import tensors
from bayesmill.corpus.records.batch import Strings
from bayesmill.corpus.records.strings import as_lines, of_lines
from bayesmill.counts import sparse
from bayesmill.counts.cells import Columns
from bayesmill.counts.sample import Sample
from bayesmill.errors import BayesmillError
from bayesmill.features import are_phrases
from bayesmill.kernel import Array

UNIT = 1 << 24  # mass is in fixed point, so that sums are exact in any order; a cell can hold 5e11 of these
SKETCH_SIZE = 4096


@dataclass(frozen=True, eq=False)
class Counts:
    """Feature f has the cells from `starts[f]` up to `starts[f + 1]`, in class order. A cell has a document or more."""

    labels: tuple[str, ...]  # sorted
    class_documents: Array  # int64
    class_weight: Array  # int64: the documents' summed weights, in UNITs
    keys: Array  # uint64, sorted
    names: Strings
    starts: Array  # int64
    classes: Array  # int32
    mass: Array  # int64: the summed values, in UNITs
    documents: Array  # int64
    sample: Sample
    sketch: Array  # uint64: the smallest distinct content hashes, sorted
    budget_threshold: int = 1  # features in fewer documents were dropped to fit a budget of cells

    @classmethod
    def of_columns(
        cls, labels: tuple[str, ...], totals: Array, columns: Columns, sample: Sample, sketch: Array
    ) -> Self:
        """`totals` has the classes' documents, then their weights."""
        keys, starts, classes, mass, documents, *names = columns
        if mass.min(initial=0) < 0:
            raise BayesmillError("a feature's summed weight in one class is negative, or too large (above 5e11)")
        return cls(
            labels, totals[0], totals[1], keys, Strings(*names), starts, classes, mass, documents, sample, sketch
        )

    @functools.cached_property
    def document_frequency(self) -> Array:
        return sparse.row_sums(self.starts, self.documents)

    @functools.cached_property
    def is_phrase(self) -> Array:
        return are_phrases(self.names)

    @functools.cached_property
    def class_mass(self) -> Array:
        """Each class's summed values, as floats."""
        return sparse.column_sums(self.classes, self.mass, len(self.labels)) / UNIT

    @property
    def columns(self) -> Columns:
        names = self.names
        return Columns(
            self.keys, self.starts, self.classes, self.mass, self.documents, names.data, names.starts, names.ends
        )

    def for_cells(self, by_feature: Array) -> Array:
        """Each feature's value, once for each of its cells."""
        return np.repeat(by_feature, np.diff(self.starts))

    def take(self, rows: Array) -> Self:
        """These features alone. Only rows in rising order leave the keys sorted."""
        starts, cells = sparse.take_rows(self.starts, rows)
        return replace(
            self,
            keys=self.keys[rows],
            names=self.names.take(rows),
            starts=starts,
            classes=self.classes[cells],
            mass=self.mass[cells],
            documents=self.documents[cells],
        )

    def select(self, keep: Array) -> Self:
        return self if keep.all() else self.take(np.flatnonzero(keep))

    def within(self, max_cells: int | None) -> Self:
        """Without the rarest features, by the lowest threshold on document frequency that fits the budget."""
        if max_cells is None or len(self.classes) <= max_cells:
            return self
        threshold = budget_threshold(*self.cell_histogram(), max_cells)
        return replace(self.select(self.document_frequency >= threshold), budget_threshold=threshold)

    def cell_histogram(self) -> tuple[Array, Array]:
        """The document frequencies that occur, rising, and how many cells the features with each have."""
        frequencies, places = np.unique(self.document_frequency, return_inverse=True)
        return frequencies, np.bincount(places, np.diff(self.starts), len(frequencies)).astype(np.int64)

    def regroup(self, new_labels: Sequence[str | None]) -> Self:
        """As if class c's documents had been labelled `new_labels[c]`, or left out for None."""
        labels = tuple(sorted({label for label in new_labels if label is not None}))
        place = {label: index for index, label in enumerate(labels)}
        classes = np.array([-1 if label is None else place[label] for label in new_labels], np.int32)
        starts, *cells = sparse.regroup(self.starts, self.classes, self.mass, self.documents, classes, len(labels))
        rows, kept = np.flatnonzero(starts[1:] > starts[:-1]), classes >= 0
        totals = np.zeros((2, len(labels)), np.int64)
        np.add.at(totals[0], classes[kept], self.class_documents[kept])
        np.add.at(totals[1], classes[kept], self.class_weight[kept])
        return type(self)(
            labels,
            totals[0],
            totals[1],
            self.keys[rows],
            self.names.take(rows),
            np.append(starts[rows], starts[-1]),
            cells[0],
            cells[1],
            cells[2],
            self.sample.relabelled(dict(zip(self.labels, new_labels, strict=True))),
            self.sketch if kept.all() else self.sketch[:0],  # which hashes were whose is not known
        )

    def partition(self, parts: int) -> Iterator[Self]:
        """Counts that add up to these, each with one range of keys. The first has all that is not a feature's."""
        bounds = np.array([(part << 64) // parts for part in range(parts)], np.uint64)
        rows = [*self.keys.searchsorted(bounds).tolist(), len(self.keys)]
        for part in range(parts):
            yield (self.features_alone() if part else self).take(np.arange(rows[part], rows[part + 1]))

    def features_alone(self) -> Self:
        nothing = np.zeros_like(self.class_documents)
        return replace(
            self, class_documents=nothing, class_weight=nothing, sample=Sample.empty(), sketch=self.sketch[:0]
        )

    def to_arrays(self) -> dict[str, Array]:
        """All but the labels."""
        arrays = {name: getattr(self, name) for name in _ARRAY_TYPES}
        sample = {f"sample.{name}": array for name, array in self.sample.to_arrays(self.labels).items()}
        return {**arrays, **sample, "names": as_lines(self.names).data}

    @classmethod
    def from_arrays(cls, labels: Sequence[str], arrays: Mapping[str, Array]) -> Self:
        """Raises ValueError or KeyError for arrays that a kernel could not safely read."""
        own: dict[str, Any] = {name: sparse.checked(arrays[name], dtype) for name, dtype in _ARRAY_TYPES.items()}
        sample = Sample.from_arrays(
            labels,
            {name.removeprefix("sample."): array for name, array in arrays.items() if name.startswith("sample.")},
        )
        counts = cls(tuple(labels), names=of_lines(arrays["names"], len(own["keys"])), sample=sample, **own)
        sparse.check_rows(counts.starts, len(counts.keys), counts.classes, len(labels))
        if not (
            len(counts.class_documents) == len(counts.class_weight) == len(labels)
            and len(counts.mass) == len(counts.documents) == len(counts.classes)
            and 0 < counts.documents.min(initial=1) <= counts.documents.max(initial=1) < 1 << 40
        ):
            raise ValueError("its counts do not fit together")
        return counts

    def to_bytes(self) -> bytes:
        return b"".join(tensors.pack({"labels": self.labels}, self.to_arrays()))

    @classmethod
    def from_bytes(cls, data: Any) -> Self:
        description, arrays = tensors.unpack(data)
        return cls.from_arrays(description["labels"], arrays)


_ARRAY_TYPES: dict[str, Any] = {
    "class_documents": np.int64,
    "class_weight": np.int64,
    "keys": np.uint64,
    "starts": np.int64,
    "classes": np.int32,
    "mass": np.int64,
    "documents": np.int64,
    "sketch": np.uint64,
}


def joint_sketch(sketch: Array, hashes: Array) -> Array:
    if len(sketch) == SKETCH_SIZE:
        hashes = hashes[hashes < sketch[-1]]
    if not len(hashes):
        return sketch
    merged = np.sort(np.concatenate([sketch, hashes]))
    distinct: Array = merged[np.append(True, merged[1:] != merged[:-1])]
    return distinct[:SKETCH_SIZE]


def budget_threshold(frequencies: Array, cells: Array, max_cells: int) -> int:
    """The lowest document frequency from which on the cells fit. Takes one histogram, or several joined."""
    falling = np.argsort(frequencies)[::-1]
    too_many = np.cumsum(cells[falling]) > max_cells
    return int(frequencies[falling][too_many.argmax()]) + 1 if too_many.any() else 1
