"""Reads the `label<TAB>word<TAB>number` lines of a text model, from a file or from a job's folder of parts."""

import codecs
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bayesmill.corpus import ReadOptions, Source, storage
from bayesmill.corpus.batch import Coded, Strings
from bayesmill.corpus.scanner import CR, LF, SPACE, TAB
from bayesmill.corpus.streams import BadLine, check_marks, open_stream, to_utf8
from bayesmill.corpus.strings import coded
from bayesmill.errors import BayesmillError
from bayesmill.interop.paths import parts_of
from bayesmill.kernel import Array
from bayesmill.progress import note

_HEADING = re.compile(r"\W*[^\W\d]{2}\D*")  # a word, and no digit
_FORM = "a line must be label<TAB>word<TAB>log probability"


@dataclass(frozen=True)
class TextRows:
    labels: Coded
    words: Coded
    numbers: Array  # float64
    lines: Array  # of each row, from 0, through all the files
    files: list[tuple[str, int]]  # each with its number of lines

    def error(self, row: int, problem: str) -> BayesmillError:
        return _error(self.files, int(self.lines[row]), problem)


def read_rows(path: str, encoding: str) -> TextRows:
    contents = dict(_read_files(path, ReadOptions(encoding=encoding)))
    files = [(name, content.count(b"\n")) for name, content in contents.items()]
    data = np.frombuffer(b"".join(contents.values()), np.uint8)
    try:
        lines, labels, words, numbers = _fields(data)
        if len(lines) and _HEADING.fullmatch(numbers[0]) and not _is_number(numbers[0]):
            note(f"{files[0][0]}: taking line {lines[0] + 1} as a header")
            lines, labels, words, numbers = lines[1:], *(some.take(slice(1, None)) for some in (labels, words, numbers))
        if not len(lines):
            raise BayesmillError(f"{storage.shown(path)} holds no rows: {_FORM}")
        return TextRows(_labels(labels, lines), _tidied(words), _parsed(numbers, lines), lines, files)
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


def _fields(data: Array) -> tuple[Array, Strings, Strings, Strings]:
    """The lines that are not blank, and their three fields. Quotes hide no tab: a word may be a quotation mark."""
    ends, tabs = np.flatnonzero(data == LF), np.flatnonzero(data == TAB)
    starts = np.append(0, ends[:-1] + 1)
    lines = np.flatnonzero(np.maximum.reduceat(data, starts) > SPACE)
    starts, ends = starts[lines], ends[lines]
    first = np.searchsorted(tabs, starts)
    if (too_few := np.searchsorted(tabs, ends) - first < 2).any():
        raise BadLine(lines[too_few.argmax()], f"there are fewer than two tabs; {_FORM}")
    one, two = tabs[first], tabs[first + 1]
    return lines, Strings(data, starts, one), Strings(data, one + 1, two), Strings(data, two + 1, ends)


def _tidied(fields: Strings) -> Coded:
    """Without padding, and without quotes if every field has them. The names are sorted."""
    raw = coded(fields)
    names = [name.strip(" ") for name in raw.names]
    if all(len(name) > 2 and name[0] == name[-1] == '"' for name in names):
        names = [name[1:-1].replace('""', '"') for name in names]
    distinct, codes = np.unique(np.array(names, object), return_inverse=True)
    return Coded(distinct.tolist(), codes[raw.codes])


def _labels(fields: Strings, lines: Array) -> Coded:
    column = _tidied(fields)
    if column.names[0] == "":
        raise BadLine(lines[column.codes.argmin()], f"the label is missing; {_FORM}")
    return column


def _parsed(numbers: Strings, lines: Array) -> Array:
    spelled = _tidied(numbers)
    values: Array = np.array([float(name) if _is_number(name) else math.nan for name in spelled.names])[spelled.codes]
    if not (finite := np.isfinite(values)).all():
        row = int(finite.argmin())
        raise BadLine(lines[row], f"{numbers[row][:40]!r} is not a finite number such as -7.25; {_FORM}")
    return values


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _error(files: list[tuple[str, int]], line: int, problem: str) -> BayesmillError:
    firsts = np.cumsum([0, *(lines for _, lines in files)])
    file = int(np.searchsorted(firsts, line, "right")) - 1
    return BayesmillError(f"{files[file][0]}, line {line - firsts[file] + 1}: {problem}")
