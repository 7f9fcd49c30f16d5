"""SequenceFiles against bytes worked out by hand, and damaged. tests/cluster/mahout checks them against Hadoop."""

import bz2
import io
import itertools
import random
import struct
import tracemalloc
import zlib

import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bayesmill.corpus import ReadOptions, open_corpus
from bayesmill.corpus.records.batch import Strings
from bayesmill.corpus.sequence_files import codecs as sequence_file_codecs
from bayesmill.corpus.sequence_files import reader as sequence_file
from bayesmill.corpus.sequence_files.reader import SequenceFileReader
from bayesmill.corpus.sequence_files.writables import INT, TEXT, Writables, vint_bytes
from bayesmill.corpus.sequence_files.writer import SequenceFileWriter
from bayesmill.errors import BayesmillError

KINDS = ("NONE", "RECORD", "BLOCK")
SYNC = b"\xff" * 4 + b"0123456789abcdef"


def sized(content):
    size = len(content)
    digits = size.to_bytes((size.bit_length() + 7) // 8)
    return (bytes([size]) if size < 128 else struct.pack("b", -112 - len(digits)) + digits) + content


def header(codec=None, blocks=False, values=TEXT):
    named = sized(f"org.apache.hadoop.io.compress.{codec}Codec".encode()) if codec else b""
    classes = sized(TEXT.encode()) + sized(values.encode())
    return b"SEQ\x06" + classes + bytes([bool(codec), blocks]) + named + bytes(4) + SYNC[4:]


def record(key, value):
    return struct.pack(">ii", len(key) + len(value), len(key)) + key + value


def framed(name):
    def pack(raw):
        chunks = [pyarrow.compress(raw[at : at + 200], name, asbytes=True) for at in range(0, len(raw), 200)]
        return len(raw).to_bytes(4) + b"".join(len(chunk).to_bytes(4) + chunk for chunk in chunks)

    return pack


PACKERS = {
    "Default": zlib.compress,
    "Gzip": lambda raw: pyarrow.compress(raw, "gzip", asbytes=True),
    "BZip2": bz2.compress,
    "ZStandard": lambda raw: pyarrow.compress(raw, "zstd", asbytes=True),
    "Snappy": framed("snappy"),
    "Lz4": framed("lz4_raw"),
}
PAIRS = [("/a/1", "some text " * 50), ("/b/2", ""), ("/类/3", "中文")]


def slow_file(pairs, codec=None, blocks=False):
    pack = PACKERS.get(codec, bytes)
    keys, values = ([sized(text.encode()) for text in column] for column in zip(*pairs, strict=True))
    if not blocks:
        return header(codec) + SYNC.join(record(key, pack(value)) for key, value in zip(keys, values, strict=True))
    buffers = [b for column in (keys, values) for b in (b"".join(vint_bytes(len(c)) for c in column), b"".join(column))]
    return header(codec, True) + SYNC + bytes([len(pairs)]) + b"".join(sized(pack(buffer)) for buffer in buffers)


def written(pairs, kind="NONE"):
    stream = io.BytesIO()
    writer = SequenceFileWriter(stream, TEXT, TEXT, kind)
    for some in (pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]):
        writer.write(*(Writables.of_texts(Strings.of(pair[side] for pair in some)) for side in (0, 1)))
    return stream.getvalue()


def read(content, start=0, end=None):
    batches = SequenceFileReader(io.BytesIO(content), "the-file", len(content)).records(start, end)
    return [
        pair for keys, values, _ in batches for pair in zip(keys.texts().tolist(), values.texts().tolist(), strict=True)
    ]


def test_bytes_worked_out_by_hand():
    assert [vint_bytes(n).hex() for n in (0, 127, 128, 300, 1 << 16)] == ["00", "7f", "8f80", "8e012c", "8d010000"]
    content = header(values=INT) + bytes.fromhex("00000007 00000003 026162 00000001")
    ((keys, values, _),) = SequenceFileReader(io.BytesIO(content), "f", len(content)).records()
    assert (keys.texts().tolist(), values.numbers(INT).tolist()) == (["ab"], [1])
    assert written([("ab", "c")]).endswith(bytes.fromhex("00000005 00000003 026162 0163"))


@pytest.mark.parametrize("blocks", [False, True])
@pytest.mark.parametrize("codec", PACKERS)
def test_every_codec(codec, blocks):
    assert read(slow_file(PAIRS, codec, blocks)) == PAIRS


@given(st.lists(st.tuples(st.text(), st.text(max_size=300)), max_size=8), st.sampled_from(KINDS))
def test_round_trip(pairs, kind):
    assert read(written(pairs, kind)) == pairs


@given(st.lists(st.integers(1, 3000), max_size=6, unique=True), st.sampled_from([None, "Default"]), st.booleans())
def test_any_ranges_and_windows_read_each_record_once(cuts, codec, blocks):
    pairs = [(str(number), "x" * (number % 50)) for number in range(60)]
    if blocks:
        body = (slow_file(pairs[at : at + 3], "Default", True) for at in range(0, 60, 3))
        content = header("Default", True) + b"".join(file.removeprefix(header("Default", True)) for file in body)
    else:
        content = slow_file(pairs, codec)
    bounds = [0, *sorted(cut for cut in cuts if cut < len(content)), len(content)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sequence_file, "WINDOW_BYTES", 37)
        patch.setattr(sequence_file, "OVERRUN_BYTES", 11)
        assert [pair for span in itertools.pairwise(bounds) for pair in read(content, *span)] == pairs


