"""Mahout's VectorWritable: flags, a size, the entries, and perhaps a name."""

from typing import NamedTuple

import numpy as np

from bayesmill.corpus.records.batch import Strings, Vectors, cell_rows
from bayesmill.corpus.sequence_files.writables import INTACT, Writables, copy_bytes, read_unsigned, write_unsigned
from bayesmill.errors import BayesmillError
from bayesmill.kernel import Array, BoolArray, Float64Array, Int64Array, UInt8Array, inline, kernel

VECTOR = "org.apache.mahout.math.VectorWritable"
DENSE, SEQUENTIAL, NAMED, SINGLE_PRECISION = 1, 2, 4, 8
LONGEST_VARINT = 5
LONGEST_NAME = 0xFFFF
SMALLEST_VECTOR, SMALLEST_ENTRY = 2, 4  # in bytes
DAMAGED = -1  # in place of a position


class Sized(NamedTuple):
    vectors: Vectors  # without zeros
    sizes: Int64Array  # how many columns each has


def read_vectors(column: Writables) -> Sized:
    column.expect(VECTOR)
    raw = column.raw
    out = _room(len(raw), int((raw.ends - raw.starts).sum()))
    column.check(_read_records(raw.data, raw.starts, raw.ends, out.vectors, out.sizes))
    return _first(out, len(raw))


