"""Files of word vectors, against gensim's reader and Python's `float`."""

import gzip
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayesmill.corpus.records.batch import Strings
from bayesmill.errors import BayesmillError
from bayesmill.vectors import files
from bayesmill.vectors.decimals import parse_rows
from bayesmill.vectors.files import VectorTable, read_vectors, write_vectors

ROWS = "足球 0.5 -1 2e-1\n1990 0 0.25 3\n"
WORDS, MATRIX = ["足球", "1990"], np.array([[0.5, -1, 0.2], [0, 0.25, 3]], np.float32)


def gensim_vectors():
    return pytest.importorskip("gensim.models").KeyedVectors


def read(path):
    tables = list(read_vectors(str(path)))
    return [word for table in tables for word in table.words], np.concatenate([table.matrix for table in tables])


def binary(after_row=b"\n", matrix=MATRIX):
    rows = (word.encode() + b" " + row.tobytes() + after_row for word, row in zip(WORDS, matrix, strict=True))
    return b"2 3\n" + b"".join(rows)


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(f"2 3\n{ROWS}".encode(), id="word2vec"),
        pytest.param(ROWS.encode(), id="GloVe"),
        pytest.param(f"2 3\n{ROWS}".replace("\n", " \n").encode(), id="fastText"),
        pytest.param(f"2 3\n{ROWS}".replace("\n", "\r\n").encode("utf-8-sig"), id="Windows"),
        pytest.param(ROWS.replace(" ", "\t").encode(), id="tabs"),
        pytest.param(ROWS.replace("\n", "\n\n").strip().encode(), id="blank lines"),
        pytest.param(f"\n2 3\n\n{ROWS}".encode(), id="blank first line"),
        pytest.param(gzip.compress(ROWS.encode()), id="gzip"),
        pytest.param(binary(), id="binary"),
        pytest.param(binary(after_row=b""), id="binary without line feeds"),
        pytest.param(gzip.compress(binary()), id="binary gzip"),
    ],
)
@pytest.mark.parametrize("block", [5, 1 << 20])
def test_every_format_reads_alike(tmp_path, monkeypatch, content, block):
    monkeypatch.setattr(files, "BLOCK_BYTES", block)
    (tmp_path / "vectors").write_bytes(content)
    words, matrix = read(tmp_path / "vectors")
    assert words == WORDS
    np.testing.assert_array_equal(matrix, MATRIX)


def test_glove_words_may_hold_spaces(tmp_path):
    (tmp_path / "vectors").write_text(", 1 2\n. . . 3 4\nat name@domain.com -.5 6\n")
    words, matrix = read(tmp_path / "vectors")
    assert words == [",", ". . .", "at name@domain.com"]
    assert matrix.tolist() == [[1, 2], [3, 4], [-0.5, 6]]


@pytest.mark.parametrize("name", ["euclidean_vectors.bin", "w2v_model_merge_short.vec"])
def test_published_files_read_as_in_gensim(data, name):
    path = data / "raw" / "vectors" / name
    expected = gensim_vectors().load_word2vec_format(path, binary=name.endswith(".bin"))
    words, matrix = read(path)
    assert words == expected.index_to_key
    np.testing.assert_array_equal(matrix, expected.vectors)


@pytest.mark.parametrize("name", ["out.vec", "out.bin"])
def test_what_we_write_is_exact_in_gensim_and_here(tmp_path, name):
    table = VectorTable([f"词{i}" for i in range(50)], np.random.default_rng(0).normal(size=(50, 8)).astype(np.float32))
    with (tmp_path / name).open("wb") as file:
        write_vectors(table, file, name)
    theirs = gensim_vectors().load_word2vec_format(tmp_path / name, binary=name == "out.bin")
    for words, matrix in (theirs.index_to_key, theirs.vectors), read(tmp_path / name):
        assert words == table.words
        np.testing.assert_array_equal(matrix, table.matrix)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no word vectors"),
        (b"a 1 2\nb 1\n", "line 2: expected a word and 2 numbers"),
        (b"2 2\na 1 2\n\nb 1 2 3\n", "line 4: expected"),
        (b"a 1 2\nb 0,5 2\n", "line 2"),
        (b"a 1 2\nb 1 nan\n", "line 2"),
        (b"a 1 2\nb 1 1e99\n", "vector 2: 'b' .* not a finite number"),
        (binary(matrix=np.full((2, 3), np.nan, np.float32)), "vector 1: .* not a finite number"),
        (f"3 3\n{ROWS}".encode(), "has 2 words, not 3"),
        (binary()[:-5], "vector 2: it is cut short"),
        (gzip.compress(ROWS.encode())[:-9], "cut short"),
        (b"1 999999999\na 1 2\n", "not word vectors"),
        (b"sport\tthe match was drawn\n", "line 1: these are not word vectors"),
        (pickle.dumps(WORDS), "save_word2vec_format"),
        ((793712314).to_bytes(4, "little"), "the .vec file"),
        (ROWS.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(tmp_path, content, message):
    (tmp_path / "bad.vec").write_bytes(content)
    with pytest.raises(BayesmillError, match=f"bad.vec.*{message}"):
        read(tmp_path / "bad.vec")


def test_a_missing_file_and_a_pipe_are_refused():
    with pytest.raises(BayesmillError, match=r"cannot read nowhere\.vec"):
        read("nowhere.vec")
    with pytest.raises(BayesmillError, match="read twice"):
        read("-")


@given(st.text("0123456789+-.eE", min_size=1, max_size=7) | st.floats(-1e30, 1e30).map(repr))
def test_numbers_parse_as_in_python(text):
    matrix = np.zeros((1, 1), np.float32)
    good = parse_rows(Strings.of([text + "\n"]), matrix)
    try:
        expected = float(text)
    except ValueError:
        assert not good
    else:
        assert good
        assert matrix[0, 0] == pytest.approx(expected if abs(expected) < 3.4e38 else expected * np.inf, 2e-7, 1e-37)
