"""Writes a corpus as a training file and a test file: one pass to hash and assign its texts, and one to copy them."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import IO, NamedTuple, Protocol

import numpy as np

from bayesmill.corpus import Corpus, Writer
from bayesmill.corpus.records.batch import Batch, Coded
from bayesmill.corpus.writers.rows import RowLayout
from bayesmill.engines.local import LocalEngine
from bayesmill.errors import BayesmillError
from bayesmill.evaluation.folds import PrioritySample
from bayesmill.evaluation.holdout import StratifiedHashSplit, Undersampler
from bayesmill.kernel import BoolArray, UInt64Array
from bayesmill.text import text_hashes

_HASHES_IN_MEMORY = 64 << 20  # bytes


class Split(NamedTuple):
    """How many documents of each label went where."""

    train: Counter[str]
    test: Counter[str]
    dropped: Counter[str]


class LabelRules(Protocol):
    def relabel(self, batch: Batch, /) -> Batch: ...

    def check(self, documents: Counter[str]) -> None: ...


def split_corpus(
    engine: LocalEngine,
    corpus: Corpus,
    rules: LabelRules,
    training: Writer,
    testing: Writer,
    share: float,
    seed: int,
    max_ratio: float | None,
) -> Split:
    with tempfile.SpooledTemporaryFile(_HASHES_IN_MEMORY) as spool:  # hashing again would cost more than all the rest
        sample, documents, headers = None, Counter[str](), dict[tuple[str, ...], None]()
        for part in engine.results(corpus, lambda batch: _Survey.of(rules.relabel(batch), seed), "Reading"):
            spool.write(part.hashes.data)
            sample = part.sample if sample is None else sample + part.sample
            documents.update(part.documents)
            headers[part.header] = None
        if sample is None:
            raise BayesmillError("there are no documents to split")
        rules.check(documents)
        layout = RowLayout.of(list(headers), corpus.describe())
        sides, sampler = partial(_sides, engine, corpus, spool, StratifiedHashSplit(sample, share)), None
        if max_ratio is not None:
            sizes = sum(
                (label_counts(rules.relabel(batch).labels_of(~is_test)) for batch, is_test in sides()), Counter[str]()
            )
            sampler = Undersampler(sizes, max_ratio, seed)
        training.class_names = testing.class_names = layout.class_names
        written = Split(Counter(), Counter(), Counter())
        for read, is_test in sides():
            batch, kept = rules.relabel(read), ~is_test
            if sampler:
                kept[~is_test] = sampler.keep(batch.labels_of(~is_test))
                written.dropped.update(label_counts(batch.labels_of(~is_test & ~kept)))
            table = layout.table(batch, is_renamed=batch is not read)
            for writer, side, rows in (training, written.train, kept), (testing, written.test, is_test):
                side.update(label_counts(batch.labels_of(rows)))
                if rows.any():  # an empty column would not tell Parquet its type
                    layout.write(writer, table, np.flatnonzero(rows))
        for writer in training, testing:
            layout.write(writer, table, np.arange(0))  # the header, for a side with no rows
        return written


class _Survey(NamedTuple):
    """What the first pass learns of a batch."""

    hashes: UInt64Array
    sample: PrioritySample
    documents: Counter[str]
    header: tuple[str, ...]

    @classmethod
    def of(cls, batch: Batch, seed: int) -> "_Survey":
        hashes, labels = text_hashes(batch.texts), batch.labels_of()
        header = tuple(batch.table()) if batch.table else ()
        return cls(hashes, PrioritySample.of(labels, hashes, seed), label_counts(labels), header)


def _sides(
    engine: LocalEngine, corpus: Corpus, spool: IO[bytes], holdout: StratifiedHashSplit
) -> Iterator[tuple[Batch, BoolArray]]:
    changed = BayesmillError("the input changed between the passes that a split needs: split files that stay put")
    spool.seek(0)
    for batch in engine.results(corpus, lambda batch: batch, "Splitting"):
        hashes = np.frombuffer(spool.read(8 * len(batch)), np.uint64)
        if len(hashes) < len(batch):
            raise changed
        yield batch, holdout.is_test(hashes)
    if spool.read(1):
        raise changed


def label_counts(labels: Coded) -> Counter[str]:
    return +Counter(dict(zip(labels.names, np.bincount(labels.codes).tolist(), strict=False)))