def read_vector_stream(content: bytes, start: int) -> Sized | None:
    """Vectors that follow one another to the very end, or None if the bytes are not that."""
    out = _room(len(content) // SMALLEST_VECTOR, len(content))
    count = _read_stream(np.frombuffer(content, np.uint8), start, out.vectors, out.sizes)
    return None if count == DAMAGED else _first(out, count)


def sparse_vectors(vectors: Vectors, size: int, names: Strings | None = None, sequential: bool = False) -> Writables:
    count = len(vectors.starts) - 1
    if sequential:
        order = np.argsort(cell_rows(vectors.starts) * size + vectors.columns)
        vectors = Vectors(vectors.starts, vectors.columns[order], vectors.values[order])
    flags = SEQUENTIAL * sequential | NAMED * (names is not None)
    names = Strings.of(()) if names is None else _modified_utf8(names)
    room = count * (3 + 2 * LONGEST_VARINT) + len(vectors.values) * (8 + LONGEST_VARINT)
    out, bounds = np.empty(room + int((names.ends - names.starts).sum()), np.uint8), np.zeros(count + 1, np.int64)
    bits = Vectors(vectors.starts, vectors.columns, vectors.values.view(np.int64))
    _write_sparse(bits, flags, size, (names.data, names.starts, names.ends), out, bounds)
    return Writables(VECTOR, Strings(out[: bounds[-1]], bounds[:-1], bounds[1:]))


def dense_vectors(rows: Float64Array) -> Writables:
    head = np.full(1 + LONGEST_VARINT, DENSE | SEQUENTIAL, np.uint8)
    head = head[: _write_size(rows.shape[1], head)]
    table = np.hstack([np.tile(head, (len(rows), 1)), np.ascontiguousarray(rows, ">f8").view(np.uint8)])
    starts = np.arange(len(rows)) * table.shape[1]
    return Writables(VECTOR, Strings(table.ravel(), starts, starts + table.shape[1]))


def keep_entries(vectors: Vectors, kept: BoolArray) -> Vectors:
    entries = np.flatnonzero(kept)
    return Vectors(np.searchsorted(entries, vectors.starts), vectors.columns[entries], vectors.values[entries])


def _room(vectors: int, size: int) -> Sized:
    """For the most that `size` bytes can hold. The system only provides the pages that get used."""
    entries = size // SMALLEST_ENTRY
    room = Vectors(np.zeros(vectors + 1, np.int64), np.empty(entries, np.int64), np.empty(entries))
    return Sized(room, np.empty(vectors, np.int64))


def _first(read: Sized, count: int) -> Sized:
    starts, columns, values = read.vectors
    return Sized(Vectors(starts[: count + 1], columns[: starts[count]], values[: starts[count]]), read.sizes[:count])


def _modified_utf8(names: Strings) -> Strings:
    """Java's writeUTF spells NUL in two bytes, and each half of a surrogate pair in three."""
    spelled = []
    for name in names.tolist():
        if not name.isascii():
            name = "".join(map(chr, np.frombuffer(name.encode("utf-16-le"), "<u2").tolist()))
        spelled.append(name.encode(errors="surrogatepass").replace(b"\0", b"\xc0\x80"))
        if len(spelled[-1]) > LONGEST_NAME:
            raise BayesmillError(f"the key {name[:40]!r}... is too long for a vector's name: drop -nv")
    return Strings.of_bytes(spelled)


@kernel
def _read_records(data: UInt8Array, starts: Int64Array, ends: Int64Array, out: Vectors, sizes: Int64Array) -> int:
    for row in range(len(starts)):
        if _read_vector(data, starts[row], ends[row], out, sizes, row) != ends[row]:
            return row
    return INTACT


@kernel
def _read_stream(data: UInt8Array, at: int, out: Vectors, sizes: Int64Array) -> int:
    count = 0
    while at != len(data):
        at = _read_vector(data, at, len(data), out, sizes, count)
        if at == DAMAGED:
            return DAMAGED
        count += 1
    return count


@inline
def _read_vector(data: UInt8Array, at: int, end: int, out: Vectors, sizes: Int64Array, row: int) -> int:
    """Returns the position after it. Each entry is checked against `end`, so no stated length is trusted."""
    if at >= end or data[at] >= 2 * SINGLE_PRECISION:
        return DAMAGED
    flags, filled = np.int64(data[at]), out.starts[row]
    size, at = _read_varint(data, at + 1, end)
    count, at = (size, at) if flags & DENSE else _read_varint(data, at, end)
    if not 0 <= count <= size:
        return DAMAGED
    width, column = 4 if flags & SINGLE_PRECISION else 8, 0
    for entry in range(count):
        stored, at = (entry, at) if flags & DENSE else _read_varint(data, at, end)
        column = column + stored if flags & (DENSE | SEQUENTIAL) == SEQUENTIAL else stored
        if stored < 0 or column >= size or at + width > end:
            return DAMAGED
        if width == 8:
            value = np.int64(read_unsigned(data, at, 8)).view(np.float64)
        else:
            value = np.float64(np.uint32(read_unsigned(data, at, 4)).view(np.float32))
        if not np.isfinite(value):
            return DAMAGED
        out.columns[filled], out.values[filled] = column, value
        at, filled = at + width, filled + (value != 0)
    if flags & NAMED:
        at += 2 + (read_unsigned(data, at, 2) if at + 2 <= end else 0)
    sizes[row], out.starts[row + 1] = size, filled
    return at if at <= end else DAMAGED


@inline
def _read_varint(data: UInt8Array, at: int, end: int) -> tuple[int, int]:
    """Seven bits a byte, the lowest first. Negative when it is cut short or larger than a Java int."""
    value = 0
    for step in range(min(LONGEST_VARINT, end - at)):
        byte = int(np.int64(data[np.uint64(at + step)]))
        value |= (byte & 0x7F) << 7 * step
        if byte < 0x80:
            return (value if value < 1 << 31 else -1), at + step + 1
    return -1, at


@inline
def _write_varint(value: int, out: UInt8Array, at: int) -> int:
    while value >= 0x80:
        out[np.uint64(at)] = value & 0x7F | 0x80
        value, at = value >> 7, at + 1
    out[np.uint64(at)] = value
    return at + 1


@kernel
def _write_size(size: int, head: UInt8Array) -> int:
    return _write_varint(size, head, 1)


@kernel
def _write_sparse(
    bits: Vectors, flags: int, size: int, names: tuple[Array, Array, Array], out: UInt8Array, bounds: Int64Array
) -> None:
    name_data, name_starts, name_ends = names
    for row in range(len(bounds) - 1):
        out[bounds[row]] = flags
        at = _write_varint(size, out, bounds[row] + 1)
        at, previous = _write_varint(bits.starts[row + 1] - bits.starts[row], out, at), 0
        for entry in range(bits.starts[row], bits.starts[row + 1]):
            at = write_unsigned(bits.values[entry], out, _write_varint(bits.columns[entry] - previous, out, at), 8)
            previous = bits.columns[entry] if flags & SEQUENTIAL else 0
        if flags & NAMED:
            at = write_unsigned(name_ends[row] - name_starts[row], out, at, 2)
            at = copy_bytes(name_data, name_starts[row], name_ends[row], out, at)
        bounds[row + 1] = at
