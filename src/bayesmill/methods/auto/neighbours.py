"""One more view, when there are word vectors: what each word's nearest training words say about the classes.

Each lender offers its classes' shares of its counts, in so far as they tell the classes apart. A word sums the offers
of its neighbours by similarity, and is then read in the same way. Between and after these steps every class is scaled
to get the same from an average text. That keeps a class whose few documents happen to use common words from winning
everywhere, and needs no texts: vector files are sorted by frequency, so Zipf's law says what an average text holds.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from bayesmill.corpus.records.batch import Strings, take_rows
from bayesmill.counts import UNIT, Counts, sparse
from bayesmill.counts.sparse import SparseMatrix
from bayesmill.kernel import Array, Float32Array, Int64Array
from bayesmill.methods.auto.documents import Documents
from bayesmill.methods.auto.draft import Draft
from bayesmill.methods.embedding.borrowing import LentMatrix, borrow, stack
from bayesmill.methods.embedding.neighbours import Lenders, Links
from bayesmill.methods.fitting import Fitting
from bayesmill.methods.weights import WeightTable
from bayesmill.threads import slices

NEIGHBOURS = 20
LEAST_SIMILARITY = 0.2
FEW_WORDS = 20_000  # up to this many training words all lend; the more there are beyond, the less rare ones add
FEWEST_LENDERS = 4096
LENDER_DOUBT = 2.0  # a lender's counts are read as if this many more documents, of unknown class, had it
BORROWER_DOUBT = 1.5  # the same for a word's sum, in what the average word gets
LEAST_SHARE = 1 / 64  # which bounds a word's cells, however many classes there are
STRENGTH = 8.0  # over the root of the classes: what makes 1 a sound share of the safe blend
ZIPF_OFFSET = 100
_DOCUMENTS_AT_ONCE = 256


@dataclass(frozen=True)
class NeighbourView:
    keys: Array  # of every word that has a vector, in the file's order
    names: list[str]
    links: Links  # to rows of `rates`
    evidence: LentMatrix
    coverage: float
    word_of_row: Array  # for each row of the counts, or -1
    lender_of_row: Array  # the same, for the rows of `rates`
    rates: LentMatrix  # the lenders' counts, in documents, as if all classes were of one size
    offers: LentMatrix
    to_rate: Array  # these three are factors for each class
    before: Array
    after: Array
    counts: Counts
    documents: Documents
    hint: None = None
    optional: Mapping[str, Sequence[int]] = field(default_factory=dict)

    @classmethod
    def of(cls, counts: Counts, fitting: Fitting, documents: Documents) -> Self:
        classes = len(counts.labels)
        lenders = Lenders.among(np.arange(len(counts.keys)), counts, fitting.vectors, _lender_count)
        blocks, parts = zip(*lenders.link(LEAST_SIMILARITY, NEIGHBOURS, fitting.jobs), strict=True)
        keys, names = np.concatenate([words.keys for words in blocks]), [n for words in blocks for n in words.names]
        word_of_row, lender_of_row = (_places(rows, counts) for rows in (lenders.vocabulary.find(keys), lenders.rows))
        links = _by_length(stack(parts), np.concatenate([words.lengths for words in blocks]), word_of_row)
        links = links._replace(lenders=lender_of_row[links.lenders])

        to_rate = counts.documents.sum() / classes / np.maximum(counts.class_mass, 1 / UNIT)
        own = counts.take(lenders.rows)
        rates = LentMatrix(own.starts, own.classes, own.mass / UNIT * to_rate[own.classes], own.for_cells(lenders.rows))
        offers = _telling(rates, LENDER_DOUBT, classes)
        zipf = 1 / (np.concatenate([words.ranks for words in blocks]) + ZIPF_OFFSET)
        sums = borrow(links, offers, classes)
        before = _levelling(sums, zipf, classes)
        evidence = _telling(sums.scaled(before), BORROWER_DOUBT * classes, classes)
        after = _levelling(evidence, zipf, classes) * STRENGTH / np.sqrt(classes)
        tables = word_of_row, lender_of_row, rates, offers, to_rate, before, after, counts, documents
        return cls(keys, names, links, evidence.scaled(after), lenders.coverage, *tables)

    @property
    def safe_shares(self) -> Float32Array:
        return np.ones(1, np.float32)

    def hold_out(self, chosen: Int64Array, scores: Float32Array, first: int) -> None:
        for rows in slices(len(chosen), _DOCUMENTS_AT_ONCE):
            scores[rows, :, first] = self.held_out(self.documents, chosen[rows])

    def add_to(self, draft: Draft, shares: Float32Array) -> Draft:
        """The table must still have the counts' cells alone."""
        found = {"vector_coverage": round(self.coverage, 4), "neighbour_weight": round(float(shares[0]), 4)}
        table = self._added(self.counts, draft.table.matrix.values, float(shares[0]))
        return replace(draft, table=table, findings={**draft.findings, **found})

    def held_out(self, documents: Documents, chosen: Array) -> Array:
        """Each chosen document's score for each class, with its group taken out of every lender's counts."""
        classes, lenders = len(self.before), len(self.rates.starts) - 1
        places, items = _items(documents, chosen, self.word_of_row)
        starts, picked = take_rows(self.links.starts, self.word_of_row[documents.rows[items]])
        # For each document, a lender that its group has is read from a row of its own, after the usual ones.
        pairs, remaining = self._without_groups(documents, chosen)
        row_of_pair = np.tile(np.arange(lenders, dtype=np.int32), len(chosen))
        row_of_pair[pairs] = lenders + np.arange(len(pairs))
        rows = row_of_pair[np.repeat(places * lenders, np.diff(starts)) + self.links.lenders[picked]]
        offers = stack([self.offers, _telling(remaining, LENDER_DOUBT, classes)])
        sums = borrow(Links(starts, rows, self.links.similarities[picked]), offers, classes)
        evidence = _telling(sums.scaled(self.before), BORROWER_DOUBT * classes, classes)
        values = evidence.values * evidence.for_cells(documents.values[items] * documents.scales[chosen[places]])
        scores = np.bincount(evidence.for_cells(places * classes) + evidence.classes, values, len(chosen) * classes)
        scores = scores.reshape(-1, classes) * self.after
        # Without the document, its class would have been levelled from that much less.
        labels, sizes = documents.labels[chosen], self.counts.class_documents[documents.labels[chosen]]
        scores[np.arange(len(chosen)), labels] *= sizes / (sizes - documents.copies[chosen])
        centred: Array = scores - scores.mean(axis=1, keepdims=True)
        return centred

    def _without_groups(self, documents: Documents, chosen: Array) -> tuple[Array, LentMatrix]:
        """Each `place * lenders + lender` that a chosen document's group has, and the rates that are left there."""
        classes, lenders = len(self.before), len(self.rates.starts) - 1
        counted = np.flatnonzero(np.isin(documents.groups, documents.groups[chosen]) & (documents.copies > 0))
        owners, members = np.nonzero(documents.groups[chosen, None] == documents.groups[counted])
        places, items = _items(documents, counted[members], self.lender_of_row)
        sources = counted[members][places]
        pairs, rows = np.unique(
            owners[places] * lenders + self.lender_of_row[documents.rows[items]], return_inverse=True
        )
        rates, labels = self.rates.take(pairs % lenders), documents.labels[sources]
        cells = rates.numbers(classes).searchsorted(rows * classes + labels)
        leaving = documents.values[items] * documents.counted[sources] * self.to_rate[labels]
        left = rates.values - np.bincount(cells, leaving, len(rates.values))
        return pairs, rates._replace(values=left.clip(0))  # what rounding leaves is far below LEAST_SHARE

    def _added(self, counts: Counts, values: Array, weight: float) -> WeightTable:
        """The counts' cells and their `values`, with this view's added."""
        classes, words = len(self.before), np.argsort(self.keys)
        words = words[np.diff(self.evidence.starts)[words] > 0]
        added, unseen = self.evidence.take(words), words[~np.isin(words, self.word_of_row, kind="table")]
        at = counts.keys.searchsorted(self.keys[unseen])
        keys = np.insert(counts.keys, at, self.keys[unseen])
        old, new = counts.names, Strings.of(self.names[word] for word in unseen.tolist())
        spans = (np.insert(a, at, b + len(old.data)) for a, b in ((old.starts, new.starts), (old.ends, new.ends)))
        names = Strings(np.concatenate([old.data, new.data]), *spans)
        own = LentMatrix(
            np.insert(counts.starts, at, counts.starts[at]), counts.classes, values, np.full(len(values), -1, np.int32)
        )
        lenders = added.lenders + at.searchsorted(added.lenders, "right")
        added = added._replace(values=added.values * weight, lenders=lenders)
        cells = own.plus(keys.searchsorted(self.keys[words]), added, classes)
        frequency = np.insert(counts.document_frequency, at, 0)
        return WeightTable(
            keys, names, frequency, SparseMatrix(cells.starts, cells.classes, cells.values), cells.lenders
        )


