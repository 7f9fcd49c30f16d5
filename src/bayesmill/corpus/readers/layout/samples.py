"""A table's first rows, by which its layout is judged, and what their cells look like."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

SAMPLE_ROWS = 200
NAME_WORDS = 3  # more words than this make a sentence
_CELL_CHARACTERS = 200
_UNSPACED_WORD = re.compile(r"[\u0e00-\u0eff\u2e80-\ud7ff]{1,2}")  # in Chinese, Japanese, Korean, Thai or Lao
_NUMBER = re.compile(r"[-+]?[\d.,]+")
_PROSE = re.compile(r"[!,，。！、]|[.?？]$")

Sample = Sequence[Sequence[str]]  # the first rows that are not blank, each cell as `sampled` gives it


class Row(NamedTuple):
    cells: list[str]
    end: int  # how many lines lie before the next row


def clean(cell: str) -> str:
    return cell.strip().strip("\ufeff\u200b").strip()


def sampled(cell: str) -> str:
    return clean(cell[:_CELL_CHARACTERS])


def column(rows: Sample, at: int) -> list[str]:
    return [row[at] for row in rows if at < len(row)]


def usual_width(rows: Sample) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0] if rows else 1


def word_count(cell: str) -> int:
    """Roughly, and only in the cell's opening: enough to tell a name from a text."""
    return len(_UNSPACED_WORD.sub(" word ", cell[:60]).split())


def mean_word_count(cells: Sequence[str]) -> float:
    return sum(map(word_count, cells)) / max(len(cells), 1)


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_sentence(cell: str) -> bool:
    return word_count(cell) > NAME_WORDS or _PROSE.search(cell) is not None


def listed(cells: Sequence[str]) -> str:
    """For a message."""
    return ", ".join(cell or '""' for cell in cells[:50]) + ", ..." * (len(cells) > 50)
