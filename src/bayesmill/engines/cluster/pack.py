"""Archives that give a bare node all that a task needs: one of Python and its packages, one of our code."""

import functools
import hashlib
import importlib.metadata
import importlib.util
import io
import marshal
import os
import platform
import re
import subprocess
import sys
import sysconfig
import tarfile
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import bayesmill
from bayesmill.corpus.storage import write_aside
from bayesmill.errors import BayesmillError
from bayesmill.kernel import cache
from bayesmill.kernel.toolchain import REQUIREMENTS

# Each pack is unpacked under its name in a task's folder.
PYTHON, CODE = "bayesmill-python", "bayesmill-code"
INTERPRETER = f"./{PYTHON}/bin/python"

_TASK_DISTRIBUTIONS = ("numba", "numpy", "pyarrow", "python-calamine", "hdfs-native", "psutil", "rjieba")
_UNUSED_FOLDERS = {"__pycache__", "test", "tests", "include", "site-packages", "dist-packages"}
_UNUSED_SUFFIXES = {".a", ".c", ".cc", ".h", ".pxd", ".pxi", ".pyi", ".pyx"}
_UNUSED_IN_STDLIB = re.compile(r"idlelib|tkinter|turtledemo|ensurepip|lib2to3|config-.*|_tkinter.*|_test.*|nis\..*")
_GLIBC = re.compile(r"ld-linux.*|lib(c|m|mvec|dl|rt|util|pthread|resolv)\.so.*")  # must be the node's own
_UNCHECKED_BYTECODE = importlib.util.MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)  # see PEP 552


@dataclass(frozen=True)
class Pack:
    """Files that travel to the nodes as one archive.

    Args:
        name: The folder that a task finds them in.
        files: The local files, by their places in the archive.
        keeps_source: Whether Python source goes beside its bytecode. A node takes time over each file that it unpacks.
    """

    name: str
    files: Mapping[str, Path]
    keeps_source: bool = True

    @functools.cached_property
    def file_name(self) -> str:
        """Equal content gives an equal name, wherever and whenever it was installed."""
        places = sorted(self.files)
        with ThreadPoolExecutor(4) as pool:
            digests = list(pool.map(_digest, [self.files[place] for place in places]))
        return f"{self.name}-{cache.digest((sys.implementation.cache_tag, places, digests))}.tar.gz"

    def archive(self, folder: Path) -> Path:
        """The archive in `folder`, which is built unless it is there."""
        path = folder / self.file_name
        cache.mark_used(path)
        if not path.exists():
            folder.mkdir(parents=True, exist_ok=True)
            cache.prune(folder, f"{self.name}-{cache.DIGEST_PATTERN}.tar.gz")
            with (
                write_aside(path) as file,
                tarfile.open(fileobj=file, mode="w:gz", compresslevel=1) as archive,
            ):
                for place, source in sorted({**_linked_libraries(self.files.values()), **self.files}.items()):
                    _add(archive, place, source, self.keeps_source)
        return path


def python_pack() -> Pack:
    """This interpreter, its standard library, and the packages that tasks import."""
    if sys.platform != "linux":
        raise BayesmillError(
            f"this Python is built for {sys.platform}, so the cluster's Linux nodes cannot run a pack of it: "
            "submit from Linux, or name a Python that is on every node with --cluster-python"
        )
    stdlib = Path(sysconfig.get_path("stdlib"))
    files = {"bin/python": Path(sys.executable).resolve()}
    files |= {f"{sys.platlibdir}/{stdlib.name}/{path.relative_to(stdlib)}": path for path in _tree(stdlib)}
    for distribution in _with_requirements(_TASK_DISTRIBUTIONS):
        if distribution.files is None:
            raise BayesmillError(
                f"{distribution.name} does not list its files, so it cannot be packed: "
                "install it with pip, or name a Python that is on every node with --cluster-python"
            )
        for file in distribution.files:
            # Records of the installation name this machine's paths, and scripts lie outside the folder.
            if file.parts[0].endswith((".dist-info", "..")) or file.suffix in _UNUSED_SUFFIXES:
                continue
            if _UNUSED_FOLDERS.isdisjoint(file.parts):
                files[f"packages/{file}"] = Path(str(file.locate()))
    return Pack(PYTHON, files, keeps_source=False)


