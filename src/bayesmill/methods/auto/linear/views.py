"""The linear views: what learns from each set of features, and how the weights join the model."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from bayesmill.counts import Counts
from bayesmill.counts.sparse import SparseMatrix
from bayesmill.kernel import BoolArray, Float32Array, Int64Array, UInt32Array, UInt64Array, kernel
from bayesmill.kernel.lanes import zeros
from bayesmill.methods.auto import memory
from bayesmill.methods.auto.documents import sample_extractor
from bayesmill.methods.auto.draft import Draft, add_tables, unnamed
from bayesmill.methods.auto.linear import formulas
from bayesmill.methods.auto.linear.cells import Cells, Occurrences, add_scores
from bayesmill.methods.auto.linear.effort import FOLDS_A_MODEL, SPARE_WORK
from bayesmill.methods.auto.linear.learners import Learned, Lesson, naive_bayes, regression
from bayesmill.methods.auto.linear.matrix import VALUE_STEP, DocumentMatrix
from bayesmill.methods.auto.linear.readings import PIECE_SCALE, Phrases, Pieces
from bayesmill.methods.auto.linear.regression import Steps
from bayesmill.methods.auto.linear.training_set import TrainingSet
from bayesmill.methods.auto.views import Views
from bayesmill.methods.fitting import Fitting
from bayesmill.methods.weights import WeightTable, commonness_of
from bayesmill.threads import in_order, run_all, slices

# For phrases, and then for pieces.
ONE_LABEL = (Steps(0.8, 0.01), formulas.OF_PHRASES), (Steps(2.5, 0.01), formulas.OF_PIECES)
SEVERAL_LABELS = (Steps(0.6, 0.3, 4), formulas.OF_PHRASES_BY_LABEL), (Steps(0.6, 0.3, 4), formulas.OF_PIECES_BY_LABEL)
LEAST_WEIGHT = 0.4  # of a cell, times the root of its feature's documents
ADDED_CELLS = 0.25  # of a model's: what adding common words' pieces into their own weights may cost
_FEATURES_AT_ONCE = 1 << 16


class _View(NamedTuple):
    learned: Learned
    reads_longer: bool = False  # the longer phrases, and not the other features


@dataclass(frozen=True)
class _LinearViews:
    training: TrainingSet
    matrix: DocumentMatrix  # of the tuning set, scaled as a model would scale its texts if it had not seen them
    found: Occurrences
    views: list[_View]  # the first is a regression
    jobs: int

    @property
    def safe_shares(self) -> Float32Array:
        return zeros(len(self.views))

    @property
    def hint(self) -> Float32Array:
        return np.array([0.5 * (view.learned is self.views[0].learned) for view in self.views], np.float32)

    def hold_out(self, chosen: Int64Array, scores: Float32Array, first: int) -> None:
        training, cells, centred = self.training, self.found.cells, not self.training.labelled.is_multi_label
        whole = self.matrix.take(chosen)
        parts = whole._replace(ends=whole.splits), whole._replace(starts=whole.splits)
        for fold in np.unique(training.folds[chosen]).tolist():
            rows = np.flatnonzero(training.folds[chosen] == fold)
            for view, (learned, reads_longer) in enumerate(self.views, first):
                weights = learned.without_fold[fold]
                _score(parts[reads_longer], rows, cells, weights, zeros(cells.width), scores, view, centred)

    def _blended(self, shares: Float32Array, is_longer: BoolArray, least: float) -> Float32Array:
        """With 0 for the padding, and for weights that are too small for how rare their features are."""
        found, values = self.found, np.zeros(len(self.found.mass), np.float32)

        def blend(rows: slice) -> None:
            cells = found.cells._replace(starts=found.cells.starts[rows.start : rows.stop + 1])
            for view, share in zip(self.views, shares, strict=True):
                if share:
                    _add_rows(cells.starts, is_longer[rows] == view.reads_longer, view.learned.final, share, values)
            _prune(cells, found.support[rows], least, self.training.classes, values)

        run_all((partial(blend, rows) for rows in slices(len(is_longer), _FEATURES_AT_ONCE)), self.jobs)
        return values

    def _table(self, keys: UInt64Array, values: Float32Array) -> WeightTable:
        cells = self.found.cells
        frequency = np.rint(self.found.support).astype(np.int64)
        return unnamed(keys, frequency, SparseMatrix(cells.starts, cells.classes, values))


@dataclass(frozen=True)
class PhraseViews(_LinearViews):
    """What each learner makes of words and phrases. Its part for the longer phrases is a view of its own."""

    phrases: Phrases

    @property
    def optional(self) -> Mapping[str, Sequence[int]]:
        longer = [place for place, view in enumerate(self.views) if view.reads_longer]
        return {"longer phrases": longer} if longer else {}

    def add_to(self, draft: Draft, shares: Float32Array) -> Draft:
        values = self._blended(shares, ~self.phrases.is_counted, LEAST_WEIGHT)
        table = add_tables(draft.table, self._table(self.phrases.keys, values))
        has_longer = any(share and view.reads_longer for view, share in zip(self.views, shares, strict=True))
        return replace(draft, table=table, ngrams=self.phrases.extractor.ngrams if has_longer else 0)


@dataclass(frozen=True)
class PieceViews(_LinearViews):
    """What each learner makes of the pieces of words."""

    pieces: Pieces
    counts: Counts

    @property
    def optional(self) -> Mapping[str, Sequence[int]]:
        return {"pieces": range(len(self.views))}

    def add_to(self, draft: Draft, shares: Float32Array) -> Draft:
        if not shares.any():
            return draft
        none = np.zeros(len(self.pieces.keys), bool)
        values = self._blended(shares * np.float32(PIECE_SCALE), none, LEAST_WEIGHT * PIECE_SCALE)
        words, cut_below = self._common_words(values)
        added = add_tables(words, self._table(self.pieces.keys, values))
        return replace(draft, table=add_tables(draft.table, added), cut_below=cut_below)

    def _common_words(self, values: Float32Array) -> tuple[WeightTable, int]:
        """The sums of the commonest words' pieces, and the least commonness among those words."""
        counts, classes, cells = self.counts, self.training.classes, self.found.cells
        words = np.flatnonzero(~counts.is_phrase)
        commonness = commonness_of(counts.document_frequency[words])
        added = np.bincount(commonness, classes - np.diff(counts.starts)[words])
        cut_below = max(int(np.count_nonzero(np.cumsum(added[::-1]) > ADDED_CELLS * len(counts.classes))), 1)
        words = words[commonness >= cut_below]
        rows, matrix = self.pieces.of_words(counts.names.take(words), self.jobs)
        sums, words = zeros(len(rows), cells.width), words[rows]
        _sum_rows(matrix, rows, cells, values, sums)
        columns = np.tile(np.arange(classes, dtype=np.int32), len(rows))
        dense = SparseMatrix(np.arange(len(rows) + 1) * classes, columns, sums[:, :classes].ravel())
        return unnamed(counts.keys[words], counts.document_frequency[words], dense), cut_below


