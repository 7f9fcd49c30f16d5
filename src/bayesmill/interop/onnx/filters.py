"""Drops stop words, numbers and short words, as `text.filters` does."""

import numpy as np

from bayesmill.interop.onnx import arrays
from bayesmill.interop.onnx.graph import Tensor, Tensors
from bayesmill.interop.onnx.ngrams import Ngrams, ngrams
from bayesmill.interop.onnx.tokens import Tokens
from bayesmill.text.characters import WORD
from bayesmill.text.filters import Filters


def filter_tokens(filters: Filters, codes: Tensor, tokens: Tokens) -> Tokens:
    is_unwanted = tokens.ends - tokens.starts < filters.min_length
    if filters.numbers:
        has_letters = tokens.count_characters(codes >= ord("A")) > 0
        is_unwanted = is_unwanted | ((tokens.count_characters(is_digit(codes)) > 0) & ~has_letters)
    is_kept = ~(is_unwanted & (tokens.kinds == WORD))
    if filters.stop_length:
        lengths = _stop_lengths(filters, tokens)
        is_kept = is_kept & (lengths == 0)
        if filters.stop_length > 1:
            is_kept = is_kept & _are_reached(lengths.at_least(1))
    return tokens.take(arrays.nonzero(is_kept))


def is_digit(codes: Tensor) -> Tensor:
    return (codes >= ord("0")) & (codes <= ord("9"))


def _stop_lengths(filters: Filters, tokens: Tokens) -> Tensor:
    """The length of the longest stop word that starts at each token."""
    size, are_linked = tokens.keys.size, tokens.documents[1:] == tokens.documents[:-1]
    unigrams = Ngrams.of_length(1, arrays.arange(size), tokens.keys)
    lengths, starts, keys = Ngrams.joined(unigrams, *ngrams(tokens.keys, tokens.keys, are_linked, filters.stop_length))
    return arrays.scatter(arrays.full(size, 0), starts, lengths * arrays.contains(filters.stop_keys, keys), "max")


def _are_reached(steps: Tensor) -> Tensor:
    """The tokens that a reader lands on, who steps from each by so many. Stop words may overlap; the first one wins.

    It starts from all the tokens that no step passes over, and doubles the steps until it lands on nothing new.
    """
    size = steps.size + 1  # the last is a place past the end, which leads to itself
    tokens, steps = arrays.arange(size), arrays.concatenate(steps, [0])
    targets = tokens + steps
    arrivals = arrays.cumsum(arrays.sums_by(targets[:-1], 1, size, np.int64))

    def unseen(is_reached: Tensor, targets: Tensor) -> Tensor:
        landed = targets[arrays.nonzero(is_reached)]
        return landed[arrays.nonzero(~is_reached[landed])]

    def double(is_reached: Tensor, targets: Tensor) -> Tensors:
        return arrays.scatter(is_reached, unseen(is_reached, targets), True), targets[targets]

    return steps.graph.loop(lambda *state: unseen(*state).size > 0, double, arrivals == tokens, targets)[0][:-1]
