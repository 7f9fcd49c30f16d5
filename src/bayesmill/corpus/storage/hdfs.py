"""HDFS through hdfs-native."""

import io
import os
import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, BinaryIO, cast

from bayesmill.corpus.storage.name_nodes import client_of
from bayesmill.corpus.storage.remote import BUFFER_BYTES, Status, hidden_name
from bayesmill.corpus.storage.urls import split_url
from bayesmill.errors import import_extra

_NO_KEY = "with Kerberos, tasks cannot open files in an encryption zone: use --engine local, or copy them out of it"


def locate(url: str) -> tuple[Any, str]:
    """The client for a URL, and the path within its file system."""
    cluster, path = split_url(url)
    return client_of(cluster), path


def status(url: str) -> Status:
    client, path = locate(url)
    found = client.get_file_info(path)
    return Status(found.isdir, found.length)


def version(url: str) -> object:
    client, path = locate(url)
    found = client.get_file_info(path)
    return found.modification_time, found.length


def children(url: str) -> list[tuple[str, bool]]:
    client, path = locate(url)
    return [(posixpath.basename(found.path), found.isdir) for found in client.list_status(path)]


def matches(pattern: str) -> list[str]:
    client, path = locate(pattern)
    return [split_url(pattern)[0] + found.path for found in client.glob_status(path)]


def ranges(url: str, size: int | None) -> tuple[int, Callable[[int, int], bytes]]:
    client, path = locate(url)
    file = client.read(path)
    return file.size, file.read_range


@contextmanager
def aside(url: str, private: bool, turn: AbstractContextManager[None]) -> Iterator[BinaryIO]:
    client, target = locate(url)
    options = import_extra("hdfs_native", "hadoop").WriteOptions(permission=0o600) if private else None
    hidden = posixpath.join(posixpath.dirname(target), hidden_name())
    try:
        with io.BufferedWriter(_Writer(client.create(hidden, options)), BUFFER_BYTES) as file:
            with suppress(OSError, RuntimeError):  # there is no old one, or we may not give ours away
                old = client.get_file_info(target)
                client.set_permission(hidden, old.permission)
                client.set_owner(hidden, None, old.group)
                client.set_owner(hidden, old.owner, None)
            yield cast(BinaryIO, file)
        with turn:
            client.rename(hidden, target, overwrite=True)
    except BaseException:
        with suppress(OSError, RuntimeError):
            client.delete(hidden)
        raise


def make_folder(url: str) -> None:
    client, path = locate(url)
    client.mkdirs(path, create_parent=True)


def remove(url: str) -> None:
    client, path = locate(url)
    client.delete(path, recursive=True)


def advice(reason: str) -> str | None:
    if "HADOOP_TOKEN_FILE_LOCATION" in os.environ:  # a task has tokens and no ticket, and only the key server wants one
        return _NO_KEY if re.search("(?i)kerberos|gssapi|spnego|kms", reason) else None
    return "the cluster wants a Kerberos ticket: run kinit" if re.search("(?i)kerberos|gssapi|sasl", reason) else None


class _Writer(io.RawIOBase):
    """hdfs-native's files lack parts of the interface that `io`'s buffers rely on."""

    def __init__(self, file: Any) -> None:
        self._file, self._position = file, 0

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def write(self, data: Any) -> int:
        self._file.write(bytes(data))
        self._position += len(data)
        return len(data)

    def close(self) -> None:
        if not self.closed:
            super().close()
            self._file.close()
