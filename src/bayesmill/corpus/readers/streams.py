"""Files as streams of whole lines of UTF-8, however they are compressed and encoded."""

import codecs
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple, cast

from bayesmill.corpus import storage
from bayesmill.corpus.options import ReadOptions
from bayesmill.corpus.readers.compression import compressor_of, decompressed
from bayesmill.corpus.readers.source import BATCH_BYTES, TOO_LONG, Source
from bayesmill.corpus.records.batch import RECORD_LIMIT, Strings
from bayesmill.corpus.records.scanner import count_line_feeds, is_utf8

HEAD_BYTES = 1 << 18
_USUAL_LINE = 1 << 20
_CONTROLS = re.compile(rb"[\x00\x02-\x08\x0e-\x19\x1c-\x1f]")  # not Hive's delimiter, nor the escapes of old terminals
_BINARY_START = re.compile(rb"%PDF-|Rar!|7z\xbc\xaf|\x89(PNG|LZO|HDF)|\x80[\x02-\x05]|SQLite format|ARROW1|Obj\x01")
_QUOTED = re.compile(rb'"[^"]*+"')
_WIDE_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


class BadLine(Exception):
    """A problem at a line of a block, counted from 0. Whoever cut the block knows where that is in the file."""

    def __init__(self, line: int, problem: str) -> None:
        self.line, self.problem = line, problem


class Stream(NamedTuple):
    file: BinaryIO  # decompressed, and at its start
    head: bytes  # its first bytes
    compressor: str | None
    consumed: Callable[[], int]  # how many of the stored bytes have been read


class _Replay(io.RawIOBase):
    """Some bytes that were looked at, then the rest of their stream."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self._head, self._rest, self._position = io.BytesIO(head), rest, 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        count: int = self._head.readinto(buffer) or self._rest.readinto(buffer)
        self._position += count
        return count


def replay(head: bytes, rest: Any) -> BinaryIO:
    return io.BufferedReader(_Replay(head, rest), 1 << 16)


@contextmanager
def reading(path: str) -> Iterator[None]:
    """Explain failures of storage and of decompressors."""
    with storage.explained(path):
        try:
            yield
        except (EOFError, zlib.error, lzma.LZMAError) as error:
            raise OSError(f"it is cut short or damaged ({error}); fetch it again") from None


@contextmanager
def open_stream(source: Source) -> Iterator[Stream]:
    with reading(source.path), storage.open_file(source.path) as opened:
        # A pipe is read through Python code, which notices Ctrl-C between reads. C's loop would wait for more input.
        yield stream_of(opened if opened.seekable() else replay(b"", cast(io.BufferedReader, opened).raw), source.path)


def stream_of(opened: Any, path: str) -> Stream:
    head = opened.read(HEAD_BYTES)
    file = stored = replay(head, opened)
    if compressor := compressor_of(head, path):
        plain = decompressed(stored, compressor)
        head = plain.read(HEAD_BYTES)
        file = replay(head, plain)
    return Stream(file, head, compressor, stored.tell)


def read_lines(file: BinaryIO, about: int = BATCH_BYTES) -> bytes:
    """That many bytes, and the rest of the line in which they end."""
    if file.seekable():  # find the line's end first: appending it would copy the whole block, under the GIL
        start = file.tell()
        file.seek(start + about - 1)
        about += max(len(file.readline(_USUAL_LINE)) - 1, 0)
        file.seek(start)
    block = file.read(about)
    if block and not block.endswith(b"\n"):
        begun = len(block) - block.rfind(b"\n") - 1
        rest = file.readline(RECORD_LIMIT + 1)
        if begun + len(rest) - rest.endswith(b"\n") > RECORD_LIMIT:
            raise BadLine(count_line_feeds(block), TOO_LONG)
        block += rest
    return block


def splits_at_line_feeds(encoding: str) -> bool:
    """Whether the byte 0x0A always is a line feed, so that a file can be cut before it is decoded."""
    return "\n".encode(encoding) == b"\n"


def to_utf8(data: bytes, options: ReadOptions) -> bytes:
    if options.encoding == "utf-8" and is_utf8(data):
        return data
    try:
        return data.decode(options.encoding, options.encoding_errors).encode(errors="replace")
    except UnicodeDecodeError as error:
        raise _undecodable(error, options.encoding) from None


def each_to_utf8(strings: Strings, options: ReadOptions) -> Strings:
    """The line of an error is the string's index."""
    recoded = []
    for row, content in enumerate(strings.views()):
        try:
            recoded.append(to_utf8(bytes(content), options))
        except BadLine as bad:
            raise BadLine(row, bad.problem) from None
    return Strings.of_bytes(recoded)


