"""SequenceFiles of labelled vectors, as a corpus that any engine can count or score."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bayesmill.corpus import Corpus, storage
from bayesmill.corpus.readers.binary.sequence_files import byte_ranges, second_parts
from bayesmill.corpus.records.batch import Batch, Coded
from bayesmill.corpus.records.strings import coded, repeated
from bayesmill.corpus.sequence_files.reader import open_sequence_file
from bayesmill.corpus.sequence_files.writables import Writables
from bayesmill.errors import BayesmillError
from bayesmill.interop.mahout.model_file import MOST_MASS, check_size
from bayesmill.interop.mahout.records import read_records
from bayesmill.interop.mahout.vectors import read_vectors


@dataclass(frozen=True)
class VectorBatch(Batch):
    name: str = ""  # its own in the corpus; names sort as the batches follow one another


@dataclass(frozen=True)
class VectorShard:
    path: str
    number: int
    start: int
    size: int
    columns: int  # that every vector must have
    training: bool

    def batches(self, located: bool = False) -> Iterator[Batch]:
        with open_sequence_file(self.path) as reader:
            for keys, values, source_bytes in reader.records(self.start, self.start + self.size):
                vectors, sizes = read_vectors(values)
                if len(misfits := np.flatnonzero(sizes != self.columns)):
                    raise BayesmillError(
                        f"{values.place(misfits[0])}: a vector of {sizes[misfits[0]]:,} columns, not {self.columns:,}; "
                        "training and test vectors must come from one run of seq2sparse"
                    )
                if self.training and len(odd := np.flatnonzero((vectors.values < 0) | (vectors.values > MOST_MASS))):
                    place = values.place(int(np.searchsorted(vectors.starts, odd[0], "right")) - 1)
                    weight = vectors.values[odd[0]]
                    raise BayesmillError(f"{place}: Naive Bayes needs weights from 0 to {MOST_MASS:g}, not {weight:g}")
                name = f"{self.number:09}-{keys.first:012}"
                texts = repeated("", len(keys))
                yield VectorBatch(texts, _labels(keys), vectors=vectors, source_bytes=source_bytes, name=name)


def vector_corpus(parts: Sequence[str], columns: int, *, training: bool) -> Corpus:
    shards: list[VectorShard] = []
    for part in parts:
        found = storage.status(part)
        for start, size in byte_ranges((found and found.size) or 0):
            shards.append(VectorShard(for_tasks(part), len(shards), start, size, columns, training))
    return Corpus.of(shards)


def for_tasks(path: str) -> str:
    """A cluster's tasks have working folders of their own."""
    return path if storage.is_remote(path) else str(Path(path).absolute())


def first_vector_size(parts: Sequence[str]) -> int:
    for _, values, _ in read_records(parts):
        if len(values):
            size = int(read_vectors(values).sizes[0])
            check_size(size, values.path)
            return size
    raise BayesmillError(f"{parts[0]} holds no vectors: check the step that wrote it")


def _labels(keys: Writables) -> Coded:
    texts = keys.texts()
    labels, _ = second_parts(texts)
    if len(missing := np.flatnonzero(labels.starts == labels.ends)):
        key = texts[missing[0]][:60]
        raise BayesmillError(f"{keys.place(missing[0])}: the key {key!r} has no label; keys must be /LABEL/DOCUMENT")
    return coded(labels)
