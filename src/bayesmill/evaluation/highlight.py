"""Cutting a text into pieces, each with the evidence that it carried, for the report and the server's page."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bayesmill.model.explanation import Contribution

_SHADES = 4


class Piece(NamedTuple):
    text: str
    weight: float  # from -1, the strongest evidence against the prediction, to 1, the strongest for it


def highlight(text: str, contributions: Iterable[Contribution]) -> list[Piece]:
    """The whole text, in pieces. A feature's weight is shared among its places, and overlapping features add."""
    if not text:
        return []
    heat = np.zeros(len(text))
    for contribution in contributions:
        for start, end in contribution.spans:
            heat[start:end] += contribution.weight / len(contribution.spans)
    weights = np.rint(heat / (np.abs(heat).max() or 1.0) * _SHADES) / _SHADES + 0.0  # adding 0 clears -0
    cuts = [0, *(np.flatnonzero(np.diff(weights)) + 1).tolist(), len(text)]
    return [Piece(text[start:end], float(weights[start])) for start, end in pairwise(cuts)]


def excerpt(pieces: list[Piece], length: int) -> list[Piece]:
    """The stretch of at most `length` characters that holds the most evidence, with ellipses where it was cut."""
    heat = np.repeat([piece.weight**2 for piece in pieces], [len(piece.text) for piece in pieces])
    if len(heat) <= length:
        return pieces
    sums = np.append(0, np.cumsum(heat))
    held = sums[length:] - sums[:-length]
    best = np.flatnonzero(held == held.max())
    start = 0 if best[0] == 0 else int(best[len(best) // 2])  # of equal stretches, one with context on both sides
    kept, position = [], 0
    for text, weight in pieces:
        if shown := text[max(start - position, 0) : max(start + length - position, 0)]:
            kept.append(Piece(shown, weight))
        position += len(text)
    ellipsis = [Piece("…", 0.0)]
    return ellipsis * (start > 0) + kept + ellipsis * (start + length < len(heat))
