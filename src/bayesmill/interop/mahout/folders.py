"""A step's output folder: what it may replace, with and without -ow."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bayesmill.corpus import storage
from bayesmill.engines.folders import folder_aside
from bayesmill.errors import BayesmillError
from bayesmill.interop.paths import is_folder, plain_path


@contextmanager
def output_folder(path: str, overwrite: bool, claims: tuple[str, ...], inputs: Iterable[str]) -> Iterator[str]:
    """Give a hidden folder to fill, whose contents appear at `path` if the block succeeds.

    Without `overwrite`, nothing there may start with one of `claims`. With it, all is replaced, so it must hold
    neither the `inputs` nor the working folder.
    """
    path = plain_path(path).rstrip("/") or "/"
    if storage.status(path) and not is_folder(path):
        raise BayesmillError(f"cannot write the folder {path}: a file has that name")
    old = names_in(path)
    if overwrite:
        storage.protect_inputs(path, [*map(plain_path, inputs), "."])
    elif taken := [name for name in old if name.startswith(claims)]:
        raise BayesmillError(f"{path} already holds {taken[0]}: add -ow to replace the folder, or name another")

    stays = is_folder(path) and not (overwrite and _can_move(path))
    with folder_aside(path, within=stays) as aside:
        storage.make_folder(aside)
        yield aside
        outdated = {*old} - {*names_in(aside)} if stays and overwrite else ()
    for name in outdated:
        storage.remove(f"{path}/{name}")


def names_in(folder: str) -> list[str]:
    """None, if it does not exist."""
    return [name for name, _ in storage.children(folder)] if is_folder(folder) else []


def _can_move(folder: str) -> bool:
    place = Path(folder).resolve()
    return storage.is_remote(folder) or (not os.path.ismount(place) and os.access(place.parent, os.W_OK))