def _undecodable(error: UnicodeDecodeError, encoding: str) -> BadLine:
    start = error.object[:4096]
    if splits_at_line_feeds(encoding) and (
        _BINARY_START.match(start) or 50 * len(_CONTROLS.findall(start)) > len(start)
    ):
        wide = start[: len(start) // 2 * 2].decode("utf-16-le", "replace")[:-1]
        if b"\n\0" in start and "\ufffd" not in wide and "".join(wide.split()).isprintable():
            return BadLine(0, f"the text seems to be in UTF-16, not {encoding}: pass --encoding utf-16-le")
        return BadLine(
            0, "it is binary, not text, and in no format that can be read: unpack or convert it, or leave it out"
        )
    line = error.object[: error.start].decode(error.encoding, "replace").count("\n")
    problem = f"the bytes {error.object[error.start : error.end].hex(' ')} are not {encoding}: "
    if encoding == "utf-8":
        problem += (
            "name the encoding, such as --encoding gb18030 for Chinese or --encoding latin-1 for Western text, or "
        )
    return BadLine(line, problem + "pass --encoding-errors replace to read on past such bytes")


def check_marks(head: bytes, encoding: str) -> None:
    """Refuse text that shows itself to be in another encoding, since it might well decode without an error."""
    evident = next((name for mark, name in _WIDE_MARKS.items() if head.startswith(mark)), None)
    if head.startswith(codecs.BOM_UTF8):
        evident = "utf-8"
    elif not evident and len(head) >= 8 and splits_at_line_feeds(encoding):
        even, odd = head[0:8:2].count(0), head[1:8:2].count(0)
        evident = {(0, 4): "utf-16-le", (4, 0): "utf-16-be"}.get((even, odd))
    if evident and not encoding.startswith(evident):
        raise BadLine(0, f"the text is in {evident.upper()}, not {encoding}: pass --encoding {evident}")


class Decoder:
    """Decodes a text piece by piece, and says on which line that fails."""

    def __init__(self, source: Source) -> None:
        self._source, self._lines = source, 0
        self._decoder = codecs.getincrementaldecoder(source.options.encoding)(source.options.encoding_errors)

    def decode(self, data: bytes) -> str:
        """No `data` ends the text."""
        encoding = self._source.options.encoding
        try:
            text = self._decoder.decode(data, final=not data)
        except UnicodeError as error:
            if "BOM" in str(error) or not isinstance(error, UnicodeDecodeError):
                raise self._source.error(
                    f"it does not start as {encoding} does: leave --encoding out, or pass --encoding {encoding}-le"
                ) from None
            bad = _undecodable(error, encoding)
            raise self._source.error(bad.problem, f"line {self._lines + bad.line + 1}") from None
        self._lines += text.count("\n")
        return text


def recoded(file: BinaryIO, source: Source) -> Iterator[bytes]:
    """A text in an encoding such as UTF-16, as UTF-8."""
    decoder = Decoder(source)
    while data := file.read(HEAD_BYTES):
        yield decoder.decode(data).encode(errors="replace")
    yield decoder.decode(b"").encode(errors="replace")


def ends_lines_with_cr(head: bytes) -> bool:
    """Whether a CR is the only line end, but for the file's last. Old Macs put LF within quoted cells."""
    if b"\r" not in head[: head.find(b"\n")].rstrip():
        return False
    unquoted = (_QUOTED.sub(b"q", text).strip() for text in (head, head.replace(b'\\"', b"")))
    return all(b"\r" in text and b"\n" not in text for text in unquoted)


def with_line_feeds(file: BinaryIO) -> Iterator[bytes]:
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    while data := file.read(HEAD_BYTES):
        yield newlines.decode(data.decode("latin-1")).encode("latin-1")
    yield newlines.decode("", final=True).encode("latin-1")
