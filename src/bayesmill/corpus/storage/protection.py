"""What an output must not replace."""

import os
import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from bayesmill.corpus.storage.files import explained, open_file, status
from bayesmill.corpus.storage.urls import check_scheme, is_remote, is_s3, split_url
from bayesmill.errors import BayesmillError

_OPENING_BYTES = 4096
_PLACEHOLDER = re.compile(rb"[\w ]{0,64}\s*")  # no room for a record: nothing, or a few words and no delimiter


def protect_other_files(output: str, kind: str, opening: bytes) -> None:
    """Refuse to replace a file with one of another `kind`, which is known by a pattern for its `opening`.

    In `train -o *.tsv` the first corpus file is the output, so it is no input that `protect_inputs` could know.
    """
    existing = status(output)
    if existing is None or not existing.size or output.startswith(("/dev/stdout", "/dev/fd/")):
        return
    with explained(output), open_file(output) as file:
        start = file.read(_OPENING_BYTES)
    if not (re.match(opening, start, re.DOTALL) or _PLACEHOLDER.fullmatch(start)):
        raise BayesmillError(f"{output} is not {kind}, and would be lost: name another output, or delete it first")


def protect_inputs(output: str | None, inputs: Iterable[str]) -> None:
    """Refuse an output that would replace one of the inputs, under whatever name, or a folder that holds one."""
    if output is None:
        return
    check_scheme(output := os.fspath(output))
    existing = status(output)
    if existing is None or (existing.size is None and not existing.is_folder):  # nothing, or a device
        return
    target = _identity(output)
    for path in map(os.fspath, inputs):
        holders = _folders_above(path) if existing.is_folder else ()
        if is_remote(path) == is_remote(output) and target in map(_identity, (path, *holders)):
            relation = "holds" if existing.is_folder else "is also"
            raise BayesmillError(f"{output} {relation} an input, which would be lost: name another output")


def _identity(path: str) -> object:
    if is_remote(path):  # a cluster goes by several names, so there only the path counts
        file_system, inner = split_url(path)
        return file_system.partition("://")[2] if is_s3(path) else None, posixpath.normpath(inner)
    with suppress(OSError):
        found = os.fstat(0) if path == "-" else Path(path).stat()
        return found.st_dev, found.st_ino
    return None


def _folders_above(path: str) -> list[str]:
    if is_remote(path):
        file_system, inner = split_url(path)
        return [f"{file_system}{folder}" for folder in PurePosixPath(inner).parents]
    return [] if path == "-" else [str(folder) for folder in Path(path).resolve().parents]
