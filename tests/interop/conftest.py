"""Ways to run the commands in this process, and to read and write Mahout's files. tests/cluster/mahout shares them."""

import contextlib
import io
import itertools
from pathlib import Path

import numpy as np
import pytest

from bayesmill.cli.app import run
from bayesmill.corpus.records.batch import Strings, Vectors
from bayesmill.corpus.sequence_files.writables import TEXT, Writables
from bayesmill.interop.mahout.records import read_records, write_table
from bayesmill.interop.mahout.vectors import VECTOR, read_vectors, sparse_vectors
from bayesmill.interop.paths import parts_of


class Files:
    @staticmethod
    def read(path):
        """(key, value) pairs; a vector is a dict of its non-zero entries, and a StringTuple its raw bytes."""
        pairs = []
        for keys, values, _ in read_records(parts_of(str(path))):
            pairs += zip(_python_values(keys), _python_values(values), strict=True)
        return pairs

    @staticmethod
    def write_vectors(path, keys, rows):
        rows = np.array(rows, float)
        where, columns = np.nonzero(rows)
        vectors = Vectors(np.searchsorted(where, np.arange(len(rows) + 1)), columns, rows[where, columns])
        write_table(str(path), Writables.of_texts(Strings.of(keys)), sparse_vectors(vectors, rows.shape[1]), "NONE")

    @staticmethod
    def write_texts(path, pairs):
        columns = (Writables.of_texts(Strings.of(column)) for column in zip(*pairs, strict=True))
        write_table(str(path), *columns, "NONE")

    @staticmethod
    def write_tree(root, documents):
        for name, content in documents.items():
            path = Path(root, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    @classmethod
    def scores(cls, path):
        """testnb's output as a matrix."""
        rows = [scores for _, scores in cls.read(path)]
        width = 1 + max(max(row, default=0) for row in rows)
        return np.array([[row.get(column, 0) for column in range(width)] for row in rows])


def _python_values(column):
    if column.java_class == TEXT:
        return column.texts().tolist()
    if column.java_class == VECTOR:
        starts, columns, values = (array.tolist() for array in read_vectors(column).vectors)
        return [dict(zip(columns[a:b], values[a:b], strict=True)) for a, b in itertools.pairwise(starts)]
    if column.java_class.endswith("StringTuple"):
        return [column.raw.data[a:b].tobytes() for a, b in zip(column.raw.starts, column.raw.ends, strict=True)]
    return column.numbers(column.java_class).tolist()


@pytest.fixture(scope="session")
def files():
    return Files


@pytest.fixture(scope="session")
def bayesmill():
    """Runs a command line, whose words are separated by spaces. Gives its output, or its message if it is to fail."""

    def call(line, fails=False):
        output, messages = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(output), contextlib.redirect_stderr(messages):
            status = run(line.split())
        assert status == (2 if fails else 0), messages.getvalue()
        return (messages if fails else output).getvalue()

    return call


@pytest.fixture
def here(tmp_path, monkeypatch):
    """Works in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
