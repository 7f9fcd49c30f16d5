"""From a cell to its labels."""

import ast
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from bayesmill.corpus.readers.description import shortened
from bayesmill.corpus.readers.layout.samples import clean
from bayesmill.corpus.records.cells import as_text

FASTTEXT_MARK = "__label__"
UNSAFE_IN_LABELS = re.compile(r"[\t\r\n]")
_MISSING = ("", r"\N", "#N/A")  # Hive's null, and a spreadsheet's failed lookup
_WHOLE_NUMBER = re.compile(r"[-+]?[0-9]+\.0")
_PLAIN = re.compile(r"(?:\w[^\t\r\n]*+(?<![\s\ufeff\u200b])(?<!\.0)\n)*+")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
_QUOTED_LIST = re.compile(rf"\[\s*+(?:(?:{_QUOTED.pattern})\s*+,?\s*+)*+\]")
_SPACED_NUMBERS = re.compile(r"\[\s*+\d++(?:\s++\d++)++\]")


class Reading(NamedTuple):
    exact: bool = False  # whether 1.0 stays
    lists: bool = True  # whether brackets enclose a list
    separator: str | None = None


class Labels(NamedTuple):
    names: Sequence[str]
    problem: str | None = None  # an empty list has no label and no problem


def without_point_zero(label: str) -> str:
    """pandas writes 1 as 1.0 once its column has a blank cell."""
    return label[:-2] if label.endswith(".0") and _WHOLE_NUMBER.fullmatch(label) else label


def are_plain(cells: Sequence[str]) -> bool:
    """Whether all are surely their own labels. One search is far quicker than `labels_of` for each."""
    joined = "\n".join(cells)
    return (
        joined.count("\n") < len(cells) and FASTTEXT_MARK not in joined and _PLAIN.fullmatch(joined + "\n") is not None
    )


def labels_of(cell: str, reading: Reading = Reading()) -> Labels:
    items = _items_in(clean(cell), reading.lists)
    if items is None:
        return Labels((), f"the labels {shortened(cell)!r} hold lists or objects: give a list of names")
    if reading.separator:  # so an empty cell is an empty list
        items = [part for item in items for part in map(clean, item.split(reading.separator)) if part]
    for item in items:
        if item in _MISSING:
            return Labels((), "the label is missing: fill it in")
        if UNSAFE_IN_LABELS.search(item):
            return Labels((), f"the label {item[:40]!r} holds a tab or a line break: fix it")
    return Labels(items if reading.exact else list(map(without_point_zero, items)))


def _items_in(cell: str, lists: bool) -> list[str] | None:
    """A cell may hold a list, as JSON, Python or NumPy writes it, or a run of fastText's labels."""
    if cell.find(FASTTEXT_MARK, 1) > 0:
        return [clean(label).rstrip(",") for label in cell.removeprefix(FASTTEXT_MARK).split(FASTTEXT_MARK)]
    if lists and cell.startswith("[") and cell.endswith("]"):
        with suppress(ValueError, SyntaxError, RecursionError):
            items = _parsed_list(cell)
            return None if any(isinstance(item, list | dict) for item in items) else [clean(as_text(i)) for i in items]
    return [cell]


def _parsed_list(cell: str) -> list[Any]:
    if "'" in cell and _QUOTED_LIST.fullmatch(cell):  # NumPy puts no commas, and Python would join such strings
        return [ast.literal_eval(item) if "\\" in item else item[1:-1] for item in _QUOTED.findall(cell)]
    items: list[Any] = cell[1:-1].split() if _SPACED_NUMBERS.fullmatch(cell) else json.loads(cell)
    return items
