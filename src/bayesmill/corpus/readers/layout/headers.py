"""Which row of a table is its header."""

import re
from collections import Counter
from collections.abc import Sequence

from bayesmill.corpus.options import ReadOptions
from bayesmill.corpus.readers.layout.samples import (
    Sample,
    clean,
    column,
    is_number,
    is_sentence,
    usual_width,
    word_count,
)

LABEL_NAMES = ("label", "category", "class", "类别", "标签")
TEXT_NAMES = ("text", "content", "review", "sentence", "正文", "内容")
# These give a header away, though the user must say what to do with their columns.
_OTHER_NAMES = re.compile(
    "id|index|date|title|body|subject|description|message|comment|tweet|question|query|headline|sentiment|target|"
    "topic|tag|type|intent|rating|(label|text|categorie|review|sentence)s|编号|序号|日期|标题|文本|评论|评价|描述|分类|类型|情感"
)
_PLAIN_NAME = re.compile(r"[^\W\d]{2,}|[^\W\d]+\d")
_HIVE_NAMES = re.compile(r"([a-z_]\w*\.)\w+(\t\1\w+)+")  # each is TABLE.COLUMN
_TITLE_ROWS = 10


def find_header(rows: Sample, options: ReadOptions) -> int | None:
    """The header's place among the rows. Those above it are titles."""
    if options.header == "no" or not rows:
        return None
    for at, row in enumerate(rows[:_TITLE_ROWS]):
        above, below = rows[:at], rows[at + 1 :]
        width = usual_width(below)
        titles_are_narrow = all(_filled(title) < min(_filled(row), width) for title in above)
        if expected_names(row, options) >= 2 and (titles_are_narrow or not any(_recurs(t, below) for t in above)):
            return at
        if titles_are_narrow and len(row) >= width and _stands_out(row, below, options):
            return at
    return 0 if options.header == "yes" else None


def has_usual_header(rows: Sample) -> bool:
    return any(len(row) > 1 and find_name(LABEL_NAMES + TEXT_NAMES, row) is not None for row in rows[:_TITLE_ROWS])


def find_name(wanted: Sequence[str], names: Sequence[str]) -> int | None:
    """The position of the first of the `wanted` that is among the names, in any letter case."""
    folded = [clean(name).casefold() for name in names]
    return next((folded.index(name) for name in wanted if name in folded), None)


def expected_names(row: Sequence[str], options: ReadOptions) -> int:
    """How many cells are usual names, or names that the options give."""
    expected = {*LABEL_NAMES, *TEXT_NAMES, *_given_names(options)}
    return sum(cell.casefold() in expected for cell in row)


def starts_with_title(rows: Sample) -> bool:
    """Whether the first row is a lone cell, padded to the table's width, that is unlike the labels below it."""
    if len(rows) < 5 or len(rows[0]) < 2 or any(rows[0][1:]) or _recurs(rows[0], rows[1:]):
        return False
    return all(_filled(row) > 1 for row in rows[1:]) and 2 * len(set(column(rows[1:], 0))) <= len(rows)


def starts_with_column_numbers(rows: Sample) -> bool:
    """Whether the first row is the 0, 1... that pandas writes for columns without names, above some that hold text."""
    numbers = {at: cell for at, cell in enumerate(rows[0]) if cell} if len(rows) > 1 else {}
    if len(numbers) < 2 or list(numbers.values()) != list(map(str, range(len(numbers)))):
        return False
    return any(_are_sentences(column(rows[1:], at)) for at in numbers)


def _given_names(options: ReadOptions) -> set[str]:
    given = (*options.text_column, options.label_column, options.id_column)
    return {name.casefold() for name in given if name and not name.isdecimal()}


def _stands_out(row: Sequence[str], below: Sample, options: ReadOptions) -> bool:
    """Whether a row is made of names, unlike the rows below it."""
    if not _given_names(options).isdisjoint(map(str.casefold, row)):
        return True
    cells = {at: cell for at, cell in enumerate(row) if cell}
    if any(map(is_number, cells.values())) or _recurs(row, below):
        return False
    names = {at: cell for at, cell in cells.items() if not is_sentence(cell)}
    if len(names) < len(cells) and len(names) < 3:
        return False
    if expected_names(row, options) and all(len(cell) > 1 or not cell.isascii() for cell in cells.values()):
        return True
    known = [at for at, name in names.items() if _OTHER_NAMES.fullmatch(name.casefold())]
    if len(row) == 1:
        return bool(known)
    unlike = sum(at in known or _is_data(column(below, at)) for at in names)
    return unlike >= 2 or _heads_sentences(row, below) or _HIVE_NAMES.fullmatch("\t".join(row)) is not None


def _heads_sentences(row: Sequence[str], below: Sample) -> bool:
    """With many classes the labels tell nothing, but a lone word above nothing but sentences does."""
    if len(below) < _TITLE_ROWS or not all(_PLAIN_NAME.fullmatch(cell) and word_count(cell) <= 2 for cell in row):
        return False
    stems = [[cell.rstrip("0123456789") for cell in other] for other in (row, *below)]  # doc1 is like doc2
    sentences = max(sum(map(is_sentence, column(below, at))) for at in range(len(row)))
    return sentences >= 0.9 * len(below) and not _recurs(stems[0], stems[1:])


def _is_data(cells: Sequence[str]) -> bool:
    """Whether the cells are numbers, sentences or recurring values, so that a lone name is not one of them."""
    counts = Counter(cells)
    recurring = sum(count for count in counts.values() if count > 1) if len(counts) > 1 or len(cells) >= 10 else 0
    return bool(cells) and (max(recurring, sum(map(is_number, cells))) >= 0.9 * len(cells) or _are_sentences(cells))


def _are_sentences(cells: Sequence[str]) -> bool:
    return 2 * sum(map(is_sentence, cells)) > len(cells)


def _recurs(row: Sequence[str], rows: Sample) -> bool:
    """Whether a cell is found again in its column, other than in a repeat of a usual header."""
    others = [other for other in rows if other != row] if has_usual_header([row]) else rows
    return any(cell and cell in column(others, at) for at, cell in enumerate(row))


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))
