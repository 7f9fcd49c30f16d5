"""From texts to probabilities: the one pipeline behind batch scoring, `classify` and `explain`.

`_read` and `_score` are inline functions. Called from Python, they run their kernels one by one on a stretch of texts.
`classify` has them compiled whole: for one short text, each call into compiled code costs more than the work it does.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

import numpy as np

from bayesmill.corpus.records.batch import Strings, Vectors
from bayesmill.features import Bags, Extractor, Norm, Projection, Run, Vocabulary
from bayesmill.features.extraction import Workspace, extract, vector_runs
from bayesmill.features.known import known_shares
from bayesmill.features.pieces import PIECES_A_BYTE, Cutting, Pieces, append_pieces, cut_words
from bayesmill.features.vocabulary import project
from bayesmill.features.weighting import normalise_counted
from bayesmill.kernel import BoolArray, Float64Array, Int32Array, Int64Array, UInt8Array, bind, inline, kernel
from bayesmill.methods import Weights
from bayesmill.model.rounded import Leaders, RoundedSums, RoundedTable, rank
from bayesmill.model.scoring import ScoreTable, Sums, score
from bayesmill.model.softmax import sigmoid, softmax
from bayesmill.text import Analyzer, Tokens
from bayesmill.text.buffers import Allocator
from bayesmill.text.scanner import PADDING, WINDOW
from bayesmill.text.stretches import Stretch, stretches

LONGEST_BOUND_TEXT = 1 << 14  # bytes
SCORES_AT_ONCE = 1 << 18  # documents times classes


class Outputs(NamedTuple):
    """The arrays that scoring fills."""

    known: Projection
    is_id: BoolArray  # scratch, for each token
    factors: Float64Array  # by which each document was normalised
    pieces: Pieces
    known_pieces: Projection
    sums: Sums
    scores: Float64Array  # documents by classes
    probabilities: Float64Array
    best: Int32Array
    known_shares: Float64Array


def extractor_of(analyzer: Analyzer, weights: Weights) -> Extractor:
    """It also finds the phrases that have weights but were not counted."""
    return Extractor.of(analyzer, weights.weighting)._replace(ngrams=max(analyzer.ngrams, weights.ngrams))


class Pipeline(NamedTuple):
    """All of a model that scoring reads, as kernels take it."""

    extractor: Extractor
    vocabulary: Vocabulary
    norm: Norm
    counted_ngrams: int
    cutting: Cutting
    table: ScoreTable

    @classmethod
    def of(cls, analyzer: Analyzer, weights: Weights) -> Self:
        vocabulary = Vocabulary.of(weights.keys, weights.importance, weights.starts)
        extractor, cutting = extractor_of(analyzer, weights), Cutting(weights.cut_below, weights.commonness)
        return cls(extractor, vocabulary, weights.norm, analyzer.ngrams, cutting, ScoreTable.of(weights))

    def score(self, segmented: Strings, stretch: Stretch, spans: bool = False) -> tuple[Run, Outputs]:
        """Item i of `Outputs.known` is entry `entries[i]` of the run's bags, which says where its tokens are."""
        run, out = self.read(segmented, stretch, spans, scored=True)
        _score(self, out)
        return run, out

    def read(self, segmented: Strings, stretch: Stretch, spans: bool = False, *, scored: bool) -> tuple[Run, Outputs]:
        """As `score`, up to the known features and shares. Only if they will be `scored` is there room for that."""
        workspace, out = self.arrays(stretch, spans, scored)
        _read(self, segmented.data, segmented.starts[stretch.rows], segmented.ends[stretch.rows], workspace, out)
        return Run(stretch.rows, workspace.tokens, workspace.bags), out

    def score_texts(self, segmented: Strings) -> Iterator[tuple[Run, Outputs]]:
        """A few at a time, so that memory never follows documents times classes."""
        return (self.score(segmented, stretch) for stretch in stretches(segmented, self._most_documents()))

    def score_vectors(self, vectors: Vectors) -> Iterator[tuple[Run, Outputs]]:
        for run in vector_runs(vectors, self._most_documents()):
            out = self._outputs(len(run), len(run.bags.keys), 0, np.empty, True)
            _look_up(self, run.tokens, run.bags, out)
            _measure(self, run.tokens, run.bags, out)
            _score(self, out)
            yield run, out

    def arrays(self, stretch: Stretch, spans: bool = False, scored: bool = True) -> tuple[Workspace, Outputs]:
        size, empty = stretch.room
        entries, bytes_to_cut = self.extractor.ngrams * size, size if self.cutting.below else 0
        outputs = self._outputs(stretch.documents, entries, bytes_to_cut, empty, scored)
        return self.extractor.workspace(stretch, spans), outputs

    def _outputs(self, documents: int, entries: int, bytes_to_cut: int, empty: Allocator, scored: bool) -> Outputs:
        shape, pieces = (documents * scored, len(self.table.bias)), PIECES_A_BYTE * bytes_to_cut
        return Outputs(
            known=Projection.of_size(documents, entries + pieces, empty),
            is_id=empty(entries, np.bool_),
            factors=np.empty(documents),
            pieces=Pieces.of_size(documents, bytes_to_cut, empty if pieces else np.empty),
            known_pieces=Projection.of_size(documents, pieces, empty if pieces else np.empty),
            sums=self.table.new_sums(),
            scores=np.empty(shape),
            probabilities=np.empty(shape),
            best=np.empty(documents, np.int32),
            known_shares=np.empty(documents),
        )

    def _most_documents(self) -> int:
        return max(1, SCORES_AT_ONCE // len(self.table.bias))


@inline
def _read(
    pipeline: Pipeline, data: UInt8Array, starts: Int64Array, ends: Int64Array, workspace: Workspace, out: Outputs
) -> None:
    extract(pipeline.extractor, data, starts, ends, workspace)
    _look_up(pipeline, workspace.tokens, workspace.bags, out)
    if pipeline.cutting.below:
        pieces = out.pieces
        cut_words(pipeline.cutting, workspace.tokens, workspace.bags, out.known, starts, ends, out.factors, pieces)
        project(pipeline.vocabulary, pieces.starts, len(starts), pieces.keys, pieces.values, out.known_pieces)
    _measure(pipeline, workspace.tokens, workspace.bags, out)
    if pipeline.cutting.below:
        append_pieces(out.pieces, out.known_pieces, out.known)


@inline
def _look_up(pipeline: Pipeline, tokens: Tokens, bags: Bags, out: Outputs) -> None:
    project(pipeline.vocabulary, bags.starts, len(out.factors), bags.keys, bags.values, out.known)
    normalise_counted(pipeline.norm, pipeline.counted_ngrams, tokens, bags, out.known, out.is_id, out.factors)


@inline
def _measure(pipeline: Pipeline, tokens: Tokens, bags: Bags, out: Outputs) -> None:
    known_shares(pipeline.counted_ngrams, tokens, bags, out.known, out.pieces, out.known_pieces, out.known_shares)


@inline
def _score(pipeline: Pipeline, out: Outputs) -> None:
    score(pipeline.table, out.known, out.sums, out.scores)
    if len(pipeline.table.cutoffs):
        sigmoid(out.scores, pipeline.table.bend, out.probabilities, out.best)
    else:
        softmax(out.scores, pipeline.table.bend, out.probabilities, out.best)


class BoundPipeline:
    """The pipeline for one short text at a time, with its arguments bound once. Each thread needs its own."""

    def __init__(self, pipeline: Pipeline, rounded: RoundedTable | None) -> None:
        text, span = np.zeros(LONGEST_BOUND_TEXT + WINDOW + PADDING, np.uint8), np.zeros(2, np.int64)
        self._text, self._span = text.data, span.data
        workspace, self.outputs = pipeline.arrays(Stretch(slice(0, 1), len(text)))
        ranking = None if rounded is None else (rounded, RoundedSums.of(rounded), Leaders.of_size(1, 1))
        # Gives the best class, its probability and the known share. Without `rounded`, it also fills `outputs`.
        self.run: Callable[[], tuple[int, float, float]] = bind(
            _predict_one, pipeline, ranking, text, span, workspace, self.outputs
        )

    def load(self, text: bytes) -> None:
        self._text[: len(text)] = text
        self._span[1] = len(text)


@kernel
def _predict_one(
    pipeline: Pipeline,
    ranking: tuple[RoundedTable, RoundedSums, Leaders] | None,
    text: UInt8Array,
    span: Int64Array,
    workspace: Workspace,
    out: Outputs,
) -> tuple[int, float, float]:
    _read(pipeline, text, span[:1], span[1:], workspace, out)
    if ranking is not None:
        rounded, sums, leaders = ranking
        rank(pipeline.table, rounded, out.known, sums, leaders)
        if leaders.is_sure[0]:
            return leaders.classes[0, 0], leaders.probabilities[0, 0], out.known_shares[0]
    _score(pipeline, out)
    best = out.best[0]
    return best, out.probabilities[0, best], out.known_shares[0]
