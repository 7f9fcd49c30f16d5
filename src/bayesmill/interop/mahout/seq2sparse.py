"""`mahout seq2sparse`: tokenise, count, choose the dictionary, and write each document's vectors."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from bayesmill.corpus.records.batch import Strings, Vectors
from bayesmill.corpus.sequence_files.writables import DOUBLE, INT, LONG, TEXT, Writables
from bayesmill.corpus.sequence_files.writer import SequenceFileWriter
from bayesmill.counts import CountPlan, Counts, count_batches
from bayesmill.engines.folders import mark_complete
from bayesmill.errors import BayesmillError
from bayesmill.features import Norm, Vocabulary, Weighting, batch_runs, projected
from bayesmill.features.weighting import normalise
from bayesmill.interop.mahout.dictionary import Dictionary, choose_terms
from bayesmill.interop.mahout.documents import STRING_TUPLE, TokenisedShard, tokenise
from bayesmill.interop.mahout.folders import output_folder
from bayesmill.interop.mahout.options import Seq2Sparse
from bayesmill.interop.mahout.records import write_records, write_table
from bayesmill.interop.mahout.vectors import VECTOR, keep_entries, sparse_vectors
from bayesmill.interop.mahout.weighting import ALL_DOCUMENTS, Frequencies, TermWeights, norm_of, prunes
from bayesmill.interop.paths import parts_of
from bayesmill.kernel import Int64Array
from bayesmill.progress import note, progress
from bayesmill.text import Analyzer
from bayesmill.threads import core_count, in_order

T = TypeVar("T")
CLAIMS = ("tokenized-documents", "wordcount", "dictionary.file-", "df-count", "frequency.file-", "tf-", "tfidf-")


@dataclass(frozen=True)
class Terms:
    """Finds a dictionary's terms in tokenised documents."""

    analyzer: Analyzer
    vocabulary: Vocabulary
    columns: Int64Array  # of the vocabulary's rows

    def counted(self, documents: TokenisedShard) -> Iterator[tuple[Strings, Vectors]]:
        """Keys and term counts, without the documents that have no term."""
        for run in batch_runs(documents.as_one_class(), self.analyzer, Weighting()):
            starts, rows, _, counts, _ = projected(run, self.vocabulary, Norm())
            vectors = Vectors(starts, self.columns[rows[: starts[-1]]], counts[: starts[-1]])
            yield _without_empty(documents.keys.take(run.rows), vectors)

    def documents_with_any(self, documents: TokenisedShard) -> int:
        return sum(len(keys) for keys, _ in self.counted(documents))


def seq2sparse(options: Seq2Sparse) -> None:
    parts, tokenizer = parts_of(options.input), Analyzer(options.tokenizer)
    analyzer = Analyzer("whitespace", options.ngrams)
    with output_folder(options.output, options.overwrite, CLAIMS, parts) as folder:
        with _job_output(f"{folder}/tokenized-documents", "part-m-00000", TEXT, STRING_TUPLE, options) as writer:
            shards = tokenise(parts, tokenizer, writer, core_count())
        counts = _count(shards, analyzer)
        dictionary = choose_terms(counts, analyzer, options.min_support, options.min_llr)
        if not len(dictionary.rows):
            raise BayesmillError(
                f"no word occurs {options.min_support} times in {options.input}: check it, or lower -s"
            )
        columns = np.argsort(dictionary.rows)
        terms = Terms(analyzer, Vocabulary.of(counts.keys[dictionary.rows[columns]]), columns)
        documents = sum(_each("Finding terms", terms.documents_with_any, shards))
        frequencies = Frequencies(documents, counts.document_frequency[dictionary.rows])
        _write_tables(folder, counts.names.take(dictionary.rows), dictionary, frequencies, options)
        written = _write_vectors(folder, shards, terms, TermWeights.of(frequencies, options), options)
    note(f"Wrote {written:,} vectors of {len(columns):,} terms to {options.output}.")
    if left_out := sum(len(shard.keys) for shard in shards) - written:
        note(f"As in Mahout, {left_out:,} documents have no vector, since none of their terms was kept.")


