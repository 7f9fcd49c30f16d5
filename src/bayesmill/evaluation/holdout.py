"""A stratified split into training and test texts, for a corpus that is only ever streamed."""

import math
from collections import Counter

import numpy as np

from bayesmill.corpus.records.batch import Coded
from bayesmill.evaluation.folds import UNDEALT, Cards, Deck, Folds
from bayesmill.kernel import Array, kernel

_STEPS = 1 << 20
_TRAINING, _TEST = 0, 1


class Holdout:
    """Which texts are for testing. The deck's texts are dealt out exactly, and all others fall by their tickets."""

    def __init__(self, deck: Deck, share: float) -> None:
        cards = deck.cards()
        documents = np.add.reduceat(cards.copies, cards.starts[:-1])
        rooms = np.minimum(np.rint(share * documents).clip(1), documents - 1)  # a class of two is on both sides
        sides = np.full(len(cards.tickets), UNDEALT)
        _hold_out(cards, rooms.astype(np.int64), sides)
        self._steps = Folds(_STEPS, deck.seed, cards.tickets, np.where(sides == _TEST, -1, _STEPS))
        self._share = share

    def is_test(self, hashes: Array) -> Array:
        return self._steps.of(hashes) < self._share * _STEPS


@kernel
def _hold_out(cards: Cards, rooms: Array, sides: Array) -> None:
    """`rooms` is how many documents each class may give to the test."""
    for turn in range(len(rooms)):
        own, room = range(cards.starts[turn], cards.starts[turn + 1]), rooms[turn]
        for card in own:
            if sides[cards.texts[card]] == _TEST:
                room -= cards.copies[card]
        for card in own:
            if sides[cards.texts[card]] == UNDEALT:
                fits = cards.copies[card] <= room
                sides[cards.texts[card]] = _TEST if fits else _TRAINING
                room -= cards.copies[card] * fits


class Undersampler:
    """Keeps a uniform sample of each class that has more than `ratio` times the documents of the smallest."""

    def __init__(self, documents: Counter[str], ratio: float, seed: int) -> None:
        most = math.floor(ratio * min(documents.values()))
        self._to_keep = {label: min(count, most) for label, count in documents.items()}
        self._to_come, self._random = documents.copy(), np.random.default_rng(seed)

    def keep(self, labels: Coded) -> Array:
        """Which of the next documents stay."""
        kept = np.zeros(len(labels.codes), np.bool_)
        order = np.argsort(labels.codes, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(labels.codes[order])) + 1) if len(order) else ():
            label = labels.names[labels.codes[rows[0]]]
            wanted = self._to_keep[label]
            count = self._random.hypergeometric(wanted, self._to_come[label] - wanted, len(rows))
            kept[self._random.choice(rows, count, replace=False)] = True
            self._to_keep[label] -= count
            self._to_come[label] -= len(rows)
        return kept
