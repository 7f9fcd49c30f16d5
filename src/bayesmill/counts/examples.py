"""The texts that `auto` learns from: every document up to a budget, and past that those with the lowest hashes.

Hashes fall into levels, which narrow towards 0. A histogram holds what all the documents of each level cost, and gives
the cutoff: the first level from which on they fit the budget. Histograms add up, so the cutoff only ever rises, and
what one part of a corpus has dropped, the whole would drop too.
"""

import math
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from bayesmill.corpus.records.batch import Coded, Strings
from bayesmill.corpus.records.scanner import SPACE
from bayesmill.counts import sparse
from bayesmill.counts.sample import Sample
from bayesmill.counts.sorting import merged
from bayesmill.kernel import Array, Int64Array, IntArray, UInt8Array, UInt64Array, kernel
from bayesmill.text.scanner import EXTRA_WORDS

BUDGET = 160 << 20  # bytes of the texts as they were read, copies included
LEAST_COST = 32  # so that short texts are limited in number too
LONGEST_TEXT = 2048  # bytes of tokens that are kept of a text
LEVELS_AN_OCTAVE = 32
LEVELS = 47 * LEVELS_AN_OCTAVE
_STALE_LEVELS = LEVELS_AN_OCTAVE // 2  # a part is filtered again once a third of it may be past the cutoff

# Level n has the hashes from _LIMITS[n + 1] up to _LIMITS[n]: floats with five bits of mantissa.
_OCTAVES, _STEPS = np.divmod(np.arange(LEVELS, dtype=np.uint64), np.uint64(LEVELS_AN_OCTAVE))
_LIMITS = ~(_STEPS << np.uint64(58)) >> _OCTAVES


class ExampleLimits(NamedTuple):
    """For one part of a corpus, which may drop more than its own histogram requires.

    Attributes:
        allowance: It keeps the share of all hashes at which its documents are expected to cost this much.
        cutoff: It keeps no level before this one.
    """

    allowance: float = math.inf
    cutoff: int = 0


NO_LIMITS = ExampleLimits()


class Examples:
    """It never changes what it stands for, but sorts its parts when first asked for them.

    Attributes:
        costs: For each level, the cost of all the documents, kept or not.
        cutoff: The first level that is kept.
    """

    def __init__(self, parts: Sequence[Sample] = (), costs: Int64Array | None = None, cutoff: int = 0) -> None:
        self.costs = np.zeros(LEVELS, np.int64) if costs is None else costs
        self.cutoff = cutoff
        self._parts = list(parts)  # in any order, with copies, and with documents past the cutoff
        self._sample: Sample | None = None

    def sample(self, jobs: int = 1) -> Sample:
        """The distinct pairs of a text and its labels, by hash. The hash is that of the whole text."""
        if self._sample is None:
            self._sample = merged(self._parts, _LIMITS[self.cutoff], jobs)
            self._parts = [self._sample]
        return self._sample

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in self._parts)

    @property
    def exact_cutoff(self) -> int:
        """That of the budget. Only an allowance makes `cutoff` higher."""
        return _cutoff(self.costs)

    def split(self, parts: int, jobs: int = 1) -> Iterator[Self]:
        """Examples of about equal size that add up to these."""
        for part, sample in enumerate(self.sample(jobs).split(parts)):
            yield type(self)([sample], None if part else self.costs, self.cutoff)

    def changed(self, change: Callable[[Sample], Sample], jobs: int = 1) -> Self:
        """With other folds or labels, or without some documents. The cutoff stays."""
        return type(self)([change(self.sample(jobs))], self.costs, self.cutoff)

    def to_arrays(self, labels: Sequence[str]) -> dict[str, Array]:
        levels = np.flatnonzero(self.costs)
        arrays = {"levels": levels, "costs": self.costs[levels], "cutoff": np.array([self.cutoff], np.int64)}
        arrays |= self.sample().to_arrays(labels)
        del arrays["priority"]
        return arrays

    @classmethod
    def from_arrays(cls, labels: Sequence[str], arrays: Mapping[str, Array], folds: int = 1) -> Self:
        levels, costs, (cutoff,) = (sparse.checked(arrays[name], np.int64) for name in ("levels", "costs", "cutoff"))
        if not all(0 <= level < LEVELS for level in (cutoff, *levels.tolist())) or (costs < 0).any():
            raise ValueError("its examples do not fit their budget")
        histogram = np.zeros(LEVELS, np.int64)
        histogram[levels] = costs
        return cls([Sample.from_arrays(labels, {**arrays, "priority": arrays["hash"]}, folds)], histogram, int(cutoff))


