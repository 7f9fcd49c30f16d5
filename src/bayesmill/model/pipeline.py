"""From texts to probabilities: the one pipeline behind batch scoring, `classify` and `explain`.

`predict` is an inline function. Called from Python, it runs its kernels one by one on a stretch of texts. `classify`
has it compiled whole, since for one short text each call into compiled code costs more than the work it does.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from bayesmill.corpus.records.batch import Strings, Vectors
from bayesmill.features import Bags, Extractor, Norm, Projection, Run, Vocabulary
from bayesmill.features.extraction import Workspace, extract, look_up, vector_runs
from bayesmill.kernel import Float64Array, Int32Array, Int64Array, UInt8Array, bind, inline, kernel
from bayesmill.methods import Weights
from bayesmill.model.scoring import ScoreTable, score
from bayesmill.model.softmax import softmax
from bayesmill.text import Analyzer
from bayesmill.text.buffers import Allocator
from bayesmill.text.scanner import PADDING, WINDOW
from bayesmill.text.stretches import Stretch, stretches

LONGEST_BOUND_TEXT = 1 << 14  # bytes
SCORES_AT_ONCE = 1 << 18  # documents times classes


class Outputs(NamedTuple):
    """The arrays that `_score_bags` fills."""

    known: Projection
    sums: Float64Array
    scores: Float64Array  # documents by classes
    probabilities: Float64Array
    best: Int32Array


class Pipeline(NamedTuple):
    """All of a model that scoring reads, as kernels take it."""

    extractor: Extractor
    vocabulary: Vocabulary
    norm: Norm
    table: ScoreTable

    @classmethod
    def of(cls, analyzer: Analyzer, weights: Weights) -> Self:
        vocabulary = Vocabulary.of(weights.keys, weights.importance, weights.starts)
        return cls(Extractor.of(analyzer, weights.weighting), vocabulary, weights.norm, ScoreTable.of(weights))

    def score(self, segmented: Strings, stretch: Stretch, spans: bool = False) -> tuple[Run, Outputs]:
        """Item i of `Outputs.known` is entry `entries[i]` of the run's bags, which says where its tokens are."""
        workspace, out = self.arrays(stretch, spans)
        predict(self, segmented.data, segmented.starts[stretch.rows], segmented.ends[stretch.rows], workspace, out)
        return Run(stretch.rows, workspace.tokens, workspace.bags), out

    def score_texts(self, segmented: Strings) -> Iterator[tuple[Run, Outputs]]:
        """A few at a time, so that memory never follows documents times classes."""
        return (self.score(segmented, stretch) for stretch in stretches(segmented, self._most_documents()))

    def score_vectors(self, vectors: Vectors) -> Iterator[tuple[Run, Outputs]]:
        for run in vector_runs(vectors, self._most_documents()):
            _score_bags(self, run.bags, out := self._outputs(len(run), len(run.bags.keys), np.empty))
            yield run, out

    def arrays(self, stretch: Stretch, spans: bool = False) -> tuple[Workspace, Outputs]:
        size, empty = stretch.room
        outputs = self._outputs(stretch.documents, self.extractor.ngrams * size, empty)
        return self.extractor.workspace(stretch, spans), outputs

    def _outputs(self, documents: int, entries: int, empty: Allocator) -> Outputs:
        shape = documents, len(self.table.bias)
        results = np.empty(shape), np.empty(shape), np.empty(documents, np.int32)
        return Outputs(Projection.of_size(documents, entries, empty), self.table.new_sums(), *results)

    def _most_documents(self) -> int:
        return max(1, SCORES_AT_ONCE // len(self.table.bias))


@inline
def predict(
    pipeline: Pipeline, data: UInt8Array, starts: Int64Array, ends: Int64Array, workspace: Workspace, out: Outputs
) -> None:
    extract(pipeline.extractor, data, starts, ends, workspace)
    _score_bags(pipeline, workspace.bags, out)


@inline
def _score_bags(pipeline: Pipeline, bags: Bags, out: Outputs) -> None:
    look_up(pipeline.vocabulary, pipeline.norm, bags, out.known)
    score(pipeline.table, out.known, out.sums, out.scores)
    softmax(out.scores, out.probabilities, out.best)


class BoundPipeline:
    """`predict` for one short text at a time, with its arguments bound once. Each thread needs its own."""

    def __init__(self, pipeline: Pipeline) -> None:
        text, span = np.zeros(LONGEST_BOUND_TEXT + WINDOW + PADDING, np.uint8), np.zeros(2, np.int64)
        self._text, self._span = text.data, span.data
        self._call = bind(_predict_one, pipeline, text, span, *pipeline.arrays(Stretch(slice(0, 1), len(text))))

    def classify(self, text: bytes) -> tuple[int, float]:
        self._text[: len(text)] = text
        self._span[1] = len(text)
        result: tuple[int, float] = self._call()
        return result


@kernel
def _predict_one(
    pipeline: Pipeline, text: UInt8Array, span: Int64Array, workspace: Workspace, out: Outputs
) -> tuple[int, float]:
    predict(pipeline, text, span[:1], span[1:], workspace, out)
    best = out.best[0]
    return best, out.probabilities[0, best]
