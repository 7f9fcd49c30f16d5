"""Mahout's pruning, IDF and norms. Where Mahout rounds to float32, so do we: a threshold can turn on it."""

import math
from typing import NamedTuple, Self

import numpy as np

from bayesmill.features import Norm
from bayesmill.interop.mahout.options import Vectorising
from bayesmill.kernel import BoolArray, Float32Array, Int64Array

ALL_DOCUMENTS = -1  # the key under which df-count holds their number


class Frequencies(NamedTuple):
    documents: int  # those with a term of the dictionary
    of_term: Int64Array  # in how many of them each term is


class TermWeights(NamedTuple):
    survives: BoolArray  # stays in the TF vectors
    idf: Float32Array  # 0 for a term that TF-IDF vectors leave out

    @classmethod
    def of(cls, frequencies: Frequencies, options: Vectorising) -> Self:
        documents, df = frequencies
        percent = options.max_df_percent
        if options.max_df_sigma >= 0:
            deviation = math.sqrt(np.square(df, dtype=float).sum() / max(np.count_nonzero(df) - 1, 1))  # about zero
            percent = int(min(100 * options.max_df_sigma * deviation / documents, 1000))
        survives = np.ones(len(df), bool)
        if prunes(options):
            most = int(np.float32(documents) * (np.float32(percent) / np.float32(100)))
            survives = (df >= options.min_df) & (df <= most)
        weighed = survives & (df > 0) & ((percent < 0) | (100 * df / documents <= percent))
        idf = 1 + np.log(documents / (np.maximum(df, options.min_df) + 1))
        return cls(survives, np.where(weighed, idf, 0).astype(np.float32))


def prunes(options: Vectorising) -> bool:
    return options.max_df_sigma >= 0 or options.max_df_percent > 0


def norm_of(options: Vectorising) -> Norm:
    """Without -n, -lnorm does nothing, as in Mahout's own recipe."""
    return Norm() if options.norm is None else Norm(float(np.float32(options.norm)), 0.0, options.log_normalize)
