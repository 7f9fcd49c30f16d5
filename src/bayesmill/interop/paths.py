"""Paths as Hadoop's users write them: with a scheme or a glob, and naming a folder of parts."""

import re
from pathlib import Path

from bayesmill.corpus import storage
from bayesmill.errors import BayesmillError

HIDDEN = ("_", ".")


def plain_path(path: str) -> str:
    """Without the file: scheme, by which Hadoop's users name the local disk, or the slash before a Windows drive."""
    return re.sub("^file:(//)?(/(?=[A-Za-z]:))?", "", path)


def name_of(path: str) -> str:
    return Path(path).name


def is_folder(path: str) -> bool:
    return bool((found := storage.status(path)) and found.is_folder)


def place_in(folder: str, path: str) -> str | None:
    """The way from a folder down to a path: "." to itself, and None to what lies outside. Neither need exist."""
    (outer_store, outer), (inner_store, inner) = map(_located, (folder, path))
    if outer_store == inner_store and inner.resolve().is_relative_to(outer.resolve()):
        return inner.resolve().relative_to(outer.resolve()).as_posix()
    return None


def _located(path: str) -> tuple[str, Path]:
    if storage.is_s3(path):
        return "s3", Path("/", path.partition("://")[2])
    return ("hdfs", Path(storage.split_url(path)[1])) if storage.is_remote(path) else ("local", Path(plain_path(path)))


def parts_of(path: str) -> list[str]:
    """The files that a path or a glob names, but for those that Hadoop hides."""
    path, parts = plain_path(path), []
    for match in [path] if storage.status(path) else storage.matches(path):
        if is_folder(match):
            for name, is_nested in storage.children(match):
                if is_nested and not name.startswith(HIDDEN):
                    raise BayesmillError(f"{match} holds the folder {name}: name a folder that holds only files")
                parts.append(f"{match.rstrip('/')}/{name}")
        elif match == path:
            return [path]
        else:
            parts.append(match)
    if parts := [part for part in parts if not name_of(part).startswith(HIDDEN)]:
        return parts
    raise no_files_at(path)


def no_files_at(path: str) -> BayesmillError:
    return BayesmillError(f"there are no files at {path}: check the path, and start it with hdfs:// if it is on HDFS")
