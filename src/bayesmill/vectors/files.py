"""Files of word vectors: word2vec's text and binary formats, GloVe's and fastText's `.vec`, plain or compressed.

The text formats have a word and its numbers on each line, after an optional line of `words dimensions`. The binary
format has that line too, and then each word, a space and its float32 values.
"""

import codecs
import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from bayesmill.corpus import ReadOptions, storage
from bayesmill.corpus.readers.source import Source
from bayesmill.corpus.readers.streams import open_stream
from bayesmill.corpus.records.batch import Strings
from bayesmill.corpus.suffixes import suffix_of
from bayesmill.kernel import Float32Array
from bayesmill.vectors.decimals import parse_rows

MOST_DIMENSIONS = 4096
LONGEST_ROW = 1 << 18  # bytes
BLOCK_BYTES = 1 << 22

_HEADER = re.compile(rb"\s*(\d{1,15})[ \t]+(\d{1,15})[ \t]*\r?\n")
# Some of GloVe's words hold spaces, so a word goes on until something starts as a number does.
_WORD = re.compile(rb"[ \t]*([^ \t\n]*(?:[ \t]+(?![-+]?\.?\d)[^ \t\r\n]+)*)")
_FOREIGN = {
    b"\xba\x16\x4f\x2f": "it is a whole fastText model: give the .vec file that goes with it",
    b"\x80": "it is a pickle, such as a whole gensim model: export it with model.wv.save_word2vec_format(path)",
    b"PK\x03\x04": "it is a zip archive: unpack it, and give the file of vectors",
    codecs.BOM_UTF16_LE: "it is in UTF-16: save it as UTF-8",
    codecs.BOM_UTF16_BE: "it is in UTF-16: save it as UTF-8",
}


class VectorTable(NamedTuple):
    words: list[str]
    matrix: Float32Array  # a row for each word


def read_vectors(path: str) -> Iterator[VectorTable]:
    """A few megabytes of rows at a time, in the file's order."""
    status = storage.status(path)
    source = Source(path, None, ReadOptions(), labelled=False)
    if status and status.size is None:
        raise source.error("word vectors are read twice, so they cannot come from a pipe: save them to a file")
    with open_stream(source) as stream:
        head = stream.head.removeprefix(codecs.BOM_UTF8)
        stream.file.read(len(stream.head) - len(head))
        promised, tables = _open_rows(stream.file, head, source)
        count = 0
        for table in tables:
            if not (finite := np.isfinite(table.matrix).all(axis=1)).all():
                row = int(finite.argmin())
                problem = f"{table.words[row]!r} has a value that is not a finite number: fetch or train it again"
                raise source.error(problem, f"vector {count + row + 1:,}")
            count += len(table.words)
            yield table
    if promised not in (None, count):
        raise source.error(f"it has {count:,} words, not {promised:,}: fetch it again, or fix that number", "line 1")
    if not count:
        raise source.error("it holds no word vectors: make some with `bayesmill embed`")


def write_vectors(table: VectorTable, file: BinaryIO, name: str) -> None:
    """In word2vec's binary format if the name ends in .bin, and else in its text format."""
    file.write(b"%d %d\n" % table.matrix.shape)
    is_binary, numbers = suffix_of(name) == ".bin", b" ".join([b"%.9g"] * table.matrix.shape[1])
    for word, row in zip(table.words, table.matrix.astype("<f4", copy=False), strict=True):
        file.write(b"%s %s\n" % (word.encode(), row.tobytes() if is_binary else numbers % tuple(row.tolist())))


def _open_rows(file: BinaryIO, head: bytes, source: Source) -> tuple[int | None, Iterator[VectorTable]]:
    """How many rows the file says that it has, and its rows."""
    for magic, problem in _FOREIGN.items():
        if head.startswith(magic):
            raise source.error(problem)
    if not head.strip():
        return None, iter(())
    if header := _HEADER.match(head):
        promised, dimensions = int(header[1]), int(header[2])
        file.read(header.end())
    else:
        promised, dimensions = None, len(_split(head.lstrip().partition(b"\n")[0])[1].split())
    if not 2 <= dimensions <= MOST_DIMENSIONS:
        expected = f"a word and 2 to {MOST_DIMENSIONS:,} numbers, or `WORDS DIMENSIONS`, with spaces between"
        raise source.error(f"these are not word vectors, whose lines have {expected}", "line 1")
    # Floats in binary hardly ever look like this much text.
    if header and not re.match(rb"\s*\S+[ \t][\t -~]{%d}" % min(2 * dimensions - 1, 24), head[header.end() :]):
        return promised, _binary_rows(file, dimensions, source)
    return promised, _text_rows(file, dimensions, source, first_line=1 + header[0].count(b"\n") if header else 1)


def _text_rows(file: BinaryIO, dimensions: int, source: Source, first_line: int) -> Iterator[VectorTable]:
    while block := file.read(BLOCK_BYTES) + file.readline(LONGEST_ROW):
        lines = block.removesuffix(b"\n").split(b"\n")
        numbers = [number for number, line in enumerate(lines, first_line) if line and not line.isspace()]
        rows = [_split(lines[number - first_line]) for number in numbers]
        # Lines too short for their numbers are bad, so room for more rows than this is never needed.
        matrix = np.empty((min(len(rows), len(block) // dimensions + 1), dimensions), np.float32)
        good = parse_rows(Strings.of_bytes([values + b"\n" for _, values in rows]), matrix)
        if good < len(rows):
            problem = f"expected a word and {dimensions} numbers such as -0.25, with spaces between: fix or remove it"
            raise source.error(problem, f"line {numbers[good]:,}")
        yield VectorTable([word.decode(errors="replace") for word, _ in rows], matrix)
        first_line += len(lines)


def _split(line: bytes) -> tuple[bytes, bytes]:
    word = _WORD.match(line)
    assert word
    return word[1], line[word.end() :]


def _binary_rows(file: BinaryIO, dimensions: int, source: Source) -> Iterator[VectorTable]:
    row = re.compile(rb"\n?([^ ]*) (.{%d})" % (4 * dimensions), re.DOTALL)
    rest, count = b"", 0
    while len(rest) <= LONGEST_ROW and (more := file.read(BLOCK_BYTES)):
        block, at, words, values = rest + more, 0, [], []
        while found := row.match(block, at):
            words.append(found[1].decode(errors="replace"))
            values.append(found[2])
            at = found.end()
        rest, count = block[at:], count + len(words)
        yield VectorTable(words, np.frombuffer(b"".join(values), "<f4").reshape(-1, dimensions))
    if rest.strip():
        raise source.error("it is cut short or damaged: fetch it again", f"vector {count + 1:,}")
