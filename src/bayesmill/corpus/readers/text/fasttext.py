"""fastText's lines: a text, with `__label__NAME` before or after it."""

from dataclasses import dataclass

import numpy as np

from bayesmill.corpus.readers.labels import FASTTEXT_MARK
from bayesmill.corpus.readers.layout.columns import Columns
from bayesmill.corpus.readers.rows import Rows
from bayesmill.corpus.readers.streams import BadLine
from bayesmill.corpus.records.batch import Cells, Strings
from bayesmill.corpus.records.scanner import SPACE, as_array, find_byte, split_lines, starts_with
from bayesmill.kernel import Array, inline, kernel

# Unicode's other spaces, as the numbers that their UTF-8 spells.
_NO_BREAK, _EN_QUAD, _HAIR, _NARROW, _IDEOGRAPHIC = (
    int.from_bytes(space.encode()) for space in "\u00a0\u2000\u200a\u202f\u3000"
)


@dataclass(frozen=True)
class FastText:
    def parse(self, data: bytes, columns: Columns) -> Rows:
        lines = split_lines(data)
        found = np.empty((5, len(lines)), np.int64)
        _find_labels(lines.data, lines.starts, lines.ends, as_array(FASTTEXT_MARK.encode()), found)
        labels, texts, marks = Strings(lines.data, *found[0:2]), Strings(lines.data, *found[2:4]), found[4]
        filled = (marks > 0) | (texts.ends > texts.starts)
        good = (marks == 1) & (labels.ends > labels.starts) if columns.label is not None else filled
        kept, malformed = np.flatnonzero(good), np.flatnonzero(~good & filled)
        first = None
        if len(malformed):
            first = BadLine(malformed[0], f"a line must have {FASTTEXT_MARK}NAME at its start or at its end: fix it")
        labels, texts = labels.take(kept), texts.take(kept)

        def table() -> dict[str, Cells]:
            starts = labels.starts - len(FASTTEXT_MARK) * (labels.ends > labels.starts)
            return {"label": Strings(labels.data, starts, labels.ends), "text": texts}

        return Rows("fasttext", {0: labels, 1: texts}, kept, table, len(malformed), first)


@kernel
def _find_labels(data: Array, starts: Array, ends: Array, mark: Array, found: Array) -> None:
    """For each line: the bounds of its labels, which come first or last, and of its text, and its runs of labels."""
    for line in range(len(starts)):
        start, end = _skip_spaces(data, starts[line], ends[line]), ends[line]
        label, text, marks = (start, start), (start, end), 0
        at = find_byte(data, start, end, mark[0])
        while at < end:
            if starts_with(data, at, end, mark) and (at == start or _space_before(data, start, at)):
                stop = following = at
                while starts_with(data, following, end, mark):  # a run of labels is one cell
                    stop = following
                    while stop < end and not _space_at(data, stop, end):
                        stop += 1
                    following = _skip_spaces(data, stop, end)
                label, marks = (at + len(mark), stop), marks + 1
                if at == _skip_spaces(data, text[0], end):
                    text = (stop + _space_at(data, stop, end), end)
                elif following == end:
                    text = (text[0], at - _space_before(data, start, at))
                else:
                    label = (start, start)
                at = stop - 1
            at = find_byte(data, at + 1, end, mark[0])
        found[0, line], found[1, line] = label
        found[2, line], found[3, line] = text
        found[4, line] = marks


@inline
def _space_at(data: Array, at: int, end: int) -> int:
    """How many bytes the white space character at this place has; 0 if there is none."""
    spelled = 0
    for size in range(1, 4):
        if at + size > end or (size > 1 and data[at] < 0x80):
            break
        spelled = spelled * 256 + data[at + size - 1]
        if spelled <= SPACE or spelled in (_NO_BREAK, _NARROW, _IDEOGRAPHIC) or _EN_QUAD <= spelled <= _HAIR:
            return size
    return 0


@inline
def _space_before(data: Array, start: int, at: int) -> int:
    for size in range(1, 4):
        if at - size >= start and _space_at(data, at - size, at) == size:
            return size
    return 0


@inline
def _skip_spaces(data: Array, at: int, end: int) -> int:
    while _space_at(data, at, end):
        at += _space_at(data, at, end)
    return at
