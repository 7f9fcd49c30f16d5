"""Which row of a table is its header."""

import re
from collections import Counter
from collections.abc import Sequence

from bayesmill.corpus.readers.layout.samples import Sample, clean, column, is_number, is_sentence, usual_width

LABEL_NAMES = ("label", "category", "class", "类别", "标签", "labels", "sentiment", "intent")
TEXT_NAMES = ("text", "content", "review", "sentence", "正文", "内容", "comment", "评论")
# These give a header away, though the user must say what to do with their columns. Hive writes TABLE.COLUMN.
_OTHER_NAMES = re.compile(
    r"id|index|date|title|body|subject|description|message|tweet|question|query|headline|target|topic|tag|type|rating|"
    r"(text|categorie|review|sentence)s|\w+\.(label|text)|编号|序号|日期|标题|文本|评价|描述|分类|类型|情感"
)
_PLAIN_NAME = re.compile(r"[^\W\d]{2,}")
_TITLE_ROWS = 10


def find_header(rows: Sample, given: set[str]) -> int | None:
    """The place of the row that is or may be the header. Those above it are titles. `given` names are in lower case."""
    for at, row in enumerate(rows[:_TITLE_ROWS]):
        above, below = rows[:at], rows[at + 1 :]
        width = usual_width(below)
        titles_are_narrow = all(_filled(title) < min(_filled(row), width) for title in above)
        if expected_names(row, given) >= 2 and (titles_are_narrow or not any(_recurs(t, below) for t in above)):
            return at
        if titles_are_narrow and len(row) >= width and _stands_out(row, below, given):
            return at
    return 0 if len(rows[0]) == 1 and expected_names(rows[0], given) else None  # of texts that hold the delimiter


def has_usual_header(rows: Sample) -> bool:
    return any(len(row) > 1 and expected_names(row, set()) for row in rows[:_TITLE_ROWS])


def find_name(wanted: Sequence[str], names: Sequence[str]) -> int | None:
    """The position of the first of the `wanted` that is among the names, in any letter case."""
    folded = [clean(name).casefold() for name in names]
    return next((folded.index(key) for name in wanted if (key := clean(name).casefold()) and key in folded), None)


def expected_names(row: Sequence[str], given: set[str]) -> int:
    """How many cells are usual names, or names that the options or the model give."""
    return sum(name in given or name in LABEL_NAMES or name in TEXT_NAMES for name in map(str.casefold, row))


def common_names(row: Sequence[str]) -> int:
    return sum(_OTHER_NAMES.fullmatch(cell.casefold()) is not None for cell in row)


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
    return any(_share_of_sentences(column(rows[1:], at)) > 0.5 for at in numbers)


def _stands_out(row: Sequence[str], below: Sample, given: set[str]) -> bool:
    """Whether a row is made of names, unlike the rows below it."""
    if not given.isdisjoint(map(str.casefold, row)):
        return True
    cells = {at: cell for at, cell in enumerate(row) if cell}
    names = [at for at, cell in cells.items() if not is_sentence(cell)]
    if any(map(is_number, cells.values())) or _recurs(row, below) or len(names) < min(len(cells), 3):
        return False
    if expected_names(row, given) and all(len(cell) > 1 or not cell.isascii() for cell in cells.values()):
        return True
    if len(row) == 1:
        return bool(common_names(row))
    if sum(common_names([row[at]]) or _is_data(column(below, at)) for at in names) >= 2:
        return True
    # With many classes the labels tell nothing, but lone words above nothing but sentences do.
    are_words = len(below) >= _TITLE_ROWS and all(map(_PLAIN_NAME.fullmatch, row))
    return are_words and any(_share_of_sentences(column(below, at)) >= 0.9 for at in names)


def _is_data(cells: Sequence[str]) -> bool:
    """Whether the cells are numbers, sentences or recurring values, so that a lone name is not one of them."""
    counts = Counter(cells)
    recurring = sum(count for count in counts.values() if count > 1) if len(counts) > 1 or len(cells) >= 10 else 0
    return max(recurring, sum(map(is_number, cells))) >= 0.9 * max(len(cells), 1) or _share_of_sentences(cells) > 0.5


def _share_of_sentences(cells: Sequence[str]) -> float:
    return sum(map(is_sentence, cells)) / max(len(cells), 1)


def _recurs(row: Sequence[str], rows: Sample) -> bool:
    """Whether a cell is found again in its column, other than in a repeat of a usual header."""
    others = [other for other in rows if other != row] if has_usual_header([row]) else rows
    return any(cell and cell in column(others, at) for at, cell in enumerate(row))


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))
