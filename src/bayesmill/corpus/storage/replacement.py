"""Outputs are written aside, and renamed into place once they are complete."""

import os
import posixpath
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from bayesmill.corpus.storage.files import explained, hdfs_client, remote, remove, status, version
from bayesmill.corpus.storage.remote import hidden_name
from bayesmill.corpus.storage.urls import check_scheme, is_remote, is_s3
from bayesmill.errors import BayesmillError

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
            # A device cannot be replaced. Appending to a descriptor would seek, which a pipe may refuse on Windows.
            with open(1, "wb", closefd=False) if path == "-" else Path(path).open("ab") as file:
                yield file
        else:
            turn = _still_at(version(path), path) if revising else nullcontext()
            with (remote(path).aside if is_remote(path) else _aside_on_disk)(path, private, turn) as file:
                yield file
                if revising and not is_remote(path):
                    file.flush()
                    os.fsync(file.fileno())


def copy_access(old: str | Path, new: str | Path) -> None:
    """Give a local file or folder the group, owner and mode of the one that it replaces, as far as we are allowed."""
    with suppress(OSError):  # there is no old one, or the file system has no modes
        found = Path(old).stat()
        for owner in ((-1, found.st_gid), (found.st_uid, -1)) if hasattr(os, "chown") else ():
            with suppress(OSError):  # only root gives a file away, but a member may choose its group
                os.chown(new, *owner)
        shutil.copymode(old, new)


@contextmanager
def _aside_on_disk(path: str, private: bool, turn: AbstractContextManager[None]) -> Iterator[BinaryIO]:
    target = Path(path).resolve()  # a symbolic link is written through, and stays a link
    if not target.parent.is_dir():
        raise BayesmillError(f"cannot write {path}: there is no folder {Path(path).parent}; create it first")
    if target.exists() and not os.access(target, os.W_OK):
        raise BayesmillError(f"cannot write {path}: it is read-only")
    aside = target.with_name(hidden_name())
    try:
        with open(aside, "xb", opener=partial(os.open, mode=_OWNER_ONLY if private else 0o666)) as file:
            copy_access(target, aside)
            yield file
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
def _still_at(seen: object, path: str) -> Iterator[None]:
    """Lets one process replace this version of the file. On S3 that is only checked: PyArrow offers no lock there."""
    refusal = f"another command has changed {path} meanwhile, so this one wrote nothing: run it again"
    with nullcontext() if is_s3(path) else _lock(seen, path, refusal):
        if version(path) != seen:
            raise BayesmillError(refusal)
        yield


@contextmanager
def _lock(seen: object, path: str, refusal: str) -> Iterator[None]:
    """It is held only for the rename, and is named after the version, so a killed process hardly ever leaves one."""
    folder, name = posixpath.split(path if is_remote(path) else Path(path).resolve().as_posix())
    lock = posixpath.join(folder, hidden_name(f"lock-{zlib.crc32(ascii((name, seen)).encode()):08x}"))
    try:
        if is_remote(lock):
            client, inner = hdfs_client(lock)
            client.create(inner).close()
        else:
            Path(lock).touch(exist_ok=False)
    except (FileExistsError, RuntimeError):  # the second is what HDFS's client makes of a file still being created
        raise BayesmillError(f"{refusal} (if no other is running, delete {lock} first)") from None
    try:
        yield
    finally:
        remove(lock)
