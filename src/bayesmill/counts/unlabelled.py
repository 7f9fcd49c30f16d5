"""Texts without labels, kept as the examples are: all up to a budget, and past that those with the lowest hashes."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from bayesmill.corpus.records.batch import Batch, Coded, Strings
from bayesmill.counts.counts import UNIT
from bayesmill.counts.examples import LONGEST_TEXT, ExampleCollector, ExampleLimits
from bayesmill.text import Analyzer, content_hashes
from bayesmill.threads import in_order

BUDGET = 48 << 20  # bytes of tokens, copies included


def gather_texts(batches: Iterable[Batch], analyzer: Analyzer, jobs: int) -> Strings:
    """The distinct texts that have a token, as tokens and by hash. So any first few are a fair sample."""
    collector = ExampleCollector(ExampleLimits(allowance=BUDGET))

    def add(batch: Batch) -> None:
        for texts in analyzer.token_texts(batch.texts):
            sizes, zeros = np.minimum(texts.ends - texts.starts, LONGEST_TEXT), np.zeros(len(texts), np.int64)
            collector.add(texts, sizes, content_hashes(texts), one_label(len(texts)), zeros, zeros + UNIT)

    for _ in in_order((partial(add, batch) for batch in batches), jobs):
        pass
    texts = collector.flush().sample().texts
    return texts.take(np.flatnonzero(texts.ends > texts.starts))


def one_label(count: int) -> Coded:
    return Coded(["text"], np.zeros(count, np.int32))
