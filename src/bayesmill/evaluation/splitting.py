"""Writes a corpus as a training file and a test file: one pass to hash and deal its texts, and one to copy them."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import IO, NamedTuple

import numpy as np

from bayesmill.corpus import Corpus, Writer
from bayesmill.corpus.records.batch import Batch, Coded
from bayesmill.engines.local import LocalEngine
from bayesmill.errors import BayesmillError
from bayesmill.evaluation.folds import Deck
from bayesmill.evaluation.holdout import Holdout, Undersampler
from bayesmill.kernel import Array
from bayesmill.text import text_hashes

_HASHES_IN_MEMORY = 64 << 20  # bytes


class Split(NamedTuple):
    """How many documents of each label went where."""

    train: Counter[str]
    test: Counter[str]
    dropped: Counter[str]


def split_corpus(
    engine: LocalEngine,
    corpus: Corpus,
    training: Writer,
    testing: Writer,
    share: float,
    seed: int,
    max_ratio: float | None,
) -> Split:
    with tempfile.SpooledTemporaryFile(_HASHES_IN_MEMORY) as spool:  # hashing again would cost more than all the rest
        deck = None
        for hashes, part in engine.results(corpus, partial(_hashes_and_deck, seed), "Reading"):
            spool.write(hashes.data)
            deck = part if deck is None else deck + part
        if deck is None:
            raise BayesmillError("there are no documents to split")
        sides, sampler = partial(_sides, engine, corpus, spool, Holdout(deck, share)), None
        if max_ratio is not None:
            sizes = sum((_tally(batch.labels_of(~is_test)) for batch, is_test in sides()), Counter[str]())
            sampler = Undersampler(sizes, max_ratio, seed)
        written = Split(Counter(), Counter(), Counter())
        for batch, is_test in sides():
            kept = ~is_test
            if sampler:
                kept[~is_test] = sampler.keep(batch.labels_of(~is_test))
                written.dropped.update(_tally(batch.labels_of(~is_test & ~kept)))
            written.train.update(_write(training, batch, np.flatnonzero(kept)))
            written.test.update(_write(testing, batch, np.flatnonzero(is_test)))
        return written


def _hashes_and_deck(seed: int, batch: Batch) -> tuple[Array, Deck]:
    hashes = text_hashes(batch.texts)
    return hashes, Deck.of(batch.labels_of(), hashes, seed)


def _sides(engine: LocalEngine, corpus: Corpus, spool: IO[bytes], holdout: Holdout) -> Iterator[tuple[Batch, Array]]:
    changed = BayesmillError("the input changed between the passes that a split needs: split files that stay put")
    spool.seek(0)
    for batch in engine.results(corpus, lambda batch: batch, "Splitting"):
        hashes = np.frombuffer(spool.read(8 * len(batch)), np.uint64)
        if len(hashes) < len(batch):
            raise changed
        yield batch, holdout.is_test(hashes)
    if spool.read(1):
        raise changed


def _tally(labels: Coded) -> Counter[str]:
    return +Counter(dict(zip(labels.names, np.bincount(labels.codes).tolist(), strict=False)))


def _write(writer: Writer, batch: Batch, rows: Array) -> Counter[str]:
    labels, texts = batch.labels_of(rows), batch.texts.take(rows)
    writer.write(Batch(texts), {"label": labels, "text": texts})
    return _tally(labels)
