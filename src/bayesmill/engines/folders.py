"""A folder of results, which takes its place only when it is complete."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bayesmill.corpus import storage
from bayesmill.errors import BayesmillError

SUCCESS = "_SUCCESS"
WORKSHOP_PREFIX = ".bayesmill-"


@contextmanager
def folder_aside(output: str, *, within: bool = False) -> Iterator[str]:
    """Give the name of a folder to make and fill, which replaces `output` if the block succeeds.

    With `within`, the folder `output` stays, and only its entries of the same names are replaced.
    """
    storage.check_scheme(output)
    target = output.rstrip("/") if storage.is_remote(output) else Path(output).resolve().as_posix()
    site = target if within else posixpath.dirname(target).rstrip("/")
    workshop = f"{site}/{WORKSHOP_PREFIX}{os.urandom(6).hex()}.tmp"
    new, old = f"{workshop}/new", f"{workshop}/old"
    try:
        storage.make_folder(workshop)
        storage.copy_access(target, workshop)
        yield new
        if storage.is_s3(target):
            _publish_objects(new, target, within)
        elif within:
            for name in sorted(dict(storage.children(new)), key=SUCCESS.__eq__):
                _swap(f"{new}/{name}", f"{target}/{name}", f"{old}-{name}")
        else:
            storage.copy_access(target, new)
            _swap(new, target, old)
    except BayesmillError as error:
        error.args = (str(error).replace(new, output).replace(workshop, output),)  # the name that the user knows
        raise
    finally:
        if storage.status(workshop) and (storage.status(target) or not storage.status(old)):  # never the only copy
            storage.remove(workshop)


def mark_complete(folder: str) -> None:
    with storage.write_aside(f"{folder}/{SUCCESS}"):
        pass


def _publish_objects(new: str, target: str, within: bool) -> None:
    """S3 renames nothing, so objects are copied one by one. The old `_SUCCESS` goes first, and the new comes last."""
    from bayesmill.corpus.storage import s3

    def copy(url: str) -> None:
        s3.copy(new + url.removeprefix(target), url)

    def urls(names: set[str]) -> list[str]:
        return [f"{target}/{name}" for name in sorted(names)]

    with storage.explained(target, "write"):
        fresh = set(s3.files_below(new))
        entries = {name.partition("/")[0] for name in fresh}
        old = {name for name in s3.files_below(target) if not within or name.partition("/")[0] in entries}
        marks = {name for name in fresh | old if posixpath.basename(name) == SUCCESS}
        steps = (s3.remove, old & marks), (copy, fresh - marks), (s3.remove, old - fresh - marks), (copy, fresh & marks)
        for step, names in steps:
            list(storage.for_each(step, urls(names)))


def _swap(new: str, target: str, old: str) -> None:
    """No system renames a folder over another, so this takes two steps. Between them, both are whole."""
    try:
        if storage.status(target):
            storage.rename(target, old)
        storage.rename(new, target)
    finally:
        if storage.status(old) and not storage.status(target):
            storage.rename(old, target)
