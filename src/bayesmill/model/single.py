"""Classifies one short text with one call into compiled code, since each call costs more than the work it does."""

from typing import Any, NamedTuple

import numpy as np

from bayesmill.counts import Norm, Rows, Vocabulary, Weighting
from bayesmill.counts.features import normalise, weigh
from bayesmill.counts.vocabulary import project
from bayesmill.kernel import Array, bind, inline, kernel
from bayesmill.model.scoring import ScoreTable, score
from bayesmill.model.softmax import softmax
from bayesmill.text import Analyzer, Tokens, Workspace
from bayesmill.text.bags import fill_bags
from bayesmill.text.characters import Characters, characters
from bayesmill.text.filters import Filters, filter_tokens
from bayesmill.text.scanner import PADDING, WINDOW, scan

LONGEST_TEXT = 1 << 14  # bytes


class Prediction(NamedTuple):
    label: Any
    probability: float


class _Steps(NamedTuple):
    characters: Characters
    mode: int
    punctuation: bool
    filters: Filters | None
    ngrams: int
    joinable: int
    weighting: Weighting
    vocabulary: Vocabulary
    norm: Norm
    table: ScoreTable


class SingleText:
    """Holds buffers, so each thread needs its own."""

    def __init__(
        self, analyzer: Analyzer, weighting: Weighting, vocabulary: Vocabulary, norm: Norm, table: ScoreTable
    ) -> None:
        text, span = np.zeros(LONGEST_TEXT + WINDOW + PADDING, np.uint8), np.zeros(2, np.int64)
        reading = (
            characters(),
            analyzer.mode,
            analyzer.punctuation,
            analyzer.filters,
            analyzer.ngrams,
            analyzer.joinable,
        )
        self._text, self._span = text.data, span.data
        self._call = bind(
            _classify,
            _Steps(*reading, weighting, vocabulary, norm, table),
            text,
            span,
            Workspace.of_size(1, LONGEST_TEXT, analyzer.ngrams),
            Rows.of_size(1, analyzer.ngrams * LONGEST_TEXT),
            table.new_sums(),
            np.empty((2, len(table.bias))),
            np.empty(1, np.int32),
        )

    def classify(self, text: bytes) -> tuple[int, float]:
        self._text[: len(text)] = text
        self._span[1] = len(text)
        result: tuple[int, float] = self._call()
        return result


@kernel
def _classify(
    steps: _Steps,
    text: Array,
    span: Array,
    workspace: Workspace,
    rows: Rows,
    sums: Array,
    numbers: Array,
    best: Array,
) -> tuple[int, float]:
    tokens, bags, slots = workspace
    scan(steps.characters, steps.mode, steps.punctuation, text, span[:1], span[1:], tokens)
    one = len(best)
    _filter(steps.filters, tokens, one)
    fill_bags(tokens, one, steps.ngrams, steps.joinable, slots, bags)
    weigh(steps.weighting, tokens, bags, one)
    project(steps.vocabulary, bags.starts, one, bags.keys, bags.values, rows)
    normalise(steps.norm, rows.starts, one, rows.values)
    score(steps.table, rows, sums, numbers[:1])
    softmax(numbers[:1], numbers[1:], best)
    return best[0], numbers[1, best[0]]


@inline
def _filter(filters: Filters | None, tokens: Tokens, documents: int) -> None:
    if filters is not None:  # Numba drops this branch only for an argument, not for a tuple's field
        filter_tokens(filters, tokens, documents)
