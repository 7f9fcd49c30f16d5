"""Keeps kernels' machine code on disk.

There is one file for each kernel, signature, toolchain and source text, so processes never edit each other's. A file
is read whole and can always be compiled again, so removing one harms no process.
"""

import contextlib
import functools
import hashlib
import os
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from bayesmill.errors import BayesmillError
from bayesmill.kernel.frame import MachineCode, Signature
from bayesmill.kernel.toolchain import fingerprint

# The entries that this process has needed. A cluster task reports them, so that later tasks can be sent them.
used_entries: set[str] = set()

KEPT_DAYS = 30  # since a file's last use
_DAY = 24 * 60 * 60
_DIGEST_DIGITS = 24
DIGEST_PATTERN = "[0-9a-f]" * _DIGEST_DIGITS  # for `glob`


def cache_folders() -> Iterator[Path]:
    """Entries are read from any of these, and written to the first that allows it."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen)
    else:
        yield Path(__file__).with_name("__pycache__")
        with contextlib.suppress(BayesmillError):
            yield user_cache()


def user_cache() -> Path:
    """This user's folder for bayesmill's caches, which may not exist yet."""
    from platformdirs import user_cache_path

    try:
        return user_cache_path("bayesmill", appauthor=False)
    except RuntimeError:
        raise BayesmillError("this user has no home folder to keep a cache in: set HOME") from None


def digest(identity: object) -> str:
    """The part of a cached file's name that stands for what it was made from."""
    return hashlib.sha256(repr(identity).encode()).hexdigest()[:_DIGEST_DIGITS]


def entry_name(function: Callable[..., Any], signature: Signature) -> str:
    """The name of the file that holds `function` compiled for `signature`."""
    source = _source_digests(function.__module__)
    identity = fingerprint(), function.__qualname__, signature, list(_field_names(signature)), source
    return f"{function.__name__}-{digest(identity)}.kernel"


def read(name: str) -> MachineCode | None:
    """The entry with this name, unless it is missing or damaged."""
    used_entries.add(name)
    for entry in _places(name):
        with contextlib.suppress(OSError):
            stored = entry.read_bytes()
            if stored[:8] == _checksum(content := stored[8:]) and content:
                if isinstance(entry, Path):
                    mark_used(entry)
                symbol, result_format, object_file = content.split(b"\n", 2)
                return MachineCode(symbol.decode(), result_format.decode(), object_file)
    return None


def write(name: str, code: MachineCode) -> None:
    """Store an entry, if any of the folders can be written."""
    content = f"{code.symbol}\n{code.result_format}\n".encode() + code.object_file
    for folder in cache_folders():
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            prune(folder, f"*-{DIGEST_PATTERN}.kernel*")
            aside = folder / f"{name}.{os.urandom(8).hex()}"  # containers that share a folder may share a process id
            aside.write_bytes(_checksum(content) + content)
            aside.replace(folder / name)
            return


def mark_used(path: Path) -> None:
    """Keep a file from being pruned. Many file systems do not record reads, so it is touched, at most once a day."""
    with contextlib.suppress(OSError):
        if path.stat().st_mtime < time.time() - _DAY:
            os.utime(path)


@functools.cache
def prune(folder: Path, pattern: str) -> None:
    """Remove the files that match `pattern` and have not been used for KEPT_DAYS. A process does this once.

    Age is the only test, because other versions, installations and processors may share the folder.
    """
    oldest = time.time() - KEPT_DAYS * _DAY
    for path in folder.glob(pattern):
        with contextlib.suppress(OSError):
            status = path.stat()
            if max(status.st_mtime, status.st_atime) < oldest:  # other users can read a file, but not touch it
                path.unlink()


def _places(name: str) -> Iterator[Traversable]:
    """Where an entry may be. A package that is imported from a zip brings its own along."""
    yield from (folder / name for folder in cache_folders())
    if not isinstance(package := resources.files("bayesmill.kernel"), Path):
        yield package / "__pycache__" / name


def _checksum(content: bytes) -> bytes:
    return b"%08x" % zlib.crc32(content)


def _field_names(signature: Signature) -> Iterator[tuple[str, ...]]:
    for described in signature:
        match described:
            case (kind, fields):
                yield getattr(kind, "_fields", ())
                yield from _field_names(fields)


@functools.cache
def _source_digests(module_name: str) -> list[bytes]:
    """Digests of all that a module's kernels can freeze: the module, and the compiled modules that it imports."""
    digests, pending, seen = [], [module_name], {module_name}
    while pending:
        own_digest, imported = _read_module(pending.pop())
        digests.append(own_digest)
        pending += [name for name in imported if name not in seen]
        seen.update(imported)
    return digests


@functools.cache
def _read_module(module_name: str) -> tuple[bytes, list[str]]:
    """A digest of its text and constants, and the compiled modules that it imports, or imports from."""
    module, imported = sys.modules[module_name], set()
    loader: Any = module.__loader__  # which also reads from a zip
    content = hashlib.sha256(loader.get_data(module.__file__))
    for name, value in sorted(vars(module).items()):
        if name.isupper() and isinstance(value, int | float | np.number):
            content.update(f"{name}={value!r}".encode())
        elif isinstance(value, ModuleType):
            imported.add(value.__name__)
        elif callable(value):
            imported.add(str(getattr(value, "__module__", None)))
    return content.digest(), sorted(filter(_is_compiled, imported))


def _is_compiled(module_name: str) -> bool:
    if not module_name.startswith("bayesmill."):
        return False
    names = vars(sys.modules[module_name])
    # A package only exports, and its names depend on which of its modules have been imported so far.
    return "__path__" not in names and not {"kernel", "inline", "NamedTuple"}.isdisjoint(names)
