import os
import shutil
import time

import pytest

from bayesmill.kernel.cache import KEPT_DAYS

NOTICE = "Compiling for this machine; this happens once.\n"
COMPILED, LOADED = ("6 1.5\n", NOTICE), ("6 1.5\n", "")
WITHOUT_NUMBA = "import sys; assert 'numba' not in sys.modules"
DAY = 24 * 60 * 60


def age(path, read, written):
    os.utime(path, (time.time() - read * DAY, time.time() - written * DAY))


def test_kernels_compile_once_and_again_when_a_helper_changes(install):
    assert install.run() == COMPILED
    assert install.run(after=WITHOUT_NUMBA) == LOADED
    install.set_factor(5)
    assert install.run() == ("10 2.5\n", NOTICE)


@pytest.mark.parametrize(
    ("imported", "expression", "changed", "source"),
    [
        ("from bayesmill.other import FACTOR", "FACTOR", "other.py", "import numpy\nFACTOR = numpy.int8({})"),
        ("from bayesmill import helper", "helper.factor()", "helper.py", None),
    ],
)
def test_the_key_covers_imported_constants_and_modules(install, imported, expression, changed, source):
    caller = f"{imported}\nfrom bayesmill.kernel import kernel\n@kernel\ndef times(n):\n    return n * {expression}"
    (install.package / "caller.py").write_text(caller)
    for factor in 3, 5:
        if source:
            (install.package / changed).write_text(source.format(factor))
        else:
            install.set_factor(factor)
        assert install.run() == (f"{2 * factor} {factor / 2}\n", NOTICE)


def test_the_key_covers_the_versions_and_settings_of_the_compiler(install):
    assert install.run() == COMPILED
    assert install.run(before="import llvmlite; llvmlite.__version__ += '+1'") == COMPILED
    assert install.run(NUMBA_CPU_NAME="generic") == COMPILED
    assert install.run(NUMBA_NUM_THREADS="1") == LOADED

    # A Numba that has nothing but another version number is imported, and so fails, only if the key has changed.
    (install.root / "numba").mkdir()
    (install.root / "numba/__init__.py").touch()
    (install.root / "numba/_version.py").write_text("def get_versions():\n    return {'version': '9.9'}")
    assert "a test of Numba 9.9 failed" in install.run()[1]


@pytest.mark.parametrize("kept", [-100, 8, 0])
def test_a_damaged_entry_is_compiled_again(install, kept):
    install.run()
    for entry in install.cache.glob("*.kernel"):
        entry.write_bytes(entry.read_bytes()[:kept])
    assert install.run() == COMPILED


@pytest.mark.linux
def test_an_install_that_cannot_be_written_uses_the_users_cache_without_numba(install):
    install.cache.touch()  # a file in a folder's place stops even root, which permissions would not
    assert install.run() == COMPILED
    assert install.run(after=WITHOUT_NUMBA) == LOADED
    shutil.rmtree(install.home)
    install.home.touch()
    assert install.run() == COMPILED


@pytest.mark.linux
def test_a_user_with_no_home_compiles_each_time(install, monkeypatch):
    install.cache.touch()
    monkeypatch.delenv("HOME", raising=False)
    monkeypatch.chdir(install.root)
    unknown_user = "import os; os.getuid = lambda: 54321"
    assert install.run(before=unknown_user, XDG_CACHE_HOME="") == COMPILED
    assert list(install.root.iterdir()) == [install.package]


def test_compiling_prunes_only_our_entries_that_nobody_has_used_for_long(install):
    old, entry = KEPT_DAYS + 1, f"scan-{'0' * 24}.kernel"
    removed = {entry: (old, old), f"{entry}.1234": (old, old)}
    kept = {
        f"of_another_version_{entry}": (old, KEPT_DAYS - 1),
        f"read_by_another_user_{entry}": (1, old),
        f"{entry}.5678": (0, 0),  # still being written
        "scan-1.py311.nbi": (old, old),  # Numba's own
        "linux-6.kernel": (old, old),
    }
    install.cache.mkdir()
    for name, days in (removed | kept).items():
        (install.cache / name).touch()
        age(install.cache / name, *days)
    assert install.run() == COMPILED
    assert {path.name for path in install.cache.iterdir() if not path.name.startswith("times-")} == set(kept)


def test_using_an_entry_renews_it(install):
    install.run()
    entries = list(install.cache.glob("*.kernel"))
    for entry in entries:
        age(entry, KEPT_DAYS + 1, KEPT_DAYS + 1)
    assert install.run() == LOADED
    assert [entry.stat().st_mtime > time.time() - DAY for entry in entries] == [True, True]


def test_a_running_process_outlives_its_entries(install):
    install.run()
    again = f"import shutil; shutil.rmtree({str(install.cache)!r}); print(c.times(4), c.times(True))"
    assert install.run(after=again) == ("6 1.5\n12 3\n", NOTICE)