def code_pack(kernels: Iterable[Path]) -> Pack:
    """This package, and the given entries of the kernel cache."""
    package = Path(bayesmill.__file__).parent
    if not package.is_dir():
        raise BayesmillError("bayesmill was imported from a zip, and a cluster engine needs it installed: use pip")
    files = {f"bayesmill/{path.relative_to(package).as_posix()}": path for path in _tree(package)}
    return Pack(CODE, files | {f"kernels/{path.name}": path for path in kernels})


def pack_environment(with_python: bool, code: str = CODE) -> dict[str, str]:
    """The variables that lead a task to the packs in its folder.

    Args:
        with_python: Whether the task runs the packed Python.
        code: The folder that the code pack is unpacked in.
    """
    environment = {"PYTHONPATH": code, "NUMBA_CACHE_DIR": f"{code}/kernels", "TMPDIR": "."}
    if with_python:
        environment |= {"PYTHONPATH": f"{code}:{PYTHON}/packages", "LD_LIBRARY_PATH": f"{PYTHON}/lib"}
    return environment


def cannot_run_python(cluster_python: str | None, needed: str = "Python 3.11 or later") -> str:
    """The message for a task that did not start, given the value of --cluster-python."""
    if cluster_python:
        return (
            f"a node could not run tasks with {cluster_python}: check that --cluster-python names {needed} "
            f"on every node, with {', '.join(REQUIREMENTS)}, pyarrow, psutil and hdfs-native installed."
        )
    return (
        f"a node could not run the packed Python, which needs {platform.machine()} Linux with "
        f"{' '.join(platform.libc_ver())} or later: submit from a machine like the nodes, or name a Python that is on "
        "every node with --cluster-python."
    )


def _tree(root: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not (name in _UNUSED_FOLDERS or _UNUSED_IN_STDLIB.fullmatch(name))]
        paths = (Path(folder, name) for name in names if not _UNUSED_IN_STDLIB.fullmatch(name))
        yield from filter(Path.is_file, paths)


def _with_requirements(names: Iterable[str]) -> list[importlib.metadata.Distribution]:
    """Those of these distributions that are installed, and all that they require."""
    found, pending = {}, list(names)
    while pending:
        for distribution in list(importlib.metadata.distributions(name=pending.pop()))[:1]:
            if distribution.name not in found:
                found[distribution.name] = distribution
                required = (line for line in distribution.requires or () if "extra" not in line.partition(";")[2])
                pending += [re.split(r"[^\w.-]", line)[0] for line in required]
    return list(found.values())


def _linked_libraries(files: Iterable[Path]) -> dict[str, Path]:
    """The system's shared libraries that these files load, such as libpython and libffi: a node may lack them."""
    packed = {path.resolve() for path in files}
    binaries = [path for path in packed if ".so" in path.suffixes or path == Path(sys.executable).resolve()]
    if not binaries:
        return {}
    listing = subprocess.run(["ldd", *binaries], capture_output=True, text=True, check=False).stdout
    libraries = re.findall(r"^\t(\S+) => (/.*) \(0x", listing, re.MULTILINE)
    return {
        f"lib/{name}": Path(path)
        for name, path in libraries
        if not _GLIBC.fullmatch(Path(name).name) and Path(path).resolve() not in packed
    }


def _add(archive: tarfile.TarFile, place: str, source: Path, keeps_source: bool) -> None:
    content = source.read_bytes()
    members = {place: content}
    if place.endswith(".py"):
        # A task cannot write to the pack, so without bytecode each one would compile Numba's source again.
        path = PurePosixPath(place)
        bytecode = _UNCHECKED_BYTECODE + marshal.dumps(compile(content, place, "exec", dont_inherit=True))
        if keeps_source:
            members[f"{path.parent}/__pycache__/{path.stem}.{sys.implementation.cache_tag}.pyc"] = bytecode
        else:
            members = {f"{place}c": bytecode}
    for name, data in members.items():
        entry = tarfile.TarInfo(name)
        entry.size, entry.mode = len(data), 0o755
        archive.addfile(entry, io.BytesIO(data))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
