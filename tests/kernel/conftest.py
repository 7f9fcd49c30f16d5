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
SCRIPT = "import bayesmill.caller as c, bayesmill.progress as p; p.show_progress(); print(c.times(2), c.times(0.5))"


class Install:
    """A copy of the package, with a kernel whose helper is in another file."""

    def __init__(self, root):
        self.root, self.package, self.home = root, root / "bayesmill", root / "home"
        self.cache = self.package / "kernel/__pycache__"
        shutil.copytree(Path(bayesmill.__file__).parent, self.package, ignore=shutil.ignore_patterns("__pycache__"))
        (self.package / "caller.py").write_text(CALLER)
        self.set_factor(3)

    def set_factor(self, factor):
        helper = f"from bayesmill.kernel import inline\n\n@inline\ndef factor():\n    return {factor}\n"
        (self.package / "helper.py").write_text(helper)

    def run(self, before="", after="", **variables):
        """Call the kernel in a new process, between two scripts. Gives stdout and stderr."""
        environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
        environment |= {"PYTHONPATH": os.pathsep.join([str(self.root), *sys.path]), "XDG_CACHE_HOME": str(self.home)}
        command = [sys.executable, "-B", "-P", "-c", f"{before}\n{SCRIPT}\n{after}"]
        result = subprocess.run(command, env=environment | variables, capture_output=True, text=True)
        return result.stdout, result.stderr


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path)
