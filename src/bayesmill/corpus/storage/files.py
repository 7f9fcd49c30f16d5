"""List, open and move paths: local ones, `-` for standard input, and `hdfs://` URLs."""

import glob
import io
import os
import re
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast

from bayesmill.errors import BayesmillError, is_closed_output

HDFS_URL = re.compile(r"((?:hdfs|viewfs)://[^/]*)(.*)", re.DOTALL)
_ANY_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:/")  # Path leaves one slash of two; one letter is a Windows drive
_INVALID_NAME = 123  # Windows' error for a name that no file can have, such as a glob
BUFFER_BYTES = 1 << 16


class Status(NamedTuple):
    is_folder: bool
    size: int | None  # None for what can be read only once: standard input, a pipe


def is_remote(path: str) -> bool:
    return HDFS_URL.match(path) is not None


def check_scheme(output: str) -> None:
    """The local file system would take any other URL for the name of a folder."""
    if _ANY_URL.match(output) and not is_remote(output):
        raise BayesmillError(
            f"cannot write {output}: only local paths and hdfs:// URLs are supported; write a local path, and copy that"
        )


def shown(path: str, action: str = "read") -> str:
    """The path as messages name it."""
    return f"standard {'input' if action == 'read' else 'output'}" if path == "-" else path


@contextmanager
def explained(path: str, action: str = "read") -> Iterator[None]:
    """Turn a failure of the file system into a message about this path."""
    failures = (OSError, RuntimeError) if is_remote(path) else (OSError,)
    try:
        yield
    except BrokenPipeError:
        raise
    except failures as error:
        if (path, action) == ("-", "write") and is_closed_output(error):
            raise BrokenPipeError from None
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0] or type(error).__name__
        if is_remote(path) and re.search("kerberos|gssapi|sasl", reason, re.IGNORECASE):
            reason += "; the cluster wants a Kerberos ticket: run kinit"
        raise BayesmillError(f"cannot {action} {shown(path, action)}: {reason}") from None


def status(path: str) -> Status | None:
    """What is at this path, or None if nothing is."""
    if path == "-":
        return Status(False, None)
    with explained(path), suppress(FileNotFoundError, NotADirectoryError):
        if is_remote(path):
            client, inner = hdfs_client(path)
            found = client.get_file_info(inner)
            return Status(found.isdir, found.length)
        try:
            found = os.stat(path)  # noqa: PTH116 (making a Path takes longer than the call)
        except OSError as error:
            if getattr(error, "winerror", None) == _INVALID_NAME:
                return None
            raise
        return Status(stat.S_ISDIR(found.st_mode), found.st_size if stat.S_ISREG(found.st_mode) else None)
    return None


def children(folder: str) -> list[tuple[str, bool]]:
    """Each name in a folder, sorted, and whether it is a folder. Sizes would cost a system call for each."""
    with explained(folder):
        if is_remote(folder):
            client, inner = hdfs_client(folder)
            return sorted((found.path.rpartition("/")[2], found.isdir) for found in client.list_status(inner))
        with os.scandir(folder) as entries:
            return sorted([(entry.name, entry.is_dir()) for entry in entries])


def matches(pattern: str) -> list[str]:
    """The paths that a glob matches, sorted."""
    if url := HDFS_URL.match(pattern):
        with explained(pattern):
            client, inner = hdfs_client(pattern)
            return sorted(url[1] + found.path for found in client.glob_status(inner))
    paths = glob.glob(pattern, recursive=True)  # noqa: PTH207 (Path.glob takes no absolute pattern)
    return sorted(path.replace(os.sep, "/") for path in paths)


def open_file(path: str) -> BinaryIO:
    """Open for reading. Use it within `explained`."""
    if is_remote(path):
        from bayesmill.corpus.storage.hdfs import HdfsFile

        client, inner = hdfs_client(path)
        return cast(BinaryIO, io.BufferedReader(HdfsFile(client.read(inner)), BUFFER_BYTES))
    return open(0 if path == "-" else path, "rb", BUFFER_BYTES, closefd=path != "-")


def read_start(path: str, most: int) -> bytes:
    """Up to `most` bytes of a file, in as few system calls as can be: folders hold documents by the million."""
    if not is_remote(path):
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        try:
            content = os.read(descriptor, min(most, BUFFER_BYTES))
            if not os.read(descriptor, 1):
                return content
        finally:
            os.close(descriptor)
    with open_file(path) as file:
        size = file.seek(0, os.SEEK_END)  # asking for `most` would allocate that much
        file.seek(0)
        return file.read(min(most, size))


def make_folder(path: str) -> None:
    """With the folders above it; it may exist already."""
    check_scheme(path)
    with explained(path, "create"):
        if is_remote(path):
            client, inner = hdfs_client(path)
            client.mkdirs(inner, create_parent=True)
        else:
            Path(path).mkdir(parents=True, exist_ok=True)


def remove(path: str) -> None:
    """A file, or a folder with all that it holds."""
    with explained(path, "remove"):
        if is_remote(path):
            client, inner = hdfs_client(path)
            client.delete(inner, recursive=True)
        elif Path(path).is_dir() and not Path(path).is_symlink():
            shutil.rmtree(path)
        else:
            Path(path).unlink()


def rename(path: str, target: str) -> None:
    with explained(target, "write"):
        if is_remote(path):
            client, inner = hdfs_client(path)
            client.rename(inner, hdfs_client(target)[1])
        else:
            Path(path).rename(target)


def hdfs_client(url: str) -> tuple[Any, str]:
    """The client for a URL, and the path within its file system."""
    from bayesmill.corpus.storage.hdfs import client_of

    cluster, path = HDFS_URL.findall(url)[0]
    return client_of(cluster), path or "/"
