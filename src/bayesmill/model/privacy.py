"""Keeps out of a model what only one or two documents said, such as a password or a phone number."""

from dataclasses import replace
from functools import partial

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.corpus.records.scanner import LF
from bayesmill.counts import Counts
from bayesmill.kernel import BoolArray, Int64Array, UInt8Array, kernel
from bayesmill.methods import Weights
from bayesmill.methods.weights import commonness_of
from bayesmill.text.characters import NUMBER_DIGITS, count_digits, digit_table
from bayesmill.threads import map_slices

LEAST_DOCUMENTS = 3  # a feature in fewer is rare


def without_rare_numbers(counts: Counts) -> Counts:
    """Before a fit. Leaving them unnamed would not do: numbers are few enough to try them all against a hash."""
    return counts.select(~_numbers_among(counts.names, counts.document_frequency < LEAST_DOCUMENTS, counts.jobs))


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
    names, lenders = np.empty_like(weights.joined_names), weights.lenders
    return replace(
        weights,
        joined_names=names[: _empty_lines(weights.joined_names, is_rare, names)],
        lenders=np.where(is_rare[lenders], -1, lenders),  # a lender is stored only so that `explain` can name it
    )


def _numbers_among(names: Strings, candidates: BoolArray, jobs: int = 1) -> BoolArray:
    found, keep = candidates.copy(), partial(_keep_numbers, digit_table(), names.data)
    map_slices(lambda rows: keep(names.starts[rows], names.ends[rows], found[rows]), len(found), jobs)
    return found


@kernel
def _empty_lines(lines: UInt8Array, is_emptied: BoolArray, out: UInt8Array) -> int:
    """Returns how many bytes are left."""
    count = line = np.uint64(0)
    for byte in lines:
        out[count] = byte
        count, line = count + np.uint64((byte == LF) | (not is_emptied[line])), line + np.uint64(byte == LF)
    return int(np.int64(count))


@kernel
def _keep_numbers(
    is_digit: BoolArray, data: UInt8Array, starts: Int64Array, ends: Int64Array, found: BoolArray
) -> None:
    for name in range(len(found)):
        if found[name]:
            found[name] = count_digits(is_digit, data, starts[name], ends[name]) >= NUMBER_DIGITS
