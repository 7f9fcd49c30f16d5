"""The unlabelled texts and the tuning set as sparse vectors, over the features that are common in the former."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayesmill.corpus.records.batch import Batch, Strings
from bayesmill.counts import CountPlan, Counts, count_batches, sparse
from bayesmill.counts.sparse import SparseMatrix
from bayesmill.counts.unlabelled import one_label
from bayesmill.features import Run, Vocabulary, projected
from bayesmill.kernel import Float32Array, UInt64Array
from bayesmill.methods.auto.documents import TuningSet, sample_extractor
from bayesmill.methods.fitting import Fitting
from bayesmill.progress import note
from bayesmill.threads import slices

LEAST_TEXTS = 3  # that have a feature
MOST_SHARE = 0.3  # of the texts
_MOST_TEXTS, _MOST_BYTES, _MOST_FEATURES = 100_000, 32 << 20, 1 << 17
_MOST_CELLS = 1 << 22  # texts times classes, and features times classes
_TEXTS_AT_ONCE = 1024


@dataclass(frozen=True)
class Texts:
    keys: UInt64Array  # sorted
    names: Strings
    idf: Float32Array
    unlabelled: SparseMatrix  # with the values that a model gives them before its norm
    labelled: SparseMatrix  # the same, for the tuning set

    @classmethod
    def of(cls, counts: Counts, fitting: Fitting, tuning: TuningSet) -> Self | None:
        """None where there is nothing to learn."""
        if fitting.unlabelled is None or len(counts.labels) < 2 or not len(counts.sample):
            return None
        texts, options, most = fitting.unlabelled, fitting.options, _MOST_CELLS // len(counts.labels)
        within_bytes = int(np.cumsum(texts.ends - texts.starts).searchsorted(_MOST_BYTES))
        texts = texts.take(slice(min(within_bytes, _MOST_TEXTS, most)))
        found = _count(texts, fitting)
        frequency = found.document_frequency
        rows = np.flatnonzero((frequency >= LEAST_TEXTS) & (frequency <= MOST_SHARE * len(texts)))
        most = min(most, _MOST_FEATURES, options.max_features or most, options.max_cells // len(counts.labels))
        rows = np.sort(rows[np.argsort(-frequency[rows], kind="stable")[:most]])
        if not len(rows):
            note("The unlabelled texts are too few, or too much alike, to learn from.")
            return None
        idf = 1 + np.log((1 + len(texts)) / (1 + frequency[rows]))
        matrices = (_vectors(own, Vocabulary.of(found.keys[rows]), fitting) for own in (texts, tuning.texts))
        return cls(found.keys[rows], found.names.take(rows), idf.astype(np.float32), *matrices)

    def rescaled(self, counts: Counts, tuning: TuningSet) -> TuningSet:
        """A model's norm runs over the features that it knows, and these will be among them."""
        documents, is_shared = tuning.documents, Vocabulary.of(self.keys).find(counts.keys) >= 0
        counted = np.square(documents.values, dtype=float) * (is_shared[documents.rows] & (documents.frequency > 0))
        added = squares_of(self.labelled) - sparse.row_sums(documents.starts, counted)
        return replace(tuning, documents=documents._replace(scales=(documents.scales**-2 + added.clip(0)) ** -0.5))

    def tfidf(self, matrix: SparseMatrix) -> SparseMatrix:
        """Square roots, so that a few words do not decide a text's class; each row of unit length."""
        values = matrix.values * self.idf[matrix.columns]
        totals = np.repeat(sparse.row_sums(matrix.starts, values), np.diff(matrix.starts))
        return matrix._replace(values=np.sqrt(values / totals, dtype=np.float32))


def _count(texts: Strings, fitting: Fitting) -> Counts:
    parts = (texts.take(rows) for rows in slices(len(texts), _TEXTS_AT_ONCE))
    groups = ([Batch(part, one_label(len(part)))] for part in parts)
    return count_batches(CountPlan(fitting.plan.analyzer.unfiltered), groups, fitting.jobs)


def _vectors(texts: Strings, vocabulary: Vocabulary, fitting: Fitting) -> SparseMatrix:
    def read(run: Run, _texts: Strings, _rows: slice) -> SparseMatrix:
        starts, rows, _, values, _ = projected(run, vocabulary)
        return SparseMatrix(np.diff(starts), rows[: starts[-1]].astype(np.int32), values[: starts[-1]].astype("f4"))

    parts = sample_extractor(fitting).map_runs([texts], read, fitting.jobs)
    sizes, columns, values = map(np.concatenate, zip(*parts, strict=True))
    return SparseMatrix(np.append(0, np.cumsum(sizes)), columns, values)


def squares_of(matrix: SparseMatrix) -> Float32Array:
    return sparse.row_sums(matrix.starts, np.square(matrix.values))
