"""Feng and Wu's classifier, from "A Distributed Chinese Naive Bayes Classifier Based on Word Embedding".

Each class keeps its best words k by TF-IDF, and any word w gets p'(w|c) = Σ f(cos(w, k)) · p(k|c), where f drops
cosines under a threshold. The paper makes that sum for every document; here it is made once, into the weights.
"""

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.counts import UNIT, Counts, sparse
from bayesmill.counts.selection import ranks_in_class
from bayesmill.counts.sparse import SparseMatrix
from bayesmill.errors import BayesmillError
from bayesmill.features import Weighting
from bayesmill.kernel import IntArray
from bayesmill.methods.embedding.borrowing import LentMatrix, borrow, stack
from bayesmill.methods.embedding.neighbours import Lenders
from bayesmill.methods.fitting import Fitting
from bayesmill.methods.method import Method
from bayesmill.methods.weights import Weights, WeightTable

CLASS_WORDS = 300
SIMILARITY = 0.5


def fit(counts: Counts, fitting: Fitting) -> Weights:
    options, alpha, width = fitting.options, fitting.alpha, len(counts.labels)
    rows = counts.for_cells(np.arange(len(counts.keys), dtype=np.int32))
    # A value is p(k|c) over the class's floor, α / (N + αV), which is what a word gets that has no neighbour there.
    kept = ranks_in_class(counts) < (options.class_words or CLASS_WORDS)
    lent = LentMatrix(counts.starts, counts.classes, 1 + counts.mass / (UNIT * alpha), rows).where(kept)
    kept_rows = np.unique(lent.lenders)
    floor = -np.log(sparse.column_sums(lent.classes, lent.values - 1, width) + max(len(kept_rows), 1))

    lenders = Lenders.among(kept_rows, counts, fitting.vectors)
    alone = np.setdiff1d(kept_rows, lenders.rows)  # with no vector, a word is similar only to itself
    keys, names, parts = [counts.keys[alone]], counts.names.take(alone).tolist(), [lent.take(alone)]
    size, threshold = 0, SIMILARITY if options.similarity is None else options.similarity
    for words, links in lenders.link(threshold, None, fitting.jobs):
        linked = np.flatnonzero(np.diff(links.starts))
        keys.append(words.keys[linked])
        names += [words.names[row] for row in linked.tolist()]
        parts.append(borrow(links, lent, width).take(linked))
        size += len(parts[-1].values)
        if size > options.max_cells:
            raise BayesmillError(
                f"the neighbours need more than {options.max_cells:,} weights: raise --similarity or --max-cells"
            )

    all_keys = np.concatenate(keys)
    order = np.argsort(all_keys)
    all_keys, cells = all_keys[order], stack(parts).take(order)
    frequency = np.append(counts.document_frequency, 0)[lenders.vocabulary.find(all_keys)]
    lent_by = _other_rows(cells, all_keys.searchsorted(counts.keys[cells.lenders]))
    matrix = SparseMatrix(cells.starts, cells.classes, np.log(cells.values))
    return Weights.build(
        WeightTable(all_keys, Strings.of(names).take(order), frequency, matrix, lent_by),
        np.zeros(width),
        weighting=fitting.plan.weighting,
        findings={"vector_coverage": round(lenders.coverage, 4)},
        floor=floor,
    )


def _other_rows(cells: LentMatrix, lender_rows: IntArray) -> IntArray:
    """A word does not borrow from itself."""
    return np.where(lender_rows == cells.for_cells(np.arange(len(cells.starts) - 1)), -1, lender_rows)


METHOD = Method(
    options=frozenset({"alpha", "vectors", "unlabelled", "class_words", "similarity"}),
    weighting=lambda options: Weighting(),
    fit=fit,
)
