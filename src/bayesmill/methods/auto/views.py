"""A view is one way to score a text for each class. `auto` is a weighted sum of views, and so one linear model."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from bayesmill.kernel import Float32Array, Int64Array
from bayesmill.methods.auto.draft import Draft


class Views(Protocol):
    """Some views that are computed together."""

    @property
    def safe_shares(self) -> Float32Array:
        """One for each view: its share in the blend that needs no tuning."""

    @property
    def hint(self) -> Float32Array | None:
        """Shares to start from in a corpus where the safe blend is of little use."""

    @property
    def optional(self) -> Mapping[str, Sequence[int]]:
        """By name, groups of these views that make a model larger or slower, and are kept only where they pay."""

    def hold_out(self, chosen: Int64Array, scores: Float32Array, first: int) -> None:
        """Score some documents of the tuning set as texts that were never seen. Any number of threads may call this.

        Args:
            chosen: The documents.
            scores: Documents by classes by views, to be filled with values whose mean over the classes is 0.
            first: The place of the first of these views in the last axis.
        """

    def add_to(self, draft: Draft, shares: Float32Array) -> Draft:
        """The model so far, with these views added at their shares."""
