"""Records as Streaming's `rawbytes` carries them, and as jobs leave them in SequenceFiles."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import BinaryIO, TypeVar

from bayesmill.corpus import storage
from bayesmill.corpus.sequence_files.reader import SequenceFileReader
from bayesmill.engines.cluster.work import Record

T = TypeVar("T")

_KEY_BYTES, _LENGTH_BYTES, _ROUTE_DIGITS = 8, 4, 4


def route(key: int) -> bytes:
    """A key in base 31. That is how Hadoop hashes bytes, so consecutive keys go to the reducers in turn."""
    return bytes(key // 31**place % 31 for place in reversed(range(_ROUTE_DIGITS)))


def write_records(records: Iterable[Record], file: BinaryIO) -> None:
    for key, value in records:
        file.write(_ROUTE_DIGITS.to_bytes(_LENGTH_BYTES) + route(key))
        file.write((_KEY_BYTES + len(value)).to_bytes(_LENGTH_BYTES) + key.to_bytes(_KEY_BYTES))
        file.write(value)


def read_records(file: BinaryIO) -> Iterator[Record]:
    while opening := file.read(2 * _LENGTH_BYTES + _ROUTE_DIGITS):
        yield _record(file.read(int.from_bytes(opening[-_LENGTH_BYTES:])))


@dataclass(frozen=True)
class PartFiles:
    """A job's results."""

    urls: Sequence[str]

    def read(self, view: Callable[[Iterator[Record]], Iterable[T]], parts: Sequence[int] | None = None) -> Iterator[T]:
        for url in self.urls if parts is None else [self.urls[part] for part in parts]:
            with storage.explained(url), storage.open_file(url) as file:
                yield from view(_stored_records(file, url))


def _stored_records(file: BinaryIO, url: str) -> Iterator[Record]:
    size = file.seek(0, 2)
    file.seek(0)
    for records in SequenceFileReader(file, url, size).records():
        values = records.values.raw
        for start, end in zip(values.starts.tolist(), values.ends.tolist(), strict=True):
            yield _record(values.data[start + _LENGTH_BYTES : end].tobytes())


def _record(value: bytes) -> Record:
    return int.from_bytes(value[:_KEY_BYTES]), value[_KEY_BYTES:]
