"""Vectors and model files: against a writer made of `struct`, and damaged."""

import contextlib
import itertools
import struct
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bayesmill.corpus.records.batch import Strings, Vectors
from bayesmill.corpus.sequence_files.writables import Writables
from bayesmill.errors import BayesmillError
from bayesmill.interop.mahout.model_file import read_model, write_model
from bayesmill.interop.mahout.vectors import VECTOR, dense_vectors, read_vectors, sparse_vectors

DENSE, SEQUENTIAL, NAMED, SINGLE = 1, 2, 4, 8
ROWS = [{0: 2.0, 3: 1.0}, {3: 4.0}]


def varint(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number // 128)


def slow_vector(entries, size, flags=0, name=b"name"):
    number = struct.Struct(">f" if flags & SINGLE else ">d").pack
    if flags & DENSE:
        body = b"".join(number(entries.get(column, 0)) for column in range(size))
    else:
        columns = sorted(entries) if flags & SEQUENTIAL else list(entries)
        stored = np.diff(columns, prepend=0).tolist() if flags & SEQUENTIAL else columns
        body = varint(len(entries)) + b"".join(
            varint(s) + number(entries[c]) for s, c in zip(stored, columns, strict=True)
        )
    return bytes([flags]) + varint(size) + body + (struct.pack(">H", len(name)) + name if flags & NAMED else b"")


def slow_model(complementary, size=5):
    flag = b"" if complementary is None else bytes([complementary])
    vectors = [slow_vector({0: 2, 3: 5}, size), slow_vector({0: 3, 1: 4}, 2, DENSE | SEQUENTIAL)]
    vectors += [] if complementary is False else [slow_vector({0: 7, 1: 8}, 2, DENSE | SEQUENTIAL)]
    return struct.pack(">f", 0.5) + flag + b"".join(vectors) + b"".join(slow_vector(row, size) for row in ROWS)


def as_dicts(vectors):
    starts, columns, values = (array.tolist() for array in vectors)
    return [dict(zip(columns[a:b], values[a:b], strict=True)) for a, b in itertools.pairwise(starts)]


def read(*serialised):
    return read_vectors(Writables(VECTOR, Strings.of_bytes(serialised), "the-file"))


def raw(column):
    return [column.raw.data[a:b].tobytes() for a, b in zip(column.raw.starts, column.raw.ends, strict=True)]


entries = st.dictionaries(st.integers(0, 299), st.floats(width=32, allow_nan=False, allow_infinity=False).filter(bool))


@given(st.lists(entries, max_size=4), st.integers(0, 15))
def test_reads_every_kind_of_vector(rows, flags):
    vectors, sizes = read(*(slow_vector(row, 300, flags) for row in rows))
    assert (as_dicts(vectors), sizes.tolist()) == (rows, [300] * len(rows))


@given(st.lists(entries, max_size=4), st.booleans(), st.booleans())
def test_writes_what_the_slow_writer_does(rows, named, sequential):
    columns, values = (
        np.array([c for r in rows for c in r], int),
        np.array([v for r in rows for v in r.values()], float),
    )
    vectors = Vectors(np.cumsum([0, *map(len, rows)]), columns, values)
    written = sparse_vectors(vectors, 300, Strings.of(["é\0😀"] * len(rows)) if named else None, sequential)
    name = bytes.fromhex("c3a9 c080 eda0bd edb880")
    assert raw(written) == [slow_vector(row, 300, named * NAMED | sequential * SEQUENTIAL, name) for row in rows]


def test_dense_bytes_worked_out_by_hand():
    assert raw(dense_vectors(np.array([[1.0, -2.0]]))) == [bytes.fromhex("03 02 3ff0000000000000 c000000000000000")]


@pytest.mark.parametrize(
    "damaged",
    [
        b"",
        b"\x10\x00",
        b"\x03" + varint(2**31 - 1),
        b"\x00" + varint(2**31 - 1) * 2,
        b"\x00" + varint(2**34) + b"\x00",
        slow_vector({5: 1.0}, 5),
        slow_vector({1: float("nan")}, 5),
        slow_vector({1: 1.0}, 5) + b"\x00",
        slow_vector({1: 1.0}, 5, NAMED)[:-1],
    ],
)
def test_a_damaged_vector_is_named(damaged):
    with pytest.raises(BayesmillError, match="the-file, record 2: damaged VectorWritable"):
        read(slow_vector({}, 5), damaged)


@settings(max_examples=1000)
@given(st.integers(0, 15), st.integers(0, 40), st.integers(0, 40), st.binary(max_size=6))
def test_whatever_is_accepted_is_safe_to_use(flags, start, end, patch):
    content = bytearray(slow_vector({1: 1.5, 3: 2.5}, 4, flags))
    content[start:end] = patch
    with contextlib.suppress(BayesmillError):
        (_, columns, values), (size,) = read(bytes(content))
        assert ((columns >= 0) & (columns < size) & np.isfinite(values)).all()


@pytest.mark.parametrize("complementary", [None, False, True])
def test_model_layouts(complementary, tmp_path):
    (tmp_path / "given").write_bytes(slow_model(complementary))
    model = read_model(str(tmp_path / "given"))
    assert (model.alpha, model.size, model.complementary, as_dicts(model.rows)) == (0.5, 5, complementary, ROWS)
    write_model(str(tmp_path), model, np.array([7.0, 8.0]))
    assert (tmp_path / "naiveBayesModel.bin").read_bytes() == slow_model(complementary)


@pytest.mark.parametrize("complementary", [None, False, True])
def test_a_truncated_or_damaged_model(complementary, tmp_path):
    whole, path = slow_model(complementary), tmp_path / "model"
    for size in range(len(whole)):
        path.write_bytes(whole[:size])
        with pytest.raises(BayesmillError, match="model is damaged, or is not a model of Mahout"):
            read_model(str(path))
    for at, bit in itertools.product(range(len(whole)), range(8)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << bit]) + whole[at + 1 :])
        with contextlib.suppress(BayesmillError):
            assert read_model(str(path)).rows.values == pytest.approx([2, 1, 4], rel=1e-5)


def test_a_model_that_lists_a_cell_twice(tmp_path):
    (tmp_path / "model").write_bytes(
        slow_model(False).replace(b"\x03" + struct.pack(">d", 1), b"\x00" + struct.pack(">d", 1))
    )
    with pytest.raises(BayesmillError, match="damaged"):
        read_model(str(tmp_path / "model"))


def test_a_model_of_absurd_size_takes_no_memory(tmp_path):
    (tmp_path / "model").write_bytes(slow_model(True))
    read_model(str(tmp_path / "model"))  # loads the kernel
    (tmp_path / "model").write_bytes(slow_model(True, size=2**31 - 1))
    tracemalloc.start()
    with pytest.raises(BayesmillError, match="2,147,483,647 columns are over the limit"):
        read_model(str(tmp_path / "model"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1 << 20
