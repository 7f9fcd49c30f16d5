"""Writes a corpus as a training file and a test file: one pass to hash and assign its texts, and one to copy them."""

import operator
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import IO, NamedTuple, Protocol

import numpy as np

from bayesmill.corpus import Corpus, Writer
from bayesmill.corpus.records.batch import Batch
from bayesmill.corpus.records.strings import as_lines
from bayesmill.corpus.writers.rows import RowLayout
from bayesmill.engines.local import LocalEngine
from bayesmill.errors import BayesmillError
from bayesmill.evaluation.census import Census
from bayesmill.evaluation.folds import PrioritySample
from bayesmill.evaluation.holdout import StratifiedHashSplit, Undersampler
from bayesmill.kernel import BoolArray, UInt64Array
from bayesmill.text import text_hashes

_HASHES_IN_MEMORY = 64 << 20  # bytes


class Split(NamedTuple):
    """How many documents went where."""

    train: Census
    test: Census
    dropped: Census


class LabelRules(Protocol):
    def relabel(self, batch: Batch, /) -> Batch: ...

    def check(self, census: Census) -> None: ...


def split_corpus(
    engine: LocalEngine,
    corpus: Corpus,
    rules: LabelRules,
    training: Writer,
    testing: Writer,
    share: float,
    seed: int,
    max_ratio: float | None,
    separator: str | None = None,
) -> Split:
    """The `separator` is for the labels of a text, where its row is not copied."""
    to_json = training.is_json_lines and testing.is_json_lines
    with tempfile.SpooledTemporaryFile(_HASHES_IN_MEMORY) as spool:  # hashing again would cost more than all the rest
        sample, census, headers = None, Census(), dict[tuple[str, ...], None]()
        for part in engine.results(corpus, lambda batch: _Survey.of(rules.relabel(batch), seed, to_json), "Reading"):
            spool.write(part.hashes.data)
            sample = part.sample if sample is None else sample + part.sample
            census += part.census
            headers[part.header] = None
        if sample is None:
            raise BayesmillError("there are no documents to split")
        rules.check(census)
        if max_ratio is not None and census.is_multi_label:
            raise BayesmillError("--max-ratio needs one label for each text: leave it out, and train with --balance")
        has_lists = census.is_multi_label or census.documents > census.labels.total()
        layout = replace(RowLayout.of(list(headers), corpus.describe()), has_lists=has_lists, separator=separator)
        sides, sampler = partial(_sides, engine, corpus, spool, StratifiedHashSplit(sample, share)), None
        if max_ratio is not None:
            sizes = sum((Census.of(rules.relabel(batch).labels_of(~is_test)) for batch, is_test in sides()), Census())
            sampler = Undersampler(sizes.labels, max_ratio, seed)
        training.class_names = testing.class_names = layout.class_names
        written = Split(Census(), Census(), Census())
        for read, is_test in sides():
            batch, kept = rules.relabel(read), ~is_test
            if sampler:
                kept[~is_test] = sampler.keep(batch.labels_of(~is_test))
            parts = (Census.of(batch.labels_of(rows)) for rows in (kept, is_test, ~is_test & ~kept))
            written = Split._make(map(operator.add, written, parts))
            if batch.json and to_json and layout.keeps_rows and batch is read:
                for writer, rows in (training, kept), (testing, is_test):
                    writer.file.write(as_lines(batch.json.lines.take(rows)).data.data)
                continue
            table = layout.table(batch, is_renamed=batch is not read)
            for writer, rows in (training, kept), (testing, is_test):
                layout.write(writer, table, np.flatnonzero(rows))
        return written


class _Survey(NamedTuple):
    """What the first pass learns of a batch."""

    hashes: UInt64Array
    sample: PrioritySample
    census: Census
    header: tuple[str, ...]

    @classmethod
    def of(cls, batch: Batch, seed: int, to_json: bool) -> "_Survey":
        hashes, labels = text_hashes(batch.texts), batch.labels_of()
        header = batch.json.keys if batch.json and to_json else tuple(batch.table()) if batch.table else ()
        return cls(hashes, PrioritySample.of(labels, hashes, seed), Census.of(labels), header)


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