def _by_length(links: Links, lengths: Array, word_of_row: Array) -> Links:
    """A word that keeps to one topic has a longer vector, so its links, at either end, count for more."""
    factors = (lengths / lengths.mean()).clip(0.5, 1.5).astype(np.float32)
    of_ends = np.repeat(factors, np.diff(links.starts)) * factors[word_of_row[links.lenders]]
    return links._replace(similarities=links.similarities * of_ends)


def _lender_count(words: int) -> int:
    return max(FEW_WORDS**2 // max(words, 1), FEWEST_LENDERS)


def _telling(cells: LentMatrix, doubt: float, classes: int) -> LentMatrix:
    """Each class's share of its row, times how far the row is from even, as Rényi's divergence of order 2."""
    totals = sparse.row_sums(cells.starts, cells.values) + doubt
    shares, unknown = cells.values / cells.for_cells(totals), doubt / totals
    divergence = np.log(classes * sparse.row_sums(cells.starts, shares * shares) + unknown * (2 - unknown)).clip(0)
    return cells._replace(values=shares * cells.for_cells(divergence)).where(shares >= LEAST_SHARE)


def _levelling(cells: LentMatrix, frequencies: Array, classes: int) -> Array:
    """Factors that give each class 1 from the average word. One that gets next to nothing is not blown up to that."""
    expected = sparse.column_sums(cells.classes, cells.values * cells.for_cells(frequencies), classes)
    factors: Array = frequencies.sum() / expected.clip(expected.mean() / 4 + 1e-9)
    return factors


def _places(rows: Array, counts: Counts) -> Array:
    places = np.full(len(counts.keys) + 1, -1, np.int32)  # the last takes the rows that are -1
    places[rows] = np.arange(len(rows))
    return places[:-1]


def _items(documents: Documents, chosen: Array, place_of_row: Array) -> tuple[Array, Array]:
    """The chosen documents' items whose rows have a place, each with its document's position among the chosen."""
    starts, items = take_rows(documents.starts, chosen)
    kept = np.flatnonzero(place_of_row[documents.rows[items]] >= 0)
    return starts.searchsorted(kept, "right") - 1, items[kept]