def _cutoff(costs: Int64Array) -> int:
    """The first level from which on the documents fit the budget."""
    return min(int(np.count_nonzero(np.cumsum(costs[::-1]) > BUDGET)), LEVELS - 1)


class ExampleCollector:
    """Any number of threads may add at once. They copy outside the lock."""

    def __init__(self, limits: ExampleLimits = NO_LIMITS) -> None:
        self._lock = threading.Lock()
        self._allowance, self._cutoff = limits
        self._costs, self._flushed_costs = np.zeros((2, LEVELS), np.int64)
        self._parts: deque[tuple[int, Sample]] = deque()  # each with the cutoff that it last met, oldest first
        self.nbytes = 0  # of the parts

    def add(
        self,
        texts: Strings,
        sizes: Int64Array,
        hashes: UInt64Array,
        labels: Coded,
        folds: IntArray,
        weights: Int64Array,
    ) -> None:
        """`texts` are tokens, and `sizes` the bytes that they were read from. A record's labels must be distinct."""
        costs = np.bincount(_levels(hashes), np.maximum(sizes, LEAST_COST), LEVELS).astype(np.int64)
        cutoff = self._spend(costs)
        rows = np.flatnonzero(hashes <= _LIMITS[cutoff])
        texts, hashes = texts.take(rows), hashes[rows]
        _shorten(texts.data, texts.starts, texts.ends, LONGEST_TEXT)
        self._keep(cutoff, Sample.of(texts, hashes, hashes, labels.take(rows), folds[rows], weights[rows]))

    def add_examples(self, examples: Examples) -> None:
        self._spend(examples.costs, examples.cutoff)
        for part in examples._parts:
            self._keep(examples.cutoff, part)

    def flush(self) -> Examples:
        """What has been added since the last flush. The cutoff goes on rising from where it is."""
        examples = Examples([part for _, part in self._parts], self._costs - self._flushed_costs, self._cutoff)
        self._parts, self._flushed_costs, self.nbytes = deque(), self._costs.copy(), 0
        return examples

    def _spend(self, costs: Int64Array, cutoff: int = 0) -> int:
        with self._lock:
            self._costs += costs
            if (total := self._costs.sum()) > self._allowance:
                cutoff = max(cutoff, int(np.count_nonzero(_LIMITS[1:] > 2.0**64 * self._allowance / total)))
            self._cutoff = max(self._cutoff, cutoff, _cutoff(self._costs))
            return self._cutoff

    def _keep(self, cutoff: int, part: Sample) -> None:
        """Adds a part, and filters the stale ones, whose memory the next parts then take."""
        while True:
            if cutoff + _STALE_LEVELS <= self._cutoff:
                cutoff = self._cutoff
                part = part.copy(part.items["hash"] <= _LIMITS[cutoff])
            with self._lock:
                if len(part):
                    self._parts.append((cutoff, part))
                    self.nbytes += part.nbytes
                if not self._parts or self._parts[0][0] + _STALE_LEVELS > self._cutoff:
                    return
                cutoff, part = self._parts.popleft()
                self.nbytes -= part.nbytes


def _levels(hashes: UInt64Array) -> Int64Array:
    """From the exponent and the first five bits of the mantissa of each hash as a float, which holds 53 exactly."""
    bits = (hashes >> np.uint64(11)).view(np.int64).astype(np.float64).view(np.int64)
    levels: Int64Array = (np.float64(1 << 53).view(np.int64) - 1 - bits) >> 47
    return np.minimum(levels, LEVELS - 1)


@kernel
def _shorten(data: UInt8Array, starts: Int64Array, ends: Int64Array, longest: int) -> None:
    """Ends each text that is too long after the last token that fits."""
    for row in range(len(starts)):
        if ends[row] - starts[row] > longest:
            end = starts[row] + longest
            while end > starts[row] and data[end] != SPACE and data[end] != EXTRA_WORDS:
                end -= 1
            ends[row] = end
