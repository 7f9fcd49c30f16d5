"""Each kernel against a slow, obvious twin."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from bayesmill.corpus import Strings
from bayesmill.corpus.records import scanner, strings
from tests.corpus.samples import EDGES, any_bytes, bytes_of, lines_of, noise, texts


@given(any_bytes, st.sampled_from([b"\t", b",,", "体".encode()]), st.integers(1, 4))
def test_lines_and_fields(data, delimiter, most):
    lines = scanner.split_lines(data)
    assert bytes_of(lines) == lines_of(data)
    assert scanner.count_line_feeds(data) == data.count(b"\n")
    assert scanner.is_blank(lines).tolist() == [not line.strip(b" \t\r") for line in lines_of(data)]
    fields, widths = scanner.split_fields(lines, delimiter, most)
    expected = [line.split(delimiter, most - 1) for line in lines_of(data)]
    assert widths.tolist() == [len(row) for row in expected]
    assert [list(row) for row in zip(*map(bytes_of, fields), strict=True)] == [
        row + [b""] * (most - len(row)) for row in expected
    ]


@settings(max_examples=400)
@given(st.integers(56, 66), noise, any_bytes)
def test_validation_agrees_with_the_codec(before, middle, after):
    data = b"x" * before + middle + "体".encode() * 30 + after
    assert scanner.is_utf8(data) == (data.decode(errors="ignore").encode() == data)


def test_validation_of_every_pair_of_edge_bytes_across_a_stride():
    for before in (61, 62, 63):
        for tail in (b"", b"\x80", b"\x80\x80"):
            for data in (b"x" * before + bytes([a, b]) + tail + b"x" * 130 for a in EDGES for b in EDGES):
                assert scanner.is_utf8(data) == (data.decode(errors="ignore").encode() == data), data


@given(st.lists(st.tuples(texts, texts)))
def test_join_and_code(rows):
    columns = [Strings.of(row[at] for row in rows) for at in (0, 1)]
    assert strings.join(columns, b" ").tolist() == [" ".join(row) for row in rows]
    flat = str.maketrans("\t\r\n", "   ")
    lines = "".join("\t".join(cell.translate(flat) for cell in row) + "\n" for row in rows)
    assert strings.join(columns, b"\t", one_line=True).data.tobytes().decode() == lines
    copied = strings.as_lines(columns[1].take(slice(None, None, -1)))
    assert copied.tolist() == [row[1] for row in reversed(rows)]
    assert copied.data.tobytes().decode() == "".join(f"{row[1]}\n" for row in reversed(rows))
    coded = strings.coded(columns[0])
    assert coded.tolist() == [row[0] for row in rows]
    assert len(set(coded.names)) == len(coded.names)


def test_codes_heed_zero_bytes_and_the_end_of_the_buffer():
    assert strings.coded(Strings.of(["ab", "\0ab", "x" * 9, "x" * 9, "ab"])).codes.tolist() == [0, 1, 2, 2, 0]


@given(st.lists(st.integers(-(2**63), 2**63 - 1)), st.lists(st.integers(-(10**9), 10**9)))
def test_numerals(integers, millionths):
    assert strings.numerals(np.array(integers, np.int64)).tolist() == list(map(str, integers))
    floats = np.array([*millionths, np.nan]) / 1e6
    assert strings.numerals(floats).tolist() == [f"{number:.6f}" for number in floats[:-1]] + [""]