@pytest.mark.parametrize("kind", KINDS)
def test_our_files_can_be_cut(kind):
    pairs = [(str(number), random.Random(number).randbytes(5000).hex()) for number in range(300)]
    content = written(pairs, kind)
    halves = read(content, 0, len(content) // 2), read(content, len(content) // 2)
    assert all(halves)
    assert halves[0] + halves[1] == pairs


@pytest.mark.parametrize(("codec", "blocks"), [(None, False), ("Default", False), ("Default", True)])
def test_a_truncated_file_is_refused_unless_it_ends_with_a_record(codec, blocks):
    content, accepted = slow_file(PAIRS, codec, blocks), []
    for size in range(len(content)):
        try:
            accepted.append(read(content[:size]))
        except BayesmillError as error:
            assert str(error).startswith("the-file")  # noqa: PT017
    # The format has no footer: it may end after the header, a record or a marker between records.
    assert accepted == ([[]] if blocks else [[], PAIRS[:1], PAIRS[:1], PAIRS[:2], PAIRS[:2]])


@settings(max_examples=1500)
@given(st.sampled_from([None, *PACKERS]), st.booleans(), st.data())
def test_damage_is_a_clear_error_or_leaves_the_structure_whole(codec, blocks, data):
    content = bytearray(slow_file(PAIRS, codec, blocks and codec is not None))
    at = data.draw(st.integers(0, len(content) - 1))
    patch = data.draw(
        st.sampled_from([b"\xff" * 4, b"\x7f\xff\xff\xff", b"\x8c\x7f\xff\xff\xff"]) | st.binary(max_size=4)
    )
    content[at : at + len(patch)] = patch
    try:
        assert len(read(bytes(content))) == len(PAIRS)
    except BayesmillError as error:
        assert str(error).startswith("the-file")  # noqa: PT017


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"label\ttext\n", "not a Hadoop SequenceFile"),
        (b"SEQ\x06\x8c\x7f\xff\xff\xff", "a header of more than 1 MB"),
        (header()[:-20] + b"\x7f\xff\xff\xff" + SYNC[4:], "4294967294 bytes are due"),
        (header("Lzo"), "Java class 'org.apache.hadoop.io.compress.LzoCodec'"),
        (header() + struct.pack(">ii", 2**31 - 1, 0), "near byte 78: 2147483655 bytes are due"),
        (header() + struct.pack(">ii", 4, 5) + bytes(9), "impossible record length"),
        (header() + SYNC[:-1] + b"?", "wrong sync marker"),
        (header() + record(b"\0", b"\0") + record(b"\0", b"\x05ab"), "record 2: damaged Text"),
        (header("Default", True) + SYNC + b"\x8c\x7f\xff\xff\xff" + sized(zlib.compress(b"")) * 4, "number of records"),
        (header("Snappy") + record(b"\0", b"\x7f\xff\xff\xff"), "more than the limit"),
        (header("Snappy") + record(b"\0", bytes.fromhex("00000009 00000005 ffffffff07")), "impossible size"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_absurd_lengths_take_no_memory(content, message):
    with pytest.raises(BayesmillError, match=message):
        read(content)
    tracemalloc.start()  # now that any kernel is loaded
    with pytest.raises(BayesmillError):
        read(content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1 << 20


@pytest.mark.parametrize("codec", ["Default", "Gzip", "BZip2", "ZStandard"])
def test_expansion_stops_at_the_limit(codec, monkeypatch):
    monkeypatch.setattr(sequence_file_codecs, "MOST_BYTES", 1 << 20)
    with pytest.raises(BayesmillError, match="more than the limit"):
        read(slow_file([("key", "0" * (3 << 20))], codec))


def corpus_of(path, labelled=True, **options):
    batches = list(open_corpus([str(path)], ReadOptions(**options), labelled=labelled).batches())
    names = [name for batch in batches for name in (batch.labels if labelled else batch.ids).tolist()]
    return list(zip(names, (text for batch in batches for text in batch.texts.tolist()), strict=True))


@pytest.mark.parametrize("kind", KINDS)
def test_as_a_corpus(kind, tmp_path):
    pairs = [("/sport/1", "ball"), ("prefix/财经/deeper/2", "银行\n利率"), ("art", "paint")]
    (tmp_path / "chunk-0").write_bytes(written(pairs, kind))
    (tmp_path / "_SUCCESS").touch()
    assert corpus_of(tmp_path) == [("sport", "ball"), ("财经", "银行\n利率"), ("art", "paint")]
    assert corpus_of(tmp_path / "chunk-0", labelled=False) == pairs


def test_a_large_corpus_has_several_shards(tmp_path):
    pairs = [(f"/{number % 3}/{number}", f"{number} " * 1000) for number in range(2000)]
    (tmp_path / "file").write_bytes(written(pairs))
    assert len(open_corpus([str(tmp_path / "file")], ReadOptions(), labelled=False).shards) == 3
    assert corpus_of(tmp_path / "file", labelled=False) == pairs


def test_bad_records_of_a_corpus(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(written([("/a/1", "x"), ("/unfiled", "y")]))
    with pytest.raises(BayesmillError, match="record 2: the label is missing"):
        corpus_of(path)
    assert corpus_of(path, skip_bad_rows=True) == [("a", "x")]
    path.write_bytes(header() + record(sized(b"/a/1"), sized("银行".encode("gbk"))))
    with pytest.raises(BayesmillError, match=r"record 1: .*--encoding gb18030"):
        corpus_of(path)
    assert corpus_of(path, encoding="gb18030") == [("a", "银行")]
    path.write_bytes(header(values=INT) + record(sized(b"/a/1"), bytes(4)))
    with pytest.raises(BayesmillError, match="IntWritable where Text is needed"):
        corpus_of(path)
