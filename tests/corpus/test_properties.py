"""Each kernel against a slow, obvious twin. test_bounds.py runs this file again with Numba's bounds checks on."""

import csv
import io
import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bayesmill.corpus import ReadOptions, Source, Strings, read_keyed_lines
from bayesmill.corpus.readers.formats import WholeFile, cut
from bayesmill.corpus.readers.layout.columns import Columns
from bayesmill.corpus.readers.layout.line_layout import LineLayout
from bayesmill.corpus.readers.text.delimited import Delimited
from bayesmill.corpus.readers.text.fasttext import FastText
from bayesmill.corpus.readers.text.lines import LineRange
from bayesmill.corpus.readers.text.quoted import Quoted
from bayesmill.corpus.records import scanner, strings
from bayesmill.errors import BayesmillError

PIECES = ["\n", "\n", "\r", "\r\n", "\t", "\t", ",", '"', " ", "\0", "\u2028", "a", "b", "体", "😀", "é", "x" * 61]
texts = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
EDGES = [0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC0, 0xC1, 0xC2, 0xDF, 0xE0, 0xED, 0xEF, 0xF0, 0xF4, 0xF5, 0xFF]
noise = st.lists(st.sampled_from(EDGES), max_size=4).map(bytes) | st.binary(max_size=4)
any_bytes = st.lists(texts.map(str.encode) | noise, max_size=4).map(b"".join)


def lines_of(data):
    lines = data.split(b"\n")
    return [line.removesuffix(b"\r") for line in (lines if lines[-1] else lines[:-1])]


def bytes_of(found):
    return [found.data[start:end].tobytes() for start, end in zip(found.starts, found.ends, strict=True)]


def records_of(batches):
    return [row for batch in batches for row in zip(batch.labels.tolist(), batch.texts.tolist(), strict=True)]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "input"


def test_bounds_checks_are_on_when_asked_for():
    def overrun():
        scanner._find_lines(scanner.as_array(b"a\nb\n"), np.empty(2, np.int64), np.empty(8, np.int64)[:1])

    if os.environ.get("NUMBA_BOUNDSCHECK"):
        with pytest.raises(IndexError):
            overrun()
    assert bytes_of(scanner.split_lines(b"a\r\n\nb\rc")) == [b"a", b"", b"b\rc"]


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


def expected_records(data):
    """The good records, and the numbers of the bad lines."""
    records, bad = [], []
    for number, line in enumerate(lines_of(data), 1):
        label, tab, text = line.decode(errors="replace").partition("\t")
        label = label.strip().strip("\ufeff\u200b").strip()
        if tab and label and "\r" not in label:
            records.append((label, text))
        elif line.strip(b" \t\r"):
            bad.append(number)
    return records, bad


@settings(max_examples=200)
@given(any_bytes, st.integers(1, 90), st.booleans())
def test_any_shard_boundary_gives_the_right_records_or_the_first_bad_line(path, data, step, skip):
    path.write_bytes(data)
    source = Source(str(path), len(data), ReadOptions(skip_bad_rows=skip, encoding_errors="replace"), True)
    layout = LineLayout(source, Delimited("\t"), Columns(None, 2, (1,), 0))
    shards = [LineRange(layout, start, min(start + step, len(data))) for start in range(0, len(data), step)]
    records, bad = expected_records(data)
    if bad and not skip:
        with pytest.raises(BayesmillError, match=f"line {bad[0]}: .*--skip-bad-rows"):
            [batch for shard in shards for batch in shard.batches()]
    else:
        batches = [batch for shard in shards for batch in shard.batches()]
        assert records_of(batches) == records
        assert sum(batch.skipped_rows for batch in batches) == len(bad)


@given(any_bytes)
def test_lines_fed_by_hadoop_read_like_the_file(data):
    source = Source("f", None, ReadOptions(skip_bad_rows=True, encoding_errors="replace"), True)
    keyed = b"".join(b"%d\t%s\n" % pair for pair in enumerate(data.split(b"\n")))
    layout = LineLayout(source, Delimited("\t"), Columns(None, 2, (1,), 0))
    assert records_of(read_keyed_lines(io.BytesIO(keyed), layout, "f")) == expected_records(data)[0]


@settings(max_examples=300)
@given(any_bytes, st.integers(7, 90), st.booleans(), st.sampled_from(["auto", "tsv", "csv", "jsonl", "fasttext"]))
def test_arbitrary_bytes_read_alike_whole_and_cut_or_give_a_clear_error(path, data, step, labelled, format_):
    path.write_bytes(data)
    source = Source(str(path), len(data), ReadOptions(format=format_, skip_bad_rows=step % 2 == 0), labelled)

    def outcome(shards):
        try:
            return [text for shard in shards() for batch in shard.batches() for text in batch.texts.tolist()]
        except BayesmillError as error:
            return str(error).startswith(str(path))

    whole = outcome(lambda: [WholeFile(source)])
    assert whole is not False
    assert outcome(lambda: cut(source, step)) == whole


@given(st.lists(st.tuples(st.sampled_from(["a", 'b"', "c,"]), texts)), st.sampled_from([0, 1]), st.integers(0, 40))
def test_csv_cut_at_any_line_reads_as_the_csv_module_wrote_it(rows, quoting, line):
    written = io.StringIO()
    csv.writer(written, quoting=quoting).writerows(rows)
    data, columns = written.getvalue().encode(), Columns(None, 2, (1,), 0)
    first = b"".join(io.BytesIO(data).readlines()[:line])
    before, finished = Quoted(",").parse_finished(first, columns, last=False)
    parts = before, Quoted(",").parse(data[finished:], columns)
    assert [row for part in parts for row in zip(*(part.fields[at].tolist() for at in (0, 1)), strict=True)] == rows


@settings(max_examples=300)
@given(texts, st.integers(1, 3))
def test_csv_with_stray_quotes_keeps_rows_and_lines_in_step(text, width):
    rows = Quoted(",").parse(text.encode(), Columns(None, width, (0,)))
    assert all(len(field) == len(rows.lines) for field in rows.fields.values())


@given(st.lists(st.sampled_from(["__label__", "a", "体", "、", "©", *" \t\n_\u00a0\u2003\u3000"])).map("".join))
def test_fasttext_lines(text):
    rows = FastText().parse(text.encode(), Columns(None, 2, (1,), 0))
    lines = [words for line in text.split("\n") if (words := line.split())]
    marked = [[word.startswith("__label__") for word in words] for words in lines]
    turned = [w if marks[0] else w[-1:] + w[:-1] for w, marks in zip(lines, marked, strict=True) if sum(marks) == 1]
    good = [words for words in turned if words[0].removeprefix("__label__") not in ("", words[0])]
    assert rows.fields[0].tolist() == [words[0].removeprefix("__label__") for words in good]
    assert [text.split() for text in rows.fields[1].tolist()] == [words[1:] for words in good]
    assert rows.malformed == len(lines) - len(good)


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