def _each(description: str, work: Callable[[TokenisedShard], T], shards: list[TokenisedShard]) -> Iterator[T]:
    with progress(description, len(shards)) as advance:
        for result in in_order((partial(work, shard) for shard in shards), core_count()):
            advance(1)
            yield result


def _count(shards: list[TokenisedShard], analyzer: Analyzer) -> Counts:
    groups = _each("Counting", lambda shard: [shard.as_one_class()], shards)
    return count_batches(CountPlan(analyzer), groups, core_count())


@contextmanager
def _job_output(folder: str, part: str, keys: str, values: str, options: Seq2Sparse) -> Iterator[SequenceFileWriter]:
    with write_records(f"{folder}/{part}", keys, values, options.compression) as writer:
        yield writer
    mark_complete(folder)


def _write_tables(
    folder: str, names: Strings, dictionary: Dictionary, frequencies: Frequencies, options: Seq2Sparse
) -> None:
    terms, columns = Writables.of_texts(names), Writables.of_numbers(INT, np.arange(len(names)))
    df = Writables.of_numbers(LONG, frequencies.of_term)
    write_table(f"{folder}/dictionary.file-0", terms, columns, options.compression)
    write_table(f"{folder}/frequency.file-0", columns, df, options.compression)
    with _job_output(f"{folder}/df-count", "part-r-00000", INT, LONG, options) as writer:
        total = np.array([frequencies.documents])
        writer.write(Writables.of_numbers(INT, np.array([ALL_DOCUMENTS])), Writables.of_numbers(LONG, total))
        writer.write(columns, df)
    name, kind = ("wordcount", LONG) if options.ngrams == 1 else ("wordcount/ngrams", DOUBLE)
    with _job_output(f"{folder}/{name}", "part-r-00000", TEXT, kind, options) as writer:
        writer.write(terms, Writables.of_numbers(kind, dictionary.evidence))


def _write_vectors(
    folder: str, shards: list[TokenisedShard], terms: Terms, weights: TermWeights, options: Seq2Sparse
) -> int:
    """Returns how many vectors have the weighting asked for."""

    def serialise(documents: TokenisedShard) -> list[tuple[str, Writables, Writables]]:
        size, sequential = len(terms.columns), options.sequential_access
        return [
            (kind, Writables.of_texts(keys), sparse_vectors(vectors, size, keys if options.named else None, sequential))
            for counted in terms.counted(documents)
            for kind, (keys, vectors) in _weighed(*counted, weights, options)
        ]

    written = 0
    with ExitStack() as stack:
        writers = {
            kind: stack.enter_context(_job_output(f"{folder}/{kind}-vectors", "part-r-00000", TEXT, VECTOR, options))
            for kind in {"tf", options.weight}
        }
        for pieces in _each("Writing vectors", serialise, shards):
            for kind, keys, vectors in pieces:
                writers[kind].write(keys, vectors)
                written += len(keys) * (kind == options.weight)
    return written


def _weighed(
    keys: Strings, counts: Vectors, weights: TermWeights, options: Seq2Sparse
) -> Iterable[tuple[str, tuple[Strings, Vectors]]]:
    norm = norm_of(options)
    if options.weight == "tf":  # Mahout normalises these both before and after pruning
        tf = keep_entries(_normalised(counts, norm), weights.survives[counts.columns])
        return [("tf", (keys, _normalised(tf, norm) if prunes(options) else tf))]
    tf = keep_entries(counts, weights.survives[counts.columns])
    values = (np.sqrt(tf.values).astype(np.float32) * weights.idf[tf.columns]).astype(np.float64)
    tfidf = keep_entries(Vectors(tf.starts, tf.columns, values), values != 0)
    return [("tf", (keys, tf)), ("tfidf", _without_empty(keys, _normalised(tfidf, norm)))]


def _normalised(vectors: Vectors, norm: Norm) -> Vectors:
    normalise(norm, vectors.starts, len(vectors.starts) - 1, vectors.values)
    return vectors


def _without_empty(keys: Strings, vectors: Vectors) -> tuple[Strings, Vectors]:
    rows = np.flatnonzero(np.diff(vectors.starts))
    return keys.take(rows), Vectors(np.append(vectors.starts[rows], len(vectors.values)), *vectors[1:])
