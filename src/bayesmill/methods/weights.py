"""Weights: the one form that every method ends in, and that one kernel scores.

With x the document's values after `weighting`, `importance` and `norm`, and W the sparse table:

    evidence[c] = scale[c] * sum over features f of x[f] * (W[f, c] + floor[c] + base[f])
    scores = evidence @ mixing / (1 + damping * (max(evidence) - mean(evidence))) + bias

The best score is lowered so that its log odds against all others are bent, and the probabilities are the softmax of
the scores. With `cutoffs`, each is instead the sigmoid of its own bent score, and a text is given every label whose
probability reaches its cut-off.
"""

import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from bayesmill.corpus.records.batch import Strings, take_rows
from bayesmill.corpus.records.scanner import LF
from bayesmill.corpus.records.strings import as_lines, of_lines
from bayesmill.counts import Counts, sparse
from bayesmill.counts.sparse import SparseMatrix
from bayesmill.features import Norm, Weighting
from bayesmill.features.weighting import BINARY, COUNT, LOGARITHM, NO_NORM, SQUARE_ROOT
from bayesmill.kernel import (
    Array,
    Float64Array,
    FloatArray,
    Int32Array,
    IntArray,
    UInt8Array,
    UInt32Array,
    UInt64Array,
    inline,
)
from bayesmill.methods.full_rows import fill_common_rows
from bayesmill.text.analyzer import LONGEST_NGRAM
from bayesmill.threads import run_all

CUT_ALL = 256  # above any commonness
COMMONNESS_STEPS = 4  # for each doubling of the document frequency


class Bend(NamedTuple):
    """Above the knee, log odds rise by only this slope: even the plainest texts are labelled otherwise now and then."""

    knee: float = 0.0
    slope: float = 1.0


@inline
def bent(bend: Bend, scores: Any) -> Any:
    return scores - (1 - bend.slope) * np.maximum(scores - bend.knee, 0.0)


class WeightTable(NamedTuple):
    """The table W as a fit leaves it, with the features that its rows stand for."""

    keys: UInt64Array  # sorted
    names: Strings
    document_frequency: Array
    matrix: SparseMatrix  # features by classes
    lenders: IntArray | None = None  # as in Weights

    @classmethod
    def of(cls, counts: Counts, values: FloatArray) -> Self:
        """With a value for each cell of the counts."""
        matrix = SparseMatrix(counts.starts, counts.classes, values)
        return cls(counts.keys, counts.names, counts.document_frequency, matrix)


