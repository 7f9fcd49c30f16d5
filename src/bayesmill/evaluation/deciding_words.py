"""The words that speak most for one label against another, for many texts at once."""

import numpy as np

from bayesmill.corpus.records.batch import Strings, cell_rows
from bayesmill.features import Projection
from bayesmill.kernel import Float64Array, IntArray
from bayesmill.model import Model
from bayesmill.model.pipeline import SCORES_AT_ONCE
from bayesmill.model.scoring import ScoreTable
from bayesmill.text.variants import as_typed

NO_CLASS = -1
_WORDS = 3


def deciding_words(model: Model, texts: Strings, classes: IntArray, rivals: IntArray) -> list[list[str]]:
    """For each text, the strongest first. In a multi-label model, NO_CLASS stands for the other side's absence."""
    found: list[list[str]] = [[] for _ in range(len(texts))]
    for run, out in model.pipeline.score_texts(model.analyzer.segment(texts)):
        starts = out.known.starts[: len(run) + 1]
        rows = run.rows.start + cell_rows(starts)
        margins = _margins(model.pipeline.table, out.known, classes[rows], rivals[rows])
        # A word's pieces have its entry.
        entries, firsts, places = np.unique(out.known.entries[: starts[-1]], return_index=True, return_inverse=True)
        weights, rows = np.bincount(places, margins, len(entries)), rows[firsts]
        order = np.lexsort((-weights, rows))
        order = order[(np.arange(len(order)) - rows[order].searchsorted(rows[order]) < _WORDS) & (weights[order] > 0)]
        for row, name in zip(rows[order].tolist(), run.names(entries[order]).tolist(), strict=True):
            word = model.analyzer.display(name)
            found[row].append(as_typed(word, texts[row], model.analyzer.variants) if model.analyzer.variants else word)
    return [list(dict.fromkeys(words)) for words in found]


def _margins(table: ScoreTable, known: Projection, classes: IntArray, rivals: IntArray) -> Float64Array:
    """Each item is scored as a text of its own. Damping would scale all of a text's items alike."""
    table, margins = table._replace(damping=0.0), np.empty(len(classes))
    step = max(1, SCORES_AT_ONCE // len(table.bias))
    for first in range(0, len(classes), step):
        items = np.arange(first, min(first + step, len(classes)))
        scores = table.scores(known._replace(starts=np.append(items, items[-1] + 1)), len(items))
        own, other = (
            np.where(side >= 0, scores[items - first, side] - table.bias[side], 0)
            for side in (classes[items], rivals[items])
        )
        margins[items] = own - other
    return margins
