"""Writes Hadoop SequenceFiles, plain or compressed with Hadoop's default codec."""

import os
import zlib
from typing import BinaryIO

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.corpus.sequence_files.codecs import DEFAULT_CODEC
from bayesmill.corpus.sequence_files.reader import ESCAPE, MAGIC, PREFIX_BYTES, SYNC_BYTES
from bayesmill.corpus.sequence_files.writables import Writables, copy_bytes, vint_bytes, write_unsigned
from bayesmill.kernel import Array, kernel

SYNC_INTERVAL = 100 << 10
BLOCK_BYTES = 1_000_000
FASTEST = 1  # of zlib's levels


class SequenceFileWriter:
    """`compression` is Hadoop's NONE, RECORD or BLOCK. The format has no footer, so there is nothing to close."""

    def __init__(self, stream: BinaryIO, key_class: str, value_class: str, compression: str = "NONE") -> None:
        self._stream, self._compression = stream, compression
        self._sync = ESCAPE + os.urandom(SYNC_BYTES - len(ESCAPE))
        self._since_sync = 0
        classes = _sized(key_class.encode()) + _sized(value_class.encode())
        flags = bytes([compression != "NONE", compression == "BLOCK"])
        codec = b"" if compression == "NONE" else _sized(DEFAULT_CODEC.encode())
        no_metadata = bytes(4)
        stream.write(MAGIC + classes + flags + codec + no_metadata + self._sync[len(ESCAPE) :])

    def write(self, keys: Writables, values: Writables) -> None:
        if self._compression == "BLOCK":
            self._write_blocks(keys.raw, values.raw)
        elif self._compression == "RECORD":
            packed = [zlib.compress(value, FASTEST) for value in values.raw.views()]
            self._write_records(keys.raw, Strings.of_bytes(packed))
        else:
            self._write_records(keys.raw, values.raw)

    def _write_records(self, keys: Strings, values: Strings) -> None:
        size = int(_sizes(keys, values).sum())
        out = np.empty(size + (size // SYNC_INTERVAL + 2) * SYNC_BYTES, np.uint8)
        filled, self._since_sync = _pack(
            (keys.data, keys.starts, keys.ends),
            (values.data, values.starts, values.ends),
            np.frombuffer(self._sync, np.uint8),
            self._since_sync,
            out,
        )
        self._stream.write(out[:filled].data)

    def _write_blocks(self, keys: Strings, values: Strings) -> None:
        block_of = np.cumsum(_sizes(keys, values)) // BLOCK_BYTES
        for block in np.unique(block_of):
            rows = slice(*np.searchsorted(block_of, [block, block + 1]).tolist())
            self._stream.write(self._sync + vint_bytes(rows.stop - rows.start))
            for column in (keys, values):
                pieces = column.take(rows).views()
                for buffer in (b"".join(vint_bytes(len(piece)) for piece in pieces), b"".join(pieces)):
                    self._stream.write(_sized(zlib.compress(buffer, FASTEST)))


def _sized(content: bytes) -> bytes:
    return vint_bytes(len(content)) + content


def _sizes(keys: Strings, values: Strings) -> Array:
    return np.asarray(PREFIX_BYTES + keys.ends - keys.starts + values.ends - values.starts)


@kernel
def _pack(
    keys: tuple[Array, Array, Array], values: tuple[Array, Array, Array], sync: Array, since_sync: int, out: Array
) -> tuple[int, int]:
    (key_data, key_starts, key_ends), (value_data, value_starts, value_ends) = keys, values
    at = 0
    for record in range(len(key_starts)):
        if since_sync >= SYNC_INTERVAL:
            at, since_sync = copy_bytes(sync, 0, SYNC_BYTES, out, at), 0
        key_length = key_ends[record] - key_starts[record]
        length = key_length + value_ends[record] - value_starts[record]
        at = write_unsigned(key_length, out, write_unsigned(length, out, at, 4), 4)
        at = copy_bytes(key_data, key_starts[record], key_ends[record], out, at)
        at = copy_bytes(value_data, value_starts[record], value_ends[record], out, at)
        since_sync += PREFIX_BYTES + length
    return at, since_sync
