"""From a cell to its label."""

import ast
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from bayesmill.corpus.readers.description import shortened
from bayesmill.corpus.readers.layout.samples import clean
from bayesmill.corpus.records.cells import as_text

FASTTEXT_MARK = "__label__"
UNSAFE_IN_LABELS = re.compile(r"[\t\r\n]")
_MISSING = ("", r"\N", "#N/A")  # Hive's null, and a spreadsheet's failed lookup
_WHOLE_NUMBER = re.compile(r"[-+]?[0-9]+\.0")
_PLAIN = re.compile(r"(?:\w[^\t\r\n]*+(?<![\s\ufeff\u200b])(?<!\.0)\n)*+")
_LONGEST_LIST = 1 << 16


class Label(NamedTuple):
    name: str | None  # None if the row has none to learn from
    problem: str | None = None  # an empty list has no label and no problem


def without_point_zero(label: str) -> str:
    """pandas writes 1 as 1.0 once its column has a blank cell."""
    return label[:-2] if label.endswith(".0") and _WHOLE_NUMBER.fullmatch(label) else label


def are_plain(cells: Sequence[str]) -> bool:
    """Whether all are surely their own labels. One search is far quicker than `label_of` for each."""
    joined = "\n".join(cells)
    return (
        joined.count("\n") < len(cells) and FASTTEXT_MARK not in joined and _PLAIN.fullmatch(joined + "\n") is not None
    )


def label_of(cell: str, exact: bool, lists: bool) -> Label:
    labels = _labels_in(clean(cell), lists)
    if len(labels) > 1:
        some = ", ".join(map(shortened, labels[:3])) + ", ..." * (len(labels) > 3)
        return Label(None, f"the row has {len(labels)} labels ({some}), but a text can have only one: keep one")
    if not labels:
        return Label(None)
    if labels[0] in _MISSING:
        return Label(None, "the label is missing: fill it in")
    if UNSAFE_IN_LABELS.search(labels[0]):
        return Label(None, f"the label {labels[0][:40]!r} holds a tab or a line break: fix it")
    return Label(labels[0] if exact else without_point_zero(labels[0]))


def _labels_in(cell: str, lists: bool) -> list[str]:
    """A cell may hold a list, as JSON or Python writes it, or a run of fastText's labels."""
    if cell.find(FASTTEXT_MARK, 1) > 0:
        return [clean(label).rstrip(",") for label in cell.removeprefix(FASTTEXT_MARK).split(FASTTEXT_MARK)]
    if lists and cell.startswith("[") and cell.endswith("]") and len(cell) < _LONGEST_LIST:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            items = ast.literal_eval(cell) if cell.startswith("['") else json.loads(cell)
            return list(dict.fromkeys(clean(as_text(item)) for item in items))
    return [cell]
