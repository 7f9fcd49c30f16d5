"""Reads Hadoop SequenceFiles of version 6: plain, record-compressed and block-compressed.

A sync marker stands between records now and then, and before every block. A byte range owns what follows each marker
that starts inside it, so any cut of a file into ranges reads each record once.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

import numpy as np

from bayesmill.corpus import storage
from bayesmill.corpus.records.batch import Strings
from bayesmill.corpus.records.scanner import starts_with
from bayesmill.corpus.sequence_files.codecs import CODECS, MOST_BYTES, TOO_LARGE, DamageError, expand
from bayesmill.corpus.sequence_files.writables import Writables, read_unsigned, read_vint
from bayesmill.errors import BayesmillError
from bayesmill.kernel import Array, kernel

MAGIC = b"SEQ\x06"
ESCAPE = b"\xff\xff\xff\xff"  # a record length of -1: the file's own sixteen bytes follow
SYNC_BYTES = 20
PREFIX_BYTES = 8  # a record's length and its key's
WINDOW_BYTES = 4 << 20
OVERRUN_BYTES = 256 << 10  # read past the end of a range, where its last records and the next marker usually are
MOST_HEADER_BYTES = 1 << 20

# Why the scan of a window stopped.
WINDOW_ENDS, RANGE_ENDS, BAD_SYNC, BAD_LENGTH = range(4)


@dataclass(frozen=True)
class Header:
    key_class: str
    value_class: str
    codec: str | None
    blocks: bool
    sync: bytes  # with its escape


class Records(NamedTuple):
    keys: Writables
    values: Writables
    source_bytes: int


class SequenceFileReader:
    def __init__(self, stream: BinaryIO, path: str, size: int) -> None:
        self._stream, self._path, self._size = stream, path, size
        self._at = 0  # everything before this byte has been read
        if stream.read(len(MAGIC)) != MAGIC:
            raise BayesmillError(f"{path} is not a Hadoop SequenceFile of version 6: check the path")
        try:
            self.header = self._read_header()
        except DamageError as damage:
            raise self._refusal(damage) from None
        self._body = self._at

    def records(self, start: int = 0, end: int | None = None) -> Iterator[Records]:
        """The records of a byte range, a few megabytes at a time."""
        end = self._size if end is None else end
        self._at = self._find_sync(max(start, self._body), end) if start else self._body
        origin, first, reported = (self._at if start else 0), 0, start
        try:
            for keys, values in self._blocks(end) if self.header.blocks else self._windows(end):
                reached = min(self._at, end)
                yield Records(
                    Writables(self.header.key_class, keys, self._path, first, origin),
                    Writables(self.header.value_class, values, self._path, first, origin),
                    reached - reported,
                )
                first, reported = first + len(keys), reached
        except DamageError as damage:
            raise self._refusal(damage) from None

    def _refusal(self, damage: DamageError) -> BayesmillError:
        return BayesmillError(f"{self._path} is damaged near byte {self._at}: {damage}; copy or make the file again")

    def _peek(self, at: int, size: int) -> bytes:
        self._stream.seek(at)
        return self._stream.read(min(size, self._size - at))

    def _require(self, size: int) -> None:
        if size > self._size - self._at:
            raise DamageError(f"{size} bytes are due, but the file has only {self._size - self._at} more")
        if size > MOST_BYTES:
            raise DamageError(TOO_LARGE)

    def _take(self, size: int) -> bytes:
        self._require(size)
        taken = self._peek(self._at, size)
        if len(taken) < size:
            raise DamageError("the file shrank while it was read")
        self._at += size
        return taken

    def _take_vint(self) -> int:
        lead = self._take(1)[0]
        if lead < 0x80:
            return lead
        if not 1 <= 0x90 - lead <= 4:
            raise DamageError("an impossible length")
        return int.from_bytes(self._take(0x90 - lead))

    def _take_header_text(self) -> str:
        size = self._take_vint()
        if self._at + size > MOST_HEADER_BYTES:
            raise DamageError(f"a header of more than {MOST_HEADER_BYTES >> 20} MB")
        return self._take(size).decode(errors="replace")

    def _read_header(self) -> Header:
        self._at = len(MAGIC)
        key_class, value_class = self._take_header_text(), self._take_header_text()
        compressed, blocks = self._take(2)
        if (compressed, blocks) not in ((0, 0), (1, 0), (1, 1)):
            raise DamageError("an unknown kind of compression")
        codec = self._take_header_text() if compressed else None
        if codec is not None and codec not in CODECS:
            known = ", ".join(name.rpartition(".")[2] for name in CODECS)
            raise BayesmillError(f"{self._path} is compressed by the Java class {codec!r}: rewrite it with {known}")
        notes = int.from_bytes(self._take(4))
        self._require(2 * notes)
        for _ in range(2 * notes):
            self._take_header_text()
        return Header(key_class, value_class, codec, bool(blocks), ESCAPE + self._take(SYNC_BYTES - len(ESCAPE)))

    def _find_sync(self, start: int, end: int) -> int:
        for at in range(start, end, OVERRUN_BYTES):
            found = self._peek(at, min(OVERRUN_BYTES, end - at) + SYNC_BYTES - 1).find(self.header.sync)
            if found >= 0:
                return at + found
        return self._size

    def _windows(self, end: int) -> Iterator[tuple[Strings, Strings]]:
        sync, due = np.frombuffer(self.header.sync, np.uint8), 0
        while self._at < self._size:
            self._require(due)
            opening = self._at
            wanted = min(max(end - opening, 0), WINDOW_BYTES) + OVERRUN_BYTES
            data = np.frombuffer(self._take(max(due, min(wanted, self._size - opening))), np.uint8)
            spans = np.empty((len(data) // PREFIX_BYTES, 3), np.int64)
            count, used, due, why = _scan(data, sync, end - opening, spans)
            self._at = opening + used
            if why in (BAD_SYNC, BAD_LENGTH):
                raise DamageError("a wrong sync marker" if why == BAD_SYNC else "an impossible record length")
            key_starts, key_ends, ends = spans[:count].T
            if count:
                yield from self._expand_values(Strings(data, key_starts, key_ends), Strings(data, key_ends, ends))
            if why == RANGE_ENDS:
                return

    def _expand_values(self, keys: Strings, values: Strings) -> Iterator[tuple[Strings, Strings]]:
        if self.header.codec is None:
            yield keys, values
            return
        expanded, size = [], 0
        window_end, opening = self._at, self._at - int(values.ends[-1])
        for row, (packed, end) in enumerate(zip(values.views(), values.ends.tolist(), strict=True), 1):
            self._at = opening + end
            expanded.append(expand(self.header.codec, packed))
            size += len(expanded[-1])
            if size >= WINDOW_BYTES or row == len(values):
                yield keys.take(slice(row - len(expanded), row)), Strings.of_bytes(expanded)
                expanded, size = [], 0
        self._at = window_end

    def _blocks(self, end: int) -> Iterator[tuple[Strings, Strings]]:
        while self._at < min(end, self._size):
            if self._take(SYNC_BYTES) != self.header.sync:
                raise DamageError("a wrong sync marker")
            count = self._take_vint()
            yield self._block_column(count), self._block_column(count)

    def _block_column(self, count: int) -> Strings:
        lengths, data = self._block_buffer(), self._block_buffer()
        if count > min(len(lengths), MOST_BYTES // PREFIX_BYTES):
            raise DamageError("an impossible number of records")
        bounds = np.zeros(count + 1, np.int64)
        if not _add_up(lengths, bounds) or bounds[-1] != len(data):
            raise DamageError("record lengths that do not match their block")
        return Strings(data, bounds[:-1], bounds[1:])

    def _block_buffer(self) -> Array:
        return np.frombuffer(expand(str(self.header.codec), memoryview(self._take(self._take_vint()))), np.uint8)


@contextmanager
def open_sequence_file(path: str) -> Iterator[SequenceFileReader]:
    with storage.explained(path), storage.open_file(path) as stream:
        size = stream.seek(0, os.SEEK_END)
        stream.seek(0)
        yield SequenceFileReader(stream, path, size)


@kernel
def _scan(data: Array, sync: Array, range_end: int, spans: Array) -> tuple[int, int, int, int]:
    """Find the whole records in a window. Returns their number, their bytes, the bytes of the next, and a reason."""
    count = at = 0
    while at + PREFIX_BYTES <= len(data):
        length, key_length = read_unsigned(data, at, 4), read_unsigned(data, at + 4, 4)
        is_sync = length == 0xFFFFFFFF
        if not is_sync and not key_length <= length < 1 << 31:
            return count, at, 0, BAD_LENGTH
        due = SYNC_BYTES if is_sync else PREFIX_BYTES + length
        if at + due > len(data):
            return count, at, due, WINDOW_ENDS
        if not is_sync:
            key = at + PREFIX_BYTES
            spans[count, 0], spans[count, 1], spans[count, 2] = key, key + key_length, key + length
            count += 1
        elif not starts_with(data, at, len(data), sync):
            return count, at, 0, BAD_SYNC
        elif at >= range_end:
            return count, at, 0, RANGE_ENDS
        at += due
    return count, at, PREFIX_BYTES, WINDOW_ENDS


@kernel
def _add_up(lengths: Array, bounds: Array) -> bool:
    at = 0
    for record in range(len(bounds) - 1):
        length, at = read_vint(lengths, at, len(lengths))
        if length < 0:
            return False
        bounds[record + 1] = bounds[record] + length
    return at == len(lengths)
