"""The first step of seq2sparse: every document's tokens, written as Mahout's StringTuples and kept for later passes."""

import itertools
import mmap
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import IO

import numpy as np

from bayesmill.corpus.readers.source import BATCH_BYTES
from bayesmill.corpus.records.batch import Batch, Strings
from bayesmill.corpus.records.scanner import SPACE
from bayesmill.corpus.sequence_files.reader import Records
from bayesmill.corpus.sequence_files.writables import Writables, copy_bytes, write_unsigned, write_vint
from bayesmill.corpus.sequence_files.writer import SequenceFileWriter
from bayesmill.interop.mahout.records import read_records
from bayesmill.kernel import Int64Array, UInt8Array, kernel
from bayesmill.progress import note
from bayesmill.text import Analyzer
from bayesmill.threads import in_order

STRING_TUPLE = "org.apache.mahout.common.StringTuple"


@dataclass(frozen=True)
class TokenisedShard:
    """A few megabytes of documents, in the order of their keys."""

    keys: Strings
    tokens: Strings  # with spaces between

    def as_one_class(self) -> Batch:
        return Batch(self.tokens).as_one_class()


def tokenise(parts: Sequence[str], analyzer: Analyzer, writer: SequenceFileWriter, jobs: int) -> list[TokenisedShard]:
    """The tokens stay in a temporary file, mapped into memory, so a corpus may be larger than that."""

    def analyse(records: Records) -> tuple[Writables, Strings, Writables]:
        tokens = analyzer.tokens(analyzer.segment(_repaired(records.values.texts()))).texts()
        return records.keys, tokens, _string_tuples(tokens)

    keys: list[str] = []
    spans = [np.empty((2, 0), np.int64)]
    with tempfile.TemporaryFile() as spool:
        spool.write(b" ")  # an empty file cannot be mapped
        for their_keys, tokens, tuples in in_order((partial(analyse, some) for some in read_records(parts)), jobs):
            keys += their_keys.texts().tolist()
            writer.write(their_keys, tuples)
            spans.append(np.array([tokens.starts, tokens.ends]) + spool.tell())
            spool.write(tokens.data[: tokens.ends.max(initial=0)].data)
        starts, ends = np.hstack(spans)
        rows = _first_of_each_key(keys, starts, ends, spool)
        documents = TokenisedShard(Strings.of(keys).take(rows), Strings(_mapped(spool), starts[rows], ends[rows]))
    cuts = np.flatnonzero(np.diff(np.cumsum(ends[rows] - starts[rows] + 1) // BATCH_BYTES, prepend=-1, append=-1))
    shards = itertools.starmap(slice, itertools.pairwise(cuts.tolist()))
    return [TokenisedShard(documents.keys.take(shard), documents.tokens.take(shard)) for shard in shards]


def _repaired(texts: Strings) -> Strings:
    """Mahout's seqdirectory copies undecodable bytes into Text, and Java then reads them as U+FFFD."""
    return Strings.of(texts.tolist())


def _first_of_each_key(keys: list[str], starts: Int64Array, ends: Int64Array, spool: IO[bytes]) -> Int64Array:
    """In the order of the keys. Records with one key are one document, so the first is given the tokens of all."""
    firsts, data = [], _mapped(spool)
    for _, group in itertools.groupby(sorted(range(len(keys)), key=keys.__getitem__), keys.__getitem__):
        rows = list(group)
        firsts.append(rows[0])
        if len(rows) > 1:
            joined = b" ".join(data[starts[row] : ends[row]].data for row in rows)
            starts[rows[0]], ends[rows[0]] = spool.tell(), spool.tell() + len(joined)
            spool.write(joined)
    if len(firsts) < len(keys):
        note(f"{len(keys) - len(firsts):,} records repeat the key of another, and were joined to it.")
    return np.array(firsts, np.int64)


def _mapped(spool: IO[bytes]) -> UInt8Array:
    spool.flush()
    return np.frombuffer(mmap.mmap(spool.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)


def _string_tuples(tokens: Strings) -> Writables:
    # A length takes the place of a token's space; only a token of 128 bytes or more needs a longer one.
    size = int((tokens.ends - tokens.starts).sum())
    out, bounds = np.empty(size + size // 32 + 10 * len(tokens), np.uint8), np.zeros(len(tokens) + 1, np.int64)
    _write_tuples(tokens.data, tokens.starts, tokens.ends, out, bounds)
    return Writables(STRING_TUPLE, Strings(out, bounds[:-1], bounds[1:]))


@kernel
def _write_tuples(data: UInt8Array, starts: Int64Array, ends: Int64Array, out: UInt8Array, bounds: Int64Array) -> None:
    for document in range(len(starts)):
        count, at, token, end = 0, bounds[document] + 4, starts[document], ends[document]
        while token < end:
            space = token
            while space < end and data[np.uint64(space)] != SPACE:
                space += 1
            at = copy_bytes(data, token, space, out, write_vint(space - token, out, at))
            count, token = count + 1, space + 1
        write_unsigned(count, out, bounds[document], 4)
        bounds[document + 1] = at
