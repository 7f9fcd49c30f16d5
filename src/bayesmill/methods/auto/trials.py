"""Chooses the sampled documents that a fit learns from, and scores them, within a bound on time and memory."""

import functools

import numpy as np

from bayesmill.counts import Counts
from bayesmill.kernel import Array, mix
from bayesmill.kernel.lanes import zeros
from bayesmill.methods.auto.blend import Blend, Trials
from bayesmill.methods.auto.documents import HeldOut
from bayesmill.methods.auto.excerpt import Excerpt
from bayesmill.methods.auto.narrowing import FEW_CLASSES, LIKELIEST, column_count, stride
from bayesmill.methods.auto.neighbours import NeighbourView
from bayesmill.methods.auto.scoring import held_out_views
from bayesmill.methods.auto.views import NEIGHBOURS, VIEWS, Sizes
from bayesmill.threads import in_order, slices

_MOST_DOCUMENTS = 24_000
_MOST_NARROWED = 6000  # with many classes, only the blend is fitted
_MOST_READ = 1 << 27  # cells, in one pass
_MOST_STORED = 1 << 20  # documents times classes
_MOST_SCORED = 1 << 24  # likewise
_SCORED_AT_ONCE = 1 << 17
_DOCUMENTS_AT_ONCE = 256


def choose_documents(counts: Counts, held_out: HeldOut) -> Array:
    """One for each group and label, unless nothing would be left of its class to recognise it by."""
    documents, classes = held_out.documents, len(counts.labels)
    pairs = np.unique(documents.groups * classes + documents.labels, return_inverse=True)[1]
    leaves_some = np.bincount(pairs, documents.copies)[pairs] < counts.class_documents[documents.labels]
    if classes <= FEW_CLASSES:
        return _draw(counts, held_out, leaves_some, min(_MOST_DOCUMENTS, _MOST_STORED // classes))
    return _draw(counts, held_out, leaves_some, min(_MOST_NARROWED, max(_MOST_SCORED // classes, 1)))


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
    classes, documents = len(sizes.class_mass), held_out.documents
    columns = np.tile(np.arange(column_count(classes)), (len(chosen), 1))
    views, safe = zeros(*columns.shape, VIEWS), Blend.safe(classes).shares

    def score(rows: slice) -> None:
        held_out_views(sizes, excerpt, documents, chosen[rows], safe, views[rows], columns[rows])
        if neighbours:
            borrowed = neighbours.held_out(documents, chosen[rows])
            views[rows, :, NEIGHBOURS] = np.take_along_axis(borrowed, columns[rows], axis=1)

    step = min(max(_SCORED_AT_ONCE // classes, 1), _DOCUMENTS_AT_ONCE)
    list(in_order((functools.partial(score, rows) for rows in slices(len(chosen), step)), jobs))
    offsets = np.log(held_out.class_weights).astype(np.float32)[columns]
    if classes > columns.shape[1]:
        offsets[:, LIKELIEST:] += np.log(stride(classes))
    truths = (columns == documents.labels[chosen, None]).argmax(axis=1)
    return Trials(views, offsets, truths, held_out.weights[chosen])
