import zlib

import pyarrow as pa
import pytest

from bayesmill.errors import BayesmillError

ROWS = [("ab"[number % 2], f"第{number}行 " + "word " * (number % 40)) for number in range(20_000)]
PLAIN = "".join(f"{label}\t{text}\n" for label, text in ROWS).encode()


def framed(codec):
    """As Hadoop's BlockCompressorStream writes: a group's size, then its chunks, each after its length."""
    packed = b""
    for group in (PLAIN[at : at + 300_000] for at in range(0, len(PLAIN), 300_000)):
        chunks = [pa.compress(group[at : at + 200_000], codec, asbytes=True) for at in range(0, len(group), 200_000)]
        packed += len(group).to_bytes(4) + b"".join(len(chunk).to_bytes(4) + chunk for chunk in chunks)
    return packed + bytes(4)


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("000000_0.deflate", lambda: zlib.compress(PLAIN[:1000]) + zlib.compress(PLAIN[1000:])),
        ("part-00000.snappy", lambda: framed("snappy")),
        ("part-00000.lz4", lambda: framed("lz4_raw")),
        ("a.tsv.lz4", lambda: pa.compress(PLAIN, "lz4", asbytes=True)),
    ],
)
def test_hadoops_compressed_text(save, read, name, pack):
    packed = pack()
    assert read(save(name, packed).parent) == ROWS
    with pytest.raises(BayesmillError, match=r"cut short|runcated"):
        read(save(name, packed[:-20]))


@pytest.mark.parametrize("content", [bytes(range(256)) * 9, b"%PDF-1.4\n%\xe2\xe3\n", b"\x80\x04\x95a pickle"])
@pytest.mark.parametrize("name", ["a.tsv", "classes/a/1"])
def test_binary_bytes_are_never_advised_to_be_read_as_text(save, read, tmp_path, name, content):
    save(name, content)
    save("classes/b/2", "text")
    with pytest.raises(BayesmillError, match="it is binary") as stop:
        read(tmp_path / name.split("/")[0])
    assert "--encoding" not in str(stop.value)
