"""Held-out scores: what the views say of sampled documents that they did not see, within bounds on time and memory.

The blend, the correction and the estimate of the accuracy all ask for them here.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from bayesmill.counts import Counts
from bayesmill.kernel import BoolArray, Float32Array, Int64Array, mix
from bayesmill.kernel.lanes import padded, zeros
from bayesmill.methods.auto import candidates
from bayesmill.methods.auto.blend import DAMPING, Blend, HeldOutScores
from bayesmill.methods.auto.documents import TuningSet
from bayesmill.methods.auto.views import Views
from bayesmill.threads import run_all, slices

_MOST_DOCUMENTS = 24_000
_MOST_WITH_CANDIDATES = 6000  # with many classes, only the blend is fitted
_LEAST_WITH_CANDIDATES = 1000  # whatever they cost, since fewer could not calibrate it
_MOST_READ = 1 << 27  # cells, in one pass
_MOST_STORED = 1 << 20  # documents times classes
_MOST_SCORED = 1 << 24  # likewise
_SCORED_AT_ONCE = 1 << 14
_DOCUMENTS_AT_ONCE = 1024
_RULED_OUT = -1000


def most_documents(counts: Counts, tuning: TuningSet) -> int:
    """How many can be scored."""
    classes, documents = len(counts.labels), tuning.documents
    some_rows = documents.rows[::61]
    cells_an_item = (counts.starts[some_rows + 1] - counts.starts[some_rows]).sum() / max(len(some_rows), 1)
    by_reading = _MOST_READ / (cells_an_item * len(documents.rows) / len(documents.labels) + 1)
    if classes <= candidates.FEW_CLASSES:
        return int(min(_MOST_DOCUMENTS, _MOST_STORED // classes, by_reading + 1))
    return int(max(min(_MOST_WITH_CANDIDATES, _MOST_SCORED // classes + 1, by_reading + 1), _LEAST_WITH_CANDIDATES))


def draw_documents(is_wanted: BoolArray, most: int) -> Int64Array:
    """At random, in rising order."""
    rows = np.flatnonzero(is_wanted)
    return np.sort(rows[np.argsort(mix(rows.astype(np.uint64)))[:most]])


@dataclass(frozen=True)
class Scorer:
    """Views, side by side."""

    views: Sequence[Views]
    tuning: TuningSet
    jobs: int

    @property
    def places(self) -> list[slice]:
        """Of each group of views, in a blend's shares."""
        ends = np.cumsum([len(views.safe_shares) for views in self.views]).tolist()
        return list(map(slice, [0, *ends], ends))

    @property
    def safe_blend(self) -> Blend:
        return Blend(self._placed([views.safe_shares for views in self.views], 0), DAMPING)

    @property
    def hints(self) -> list[Float32Array]:
        pairs = zip(self.views, self.places, strict=True)
        return [self._placed([views.hint], place.start) for views, place in pairs if views.hint is not None]

    def _placed(self, parts: list[Float32Array], first: int) -> Float32Array:
        shares, joined = zeros(padded(self.places[-1].stop)), np.concatenate(parts)
        shares[first : first + len(joined)] = joined
        return shares

    def score(self, chosen: Int64Array, guide: Blend) -> tuple[HeldOutScores, Int64Array]:
        """Scores for some documents of the tuning set, and the class of each column.

        With many classes, `guide` chooses the candidates. The offsets are the classes' shares of the sample, not of
        the corpus, so that no prior gets into the blend. An overlong class has no say in a fit.
        """
        log_prior: Float32Array = np.log(self.tuning.class_weights).astype(np.float32)
        classes, truths, places = len(log_prior), self.tuning.documents.labels[chosen], self.places
        columns = np.tile(np.arange(candidates.column_count(classes)), (len(chosen), 1))
        kept, keeps_all = zeros(*columns.shape, len(guide.shares)), columns.shape[1] == classes

        def fill(rows: slice) -> None:
            scores = kept[rows] if keeps_all else zeros(rows.stop - rows.start, classes, len(guide.shares))
            for views, place in zip(self.views, places, strict=True):
                views.hold_out(chosen[rows], scores, place.start)
            if not keeps_all:
                columns[rows] = candidates.keep_candidates(scores, truths[rows], guide, log_prior, kept[rows])

        step = min(max(_SCORED_AT_ONCE // classes, 1), _DOCUMENTS_AT_ONCE)
        run_all((partial(fill, rows) for rows in slices(len(chosen), step)), self.jobs)
        offsets = log_prior[columns] + candidates.log_multiplicities(classes)
        right = (columns == truths[:, None]).argmax(axis=1)
        is_overlong = self.tuning.is_overlong
        offsets[is_overlong[columns]] = _RULED_OUT
        return HeldOutScores(kept, offsets, right, self.tuning.weights[chosen] * ~is_overlong[truths]), columns
