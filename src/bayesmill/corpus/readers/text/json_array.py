"""One JSON array of objects, read a few values at a time, so that memory does not grow with the file."""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

from bayesmill.corpus.readers.layout.samples import SAMPLE_ROWS
from bayesmill.corpus.readers.other_formats import not_records
from bayesmill.corpus.readers.rows import to_batch
from bayesmill.corpus.readers.source import BATCH_BYTES, TOO_LONG, Source
from bayesmill.corpus.readers.streams import BadLine, Decoder
from bayesmill.corpus.readers.text.objects import DECODER, describe_values, rows_of
from bayesmill.corpus.records.batch import RECORD_LIMIT, Batch

_BATCH_ROWS = 4096
_RUN_CHARACTERS = 1 << 20
_LONGEST_TOKEN = 32  # but for strings
_NOT_SPACE = re.compile(r"[^ \t\r\n\ufeff]")
_SEPARATOR = re.compile(r"[ \t\r\n]*(?:,[ \t\r\n]*(?=[^ \t\r\n])|(\]))")


def read_array(file: BinaryIO, source: Source, located: bool) -> Iterator[Batch]:
    runs = _Text(file, source).runs()
    if (first := next(runs, None)) is None:
        return
    columns, number = describe_values(first[:SAMPLE_ROWS], source)[1], 1
    for values in itertools.chain([first], runs):
        try:
            rows = rows_of("json", values, range(number, number + len(values)), columns)
            yield to_batch(rows, columns, source, np.asarray if located else None)
        except BadLine as bad:
            raise source.error(bad.problem, f"record {bad.line}") from None
        number += len(values)


class _Text:
    """A window on a stream, which grows only to hold one value."""

    def __init__(self, file: BinaryIO, source: Source) -> None:
        self._file, self._source, self._decoder = file, source, Decoder(source)
        self._text, self._at, self._is_whole = "", 0, False
        self._is_regular = True  # until a run of values fails to be read at once
        self._line = self._column = 0  # of the window's start

    def runs(self) -> Iterator[list[Any]]:
        if self._next_character() != "[":
            raise self._source.error(not_records(self._value_or_none()))
        self._at += 1
        is_last = self._next_character() == "]"
        self._at += is_last
        while not is_last:
            values, is_last = self._values()
            if values:
                yield values
        if self._next_character():
            raise self._invalid("Extra data", self._at)

    def _values(self) -> tuple[list[Any], bool]:
        """Some values that lie whole in the window, and whether the array ends with them."""
        text, values = self._text, self._values_at_once()
        if values:
            return values, False
        while len(values) < _BATCH_ROWS:
            try:
                value, end = DECODER.raw_decode(text, self._at)
                if not (separator := _SEPARATOR.match(text, end)):
                    is_cut = len(text[end:].strip(" \t\r\n,")) < _LONGEST_TOKEN
                    raise json.JSONDecodeError("Expecting ',' delimiter", "", len(text) if is_cut else end)
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or len(text) - error.pos < _LONGEST_TOKEN
                if self._is_whole or not is_cut:
                    raise self._invalid(error.msg, error.pos) from None
                self._read_more()
                break
            except (ValueError, RecursionError) as error:
                raise self._source.error(f"this JSON cannot be read ({error})") from None
            values.append(value)
            self._at = separator.end()
            if separator[1]:
                return values, True
        return values, False

    def _values_at_once(self) -> list[Any]:
        """One call is far quicker than one for each value. It fails unless the "}," ends a value of the array."""
        end = self._text.rfind("},", self._at, self._at + _RUN_CHARACTERS) + 1
        if end and self._is_regular and (after := _NOT_SPACE.search(self._text, end + 1)):
            try:
                values: list[Any] = DECODER.decode(f"[{self._text[self._at : end]}]")
            except (ValueError, RecursionError):
                self._is_regular = False
            else:
                self._at = after.start()
                return values
        return []

    def _value_or_none(self) -> Any:
        for _ in range(3):
            self._read_more()
        try:
            return DECODER.raw_decode(self._text, self._at)[0]
        except (ValueError, RecursionError):
            return None

    def _next_character(self) -> str:
        while True:
            self._at = found.start() if (found := _NOT_SPACE.search(self._text, self._at)) else len(self._text)
            if self._at < len(self._text) or self._is_whole:
                return self._text[self._at : self._at + 1]
            self._read_more()

    def _read_more(self) -> None:
        self._line, self._column = self._place(self._at)
        self._text, self._at, self._is_regular = self._text[self._at :], 0, True
        held = len(self._text) if self._text.isascii() else len(self._text.encode(errors="replace"))
        if held > RECORD_LIMIT:
            raise self._source.error(TOO_LONG, f"line {self._line + 1}")
        data = self._file.read(max(BATCH_BYTES, min(held, RECORD_LIMIT + 1 - held)))
        self._text, self._is_whole = self._text + self._decoder.decode(data), not data

    def _place(self, at: int) -> tuple[int, int]:
        lines = self._text.count("\n", 0, at)
        return self._line + lines, at - self._text.rfind("\n", 0, at) - 1 + (0 if lines else self._column)

    def _invalid(self, problem: str, at: int) -> Exception:
        line, column = self._place(at)
        return self._source.error(
            f"this is not valid JSON ({problem}): fix it", f"line {line + 1}, column {column + 1}"
        )
