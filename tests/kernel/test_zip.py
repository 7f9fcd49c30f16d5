"""Spark's --py-files imports the package from a zip."""

import shutil

READ_DATA = """
from bayesmill.corpus.records.batch import Strings
from bayesmill.text import characters, jieba, lucene, variants

assert ".zip" in jieba.__file__
jieba._WORTH_A_PROCESS = 0
print(len(characters.characters().quick), len(variants.script_pairs()) > 0, len(lucene._grammar(False).characters))
print(jieba.cut(Strings.of(["央行发布报告"]), (), 2, "", False).tolist())
"""


def zipped(install):
    """Replace the folder by a zip, and give the code that puts it on the path."""
    archive = shutil.make_archive(install.root / "package", "zip", install.root, "bayesmill")
    shutil.rmtree(install.package)
    return f"import sys; sys.path.insert(0, {archive!r})"


def test_kernels_are_compiled_from_a_zip_once(install):
    before = zipped(install)
    assert install.run(before) == ("6 1.5\n", "Compiling for this machine; this happens once.\n")
    assert install.run(before) == ("6 1.5\n", "")


def test_a_zip_brings_its_kernels_and_data_files(install):
    expected, _ = install.run(after=READ_DATA.replace('assert ".zip" in', "assert"))
    assert expected.endswith("['央行 发布 报告']\n")
    assert install.run(zipped(install), READ_DATA) == (expected, "")
