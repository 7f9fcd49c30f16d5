"""HDFS through hdfs-native: its clients, and its files as Python's."""

import functools
import io
import os
from typing import Any

from bayesmill.corpus.storage.name_nodes import as_in_token
from bayesmill.errors import import_extra


@functools.cache
def client_of(cluster: str) -> Any:
    """`cluster` is a URL without its path; `hdfs://` is the default file system."""
    return import_extra("hdfs_native", "hadoop").Client(as_in_token(None if cluster.endswith("//") else cluster))


class HdfsFile(io.RawIOBase):
    """hdfs-native's files lack parts of the interface that `io`'s buffers rely on."""

    def __init__(self, file: Any) -> None:
        self._file, self._position = file, 0

    def readable(self) -> bool:
        return bool(self._file.readable())

    def writable(self) -> bool:
        return bool(self._file.writable())

    def seekable(self) -> bool:
        return self.readable()

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._file.size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        count = max(0, min(len(buffer), self._file.size - self._position))
        if count:
            buffer[:count] = self._file.read_range(self._position, count)
        self._position += count
        return count

    def readall(self) -> bytes:
        return self.read(max(0, self._file.size - self._position)) or b""

    def write(self, data: Any) -> int:
        self._file.write(bytes(data))
        self._position += len(data)
        return len(data)

    def close(self) -> None:
        if not self.closed:
            super().close()
            self._file.close()
