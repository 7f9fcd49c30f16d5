"""Reads the `label<TAB>word<TAB>number` lines of a text model, from a file or from a job's folder of parts."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bayesmill.corpus import ReadOptions, Source, storage
from bayesmill.corpus.readers.streams import BadLine, check_marks, open_stream, to_utf8
from bayesmill.corpus.records.batch import Coded, Strings
from bayesmill.corpus.records.scanner import CR, SPACE, count_line_feeds, is_blank, split_fields, split_lines
from bayesmill.corpus.records.strings import coded, join
from bayesmill.errors import BayesmillError
from bayesmill.interop.paths import parts_of
from bayesmill.interop.words import distinct, places_of
from bayesmill.kernel import Float64Array, Int64Array, UInt8Array, UInt64Array, kernel
from bayesmill.progress import note
from bayesmill.text import content_hashes

_HEADING = re.compile(r"\W*[^\W\d]{2}\D*")  # a word, and no digit
_FORM = "a line must be label<TAB>word<TAB>log probability"


@dataclass(frozen=True)
class TextRows:
    labels: Coded
    words: Strings  # distinct
    word_codes: Int64Array  # of each row: its place in `words`
    word_hashes: UInt64Array  # of each row
    numbers: Float64Array
    lines: Int64Array  # of each row, from 0, through all the files
    files: list[tuple[str, int]]  # each with its number of lines

    def with_word(self, word: str) -> Int64Array:
        return places_of(word, self.word_hashes)

    def label(self, row: int) -> str:
        return self.labels.names[int(self.labels.codes[row])]

    def word(self, row: int) -> str:
        return self.words[self.word_codes[row]]

    def error(self, row: int, problem: str) -> BayesmillError:
        return _error(self.files, int(self.lines[row]), problem)


def read_rows(path: str, encoding: str) -> TextRows:
    contents = dict(_read_files(path, ReadOptions(encoding=encoding)))
    files = [(name, count_line_feeds(content)) for name, content in contents.items()]
    try:
        lines, labels, words, numbers = _fields(b"".join(contents.values()))
        if len(lines) and _HEADING.fullmatch(numbers[0]) and _number(numbers[0]) is None:
            note(f"{files[0][0]}: taking line {lines[0] + 1} as a header")
            lines, labels, words, numbers = lines[1:], *(some.take(slice(1, None)) for some in (labels, words, numbers))
        if not len(lines):
            raise BayesmillError(f"{storage.shown(path)} holds no rows: {_FORM}")
        labels, words, numbers = map(_unquoted, (labels, words, numbers))
        hashes = content_hashes(words)
        places, codes = distinct(hashes)
        words = join([words.take(places)], b"\n")  # side by side, since they are read several times
        return TextRows(_labels(labels, lines), words, codes, hashes, _parsed(numbers, lines), lines, files)
    except BadLine as bad:
        raise _error(files, bad.line, bad.problem) from None


def _read_files(path: str, options: ReadOptions) -> Iterator[tuple[str, bytes]]:
    for part in parts_of(path):
        source = Source(part, None, options, labelled=True)
        try:
            with open_stream(source) as stream:
                check_marks(stream.head, options.encoding)
                content = to_utf8(stream.file.read(), options).removeprefix(codecs.BOM_UTF8)
        except BadLine as bad:
            raise source.error(bad.problem.partition(", or pass")[0], f"line {bad.line + 1}") from None
        if CR in content:
            content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield source.name, content if content.endswith(b"\n") else content + b"\n"


def _fields(content: bytes) -> tuple[Int64Array, Strings, Strings, Strings]:
    """The lines that are not blank, and their three fields. Quotes hide no tab: a word may be a quotation mark."""
    every_line = split_lines(content)
    lines = np.flatnonzero(~is_blank(every_line, also=bytes(range(SPACE))))
    fields, widths = split_fields(every_line.take(lines), b"\t", 3)
    if (too_few := widths < 3).any():
        raise BadLine(lines[too_few.argmax()], f"there are fewer than two tabs; {_FORM}")
    labels, words, numbers = map(_without_padding, fields)
    return lines, labels, words, numbers


def _without_padding(fields: Strings) -> Strings:
    starts, ends = fields.starts.copy(), fields.ends.copy()
    _skip_spaces(fields.data, starts, ends)
    return Strings(fields.data, starts, ends)


@kernel
def _skip_spaces(data: UInt8Array, starts: Int64Array, ends: Int64Array) -> None:
    for row in range(len(starts)):
        while starts[row] < ends[row] and data[starts[row]] == SPACE:
            starts[row] += 1
        while starts[row] < ends[row] and data[ends[row] - 1] == SPACE:
            ends[row] -= 1


def _unquoted(fields: Strings) -> Strings:
    """Without quotes, if every field has them."""
    if not fields[0].startswith('"'):
        return fields
    quoted = coded(fields)
    if not all(len(name) > 2 and name[0] == name[-1] == '"' for name in quoted.names):
        return fields
    return Strings.of(name[1:-1].replace('""', '"') for name in quoted.names).take(quoted.codes)


def _labels(fields: Strings, lines: Int64Array) -> Coded:
    """Their names are sorted."""
    if (missing := fields.starts == fields.ends).any():
        raise BadLine(lines[missing.argmax()], f"the label is missing; {_FORM}")
    column = coded(fields)
    names, ranks = np.unique(np.array(column.names, object), return_inverse=True)
    return Coded(names.tolist(), ranks[column.codes].astype(np.int32))


def _parsed(numbers: Strings, lines: Int64Array) -> Float64Array:
    places, codes = distinct(content_hashes(numbers))  # few are distinct, since they follow from counts
    values: Float64Array = np.array([_number(text) for text in numbers.take(places).tolist()], float)[codes]
    if not (finite := np.isfinite(values)).all():
        row = int(finite.argmin())
        raise BadLine(lines[row], f"{numbers[row][:40]!r} is not a finite number such as -7.25; {_FORM}")
    return values


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def _error(files: list[tuple[str, int]], line: int, problem: str) -> BayesmillError:
    firsts = np.cumsum([0, *(lines for _, lines in files)])
    file = int(np.searchsorted(firsts, line, "right")) - 1
    return BayesmillError(f"{files[file][0]}, line {line - firsts[file] + 1}: {problem}")
