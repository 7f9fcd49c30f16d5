"""Keeps kernels' machine code on disk, and links it into the process.

There is one file for each kernel, argument types, processor and source text, so processes never edit each other's.
"""

import contextlib
import functools
import hashlib
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite
from llvmlite import binding as llvm

from bayesmill.progress import note

# The entries that this process has needed. A cluster task reports them, so that later tasks can be sent them.
used_entries: set[str] = set()

_HERE = Path(__file__).parent
_linkers: list[Any] = []  # each owns the memory of one kernel


class MachineCode(NamedTuple):
    symbol: str
    result_format: str  # for `struct`
    object_file: bytes


def cache_folders() -> Iterator[Path]:
    """Entries are read from any of these, and written to the first that allows it."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen)
    else:
        yield _HERE / "__pycache__"
        yield user_cache()


def user_cache() -> Path:
    from numba.misc.appdirs import user_cache_dir

    return Path(user_cache_dir("bayesmill", appauthor=False))


def entry_name(function: Callable[..., Any], argument_types: object) -> str:
    identity = repr((_toolchain(), function.__qualname__, argument_types, _source_stamp(function.__module__)))
    return f"{function.__name__}-{hashlib.sha256(identity.encode()).hexdigest()[:24]}.kernel"


def read(name: str) -> MachineCode | None:
    used_entries.add(name)
    for folder in cache_folders():
        with contextlib.suppress(OSError):
            stored = (folder / name).read_bytes()
            if stored[:8] == _checksum(stored[8:]):
                symbol, result_format, object_file = stored[8:].split(b"\n", 2)
                return MachineCode(symbol.decode(), result_format.decode(), object_file)
    return None


def write(name: str, code: MachineCode) -> None:
    content = f"{code.symbol}\n{code.result_format}\n".encode() + code.object_file
    for folder in cache_folders():
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            aside = folder / f"{name}.{os.getpid()}"
            aside.write_bytes(_checksum(content) + content)
            aside.replace(folder / name)
            return


def link(code: MachineCode) -> int:
    """The address of the code's function. Each gets a linker of its own, since other processes chose its symbols."""
    machine = _target().create_target_machine(opt=0, jit=True)
    _linkers.append(linker := llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine))
    linker.add_object_file(llvm.ObjectFileRef.from_data(code.object_file))
    return int(linker.get_function_address(code.symbol))


@functools.cache
def announce_compilation() -> None:
    note("Compiling for this machine; this happens once.")


def _checksum(content: bytes) -> bytes:
    return b"%08x" % zlib.crc32(content)


@functools.cache
def _target() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_triple(llvm.get_process_triple())


@functools.cache
def _toolchain() -> str:
    """All that decides the code of any kernel: the processor, LLVM, Python's object layout, and this package."""
    chosen = [os.environ.get(f"NUMBA_{name}") for name in ("CPU_NAME", "CPU_FEATURES", "BOUNDSCHECK")]
    host = None if all(chosen[:2]) else (llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten())
    source = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(_HERE.glob("*.py")))).hexdigest()
    return repr((chosen, host, llvm.get_process_triple(), llvmlite.__version__, object.__basicsize__, source))


@functools.cache
def _source_stamp(module_name: str) -> str:
    """A digest of all that a module's kernels can freeze: its text, and what it imports from compiled modules."""
    digest, pending, seen = hashlib.sha256(), [module_name], {module_name}
    while pending:
        own_digest, imported = _read_module(pending.pop())
        digest.update(own_digest)
        pending += [name for name in imported if name not in seen]
        seen.update(imported)
    return digest.hexdigest()


@functools.cache
def _read_module(module_name: str) -> tuple[bytes, list[str]]:
    """A digest of its text and constants, and the compiled modules that it imports from."""
    module, imported = sys.modules[module_name], set()
    digest = hashlib.sha256(Path(str(module.__file__)).read_bytes())
    for name, value in sorted(vars(module).items()):
        if name.isupper() and isinstance(value, int | float):
            digest.update(f"{name}={value}".encode())
        source = getattr(value, "__module__", None) if callable(value) else None
        if source and source.startswith("bayesmill.") and _is_compiled(source):
            imported.add(source)
    return digest.digest(), sorted(imported)


def _is_compiled(module_name: str) -> bool:
    return not {"kernel", "inline", "NamedTuple"}.isdisjoint(vars(sys.modules[module_name]))
