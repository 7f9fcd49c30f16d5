"""The texts that the linear views learn from: the tuning set, whose rows come first, and then all other examples."""

import functools
import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from bayesmill.corpus.records.batch import Strings, positions
from bayesmill.counts import UNIT, Counts
from bayesmill.counts.sample import Sample
from bayesmill.features import Vocabulary
from bayesmill.kernel import Float32Array, Int64Array, UInt64Array, mix
from bayesmill.methods.auto.documents import TuningSet
from bayesmill.methods.auto.linear.cells import Labelled
from bayesmill.methods.auto.linear.effort import ALONE, BESIDE_COUNTS, SUPPORT_BYTES, Effort
from bayesmill.text.stretches import Stretch

FOLDS = 5  # a model goes without at most one in this many of all the texts


@dataclass(frozen=True)
class TrainingSet:
    texts: list[Strings]
    labelled: Labelled
    prior: Float32Array  # each class's share of the texts
    scales: Float32Array | None  # for the rows of the tuning set, as are the folds; None leaves them to the reading
    folds: Int64Array
    useful_folds: int  # how many it takes to hold out as many documents as can be tried

    @classmethod
    def of(cls, counts: Counts, tuning: TuningSet, most_tried: int) -> Self:
        documents, classes, examples = tuning.documents, len(counts.labels), _other_examples(counts)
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

        labelled = Labelled(np.arange(len(labels) + 1), labels, False, weights.astype("f4"), shares.astype("f4"))
        prior = np.bincount(labels, weights * (shares > 0), classes) + 0.5
        prior, scales = (prior / prior.sum()).astype(np.float32), documents.scales.astype(np.float32)
        # The tuning set may have all of a small class, which must not lose more than its share either.
        tuning_share = np.quantile((sampled / np.maximum(whole, 1e-9))[documents.labels], 0.9)
        folds = _folds(documents.groups.astype(np.uint64), float(tuning_share), most_tried)
        return cls([tuning.texts, examples.texts], labelled, prior, scales, *folds)

    @classmethod
    def of_lists(cls, counts: Counts, most_tried: int) -> Self:
        """For texts with any number of labels. Near-copies mostly have one priority, and so one fold."""
        parts, last = (counts.sample, _other_examples(counts)), len(counts.labels)
        lists = [part.labels() for part in parts]
        lengths = np.concatenate([np.diff(own.bounds) for own in lists])
        codes = np.concatenate([positions(own.names, counts.labels)[own.codes] for own in lists])
        classes = np.insert(codes, np.cumsum(lengths), last).astype(np.int32)
        weights = np.concatenate([part.items["weight"] / part.items["copies"] for part in parts])
        weights = (weights / (weights.mean() or 1)).astype(np.float32)
        labelled = Labelled(np.append(0, np.cumsum(lengths + 1)), classes, True, weights, np.ones_like(weights))
        prior = ((np.bincount(classes, np.repeat(weights, lengths + 1))[:last] + 0.5) / (len(weights) + 1)).astype("f4")
        folds = _folds(counts.sample.items["priority"], len(counts.sample) / len(weights), most_tried)
        return cls([part.texts for part in parts], labelled, prior, None, *folds)

    @property
    def classes(self) -> int:
        return len(self.prior)

    @functools.cached_property
    def size(self) -> int:
        """Of the texts, in bytes."""
        return sum(Stretch.whole(part).size for part in self.texts)

    @property
    def effort(self) -> Effort:
        return ALONE if self.labelled.is_multi_label else BESIDE_COUNTS

    @property
    def least_documents(self) -> int:
        """That a feature must have. In a large corpus the rarer ones are most of the cost, and teach little."""
        return min(max(round(math.log2((self.size + 1) / SUPPORT_BYTES)), 2), self.effort.highest_support)

    @property
    def offsets(self) -> Float32Array:
        """What a learner scores for an empty text: the log prior, or an SVM's margin against each label."""
        return np.full_like(self.prior, -1) if self.labelled.is_multi_label else np.log(self.prior)

    def first_texts(self, size: float) -> list[Strings]:
        """The tuning set, and as many of the others as fit with it into `size` bytes."""
        tuning, others = self.texts
        fitting = np.cumsum(others.ends - others.starts).searchsorted(size - Stretch.whole(tuning).size)
        return [tuning, others.take(slice(fitting))]


def _other_examples(counts: Counts) -> Sample:
    examples, sampled = counts.examples.sample(counts.jobs), Vocabulary.of(np.sort(counts.sample.items["hash"]))
    return examples.take(np.flatnonzero(sampled.find(examples.items["hash"]) < 0))


def _folds(groups: UInt64Array, tuning_share: float, most_tried: int) -> tuple[Int64Array, int]:
    count = min(max(math.ceil(FOLDS * tuning_share), 1), FOLDS)
    useful = min(count, math.ceil(count * most_tried / max(len(groups), 1)))
    return (mix(groups) % np.uint64(count)).astype(np.int64), useful
