"""The texts that the linear views learn from: the tuning set, whose rows come first, and then all other examples."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.counts import UNIT, Counts
from bayesmill.features import Vocabulary
from bayesmill.kernel import Float32Array, Int64Array, mix
from bayesmill.methods.auto.documents import TuningSet
from bayesmill.methods.auto.linear.cells import Labelled
from bayesmill.text.stretches import Stretch

FOLDS = 5  # a model goes without at most one in this many of all the texts


@dataclass(frozen=True)
class TrainingSet:
    texts: list[Strings]
    labelled: Labelled
    prior: Float32Array
    scales: Float32Array  # for the rows of the tuning set, as are the folds
    folds: Int64Array
    useful_folds: int  # how many it takes to hold out as many documents as can be tried

    @classmethod
    def of(cls, counts: Counts, tuning: TuningSet, most_tried: int) -> Self:
        documents, classes, examples = tuning.documents, len(counts.labels), counts.examples.sample()
        sampled_hashes = Vocabulary.of(np.sort(counts.sample.items["hash"]))
        examples = examples.take(np.flatnonzero(sampled_hashes.find(examples.items["hash"]) < 0))
        labels = np.concatenate([documents.labels, examples.classes(counts.labels)]).astype(np.int32)
        size, is_whole = len(documents.labels), documents.copies > 0
        share = 1 / np.bincount(documents.groups, is_whole)[documents.groups]
        # The other examples are not searched for near-copies, and are taken to have as many as the tuning set.
        shares = np.append(share, np.full(len(examples), share[is_whole].mean()))
        weights = shares * np.append(tuning.sample_weights, examples.items["weight"] / examples.items["copies"] / UNIT)
        shares[:size] *= is_whole
        weights[:size] *= ~tuning.is_snippet
        # A text without its give-away stands for all those of its class that were not sampled.
        sampled, whole = (np.bincount(labels[:end], shares[:end], classes) for end in (size, len(labels)))
        weights[:size] *= np.where(is_whole, 1, (whole / np.maximum(sampled, 1e-9))[documents.labels].clip(1, 8))
        weights *= shares.sum() / max((weights * (shares > 0)).sum(), 1e-30)

        count = math.ceil(FOLDS * sampled.sum() / whole.sum())
        folds = (mix(documents.groups.astype(np.uint64)) % np.uint64(count)).astype(np.int64)
        labelled = Labelled(labels, weights.astype(np.float32), shares.astype(np.float32))
        prior = np.bincount(labels, weights * (shares > 0), classes).astype(np.float32) + np.float32(0.5)
        texts, useful = [tuning.texts, examples.texts], min(count, math.ceil(count * most_tried / size))
        return cls(texts, labelled, prior, documents.scales.astype(np.float32), folds, useful)

    @property
    def classes(self) -> int:
        return len(self.prior)

    def openings(self, longest: int, size: float = math.inf) -> list[Strings]:
        """The texts' first bytes: of the tuning set, and of as many others as fit with that into `size`."""
        tuning, others = (replace(own, ends=np.minimum(own.ends, own.starts + longest)) for own in self.texts)
        fitting = np.cumsum(others.ends - others.starts).searchsorted(size - Stretch.whole(tuning).size)
        return [tuning, others.take(slice(fitting))]
