"""List, open and write paths: local ones, `-` for standard input, and `hdfs://` URLs."""

import glob
import io
import os
import posixpath
import re
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, NamedTuple, cast

from bayesmill.errors import BayesmillError

_HDFS_URL = re.compile(r"((?:hdfs|viewfs)://[^/]*)(.*)", re.DOTALL)
_BUFFER_BYTES = 1 << 16


class Status(NamedTuple):
    is_folder: bool
    size: int | None  # None for what can be read only once: standard input, a pipe


def is_remote(path: str) -> bool:
    return _HDFS_URL.match(path) is not None


def shown(path: str) -> str:
    """The path as messages name it."""
    return "standard input" if path == "-" else path


@contextmanager
def explained(path: str, action: str = "read") -> Iterator[None]:
    """Turn a failure of the file system into a message about this path."""
    failures = (OSError, RuntimeError) if is_remote(path) else (OSError,)
    try:
        yield
    except BrokenPipeError:
        raise
    except failures as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0] or type(error).__name__
        if is_remote(path) and re.search("kerberos|gssapi|sasl", reason, re.IGNORECASE):
            reason += "; the cluster wants a Kerberos ticket: run kinit"
        raise BayesmillError(f"cannot {action} {shown(path)}: {reason}") from None


def status(path: str) -> Status | None:
    """What is at this path, or None if nothing is."""
    if path == "-":
        return Status(False, None)
    with explained(path), suppress(FileNotFoundError, NotADirectoryError):
        if is_remote(path):
            client, inner = hdfs_client(path)
            found = client.get_file_info(inner)
            return Status(found.isdir, found.length)
        found = os.stat(path)  # noqa: PTH116 (making a Path takes longer than the call)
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
    if url := _HDFS_URL.match(pattern):
        with explained(pattern):
            client, inner = hdfs_client(pattern)
            return sorted(url[1] + found.path for found in client.glob_status(inner))
    return sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207 (Path.glob takes no absolute pattern)


def open_file(path: str) -> BinaryIO:
    """Open for reading. Use it within `explained`."""
    if is_remote(path):
        from bayesmill.corpus.storage.hdfs import HdfsFile

        client, inner = hdfs_client(path)
        return cast(BinaryIO, io.BufferedReader(HdfsFile(client.read(inner)), _BUFFER_BYTES))
    return open(0 if path == "-" else path, "rb", _BUFFER_BYTES, closefd=path != "-")


def read_start(path: str, most: int) -> bytes:
    """Up to `most` bytes of a file, in as few system calls as can be: folders hold documents by the million."""
    if not is_remote(path):
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        try:
            content = os.read(descriptor, min(most, _BUFFER_BYTES))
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


def protect_inputs(output: str | None, inputs: Iterable[str]) -> None:
    """Refuse an output that would replace one of the inputs, under whatever name, or a folder that holds one."""
    if output is None or (existing := status(output := os.fspath(output))) is None:
        return
    if existing.size is None and not existing.is_folder:  # a device
        return
    target = _identity(output)
    for path in map(os.fspath, inputs):
        holders = _folders_above(path) if existing.is_folder else ()
        if is_remote(path) == is_remote(output) and target in map(_identity, (path, *holders)):
            relation = "holds" if existing.is_folder else "is also"
            raise BayesmillError(f"{output} {relation} an input, which would be lost: name another output")


def _identity(path: str) -> object:
    if url := _HDFS_URL.match(path):  # a cluster goes by several names, so only the path counts
        return posixpath.normpath(url[2] or "/")
    with suppress(OSError):
        found = os.fstat(0) if path == "-" else Path(path).stat()
        return found.st_dev, found.st_ino
    return None


def _folders_above(path: str) -> list[str]:
    if url := _HDFS_URL.match(path):
        return [f"{url[1]}{folder}" for folder in PurePosixPath(url[2]).parents]
    return [] if path == "-" else [str(folder) for folder in Path(path).resolve().parents]


@contextmanager
def write_aside(path: str | os.PathLike[str], durable: bool = False) -> Iterator[BinaryIO]:
    """Give a file that takes the place of `path` if the block succeeds, and leaves no trace if it fails.

    A `durable` one is on the disk before that, for when a crash must not lose both the old and the new.
    """
    path = os.fspath(path)
    with explained(path, "write"):
        existing = status(path)
        if existing and existing.is_folder:
            raise BayesmillError(f"cannot write {path}: it is a folder; name a file")
        if path == "-" or (existing and existing.size is None) or path.startswith(("/dev/stdout", "/dev/fd/")):
            with open(1 if path == "-" else path, "ab", closefd=path != "-") as file:  # a device cannot be replaced
                yield file
        else:
            with _aside_on_hdfs(path) if is_remote(path) else _aside_on_disk(path, durable) as file:
                yield file


@contextmanager
def _aside_on_disk(path: str, durable: bool) -> Iterator[BinaryIO]:
    target = Path(path).resolve()  # a symbolic link is written through, and stays a link
    if not target.parent.is_dir():
        raise BayesmillError(f"cannot write {path}: there is no folder {Path(path).parent}; create it first")
    if target.exists() and not os.access(target, os.W_OK):
        raise BayesmillError(f"cannot write {path}: it is read-only")
    aside = target.with_name(_aside_name())
    try:
        with aside.open("xb") as file:
            with suppress(OSError):  # a new file, or a file system without modes
                shutil.copymode(target, aside)
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        aside.replace(target)
    finally:
        aside.unlink(missing_ok=True)


@contextmanager
def _aside_on_hdfs(url: str) -> Iterator[BinaryIO]:
    from bayesmill.corpus.storage.hdfs import HdfsFile

    client, target = hdfs_client(url)
    aside = f"{target.rpartition('/')[0]}/{_aside_name()}"
    try:
        with io.BufferedWriter(HdfsFile(client.create(aside)), _BUFFER_BYTES) as file:
            yield cast(BinaryIO, file)
        client.rename(aside, target, overwrite=True)
    except BaseException:
        with suppress(OSError, RuntimeError):
            client.delete(aside)
        raise


def _aside_name() -> str:
    return f".bayesmill-{os.urandom(6).hex()}.tmp"


def hdfs_client(url: str) -> tuple[Any, str]:
    """The client for a URL, and the path within its file system."""
    from bayesmill.corpus.storage.hdfs import client_of

    cluster, path = _HDFS_URL.findall(url)[0]
    return client_of(cluster), path or "/"
