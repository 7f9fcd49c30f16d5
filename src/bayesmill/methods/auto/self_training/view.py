"""Self-training as a view. It is run once for each fold of the labelled texts, without it, and the runs are averaged.

It hurts where the classes are not the texts' natural clusters, and a blend moves little for a few documents. So the
held-out texts also choose its share of the safe blend.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np

from bayesmill.corpus.records.batch import Strings, take_rows
from bayesmill.corpus.records.strings import concatenate
from bayesmill.counts.sparse import SparseMatrix
from bayesmill.features import Vocabulary
from bayesmill.kernel import Float32Array, Int64Array
from bayesmill.methods.auto.blend import log_loss_of
from bayesmill.methods.auto.documents import FLOOR, TuningSet
from bayesmill.methods.auto.draft import Draft, add_tables, unnamed
from bayesmill.methods.auto.held_out import Scorer, draw_documents
from bayesmill.methods.auto.self_training.rounds import scores_of, self_train
from bayesmill.methods.auto.self_training.texts import Texts, squares_of
from bayesmill.methods.auto.views import Views
from bayesmill.threads import run_all

FOLDS = 4
LOG_SHARE_DOUBT = 1.5  # how far the logarithm of the share is expected to be from 0, before any text is held out
_LOG_SHARES = np.arange(-5, 3.1, 0.5)
_LOG_MULTIPLES = np.arange(-3, 1.6, 0.5)  # of the whole safe blend, which the fit will choose too
_MOST_JUDGED = 2000


@dataclass(frozen=True)
class SelfTrainedView:
    texts: Texts
    folds: Int64Array  # of the tuning set's documents
    scales: Float32Array  # the same
    without_fold: list[Float32Array]  # weights, features by classes
    share: float = 1.0
    hint: None = None
    optional: Mapping[str, Sequence[int]] = field(default_factory=dict)

    @classmethod
    def of(cls, texts: Texts, tuning: TuningSet, jobs: int) -> Self:
        documents, folds = tuning.documents, _folds(tuning)
        labelled, unlabelled = texts.tfidf(texts.labelled), texts.tfidf(texts.unlabelled)
        lengths = np.sqrt(squares_of(texts.unlabelled) + np.float32(FLOOR))[:, None]

        def train(fold: int) -> Float32Array:
            """Scaled so that the unlabelled texts' scores have a spread of 1."""
            rows = np.flatnonzero((documents.copies > 0) & ((folds != fold) | ~tuning.leaves_some))
            known = np.zeros((len(rows), len(tuning.class_weights)), np.float32)
            known[np.arange(len(rows)), documents.labels[rows]] = tuning.weights[rows]
            weights = self_train(_take(labelled, rows), known, unlabelled, len(texts.keys)) * texts.idf[:, None]
            scaled: Float32Array = weights / np.float32((scores_of(texts.unlabelled, weights) / lengths).std() + 1e-6)
            return scaled

        without_fold = run_all((partial(train, fold) for fold in range(FOLDS)), jobs)
        return cls(texts, folds, documents.scales.astype(np.float32), without_fold)

    def weighed(self, others: Sequence[Views], tuning: TuningSet, chosen: Int64Array, jobs: int) -> Self:
        """With the share that is to be expected, given how well each would have done beside the others' safe ones."""
        if not len(chosen):
            return self
        scorer = Scorer([replace(self, share=0), *others], tuning, jobs)
        safe, own = scorer.safe_blend, Scorer([self, *others], tuning, jobs).safe_blend
        held_out, _ = scorer.score(chosen[draw_documents(chosen >= 0, _MOST_JUDGED)], own)
        blends = [safe.plus(own.shares - safe.shares, math.exp(share)) for share in _LOG_SHARES]
        losses = np.array([[log_loss_of(held_out, one.times(math.exp(m))) for m in _LOG_MULTIPLES] for one in blends])
        losses += np.square(_LOG_SHARES / LOG_SHARE_DOUBT)[:, None] / 2
        posterior = np.exp(losses.min() - losses).sum(axis=1)
        return replace(self, share=math.exp(np.average(_LOG_SHARES, weights=posterior)))

    @property
    def safe_shares(self) -> Float32Array:
        return np.array([self.share], np.float32)

    def hold_out(self, chosen: Int64Array, scores: Float32Array, first: int) -> None:
        for fold, weights in enumerate(self.without_fold):
            places = np.flatnonzero(self.folds[chosen] == fold)
            rows = chosen[places]
            scores[places, :, first] = scores_of(_take(self.texts.labelled, rows), weights) * self.scales[rows, None]

    def add_to(self, draft: Draft, shares: Float32Array) -> Draft:
        """A feature that only unlabelled texts have gets a frequency of 0, which `model.privacy` looks for."""
        keys, weights = self.texts.keys, np.mean(self.without_fold, axis=0) * shares[0]
        features, classes = weights.shape
        columns = np.tile(np.arange(classes, dtype=np.int32), features)
        dense = SparseMatrix(np.arange(features + 1) * classes, columns, weights.ravel())
        table = add_tables(draft.table, unnamed(keys, np.zeros(features, np.int64), dense))
        names = _with_names(table.names, Vocabulary.of(table.keys).find(keys), self.texts.names)
        used = len(self.texts.unlabelled.starts) - 1
        found = {"unlabelled_texts": used, "self_training_weight": round(float(shares[0]), 4)}
        return replace(draft, table=table._replace(names=names), findings={**draft.findings, **found})


def _folds(tuning: TuningSet) -> Int64Array:
    """Each class's groups are dealt out in turn, so that every run has nearly all of every class."""
    documents = tuning.documents
    leaders = np.unique(documents.groups)
    folds = np.empty(len(documents.groups), np.int64)
    folds[leaders[np.argsort(documents.labels[leaders], kind="stable")]] = np.arange(len(leaders)) % FOLDS
    return folds[documents.groups]


def _take(matrix: SparseMatrix, rows: Int64Array) -> SparseMatrix:
    starts, items = take_rows(matrix.starts, rows)
    return SparseMatrix(starts, matrix.columns[items], matrix.values[items])


def _with_names(names: Strings, rows: Int64Array, new: Strings) -> Strings:
    places = np.arange(len(names))
    places[rows] = len(names) + np.arange(len(new))
    return concatenate([names, new]).take(places)
