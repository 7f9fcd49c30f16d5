import tomllib
from pathlib import Path

import numba
import pytest

from bayesmill.kernel.toolchain import REQUIREMENTS, numba_version

ROOT = Path(__file__).parents[2]


def test_numbas_version_is_found():
    assert numba_version() == numba.__version__


@pytest.mark.parametrize("requirement", REQUIREMENTS)
def test_installs_are_bound_to_the_tested_release(requirement):
    assert requirement in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    name = requirement.partition(">=")[0]
    (pin,) = (line for line in (ROOT / "constraints.txt").read_text().splitlines() if line.startswith(f"{name}=="))
    major, minor = map(int, pin.partition("==")[2].split(".")[:2])
    assert requirement == f"{name}>={major}.{minor},<{major}.{minor + 1}"


@pytest.mark.parametrize(("name", "value"), [("DISABLE_JIT", 1), ("OPT", 0)])
def test_settings_for_debugging_other_code_leave_kernels_working_and_stay_in_force(install, name, value):
    check = f"import numba; assert numba.config.{name} == {value}"
    assert install.run(after=check, **{f"NUMBA_{name}": str(value)})[1].count("\n") == 1  # only the notice
    assert install.run(**{f"NUMBA_{name}": str(value)}) == ("6 1.5\n", "")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("import numba.np.arrayobj as a; del a.populate_array", "ImportError"),
        ("import bayesmill.kernel.frame as f; f.DATA += 1", "not laid out as expected"),
        ("import bayesmill.kernel.frame as f; f.SHAPE, f.STRIDES = f.STRIDES, f.SHAPE", "not laid out as expected"),
        ("import bayesmill.kernel.frame as f; f.WRITEABLE = 0x100", "not laid out as expected"),
        ("import bayesmill.kernel.compiler as c; c._ENTRY_POINT_TYPE = 'i32 (ptr, i64)'", "calling convention is"),
        ("import bayesmill.kernel.compiler as c; c._DATA_PARAMETER = 1", "read-only array went unnoticed"),
    ],
)
def test_a_wrong_assumption_gives_a_clear_error_and_caches_nothing(install, change, cause):
    stdout, stderr = install.run(before=change)
    error = stderr.splitlines()[-1]
    assert error.startswith("bayesmill.errors.BayesmillError: bayesmill cannot compile")
    assert cause in error
    assert all(requirement in error for requirement in REQUIREMENTS)
    assert (stdout, list(install.cache.glob("*"))) == ("", [])
