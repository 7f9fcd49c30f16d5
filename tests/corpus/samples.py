"""Awkward texts and bytes for property tests."""

from hypothesis import strategies as st

PIECES = ["\n", "\n", "\r", "\r\n", "\t", "\t", ",", '"', " ", "\0", "\u2028", "a", "b", "体", "😀", "é", "x" * 61]
texts = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
EDGES = [0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC0, 0xC1, 0xC2, 0xDF, 0xE0, 0xED, 0xEF, 0xF0, 0xF4, 0xF5, 0xFF]
noise = st.lists(st.sampled_from(EDGES), max_size=4).map(bytes) | st.binary(max_size=4)
any_bytes = st.lists(texts.map(str.encode) | noise, max_size=4).map(b"".join)


def lines_of(data):
    lines = data.split(b"\n")
    return [line.rstrip(b"\r") for line in (lines if lines[-1] else lines[:-1])]


def bytes_of(found):
    return [found.data[start:end].tobytes() for start, end in zip(found.starts, found.ends, strict=True)]
