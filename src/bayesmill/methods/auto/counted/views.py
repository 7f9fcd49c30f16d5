"""The counted views, as the blend takes them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from bayesmill.counts import Counts
from bayesmill.kernel import Float32Array, Int64Array
from bayesmill.kernel.lanes import zeros
from bayesmill.methods.auto.counted.blocks import BlockedCounts
from bayesmill.methods.auto.counted.collapse import blended_weights
from bayesmill.methods.auto.counted.formulas import COMPLEMENT_BY_IDF, OWN_BY_IDF, PHRASES, SHARE_BY_IDF, VIEWS, Sizes
from bayesmill.methods.auto.counted.leave_one_out import leave_one_out
from bayesmill.methods.auto.documents import Documents, TuningSet
from bayesmill.methods.auto.draft import Draft
from bayesmill.methods.weights import WeightTable

SHARPNESS = 1.3  # of the safe blend


@dataclass(frozen=True)
class CountedViews:
    counts: Counts
    sizes: Sizes
    documents: Documents
    blocked: BlockedCounts
    jobs: int
    hint: None = None
    optional: Mapping[str, Sequence[int]] = field(default_factory=dict)

    @classmethod
    def of(cls, counts: Counts, tuning: TuningSet, chosen: Int64Array, jobs: int) -> Self:
        """Only the `chosen` documents can be held out."""
        sizes = Sizes.of(counts, tuning.class_mass, tuning.redundancy)
        return cls(counts, sizes, tuning.documents, BlockedCounts.of(counts, tuning.documents, chosen, jobs), jobs)

    @property
    def safe_shares(self) -> Float32Array:
        """Multinomial and complement Naive Bayes on TF-IDF, which are hard to beat on a few documents a class."""
        shares, spread = zeros(VIEWS), math.sqrt(len(self.counts.labels))  # the complement's smoothing has that too
        for base, strength in ((0, SHARPNESS), (PHRASES, SHARPNESS * 0.6)):
            shares[[base + OWN_BY_IDF, base + SHARE_BY_IDF]] = strength * 0.7, strength * 0.5
            shares[base + COMPLEMENT_BY_IDF] = strength * 0.5 * spread
        return shares

    def hold_out(self, chosen: Int64Array, scores: Float32Array, first: int) -> None:
        leave_one_out(self.sizes, self.blocked, self.documents, chosen, scores, first)

    def add_to(self, draft: Draft, shares: Float32Array) -> Draft:
        """These views come first, and give every cell of the counts its weight."""
        values = blended_weights(self.counts, self.sizes, shares, self.jobs)
        return replace(draft, table=WeightTable.of(self.counts, values))
