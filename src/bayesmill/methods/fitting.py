"""What a method is given besides the counts."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.counts import UNIT, CountPlan, Counts
from bayesmill.errors import BayesmillError
from bayesmill.kernel import Float64Array
from bayesmill.training_options import TrainOptions


@dataclass(frozen=True)
class Fitting:
    options: TrainOptions
    plan: CountPlan  # how the counts were made
    jobs: int = 1  # threads that a method may use, provided that its result does not depend on them
    vectors: Any = None  # word vectors, for the methods that take them
    recount: Callable[[CountPlan], Counts] | None = None  # another pass over the corpus, for a method that reads twice
    unlabelled: Strings | None = None  # as `gather_texts` gives them, for a method that self-trains

    @property
    def alpha(self) -> float:
        return self.options.alpha or 1.0

    def class_factors(self, counts: Counts) -> Float64Array:
        """What each class's counts are multiplied by: 1, or under --balance what makes the classes equal in size."""
        factors: Float64Array = counts.class_weight.mean() / counts.class_weight
        return factors if self.options.balance else np.ones_like(factors)

    def cell_mass(self, counts: Counts) -> Float64Array:
        """Each cell's mass as a float, balanced if need be."""
        if self.options.balance:
            balanced: Float64Array = counts.mass * (self.class_factors(counts) / UNIT)[counts.classes]
            return balanced
        return np.multiply(counts.mass, 1 / UNIT, dtype=np.float64)

    def log_prior(self, counts: Counts) -> Float64Array:
        prior = "uniform" if self.options.balance else self.options.prior or "data"
        if prior == "uniform":
            shares = np.ones(len(counts.labels))
        elif prior == "data":
            shares = counts.class_weight.astype(float)
        else:
            shares = _given_shares(prior, counts.labels)
        log_prior: Float64Array = np.log(shares / shares.sum())
        return log_prior

    def log_prior_odds(self, counts: Counts) -> Float64Array:
        """Of each label against the rest. A given share is that of the texts with the label."""
        prior = "uniform" if self.options.balance else self.options.prior or "data"
        if prior == "uniform":
            return np.zeros(len(counts.labels))
        if prior == "data":
            odds = counts.class_weight / np.maximum(counts.total_weight - counts.class_weight, 1)
        elif (shares := _given_shares(prior, counts.labels)).max() < 1:
            odds = shares / (1 - shares)
        else:
            raise BayesmillError("with several labels, --prior gives each label's share of the texts: keep it below 1")
        log_odds: Float64Array = np.log(odds)
        return log_odds


def _given_shares(prior: str | Mapping[Any, float], labels: Sequence[str]) -> Float64Array:
    given = parse_prior(prior)
    if odd := sorted(set(given) ^ set(labels)):
        problem = "names the unknown label" if odd[0] in given else "has no share for the label"
        raise BayesmillError(f"--prior {problem} {odd[0]!r}: give one for each label of the training data")
    return np.array([given[label] for label in labels])


def parse_prior(prior: str | Mapping[Any, float]) -> dict[str, float]:
    """Shares by label, from a mapping or from text such as "spam=0.1,ham=0.9"."""
    pairs = [pair.rpartition("=")[::2] for pair in prior.split(",")] if isinstance(prior, str) else prior.items()
    try:
        shares = {str(label).strip(): float(share) for label, share in pairs}
    except ValueError:
        shares = {}
    if not shares or "" in shares or not all(0 < share < math.inf for share in shares.values()):
        raise BayesmillError(f"--prior takes data, uniform, or shares above 0 such as spam=0.1,ham=0.9; not {prior!r}")
    return dict(sorted(shares.items()))