def linear_views(counts: Counts, fitting: Fitting, training: TrainingSet) -> tuple[list[Views], int]:
    """The views, and how many of the folds they hold out. That is fewer where each costs much."""
    extractor, jobs = sample_extractor(fitting), fitting.jobs
    memory.release_after(training.size)
    memory.require_room(memory.for_matrices(counts, training.size), counts)
    phrases, pieces = Phrases.of(counts, training, extractor, jobs), Pieces.of(counts, training, extractor, jobs)
    matrix = phrases.for_training(training, jobs)
    memory.release_after(training.size)
    lessons = [Lesson.of(training, matrix, len(phrases.keys), jobs)]
    if pieces:
        lessons.append(Lesson.of(training, pieces.for_training(training, matrix, jobs), len(pieces.keys), jobs))
    spare = SPARE_WORK - training.effort.work_a_byte * training.size
    models = int(spare / (sum(lesson.work for lesson in lessons) + 1))
    models = min(max(models, 1 + (len(lessons[0].rows) < training.effort.few_texts)), training.useful_folds)
    folds = min(FOLDS_A_MODEL * models, training.useful_folds)

    pairs = list(zip(lessons, SEVERAL_LABELS if training.labelled.is_multi_label else ONE_LABEL, strict=False))
    # A learner keeps weights for each fold and for all, and works in a few more arrays.
    kept = (len(lesson.found.mass) * ((folds + 3) * (1 + len(own)) + 2 * models) for lesson, (_, own) in pairs)
    memory.release_after(training.size)
    memory.require_room(4 * sum(kept) + memory.for_table(counts), counts)
    at_once, threads = (jobs, max(jobs // 2, 1)) if models < jobs else (1, jobs)  # the models may take every core
    calls = (
        lambda: [regression(lesson, folds, models, steps, jobs) for lesson, (steps, _) in pairs],
        lambda: [naive_bayes(lesson, folds, own, threads) for lesson, (_, own) in pairs],
    )
    by_lesson = list(map(operator.add, *in_order(calls, at_once)))
    memory.release_after(training.size)

    parts = [False] if phrases.is_counted.all() else [False, True]
    of_phrases = [_View(learned, reads_longer) for reads_longer in parts for learned in by_lesson[0]]
    scales = matrix.scales if training.scales is None else training.scales * np.float32(VALUE_STEP)
    views: list[Views] = [
        PhraseViews(training, matrix._replace(scales=scales), lessons[0].found, of_phrases, jobs, phrases)
    ]
    if pieces:
        own, of_pieces = lessons[1].matrix._replace(scales=scales * np.float32(PIECE_SCALE)), map(_View, by_lesson[1])
        views.append(PieceViews(training, own, lessons[1].found, list(of_pieces), jobs, pieces, counts))
    return views, folds


@kernel
def _score(
    matrix: DocumentMatrix,
    rows: Int64Array,
    cells: Cells,
    weights: Float32Array,
    sums: Float32Array,
    scores: Float32Array,
    view: int,
    centred: bool,
) -> None:
    classes = scores.shape[1]
    for row in rows:
        for label in range(len(sums)):
            sums[label] = 0
        add_scores(matrix, row, cells, weights, sums)
        mean = 0.0
        for label in range(classes if centred else 0):
            mean += sums[label]
        for label in range(classes):
            scores[row, label, view] = sums[label] - mean / classes


@kernel
def _sum_rows(
    matrix: DocumentMatrix, rows: Int64Array, cells: Cells, weights: Float32Array, sums: Float32Array
) -> None:
    for place in range(len(rows)):
        add_scores(matrix, rows[place], cells, weights, sums[place])


@kernel
def _add_rows(
    starts: UInt32Array, is_added: BoolArray, weights: Float32Array, share: float, sums: Float32Array
) -> None:
    for row in range(len(is_added)):
        for cell in range(starts[row], starts[row + 1] if is_added[row] else starts[row]):
            sums[cell] += share * weights[cell]


@kernel
def _prune(cells: Cells, support: Float32Array, least: float, classes: int, values: Float32Array) -> None:
    for row in range(len(support)):
        limit = least / np.sqrt(max(support[row], 1))
        for cell in range(cells.starts[row], cells.starts[row + 1]):
            values[cell] *= (abs(values[cell]) >= limit) & (cells.classes[cell] < classes)
