"""A stratified split into training and test texts, for a corpus that is only ever streamed."""

import math
from collections import Counter

import numpy as np

from bayesmill.corpus.records.batch import Coded
from bayesmill.evaluation.folds import UNASSIGNED, Folds, OrderedSample, PrioritySample
from bayesmill.kernel import BoolArray, Int64Array, UInt64Array, kernel

_STEPS = 1 << 20
_TRAINING, _TEST = 0, 1


class StratifiedHashSplit:
    """Which texts are for testing. The sample's texts are assigned exactly, and all others fall by their priorities."""

    def __init__(self, sample: PrioritySample, share: float) -> None:
        ordered = sample.ordered()
        documents = np.add.reduceat(ordered.copies, ordered.starts[:-1])
        quotas = np.minimum(np.rint(share * documents).clip(1), documents - 1)  # a class of two is on both sides
        sides = np.full(len(ordered.priorities), UNASSIGNED)
        _hold_out(ordered, quotas.astype(np.int64), sides)
        self._steps = Folds(_STEPS, sample.seed, ordered.priorities, np.where(sides == _TEST, -1, _STEPS))
        self._share = share

    def is_test(self, hashes: UInt64Array) -> BoolArray:
        return self._steps.of(hashes) < self._share * _STEPS


@kernel
def _hold_out(ordered: OrderedSample, quotas: Int64Array, sides: Int64Array) -> None:
    """`quotas` is how many documents each class may give to the test."""
    for label in range(len(quotas)):
        own, quota = range(ordered.starts[label], ordered.starts[label + 1]), quotas[label]
        for item in own:
            if sides[ordered.texts[item]] == _TEST:
                quota -= ordered.copies[item]
        for item in own:
            if sides[ordered.texts[item]] == UNASSIGNED:
                fits = ordered.copies[item] <= quota
                sides[ordered.texts[item]] = _TEST if fits else _TRAINING
                quota -= ordered.copies[item] * fits


class Undersampler:
    """Keeps a uniform sample of each class that has more than `ratio` times the documents of the smallest."""

    def __init__(self, documents: Counter[str], ratio: float, seed: int) -> None:
        most = math.floor(ratio * min(documents.values(), default=0))
        self._to_keep = {label: min(count, most) for label, count in documents.items()}
        self._to_come, self._random = documents.copy(), np.random.default_rng(seed)

    def keep(self, labels: Coded) -> BoolArray:
        """Which of the next documents stay. None has two labels, and those with no label all stay."""
        kept = np.zeros(len(labels.codes), np.bool_)
        order = np.argsort(labels.codes, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(labels.codes[order])) + 1) if len(order) else ():
            label = labels.names[labels.codes[rows[0]]]
            wanted = self._to_keep[label]
            count = self._random.hypergeometric(wanted, self._to_come[label] - wanted, len(rows))
            kept[self._random.choice(rows, count, replace=False)] = True
            self._to_keep[label] -= count
            self._to_come[label] -= len(rows)
        stays = np.ones(labels.size, np.bool_)
        stays[labels.rows] = kept
        return stays
