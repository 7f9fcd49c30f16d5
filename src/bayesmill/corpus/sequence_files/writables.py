"""Hadoop's Writables, a column at a time: Text, the fixed-width numbers, and the variable-length integer."""

from dataclasses import dataclass

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.errors import BayesmillError
from bayesmill.kernel import Array, inline, kernel

TEXT = "org.apache.hadoop.io.Text"
INT = "org.apache.hadoop.io.IntWritable"
LONG = "org.apache.hadoop.io.LongWritable"
DOUBLE = "org.apache.hadoop.io.DoubleWritable"
NUMBER_TYPES = {INT: ">i4", LONG: ">i8", DOUBLE: ">f8"}

LONGEST_VINT = 9
INTACT = -1  # what a kernel returns in place of the index of a damaged record


@dataclass(frozen=True)
class Writables:
    """The keys or the values of consecutive records, as Java serialised them."""

    java_class: str
    raw: Strings
    path: str = ""
    first: int = 0  # how many records come before these,
    origin: int = 0  # counted from this byte of the file

    def __len__(self) -> int:
        return len(self.raw)

    def take(self, rows: Array | slice) -> "Writables":
        return Writables(self.java_class, self.raw.take(rows))

    def place(self, index: int) -> str:
        return f"{self.path}, record {self.first + index + 1}" + (f" after byte {self.origin}" if self.origin else "")

    def expect(self, *java_classes: str) -> None:
        if self.java_class not in java_classes:
            wanted = " or ".join(name.rpartition(".")[2] for name in java_classes)
            raise BayesmillError(f"{self.path} holds {self.java_class} where {wanted} is needed: check the path")

    def check(self, damaged: int) -> None:
        if damaged != INTACT:
            name = self.java_class.rpartition(".")[2]
            raise BayesmillError(f"{self.place(damaged)}: damaged {name}; copy or make the file again")

    def texts(self) -> Strings:
        self.expect(TEXT)
        starts = np.empty(len(self), np.int64)
        self.check(_skip_lengths(self.raw.data, self.raw.starts, self.raw.ends, starts))
        return Strings(self.raw.data, starts, self.raw.ends)

    def numbers(self, java_class: str) -> Array:
        self.expect(java_class)
        stored = np.dtype(NUMBER_TYPES[java_class])
        misfits = np.flatnonzero(self.raw.ends - self.raw.starts != stored.itemsize)
        self.check(int(misfits[0]) if len(misfits) else INTACT)
        packed: Array = self.raw.data[self.raw.starts[:, None] + np.arange(stored.itemsize)]
        return packed.view(stored).ravel().astype(np.float64 if java_class == DOUBLE else np.int64)

    @classmethod
    def of_texts(cls, texts: Strings) -> "Writables":
        out, bounds = room_for(texts, LONGEST_VINT)
        _add_lengths(texts.data, texts.starts, texts.ends, out, bounds)
        return cls(TEXT, Strings(out, bounds[:-1], bounds[1:]))

    @classmethod
    def of_numbers(cls, java_class: str, numbers: Array) -> "Writables":
        stored = numbers.astype(NUMBER_TYPES[java_class])
        starts = np.arange(len(stored)) * stored.itemsize
        return cls(java_class, Strings(stored.view(np.uint8), starts, starts + stored.itemsize))


def room_for(strings: Strings, extra: int) -> tuple[Array, Array]:
    """A buffer for the strings with `extra` bytes each, and an array for their bounds in it."""
    size = int((strings.ends - strings.starts).sum()) + extra * len(strings)
    return np.empty(size, np.uint8), np.zeros(len(strings) + 1, np.int64)


def vint_bytes(value: int) -> bytes:
    out = np.empty(LONGEST_VINT, np.uint8)
    return out[: _one_vint(value, out)].tobytes()


@inline
def read_vint(data: Array, at: int, end: int) -> tuple[int, int]:
    """A length, and the position after it. The length is negative when it is cut short or not a length at all."""
    if at >= end:
        return -1, at
    lead = int(np.int64(data[at]))
    if lead < 0x80:
        return lead, at + 1
    size = 0x90 - lead
    if not 1 <= size <= 4 or at + 1 + size > end:
        return -1, at
    return read_unsigned(data, at + 1, size), at + 1 + size


@inline
def write_vint(length: int, out: Array, at: int) -> int:
    if length < 0x80:
        out[at] = length
        return at + 1
    size = 1
    while length >> 8 * size:
        size += 1
    out[at] = 0x90 - size
    return write_unsigned(length, out, at + 1, size)


@inline
def read_unsigned(data: Array, at: int, size: int) -> int:
    value = 0
    for offset in range(size):
        value = value << 8 | np.int64(data[np.uint64(at + offset)])  # type: ignore[assignment]
    return value


@inline
def write_unsigned(value: int, out: Array, at: int, size: int) -> int:
    for offset in range(size):
        out[np.uint64(at + offset)] = value >> 8 * (size - 1 - offset) & 0xFF
    return at + size


@inline
def copy_bytes(data: Array, start: int, end: int, out: Array, at: int) -> int:
    for offset in range(end - start):  # unsigned indexes let LLVM vectorise this
        out[np.uint64(at + offset)] = data[np.uint64(start + offset)]
    return at + end - start


@kernel
def _one_vint(value: int, out: Array) -> int:
    return write_vint(value, out, 0)


@kernel
def _skip_lengths(data: Array, starts: Array, ends: Array, text_starts: Array) -> int:
    for record in range(len(starts)):
        length, at = read_vint(data, starts[record], ends[record])
        if length != ends[record] - at:
            return record
        text_starts[record] = at
    return INTACT


@kernel
def _add_lengths(data: Array, starts: Array, ends: Array, out: Array, bounds: Array) -> None:
    for text in range(len(starts)):
        at = write_vint(ends[text] - starts[text], out, bounds[text])
        bounds[text + 1] = copy_bytes(data, starts[text], ends[text], out, at)
