"""What HDFS and S3 each provide, and a file that is read by ranges."""

import io
import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, BinaryIO, NamedTuple, Protocol

BUFFER_BYTES = 1 << 16
_LONGEST_READ_AHEAD = 8 << 20


class Status(NamedTuple):
    is_folder: bool
    size: int | None  # None for what can be read only once: standard input, a pipe


class RemoteFileSystem(Protocol):
    """The modules `hdfs` and `s3`. Their functions take whole URLs, and raise OSError or RuntimeError."""

    def status(self, url: str) -> Status: ...

    def version(self, url: str) -> object: ...

    def children(self, url: str) -> list[tuple[str, bool]]: ...

    def matches(self, pattern: str) -> list[str]: ...

    def ranges(self, url: str, size: int | None) -> tuple[int, Callable[[int, int], bytes]]:
        """A file's size, and a function from an offset and a length to those bytes. `size` is as last seen."""

    def aside(self, url: str, private: bool, turn: AbstractContextManager[None]) -> AbstractContextManager[BinaryIO]:
        """A file that replaces `url` if the block succeeds. It does so within `turn`."""

    def make_folder(self, url: str) -> None: ...

    def remove(self, url: str) -> None: ...

    def advice(self, reason: str) -> str | None:
        """What the user can do about a failure."""


class RangeFile(io.RawIOBase):
    """Each request costs a round trip, so they grow for as long as the file is read in order."""

    def __init__(self, size: int, fetch: Callable[[int, int], bytes], prefetch: range) -> None:
        self._size, self._fetch = size, fetch
        self._position, self._start, self._block = 0, 0, memoryview(b"")
        if prefetch and prefetch.start < size:
            self._request(prefetch.start, len(prefetch))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        if not 0 <= self._position - self._start < len(self._block):
            is_next = self._position == self._start + len(self._block)
            grown = min(2 * len(self._block), _LONGEST_READ_AHEAD) if is_next else 0
            self._request(self._position, max(len(buffer), grown))
        part = self._block[self._position - self._start :][: len(buffer)]
        buffer[: len(part)] = part
        self._position += len(part)
        return len(part)

    def readall(self) -> bytes:
        return b"".join(iter(lambda: self.read(max(0, min(self._size - self._position, _LONGEST_READ_AHEAD))), b""))

    def _request(self, start: int, length: int) -> None:
        self._start, self._block = start, memoryview(self._fetch(start, min(length, self._size - start)))
        if not self._block:
            raise OSError("it has shrunk since it was opened")


def hidden_name(mark: str | None = None) -> str:
    return f".bayesmill-{mark or os.urandom(6).hex()}.tmp"
