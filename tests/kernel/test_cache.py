import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import bayesmill

CALLER = """
from bayesmill.helper import factor
from bayesmill.kernel import kernel

@kernel
def times(number):
    return number * factor()
"""
HELPER = "from bayesmill.kernel import inline\n\n@inline\ndef factor():\n    return {}\n"
SCRIPT = "import bayesmill.caller as c, bayesmill.progress as p; p.show_progress(); print(c.times(2), c.times(0.5))"
NOTICE = "Compiling for this machine; this happens once.\n"


@pytest.fixture
def install(tmp_path):
    """A copy of the package, with a kernel whose helper is in another file."""
    package = tmp_path / "bayesmill"
    shutil.copytree(Path(bayesmill.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "caller.py").write_text(CALLER)
    (package / "helper.py").write_text(HELPER.format(3))
    return package


def run(install):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {"PYTHONPATH": str(install.parent), "XDG_CACHE_HOME": str(install.parent / "home")}
    result = subprocess.run([sys.executable, "-B", "-c", SCRIPT], env=environment, capture_output=True, text=True)
    return result.stdout, result.stderr


def test_kernels_compile_once_and_again_when_a_helper_changes(install):
    assert run(install) == ("6 1.5\n", NOTICE)
    assert run(install) == ("6 1.5\n", "")
    (install / "helper.py").write_text(HELPER.format(5))
    assert run(install) == ("10 2.5\n", NOTICE)


def test_a_damaged_entry_is_compiled_again(install):
    run(install)
    for entry in install.glob("kernel/__pycache__/*.kernel"):
        entry.write_bytes(entry.read_bytes()[:-100])
    assert run(install) == ("6 1.5\n", NOTICE)


def test_an_install_that_cannot_be_written_still_runs(install):
    # A file in a folder's place stops even root, which permissions would not.
    (install / "kernel/__pycache__").touch()
    assert run(install) == ("6 1.5\n", NOTICE)
    assert run(install) == ("6 1.5\n", "")
    shutil.rmtree(install.parent / "home")
    (install.parent / "home").touch()
    assert run(install) == ("6 1.5\n", NOTICE)
