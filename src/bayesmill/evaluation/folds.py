"""Stratified folds for a corpus that is only ever streamed.

A document's fold is a function of its text alone, so equal texts share a fold even under different labels, and neither
row order nor the engine matters. A seeded hash gives each text a ticket. A first pass collects each class's lowest
tickets, and those are dealt out evenly. That is every text of a small class, where chance would be visibly unfair; the
remaining texts of a large class fall by their tickets, which is even to a percent or two.
"""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from bayesmill.corpus.records.batch import Coded
from bayesmill.evaluation.sparse import COLUMN_BITS, SparseRows
from bayesmill.kernel import Array, kernel

UNDEALT = -1
_DEALT = 1 << 16  # texts, shared among the classes
_LEAST_DEALT_A_CLASS = 256
_SIEVE_BITS = 22


def _tickets(hashes: Array, seed: int) -> Array:
    """Multiply-shift hashing, with an odd multiplier drawn from the seed."""
    multiplier = int.from_bytes(hashlib.sha256(str(seed).encode()).digest()[:8]) | 1
    tickets: Array = (hashes * np.uint64(multiplier) >> np.uint64(64 - COLUMN_BITS)).view(np.int64)
    return tickets


@dataclass(frozen=True)
class Deck:
    """Each class's lowest tickets, with the number of documents that hold each. Decks add in any order."""

    tickets: SparseRows
    seed: int

    @classmethod
    def of(cls, labels: Coded, hashes: Array, seed: int) -> Self:
        return cls._trimmed(SparseRows.count(labels.names, labels.codes, _tickets(hashes, seed)), seed)

    @classmethod
    def _trimmed(cls, tickets: SparseRows, seed: int) -> Self:
        # The quota only falls as classes turn up, so a part never drops a ticket that the whole would keep.
        return cls(tickets.head(max(_DEALT // max(len(tickets.labels), 1), _LEAST_DEALT_A_CLASS)), seed)

    def __add__(self, other: Self) -> Self:
        return self._trimmed(self.tickets + other.tickets, self.seed)

    def cards(self, most_copied_first: bool = False) -> "Cards":
        rows, copies = self.tickets.rows, self.tickets.counts
        sizes = np.bincount(rows)
        turns = np.argsort(np.argsort(sizes, kind="stable"))
        order = np.lexsort((-copies * most_copied_first, turns[rows]))
        tickets, texts = np.unique(self.tickets.columns[order], return_inverse=True)
        return Cards(np.append(0, np.cumsum(np.sort(sizes))), texts, copies[order], tickets)

    def deal(self, folds: int) -> "Folds":
        cards = self.cards(most_copied_first=True)
        fold_of = np.full(len(cards.tickets), UNDEALT)
        _deal(cards, np.zeros(folds, np.int64), np.zeros(folds, np.int64), fold_of)
        return Folds(folds, self.seed, cards.tickets, fold_of)


class Cards(NamedTuple):
    """A deck in the order of dealing: the smallest class first. A text under two labels is on two cards."""

    starts: Array  # of each class's cards
    texts: Array  # each card's place in `tickets`
    copies: Array
    tickets: Array  # distinct and sorted


@kernel
def _deal(cards: Cards, held: Array, sizes: Array, fold_of: Array) -> None:
    """Give each text to the fold that has least of its class, and then least in all."""
    for turn in range(len(cards.starts) - 1):
        own = range(cards.starts[turn], cards.starts[turn + 1])
        for card in own:
            if fold_of[cards.texts[card]] != UNDEALT:
                held[fold_of[cards.texts[card]]] += cards.copies[card]
        for card in own:
            if fold_of[cards.texts[card]] == UNDEALT:
                least = 0
                for fold in range(1, len(held)):
                    least = fold if (held[fold], sizes[fold]) < (held[least], sizes[least]) else least
                fold_of[cards.texts[card]] = least
                held[least] += cards.copies[card]
        for fold in range(len(held)):
            sizes[fold], held[fold] = sizes[fold] + held[fold], 0


class Folds:
    """Which fold each text belongs to."""

    def __init__(self, count: int, seed: int, dealt_tickets: Array, dealt_folds: Array) -> None:
        self.count, self.seed = count, seed
        self._tickets, self._folds = dealt_tickets, dealt_folds
        self._sieve = np.zeros(1 << _SIEVE_BITS, bool)  # spares most texts of a large corpus the binary search
        self._sieve[dealt_tickets >> (COLUMN_BITS - _SIEVE_BITS)] = True

    @property
    def dealt(self) -> int:
        """How many distinct texts were dealt."""
        return len(self._tickets)

    def of(self, hashes: Array) -> Array:
        """The fold of each text, from its content hash."""
        tickets = _tickets(hashes, self.seed)
        folds: Array = tickets % self.count
        rows = np.flatnonzero(self._sieve[tickets >> (COLUMN_BITS - _SIEVE_BITS)])
        places = np.minimum(np.searchsorted(self._tickets, tickets[rows]), self.dealt - 1)
        found = self._tickets[places] == tickets[rows]
        folds[rows[found]] = self._folds[places[found]]
        return folds
