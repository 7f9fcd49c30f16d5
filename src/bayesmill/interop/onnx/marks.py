"""Accents and other marks: the token that each belongs to, and their order."""

import numpy as np

from bayesmill.interop.onnx import arrays
from bayesmill.interop.onnx.graph import Tensor, Tensors
from bayesmill.text.characters import MARK, SPACE, WORD
from bayesmill.text.scanner import MOST_PLACES_MOVED


def attach_marks(kinds: Tensor) -> Tensor:
    """A mark in a word becomes a WORD, so that the word may go on. One that follows no token becomes a SPACE."""
    is_mark = kinds == MARK
    marks = arrays.nonzero(is_mark)
    bases = arrays.concatenate([SPACE], kinds[arrays.nonzero(~is_mark)])[arrays.cumsum(~is_mark)[marks]]
    after = np.array([kind if kind in (SPACE, WORD) else MARK for kind in range(MARK)])
    return arrays.scatter(kinds, marks, arrays.take(after, bases))


def order_marks(codes: Tensor, combining_classes: Tensor) -> Tensor:
    """Sort each run of marks by class, as the scanner's insertion sort does."""
    marks = arrays.nonzero(combining_classes)
    classes, runs = combining_classes[marks], marks - arrays.arange(marks.size)
    is_unordered = (runs[1:] == runs[:-1]) & (classes[1:] < classes[:-1])

    def ordered(codes: Tensor) -> Tensors:
        return [arrays.scatter(codes, marks, codes[marks[_sorting_order(classes, runs)]])]

    return codes.graph.when(arrays.has_any(is_unordered), ordered, codes)[0]


def _sorting_order(classes: Tensor, runs: Tensor) -> Tensor:
    """A class at a time, from the lowest, so that the steps do not grow with the length of a run.

    The marks up to a class end in the places that they would reach if they were all equal: each passes the higher
    ones before it, up to the limit. The class's own marks take those of the places that are still free.
    """
    places, bounds = arrays.arange(classes.size), arrays.run_starts(runs)
    firsts = bounds[arrays.ranges(bounds[:-1], bounds[1:] - bounds[:-1])[0]]

    def place_lowest(levels: Tensor, order: Tensor) -> Tensors:
        is_higher = classes > levels[0]
        reached = places - arrays.sums_between(is_higher, firsts, places).at_most(MOST_PLACES_MOVED)
        reached = reached[arrays.nonzero(~is_higher)]
        free = reached[arrays.nonzero(order[reached] < 0)]
        return levels[1:], arrays.scatter(order, free, arrays.nonzero(classes == levels[0]))

    state = classes.apply("Unique"), arrays.full(classes.size, -1)
    return classes.graph.loop(lambda levels, _: levels.size > 0, place_lowest, *state)[1]
