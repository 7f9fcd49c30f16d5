"""Keeps out of a model what only one or two documents said, such as a password or a phone number."""

from dataclasses import replace

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.corpus.records.strings import as_lines
from bayesmill.counts import Counts
from bayesmill.kernel import BoolArray, Int64Array, UInt8Array, kernel
from bayesmill.methods import Weights
from bayesmill.methods.weights import commonness_of
from bayesmill.text.characters import NUMBER_DIGITS, count_digits, digit_table

LEAST_DOCUMENTS = 3  # a feature in fewer is rare


def without_rare_numbers(counts: Counts) -> Counts:
    """Before a fit. Leaving them unnamed would not do: numbers are few enough to try them all against a hash."""
    return counts.select(~_numbers_among(counts.names, counts.document_frequency < LEAST_DOCUMENTS))


def without_rare_names(weights: Weights, has_unlabelled: bool = False) -> Weights:
    """After a fit: rare features keep their keys and weights, and get empty names.

    A word that no document had came from word vectors, and is no secret. But if the fit `has_unlabelled` texts, it
    may be from those, and counts as rare.
    """
    if has_unlabelled:
        weights = weights.take(np.flatnonzero(~_numbers_among(weights.names, weights.commonness == 0)))
    is_rare = weights.commonness < commonness_of(np.array([LEAST_DOCUMENTS]))[0]
    if not has_unlabelled:
        is_rare &= weights.commonness > 0
    names, lenders = weights.names, weights.lenders
    return replace(
        weights,
        joined_names=as_lines(replace(names, ends=np.where(is_rare, names.starts, names.ends))).data,
        lenders=np.where(is_rare[lenders], -1, lenders),  # a lender is stored only so that `explain` can name it
    )


def _numbers_among(names: Strings, candidates: BoolArray) -> BoolArray:
    found = candidates.copy()
    _keep_numbers(digit_table(), names.data, names.starts, names.ends, found)
    return found


@kernel
def _keep_numbers(
    is_digit: BoolArray, data: UInt8Array, starts: Int64Array, ends: Int64Array, found: BoolArray
) -> None:
    for name in range(len(found)):
        if found[name]:
            found[name] = count_digits(is_digit, data, starts[name], ends[name]) >= NUMBER_DIGITS
