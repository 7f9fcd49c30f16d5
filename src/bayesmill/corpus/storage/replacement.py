"""Outputs are written aside, and renamed into place once they are complete."""

import io
import os
import posixpath
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, cast

from bayesmill.corpus.storage.files import BUFFER_BYTES, check_scheme, explained, hdfs_client, is_remote, remove, status
from bayesmill.errors import BayesmillError, import_extra

_OWNER_ONLY = 0o600
_PAUSES = 0.01, 0.03, 0.1, 0.3, 1.0, 2.0  # seconds


@contextmanager
def write_aside(path: str | os.PathLike[str], revising: bool = False, private: bool = False) -> Iterator[BinaryIO]:
    """Give a file that takes the place of `path` if the block succeeds, and leaves no trace if it fails.

    `revising` is for a block that reads the old file to make the new. The new one is then on the disk before the old
    one goes, and is refused if another process has replaced that meanwhile.

    A `private` file is for its owner alone from its first byte, unless it takes the mode of one that it replaces.
    """
    check_scheme(path := os.fspath(path))
    with explained(path, "write"):
        existing = status(path)
        if existing and existing.is_folder:
            raise BayesmillError(f"cannot write {path}: it is a folder; name a file")
        if (existing and existing.size is None) or path.startswith(("/dev/stdout", "/dev/fd/")):
            with open(1 if path == "-" else path, "ab", closefd=path != "-") as file:  # a device cannot be replaced
                yield file
        else:
            with (_aside_on_hdfs if is_remote(path) else _aside_on_disk)(path, revising, private) as file:
                yield file


def copy_access(old: str | Path, new: str | Path) -> None:
    """Give a local file or folder the group, owner and mode of the one that it replaces, as far as we are allowed."""
    with suppress(OSError):  # there is no old one, or the file system has no modes
        found = Path(old).stat()
        for owner in ((-1, found.st_gid), (found.st_uid, -1)) if hasattr(os, "chown") else ():
            with suppress(OSError):  # only root gives a file away, but a member may choose its group
                os.chown(new, *owner)
        shutil.copymode(old, new)


@contextmanager
def _aside_on_disk(path: str, revising: bool, private: bool) -> Iterator[BinaryIO]:
    target = Path(path).resolve()  # a symbolic link is written through, and stays a link
    if not target.parent.is_dir():
        raise BayesmillError(f"cannot write {path}: there is no folder {Path(path).parent}; create it first")
    if target.exists() and not os.access(target, os.W_OK):
        raise BayesmillError(f"cannot write {path}: it is read-only")
    aside = target.with_name(_hidden_name(os.urandom(6).hex()))
    turn = _still_at(_version(path), path) if revising else nullcontext()
    try:
        with open(aside, "xb", opener=partial(os.open, mode=_OWNER_ONLY if private else 0o666)) as file:
            copy_access(target, aside)
            yield file
            if revising:
                file.flush()
                os.fsync(file.fileno())
        with turn:
            _replace(aside, target)
    finally:
        aside.unlink(missing_ok=True)


def _replace(aside: Path, target: Path) -> None:
    """Windows refuses while any program has either file open. A virus scanner or a loading server soon lets go."""
    for pause in _PAUSES if os.name == "nt" else ():
        with suppress(PermissionError):
            aside.replace(target)
            return
        time.sleep(pause)
    try:
        aside.replace(target)
    except PermissionError as error:
        error.strerror = f"{error.strerror}; if another program has it open, close it there"
        raise


@contextmanager
def _aside_on_hdfs(url: str, revising: bool, private: bool) -> Iterator[BinaryIO]:
    from bayesmill.corpus.storage.hdfs import HdfsFile

    client, target = hdfs_client(url)
    options = import_extra("hdfs_native", "hadoop").WriteOptions(permission=_OWNER_ONLY) if private else None
    aside = f"{target.rpartition('/')[0]}/{_hidden_name(os.urandom(6).hex())}"
    turn = _still_at(_version(url), url) if revising else nullcontext()
    try:
        with io.BufferedWriter(HdfsFile(client.create(aside, options)), BUFFER_BYTES) as file:
            with suppress(OSError, RuntimeError):  # as in copy_access
                old = client.get_file_info(target)
                client.set_permission(aside, old.permission)
                client.set_owner(aside, None, old.group)
                client.set_owner(aside, old.owner, None)
            yield cast(BinaryIO, file)
        with turn:
            client.rename(aside, target, overwrite=True)
    except BaseException:
        with suppress(OSError, RuntimeError):
            client.delete(aside)
        raise


def _version(path: str) -> tuple[int, ...]:
    """Differs once the file has been replaced."""
    with suppress(FileNotFoundError):
        if is_remote(path):
            client, inner = hdfs_client(path)
            remote = client.get_file_info(inner)
            return remote.modification_time, remote.length
        local = Path(path).stat()
        return local.st_mtime_ns, local.st_size, local.st_ino
    return ()


@contextmanager
def _still_at(version: tuple[int, ...], path: str) -> Iterator[None]:
    """Lets one process replace this version of the file. Every file system can create a file exclusively.

    The lock is held only for the rename, and is named after the version, so a killed process hardly ever leaves one.
    """
    folder, name = posixpath.split(path if is_remote(path) else Path(path).resolve().as_posix())
    lock = posixpath.join(folder, _hidden_name(f"lock-{zlib.crc32(ascii((name, version)).encode()):08x}"))
    refusal = f"another command has changed {path} meanwhile, so this one wrote nothing: run it again"
    try:
        if is_remote(lock):
            client, inner = hdfs_client(lock)
            client.create(inner).close()
        else:
            Path(lock).touch(exist_ok=False)
    except (FileExistsError, RuntimeError):  # the second is what HDFS's client makes of a file still being created
        raise BayesmillError(f"{refusal} (if no other is running, delete {lock} first)") from None
    try:
        if _version(path) != version:
            raise BayesmillError(refusal)
        yield
    finally:
        remove(lock)


def _hidden_name(mark: str) -> str:
    return f".bayesmill-{mark}.tmp"
