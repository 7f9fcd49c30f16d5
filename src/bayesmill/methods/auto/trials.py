"""Chooses the sampled documents that a fit learns from, and scores them, within a bound on time and memory."""

import functools

import numpy as np

from bayesmill.counts import Counts
from bayesmill.kernel import Array, mix
from bayesmill.kernel.lanes import zeros
from bayesmill.methods.auto.blend import Blend, Trials
from bayesmill.methods.auto.documents import HeldOut
from bayesmill.methods.auto.excerpt import Excerpt
from bayesmill.methods.auto.neighbours import NeighbourView
from bayesmill.methods.auto.scoring import held_out_views
from bayesmill.methods.auto.views import NEIGHBOURS, VIEWS, Sizes
from bayesmill.threads import in_order, slices

MOST_COLUMNS = 128  # with more classes, a document is tried against its likeliest and a draw from the others
_DRAWN = 32
_MOST_DOCUMENTS = 24_000
_MOST_READ = 1 << 27  # cells, in one pass
_MOST_STORED = 1 << 20  # documents times columns
_MOST_SCORED = 1 << 24  # documents times classes
_SCORED_AT_ONCE = 1 << 15
_DOCUMENTS_AT_ONCE = 256


def choose_documents(counts: Counts, held_out: HeldOut) -> Array:
    """One for each group and label, unless nothing would be left of its class to recognise it by."""
    documents, classes = held_out.documents, len(counts.labels)
    pairs = np.unique(documents.groups * classes + documents.labels, return_inverse=True)[1]
    leaves_some = np.bincount(pairs, documents.copies)[pairs] < counts.class_documents[documents.labels]
    most = max(min(_MOST_DOCUMENTS, _MOST_STORED // min(classes, MOST_COLUMNS), _MOST_SCORED // classes), 1)
    return _draw(counts, held_out, leaves_some, most)


def choose_teachers(counts: Counts, held_out: HeldOut) -> Array:
    """The documents that margins are learned on."""
    return _draw(counts, held_out, ~held_out.is_snippet, len(held_out.weights))


def _draw(counts: Counts, held_out: HeldOut, is_fit: Array, most: int) -> Array:
    """At random, for as long as the cells that they read stay within the bound."""
    usable, some_rows = np.flatnonzero(is_fit & (held_out.weights > 0)), held_out.documents.rows[::61]
    drawn = usable[np.argsort(mix(usable.astype(np.uint64)))[:most]]
    cells_an_item = (counts.starts[some_rows + 1] - counts.starts[some_rows]).sum() / max(len(some_rows), 1)
    cells = np.diff(held_out.documents.starts)[drawn] * cells_an_item
    return np.sort(drawn[np.cumsum(cells) - cells < _MOST_READ])


def run_trials(
    sizes: Sizes, excerpt: Excerpt, neighbours: NeighbourView | None, held_out: HeldOut, chosen: Array, jobs: int
) -> Trials:
    """The offsets are the classes' shares of the sample, not of the corpus, so that no prior gets into the blend."""
    classes, labels = len(sizes.class_mass), held_out.documents.labels
    log_shares = np.log(held_out.class_weights).astype(np.float32)
    columns = min(classes, MOST_COLUMNS)
    trials = Trials(
        views=zeros(len(chosen), columns, VIEWS),
        offsets=np.tile(log_shares[:columns], (len(chosen), 1)),
        truths=labels[chosen],
        weights=held_out.weights[chosen],
    )

    def score(rows: slice) -> None:
        views = trials.views[rows] if classes == columns else zeros(len(chosen[rows]), classes, VIEWS)
        held_out_views(sizes, excerpt, held_out.documents, chosen[rows], views)
        if neighbours:
            views[:, :, NEIGHBOURS] = neighbours.held_out(held_out.documents, chosen[rows])
        if classes > columns:
            _narrow(Trials(views, np.tile(log_shares, (len(views), 1)), *trials.take(rows)[2:]), trials.take(rows))

    step = min(max(_SCORED_AT_ONCE // classes, 1), _DOCUMENTS_AT_ONCE)
    list(in_order((functools.partial(score, rows) for rows in slices(len(chosen), step)), jobs))
    return trials


def _narrow(full: Trials, narrow: Trials) -> None:
    """Keep the right class, the likeliest, and evenly spaced others that each stand for the classes around them."""
    rows, kept = np.arange(len(full.truths)), MOST_COLUMNS - _DRAWN
    scores = Blend.safe(full.offsets.shape[1]).evidence(full)
    scores[rows, full.truths] = np.inf
    stride = (scores.shape[1] - kept) / _DRAWN
    ranks = np.concatenate([np.arange(kept), kept + (np.arange(_DRAWN) + 0.5) * stride]).astype(np.int64)
    picked = rows[:, None], np.argsort(-scores, axis=1)[:, ranks]
    narrow.views[:], narrow.offsets[:], narrow.truths[:] = full.views[picked], full.offsets[picked], 0
    narrow.offsets[:, kept:] += np.log(stride)
