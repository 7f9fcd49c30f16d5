"""From texts to weighed bags. Counting, tuning and scoring all call `extract`, so they cannot disagree."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self, TypeVar

import numpy as np

from bayesmill.corpus.records.batch import Batch, Strings, Vectors
from bayesmill.features.bags import Bags, fill_bags, new_slots
from bayesmill.features.vocabulary import Projection, Vocabulary, project
from bayesmill.features.weighting import Norm, Weighting, normalise, weigh
from bayesmill.kernel import Int64Array, IntArray, UInt8Array, UInt32Array, UInt64Array, inline, mix
from bayesmill.text import Analyzer, Tokens
from bayesmill.text.analyzer import TokenRules, tokenise
from bayesmill.text.characters import WORD
from bayesmill.text.scanner import PADDING
from bayesmill.text.stretches import MOST_DOCUMENTS, Stretch, stretches
from bayesmill.threads import in_order, slices

T = TypeVar("T")


@dataclass(frozen=True)
class Run:
    """The tokens and bags of some consecutive records. The arrays are its own, and longer than what was filled."""

    rows: slice
    tokens: Tokens
    bags: Bags

    def __len__(self) -> int:
        return int(self.rows.stop - self.rows.start)

    def names(self, entries: IntArray) -> Strings:
        """The texts of the features at these places in the bags."""
        return self.tokens.names(self.bags.first[entries], self.bags.order[entries])


class Workspace(NamedTuple):
    """The arrays that `extract` fills."""

    tokens: Tokens
    bags: Bags
    slots: UInt32Array


class Extractor(NamedTuple):
    """An analyzer and a weighting, as kernels take them."""

    rules: TokenRules
    ngrams: int
    joinable: int
    weighting: Weighting

    @classmethod
    def of(cls, analyzer: Analyzer, weighting: Weighting) -> Self:
        return cls(analyzer.rules, analyzer.ngrams, analyzer.joinable, weighting)

    def workspace(self, stretch: Stretch, spans: bool = False) -> Workspace:
        size, empty = stretch.room
        tokens = Tokens.of_size(stretch.documents, size, empty, spans)
        return Workspace(tokens, Bags.of_size(stretch.documents, self.ngrams * size, empty), new_slots(size, empty))

    def run(self, segmented: Strings, stretch: Stretch) -> Run:
        workspace = self.workspace(stretch)
        extract(self, segmented.data, segmented.starts[stretch.rows], segmented.ends[stretch.rows], workspace)
        return Run(stretch.rows, workspace.tokens, workspace.bags)

    def runs(self, segmented: Strings) -> Iterator[Run]:
        """A run that is let go before the next is taken leaves that its memory, which is quicker."""
        return (self.run(segmented, stretch) for stretch in stretches(segmented))

    def map_runs(self, parts: Sequence[Strings], task: Callable[[Run, Strings, slice], T], jobs: int) -> Iterator[T]:
        """On several threads. The task gets a run, its texts, and their rows among those of all the parts."""

        def call(part: Strings, before: int, stretch: Stretch) -> T:
            rows = slice(before + stretch.rows.start, before + stretch.rows.stop)
            return task(self.run(part, stretch), part.take(stretch.rows), rows)

        placed = zip(parts, itertools.accumulate(map(len, parts), initial=0), strict=False)
        return in_order((partial(call, *own, stretch) for own in placed for stretch in stretches(own[0])), jobs)


@inline
def extract(extractor: Extractor, data: UInt8Array, starts: Int64Array, ends: Int64Array, out: Workspace) -> None:
    tokenise(extractor.rules, data, starts, ends, out.tokens)
    fill_bags(out.tokens, len(starts), extractor.ngrams, extractor.joinable, out.slots, out.bags)
    weigh(extractor.weighting, out.tokens, out.bags, len(starts))


def projected(run: Run, vocabulary: Vocabulary, norm: Norm = Norm()) -> Projection:
    """Keep the known features, multiply them by their importance, and normalise each document."""
    known = Projection.of_size(len(run), run.bags.starts[-1])
    project(vocabulary, run.bags.starts, len(run), run.bags.keys, run.bags.values, known)
    normalise(norm, known.starts, len(run), known.values)
    return known


def batch_runs(batch: Batch, analyzer: Analyzer, weighting: Weighting) -> Iterator[Run]:
    """A batch's weighed bags, whether it holds texts or ready-made vectors."""
    if batch.vectors is not None:
        return vector_runs(batch.vectors)
    return Extractor.of(analyzer, weighting).runs(analyzer.segment(batch.texts))


def vector_runs(vectors: Vectors, most_documents: int = MOST_DOCUMENTS) -> Iterator[Run]:
    """Every feature is named by one empty token."""
    for rows in slices(len(vectors.starts) - 1, most_documents):
        starts = vectors.starts[rows.start : rows.stop + 1]
        items = slice(starts[0], starts[-1])
        keys, values = column_keys(vectors.columns[items]), np.array(vectors.values[items], np.float64)
        tokens, zeros = Tokens.of_size(len(starts) - 1, 1), np.zeros(len(keys), np.uint32)
        tokens.documents[:], tokens.starts[:], tokens.text[:PADDING], tokens.kinds[:] = 0, (0, 1), 0, WORD
        yield Run(rows, tokens, Bags(starts - starts[0], keys, zeros, zeros, np.ones(len(keys), np.uint8), values))


def column_keys(columns: IntArray) -> UInt64Array:
    """The keys that stand for the columns of ready-made vectors."""
    keys: UInt64Array = mix(columns.astype(np.uint64) + np.uint64(1))
    return keys
