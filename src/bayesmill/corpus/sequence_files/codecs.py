"""Hadoop's compression codecs. None of them expands past a limit, whatever the data claims."""

import bz2
import functools
import io
import zlib
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import numpy as np

from bayesmill.kernel import Array, inline, kernel

PACKAGE = "org.apache.hadoop.io.compress."
DEFAULT_CODEC = PACKAGE + "DefaultCodec"
MOST_BYTES = 256 << 20  # of one record or one block, packed or not
TOO_LARGE = f"more than the limit of {MOST_BYTES >> 20} MB in one record or block"


class DamageError(Exception):
    """Bytes that break the format. Whoever catches it knows the file and the place."""


def expand(codec: str, packed: memoryview) -> bytes:
    try:
        return CODECS[codec](packed)
    except (zlib.error, OSError, ValueError) as error:
        raise DamageError(f"compressed data that cannot be expanded ({error})") from None


def _stream(new_decompressor: Callable[[], Any], packed: memoryview) -> bytes:
    decompressor = new_decompressor()
    raw: bytes = decompressor.decompress(packed, MOST_BYTES)
    if not decompressor.eof:
        raise DamageError(TOO_LARGE if len(raw) == MOST_BYTES else "compressed data that stops short")
    return raw


def _zstandard(packed: memoryview) -> bytes:
    import pyarrow

    pieces = []
    with pyarrow.input_stream(packed, compression="zstd") as stream:
        while piece := stream.read(1 << 20):
            pieces.append(piece)
            if len(pieces) > MOST_BYTES >> 20:
                raise DamageError(TOO_LARGE)
    return b"".join(pieces)


def _framed(name: str, packed: memoryview) -> bytes:
    raw = bytearray()
    for chunk in framed_chunks(name, io.BytesIO(packed)):
        raw += chunk
        if len(raw) > MOST_BYTES:
            raise DamageError(TOO_LARGE)
    return bytes(raw)


def framed_chunks(name: str, file: BinaryIO) -> Iterator[bytes]:
    """Hadoop's framing of snappy and lz4: a group's size, then chunks with their lengths until that is reached."""
    import pyarrow

    codec, due = pyarrow.Codec("lz4_raw" if name == "lz4" else name), 0
    while opening := file.read(4):
        length = int.from_bytes(opening)
        if length > MOST_BYTES:
            raise DamageError(TOO_LARGE)
        chunk = file.read(length) if due else b""
        if len(opening) < 4 or (due and len(chunk) < length):
            raise DamageError("compressed data that stops short")
        if not due:
            due = length
            continue
        size = (_lz4_size if name == "lz4" else _snappy_size)(np.frombuffer(chunk, np.uint8))
        if not 0 < size <= due:
            raise DamageError("a compressed chunk of an impossible size")
        due -= size
        yield codec.decompress(chunk, size, asbytes=True)
    if due:
        raise DamageError("compressed data that stops short")


def _snappy_size(chunk: Array) -> int:
    size = 0
    for position, byte in enumerate(chunk[:5].tolist()):
        size |= (byte & 0x7F) << 7 * position
        if byte < 0x80:
            break
    return size


@kernel
def _lz4_size(chunk: Array) -> int:
    """A raw LZ4 block does not state its size, so add up its literals and matches."""
    size = at = 0
    while at < len(chunk):
        token = np.int64(chunk[at])
        literals, at = _lz4_length(chunk, at + 1, int(token >> 4))
        size, at = size + literals, at + literals
        if at < len(chunk):
            match, at = _lz4_length(chunk, at + 2, int(token & 15))
            size += match + 4
    return size


@inline
def _lz4_length(chunk: Array, at: int, length: int) -> tuple[int, int]:
    goes_on = length == 15
    while goes_on and at < len(chunk):
        length, goes_on, at = length + int(np.int64(chunk[at])), chunk[at] == 255, at + 1
    return length, at


CODECS: dict[str, Callable[[memoryview], bytes]] = {
    DEFAULT_CODEC: functools.partial(_stream, zlib.decompressobj),
    PACKAGE + "DeflateCodec": functools.partial(_stream, zlib.decompressobj),
    PACKAGE + "GzipCodec": functools.partial(_stream, functools.partial(zlib.decompressobj, 16 + zlib.MAX_WBITS)),
    PACKAGE + "BZip2Codec": functools.partial(_stream, bz2.BZ2Decompressor),
    PACKAGE + "ZStandardCodec": _zstandard,
    PACKAGE + "SnappyCodec": functools.partial(_framed, "snappy"),
    PACKAGE + "Lz4Codec": functools.partial(_framed, "lz4"),
}
