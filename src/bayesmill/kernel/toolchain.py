"""All that decides the machine code of every kernel, found without importing Numba."""

import functools
import hashlib
import importlib.machinery
import importlib.util
import os
from importlib import resources

import llvmlite
import numpy as np
from llvmlite import binding as llvm

from bayesmill.errors import BayesmillError

# The environment variables that change what Numba generates.
CODE_VARIABLES = (
    "NUMBA_CPU_NAME",
    "NUMBA_CPU_FEATURES",
    "NUMBA_BOUNDSCHECK",
    "NUMBA_DEBUGINFO",
    "NUMBA_ENABLE_AVX",
    "NUMBA_LOOP_VECTORIZE",
    "NUMBA_OPT",
    "NUMBA_SLP_VECTORIZE",
)
# As NUMBA_CPU_NAME, this asks for code that every processor of the machine's own architecture runs.
GENERIC_CPU = "generic"
# Kernels rely on Numba's private API, so pyproject.toml allows only the releases that the tests run on.
REQUIREMENTS = ("llvmlite>=0.50,<0.51", "numba>=0.68,<0.69")


@functools.cache
def fingerprint() -> str:
    """Equal in two processes only if each can run the other's machine code, and would have compiled the same."""
    settings = [os.environ.get(name) for name in CODE_VARIABLES]
    is_generic = os.environ.get("NUMBA_CPU_NAME") == GENERIC_CPU
    processor = None if is_generic else (llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten())
    versions = numba_version(), llvmlite.__version__
    object_layout = object.__basicsize__, np.__version__.partition(".")[0]
    files = sorted(resources.files("bayesmill.kernel").iterdir(), key=str)
    source = hashlib.sha256(b"".join(file.read_bytes() for file in files if file.name.endswith(".py")))
    return repr((settings, processor, llvm.get_process_triple(), versions, object_layout, source.hexdigest()))


def numba_version() -> str:
    """Read from Numba's `_version` module alone: `importlib.metadata` is slow to import, and packs hold no metadata."""
    package = importlib.util.find_spec("numba")
    spec = package and importlib.machinery.PathFinder.find_spec("_version", package.submodule_search_locations)
    if not spec or not spec.loader:
        raise unsupported("Numba is missing or incomplete")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return str(module.get_versions()["version"])


def unsupported(problem: str) -> BayesmillError:
    """The error for an installation that kernels cannot be compiled with."""
    requirements = " ".join(f'"{requirement}"' for requirement in REQUIREMENTS)
    return BayesmillError(
        f"bayesmill cannot compile its loops here, because {problem}: "
        f"in CPython, run `pip install --force-reinstall {requirements}`"
    )