@dataclass(frozen=True, eq=False)
class Weights:
    keys: UInt64Array  # sorted
    joined_names: UInt8Array
    commonness: UInt8Array  # the document frequency on a coarse log scale, for telling which features matter
    starts: UInt32Array  # feature f has the cells from starts[f] up to starts[f + 1], in class order
    classes: IntArray  # or uint32 when there are more classes
    values: FloatArray
    bias: Float64Array  # for each class, as are `floor` and `scale`
    floor: Float64Array
    scale: Float64Array
    # These five are empty where a method has no use for them.
    importance: FloatArray  # for each feature
    base: FloatArray  # for each feature
    mixing: Float64Array  # classes by classes, flat
    cutoffs: Float64Array  # for each class of a multi-label model
    lenders: Int32Array  # for each cell: the feature that it borrowed its weight from, or -1
    weighting: Weighting
    norm: Norm
    damping: float = 0.0
    bend: Bend = Bend()
    ngrams: int = 0  # where above the analyzer's, phrases up to this long are looked up too; they add no length
    cut_below: int = 0  # unless 0, a word that is unknown or less common than this is also read as its pieces
    findings: Mapping[str, Any] = field(default_factory=dict)  # what the fit learned that users may want, as JSON

    @classmethod
    def build(
        cls,
        table: WeightTable,
        bias: Float64Array,
        *,
        weighting: Weighting,
        norm: Norm = Norm(),
        damping: float = 0.0,
        findings: Mapping[str, Any] | None = None,
        floor: Float64Array | None = None,
        scale: Float64Array | None = None,
        importance: FloatArray | None = None,
        base: FloatArray | None = None,
        mixing: Float64Array | None = None,
        cutoffs: Float64Array | None = None,
        jobs: int = 1,
    ) -> Self:
        """Weights in the types that a model stores. What is left out plays no part in the formula above."""
        keys, names, frequency, matrix, lenders = table
        steps: list[Callable[[], Any]] = [
            partial(fill_common_rows, matrix, _or_empty(lenders, np.int32), frequency, len(bias)),
            partial(as_lines, names),
            partial(commonness_of, frequency),
        ]
        ((starts, classes, values), lent_by), lines, commonness = run_all(steps, jobs)
        return cls(
            keys=keys,
            joined_names=lines.data,
            commonness=commonness,
            starts=np.asarray(starts, np.uint32),
            classes=classes,
            values=values,
            bias=np.asarray(bias, float),
            floor=np.zeros(len(bias)) if floor is None else floor,
            scale=np.ones(len(bias)) if scale is None else scale,
            importance=_or_empty(importance, values.dtype),
            base=_or_empty(base, values.dtype),
            mixing=_or_empty(mixing, np.float64),
            cutoffs=_or_empty(cutoffs, np.float64),
            lenders=lent_by,
            weighting=weighting,
            norm=norm,
            damping=damping,
            findings=findings or {},
        )

    @functools.cached_property
    def names(self) -> Strings:
        return of_lines(self.joined_names, len(self.keys))

    def take(self, rows: IntArray) -> Self:
        """These features alone; `rows` must rise."""
        starts, cells = take_rows(self.starts, rows)
        new_rows = np.full(len(self.keys) + 1, -1, np.int32)  # the last stands for -1
        new_rows[rows] = np.arange(len(rows))
        by_feature = {name: a[rows] for name in _BY_FEATURE if len(a := getattr(self, name))}
        return replace(
            self,
            joined_names=as_lines(self.names.take(rows)).data,
            starts=starts.astype(np.uint32),
            classes=self.classes[cells],
            values=self.values[cells],
            lenders=new_rows[self.lenders[cells]] if len(self.lenders) else self.lenders,
            **by_feature,
        )

    def to_arrays(self) -> dict[str, Array]:
        return {name: getattr(self, name) for name in _TYPES}

    def describe(self) -> dict[str, Any]:
        weighting, norm = self.weighting._asdict(), self.norm._asdict()
        reading = {"weighting": weighting, "norm": norm, "ngrams": self.ngrams, "cut_below": self.cut_below}
        return {**reading, "damping": self.damping, "bend": self.bend._asdict(), "findings": self.findings}

    @classmethod
    def restore(cls, description: Mapping[str, Any], arrays: Mapping[str, Array]) -> Self:
        """Raises ValueError, KeyError or TypeError for anything that no fit could have made."""
        weights = cls(
            **{name: sparse.checked(arrays[name], *types) for name, types in _TYPES.items()},
            weighting=_like(Weighting(), description["weighting"]),
            norm=_like(Norm(), description["norm"]),
            damping=float(description["damping"]),
            bend=_like(Bend(), description["bend"]),
            ngrams=int(description["ngrams"]),
            cut_below=int(description["cut_below"]),
            findings=dict(description["findings"]),
        )
        features, cells, classes = len(weights.keys), len(weights.classes), len(weights.bias)
        sparse.check_rows(weights.starts, features, weights.classes, classes)
        required = {"commonness": features, "values": cells, "floor": classes, "scale": classes}
        optional = {"importance": features, "base": features, "mixing": classes * classes, "lenders": cells}
        optional["cutoffs"] = classes
        for name, size in (required | optional).items():
            if len(arrays[name]) != size and (name in required or len(arrays[name])):
                raise ValueError(f"its {name} array has the wrong length")
        if not ((weights.cutoffs >= 0) & (weights.cutoffs <= 1)).all():
            raise ValueError("a cut-off is not a probability")
        if not -1 <= weights.lenders.min(initial=-1) <= weights.lenders.max(initial=-1) < features:
            raise ValueError("a cell borrows from a feature that does not exist")
        if not sparse.rises(weights.keys) or np.count_nonzero(weights.joined_names == LF) != features:
            raise ValueError("its keys and names do not fit together")
        if not all(np.isfinite(arrays[name]).all() for name in _TYPES if arrays[name].dtype.kind == "f"):
            raise ValueError("a weight is not a finite number")
        is_readable = (
            0 <= weights.ngrams <= LONGEST_NGRAM and 0 <= weights.cut_below <= CUT_ALL and _is_rising(weights.bend)
        )
        if not (is_readable and _is_possible(weights.weighting, weights.norm) and 0 <= weights.damping < math.inf):
            raise ValueError("its formula has an impossible setting")
        return weights


def commonness_of(frequency: Array) -> UInt8Array:
    steps: FloatArray = COMMONNESS_STEPS * np.log2(frequency.astype(np.float32) + 1) + 0.5
    return steps.astype(np.uint8)


def _is_rising(bend: Bend) -> bool:
    return math.isfinite(bend.knee) and 0 < bend.slope < math.inf


def _is_possible(weighting: Weighting, norm: Norm) -> bool:
    has_power = norm.p == NO_NORM or (norm.p > 1 if norm.logarithmic else norm.p >= 0)
    return (
        weighting.tf in (COUNT, BINARY, LOGARITHM, SQUARE_ROOT)
        and has_power
        and all(0 <= own < math.inf for own in (norm.floor, norm.unknown))
    )


def _or_empty(array: Array | None, dtype: Any) -> Array:
    return np.asarray([] if array is None else array, dtype).ravel()


def _like(usual: Any, given: Mapping[str, Any]) -> Any:
    """A named tuple from JSON, each field of its default's type."""
    return usual._replace(**{name: type(getattr(usual, name))(value) for name, value in given.items()})


_BY_FEATURE = ("keys", "commonness", "importance", "base")
_FLOATS = (np.float32, np.float64)
_TYPES: dict[str, tuple[Any, ...]] = {
    "keys": (np.uint64,),
    "joined_names": (np.uint8,),
    "commonness": (np.uint8,),
    "starts": (np.uint32,),
    "classes": (np.uint16, np.uint32),
    "values": _FLOATS,
    "importance": _FLOATS,
    "base": _FLOATS,
    "bias": (np.float64,),
    "floor": (np.float64,),
    "scale": (np.float64,),
    "mixing": (np.float64,),
    "cutoffs": (np.float64,),
    "lenders": (np.int32,),
}
