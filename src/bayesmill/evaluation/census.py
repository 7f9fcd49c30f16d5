"""How many documents have each label."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from bayesmill.corpus.records.batch import Coded
from bayesmill.counts import Counts
from bayesmill.counts.kinds import is_multi_label


@dataclass(frozen=True)
class Census:
    labels: Counter[str] = field(default_factory=Counter)
    documents: int = 0
    is_multi_label: bool = False  # whether some document has two

    @classmethod
    def of(cls, labels: Coded) -> Self:
        counts = +Counter(dict(zip(labels.names, np.bincount(labels.codes).tolist(), strict=False)))
        return cls(counts, labels.size, labels.starts is not None and bool((np.diff(labels.starts) > 1).any()))

    @classmethod
    def of_counts(cls, counts: Counts) -> Self:
        documents = counts.class_documents.reshape(counts.folds, -1).sum(axis=0).tolist()
        labels = Counter(dict(zip(counts.labels, documents, strict=True)))
        return cls(labels, counts.total_documents, is_multi_label(counts))

    def __add__(self, other: Self) -> Self:
        is_multi = self.is_multi_label or other.is_multi_label
        return type(self)(self.labels + other.labels, self.documents + other.documents, is_multi)
