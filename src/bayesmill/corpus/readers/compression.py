"""Compressed files as plain streams."""

import importlib
import io
import re
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

_CHUNK_BYTES = 1 << 18
_BY_MAGIC = {
    "gzip": re.compile(rb"\x1f\x8b\x08"),
    "bz2": re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)"),
    "lzma": re.compile(rb"\xfd7zXZ\x00"),
    "zstd": re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"),
    "lz4": re.compile(rb"\x04\x22\x4d\x18"),
}
# Hadoop's own formats have no magic number, only a likely first byte. So they go by the name, as they do in Hadoop.
_BY_SUFFIX = {".deflate": re.compile(rb"\x78"), ".snappy": re.compile(rb"\x00"), ".lz4": re.compile(rb"\x00")}


class Chunks(io.RawIOBase):
    """Some runs of bytes as a stream."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._ready = chunks, io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (count := self._ready.readinto(buffer)):
            if (chunk := next(self._chunks, None)) is None:
                break
            self._ready = io.BytesIO(chunk)
        return count


def compressor_of(head: bytes, path: str) -> str | None:
    by_suffix = (suffix for suffix, start in _BY_SUFFIX.items() if path.lower().endswith(suffix) and start.match(head))
    return next((name for name, magic in _BY_MAGIC.items() if magic.match(head)), next(by_suffix, None))


def decompressed(file: BinaryIO, compressor: str) -> Any:
    if compressor in _BY_SUFFIX:
        return io.BufferedReader(Chunks(_inflated(file) if compressor == ".deflate" else _blocks(file, compressor[1:])))
    if compressor in ("zstd", "lz4"):
        import pyarrow

        return pyarrow.CompressedInputStream(file, compressor)
    return importlib.import_module(compressor).open(file)


def _inflated(file: BinaryIO) -> Iterator[bytes]:
    """Several streams may follow one another, as `hadoop fs -getmerge` leaves them."""
    packed = file.read(_CHUNK_BYTES)
    while packed:
        stream = zlib.decompressobj()
        while not stream.eof:
            chunk = stream.decompress(packed, _CHUNK_BYTES)
            if not (chunk or packed or stream.eof):
                raise EOFError("the compressed data stops short")
            yield chunk
            packed = (stream.unused_data if stream.eof else stream.unconsumed_tail) or file.read(_CHUNK_BYTES)


def _blocks(file: BinaryIO, codec: str) -> Iterator[bytes]:
    from bayesmill.corpus.sequence_files.codecs import DamageError, framed_chunks

    try:
        yield from framed_chunks(codec, file)
    except DamageError as error:
        raise EOFError(str(error)) from None
