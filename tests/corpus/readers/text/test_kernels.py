"""Each kernel against a slow, obvious twin."""

import csv
import io
import os
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bayesmill.corpus import ReadOptions, Source, read_keyed_lines
from bayesmill.corpus.readers.formats import WholeFile, cut
from bayesmill.corpus.readers.layout.columns import Columns
from bayesmill.corpus.readers.layout.line_layout import LineLayout
from bayesmill.corpus.readers.streams import BadLine
from bayesmill.corpus.readers.text.delimited import Delimited
from bayesmill.corpus.readers.text.fasttext import FastText
from bayesmill.corpus.readers.text.lines import LineRange
from bayesmill.corpus.readers.text.quoted import Quoted
from bayesmill.corpus.records import scanner
from bayesmill.corpus.records.skipped import BAD_ROWS
from bayesmill.errors import BayesmillError
from tests.corpus.samples import any_bytes, bytes_of, lines_of, texts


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
        assert sum(batch.skipped.get(BAD_ROWS, 0) for batch in batches) == len(bad)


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
@given(st.lists(texts).map("\\".join), st.integers(1, 3), st.sampled_from(["double", "backslash", "loose"]))
def test_csv_with_stray_quotes_keeps_rows_and_lines_in_step(text, width, quoting):
    try:
        rows = Quoted(",", quoting).parse(text.encode(), Columns(None, width, (width - 1,)))
    except BadLine:
        assert quoting == "loose" and '\\"' in text  # noqa: PT018
        return
    assert all(len(field) == len(rows.lines) for field in rows.fields.values())


@given(st.lists(st.sampled_from(["__label__", "a", "体", "、", "©", *" \t\n_\u00a0\u2003\u3000"])).map("".join))
def test_fasttext_lines(text):
    rows = FastText().parse(text.encode(), Columns(None, 2, (1,), 0))
    lines = [words for line in text.split("\n") if (words := line.split())]
    runs = ["".join("01"[word.startswith("__label__")] for word in words) for words in lines]
    turned = [
        (words if run[0] == "1" else words[run.find("1") :] + words[: run.find("1")], run)
        for words, run in zip(lines, runs, strict=True)
    ]
    good = [(words, run.count("1")) for words, run in turned if re.fullmatch("1+0*|0+1+", run)]
    good = [(words, count) for words, count in good if words[:count] != ["__label__"]]
    assert [("__label__" + cell).split() for cell in rows.fields[0].tolist()] == [
        words[:count] for words, count in good
    ]
    assert [text.split() for text in rows.fields[1].tolist()] == [words[count:] for words, count in good]
    assert rows.malformed == len(lines) - len(good)
