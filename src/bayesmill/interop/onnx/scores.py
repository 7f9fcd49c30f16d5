"""From the known features to probabilities, by the formula of `methods.weights`."""

import math

import numpy as np

from bayesmill.corpus.records.batch import cell_rows, take_rows
from bayesmill.interop.onnx import arrays
from bayesmill.interop.onnx.bags import Entries
from bayesmill.interop.onnx.graph import Tensor
from bayesmill.kernel import Array
from bayesmill.methods.weights import Weights, bent
from bayesmill.model.softmax import LEAST_REST

_FAR = 1000.0  # a score that is so much lower has no probability
_MOST_GROWTH = 4  # a row with this share of the classes is stored whole, since a cell of that is far quicker to add
_BYTES_A_FEATURE = 36  # its key and row in up to two lookups, and where its cells start
_GROUP = 16  # whole rows are added so many at a time


class RowTable:
    """A model's weights, with its features numbered anew: first those whose rows are stored whole."""

    def __init__(self, weights: Weights) -> None:
        self._weights, self._width = weights, len(weights.bias)
        is_whole = np.diff(weights.starts).astype(np.int64) * _MOST_GROWTH >= self._width
        self._whole, self._sparse = np.flatnonzero(is_whole), np.flatnonzero(~is_whole)
        self._features = np.concatenate([self._whole, self._sparse])

    @property
    def most_bytes(self) -> int:
        """A bound on what the graph's constants take."""
        weights, value = self._weights, self._weights.values.itemsize
        sparse_cells = int(np.diff(weights.starts)[self._sparse].sum())
        cells = len(self._whole) * self._width * value + sparse_cells * (value + weights.classes.itemsize)
        by_feature = len(weights.keys) * _BYTES_A_FEATURE + weights.importance.nbytes + weights.base.nbytes
        return cells + by_feature + weights.mixing.nbytes

    def find(self, keys: Tensor) -> Tensor:
        """Each key's row, or -1."""
        return arrays.find(self._weights.keys[self._features], np.arange(len(self._features)), keys)

    def take(self, by_feature: Array, rows: Tensor) -> Tensor:
        return arrays.take(by_feature[self._features], rows)

    def sums(self, known: Entries, rows: Tensor, texts: Tensor) -> Tensor:
        """Texts by classes: the rows, times their values."""
        sums, is_whole = arrays.full(texts * self._width, 0, np.float64), rows < len(self._whole)
        known = known._replace(values=known.values.astype(self._weights.values.dtype))
        if len(self._whole):
            whole = arrays.nonzero(is_whole)
            sums = arrays.scatter(sums, *self._whole_cells(known.take(whole), rows[whole]), "add")
        if len(self._sparse):
            sparse = arrays.nonzero(~is_whole)
            sums = arrays.scatter(sums, *self._sparse_cells(known.take(sparse), rows[sparse] - len(self._whole)), "add")
        return sums.reshape(-1, self._width)

    def _sparse_cells(self, known: Entries, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Places in the sums, and what to add there."""
        starts, cells = take_rows(self._weights.starts, self._sparse)
        first, end = (arrays.take(starts.astype(np.int64), at) for at in (rows, rows + 1))
        owners, places = arrays.ranges(first, end - first)
        classes = arrays.take(self._weights.classes[cells].astype(np.int64), places)
        products = known.values[owners] * arrays.take(self._weights.values[cells], places)
        return (known.documents * self._width)[owners] + classes, products

    def _whole_cells(self, known: Entries, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Each run of one text's entries is padded with zeros to whole groups, and a matrix product adds each group."""
        starts, cells = take_rows(self._weights.starts, self._whole)
        table = np.zeros((len(self._whole), self._width), self._weights.values.dtype)
        table[cell_rows(starts), self._weights.classes[cells]] = self._weights.values[cells]

        bounds = arrays.run_starts(known.documents)
        lengths = bounds[1:] - bounds[:-1]
        groups = arrays.offsets((lengths + (_GROUP - 1)) / _GROUP)
        places, size = arrays.ranges(groups[:-1] * _GROUP, lengths)[1], groups[-1] * _GROUP
        rows, values, documents = (
            arrays.scatter(arrays.full(size, 0, own.dtype), places, own)
            for own in (rows, known.values, known.documents)
        )
        gathered = rows.graph.constant(table).apply("Gather", rows.reshape(-1, _GROUP))
        products = values.reshape(-1, 1, _GROUP).apply("MatMul", gathered)
        documents = documents[arrays.arange(groups[-1]) * _GROUP]
        return ((documents * self._width).column + np.arange(self._width)).reshape(-1), products.reshape(-1)


def probabilities(weights: Weights, table: RowTable, known: Entries, rows: Tensor, texts: Tensor) -> Tensor:
    evidence = table.sums(known, rows, texts)
    if weights.floor.any():
        evidence = evidence + arrays.sums_by(known.documents, known.values, texts).column * weights.floor
    if len(weights.base):
        evidence = (
            evidence + arrays.sums_by(known.documents, known.values * table.take(weights.base, rows), texts).column
        )
    evidence = evidence * weights.scale
    if weights.damping:
        lead = evidence.apply("ReduceMax", [1]) - evidence.apply("ReduceMean", [1])
        evidence = evidence / (1 + weights.damping * lead)
    if len(weights.mixing):
        evidence = evidence.apply("MatMul", weights.mixing.reshape(len(weights.bias), -1))
    scores = evidence + weights.bias
    if len(weights.cutoffs):
        odds: Tensor = bent(weights.bend, scores)
        return odds.apply("Sigmoid")
    return (scores if weights.bend.slope == 1 else _with_best_bent(weights, scores)).apply("Softmax")


def _with_best_bent(weights: Weights, scores: Tensor) -> Tensor:
    is_best = scores.apply("ArgMax", dtype=np.int64, axis=1) == np.arange(len(weights.bias))
    is_best = is_best.astype(scores.dtype)
    rest = (scores - is_best * _FAR).apply("ReduceLogSumExp", [1])
    odds = -(rest - scores.apply("ReduceMax", [1])).at_least(math.log(LEAST_REST))
    bent_scores: Tensor = scores - is_best * (odds - bent(weights.bend, odds))
    return bent_scores
