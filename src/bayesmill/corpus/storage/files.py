"""List, open and move paths: local ones, `-` for standard input, and URLs of HDFS and S3."""

import glob
import io
import os
import shutil
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, cast

from bayesmill.corpus.storage.remote import BUFFER_BYTES, RangeFile, RemoteFileSystem, Status
from bayesmill.corpus.storage.urls import check_scheme, is_hdfs, is_remote, is_s3, shown
from bayesmill.errors import BayesmillError, is_closed_output
from bayesmill.threads import in_order

T = TypeVar("T")

_REQUESTS_AT_ONCE = 16
_INVALID_NAME = 123  # Windows' error for a name that no file can have, such as a glob


def remote(url: str) -> RemoteFileSystem:
    if is_s3(url):
        from bayesmill.corpus.storage import s3

        return s3
    from bayesmill.corpus.storage import hdfs

    return hdfs


def for_each(function: Callable[[str], T], paths: Sequence[str]) -> Iterator[T]:
    """The function's result for each path, in order. Small remote files cost round trips, so many are under way."""
    if paths and is_remote(paths[0]):
        return in_order((partial(function, path) for path in paths), _REQUESTS_AT_ONCE)
    return map(function, paths)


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
        if is_remote(path) and (advice := remote(path).advice(reason)):
            reason = f"{reason.rstrip('.')}; {advice}"
        raise BayesmillError(f"cannot {action} {shown(path, action)}: {reason}") from None


def status(path: str) -> Status | None:
    """What is at this path, or None if nothing is."""
    if path == "-":
        return Status(False, None)
    with explained(path), suppress(FileNotFoundError, NotADirectoryError):
        if is_remote(path):
            return remote(path).status(path)
        try:
            found = os.stat(path)  # noqa: PTH116 (making a Path takes longer than the call)
        except OSError as error:
            if getattr(error, "winerror", None) == _INVALID_NAME:
                return None
            raise
        return Status(stat.S_ISDIR(found.st_mode), found.st_size if stat.S_ISREG(found.st_mode) else None)
    return None


def version(path: str) -> object:
    """Differs once the file has been replaced. None if there is no file."""
    with suppress(FileNotFoundError):
        if is_remote(path):
            return remote(path).version(path)
        found = Path(path).stat()
        return found.st_mtime_ns, found.st_size, found.st_ino
    return None


def children(folder: str) -> list[tuple[str, bool]]:
    """Each name in a folder, sorted, and whether it is a folder. Sizes would cost a system call for each."""
    with explained(folder):
        if is_remote(folder):
            return sorted(remote(folder).children(folder))
        with os.scandir(folder) as entries:
            return sorted([(entry.name, entry.is_dir()) for entry in entries])


def matches(pattern: str) -> list[str]:
    """The paths that a glob matches, sorted."""
    if is_remote(pattern):
        with explained(pattern):
            return sorted(remote(pattern).matches(pattern))
    paths = glob.glob(pattern, recursive=True)  # noqa: PTH207 (Path.glob takes no absolute pattern)
    return sorted(path.replace(os.sep, "/") for path in paths)


def open_file(path: str, prefetch: range = range(0), size: int | None = None) -> BinaryIO:
    """Open for reading. Use it within `explained`.

    A remote file gets the bytes of `prefetch` in one request, and may be spared another if its `size` is known.
    """
    if is_remote(path):
        return cast(BinaryIO, io.BufferedReader(RangeFile(*remote(path).ranges(path, size), prefetch), BUFFER_BYTES))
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
            remote(path).make_folder(path)
        else:
            Path(path).mkdir(parents=True, exist_ok=True)


def remove(path: str) -> None:
    """A file, or a folder with all that it holds."""
    with explained(path, "remove"):
        if is_remote(path):
            remote(path).remove(path)
        elif Path(path).is_dir() and not Path(path).is_symlink():
            shutil.rmtree(path)
        else:
            Path(path).unlink()


def rename(path: str, target: str) -> None:
    """Not for S3, which has no such thing."""
    with explained(target, "write"):
        if is_hdfs(path):
            client, inner = hdfs_client(path)
            client.rename(inner, hdfs_client(target)[1])
        else:
            Path(path).rename(target)


def hdfs_client(url: str) -> tuple[Any, str]:
    """The client for a URL, and the path within its file system."""
    from bayesmill.corpus.storage.hdfs import locate

    return locate(url)
