"""Results for a terminal."""

import json
from collections.abc import Container, Sequence
from typing import TYPE_CHECKING, Any

from bayesmill.cli.findings import described
from bayesmill.progress import note

if TYPE_CHECKING:
    from bayesmill.model import Model

_ENCODER = json.JSONEncoder(ensure_ascii=False)


def announce(model: "Model", path: str) -> None:
    findings = model.weights.findings
    if threshold := findings.get("budget_threshold"):
        note(f"Dropped the features in fewer than {threshold:,} documents, to stay within --max-cells.")
    note(
        f"Wrote {path}: {model.documents:,} documents, {len(model.labels):,} labels, "
        f"{len(model.weights.keys):,} features."
    )
    if model.is_multi_label:
        note(f"It is multi-label: a text has {model.class_documents.sum() / model.documents:.2f} labels on average.")
    if model.counts is not None:
        held = "training texts" if len(model.counts.sample) else "every word of the training texts"
        note(f"Being updatable, it holds {held}: guard it as you do the corpus.")
    for line in described(findings):
        note(line)


def print_json(value: Any) -> None:
    print(_indented(value, "\n"))


def _indented(value: Any, new_line: str) -> str:
    """A list of plain values stays on one line, so that a confusion matrix reads as one, and prints fast."""
    inner = new_line + "  "
    if value and isinstance(value, dict):
        items = (f"{_indented(str(key), inner)}: {_indented(item, inner)}" for key, item in value.items())
        return "{" + inner + f",{inner}".join(items) + new_line + "}"
    if value and isinstance(value, list | tuple) and isinstance(value[0], dict | list | tuple):
        return "[" + inner + f",{inner}".join(_indented(item, inner) for item in value) + new_line + "]"
    return _ENCODER.encode(value)


def print_rows(rows: Sequence[Sequence[str]]) -> None:
    print(aligned(rows))


def aligned(rows: Sequence[Sequence[str]], right: Container[int] = (), gap: str = "  ") -> str:
    """In columns that line up, though Chinese characters are twice as wide. Control characters cannot act."""
    from rich.cells import cell_len

    rows = [["".join(c if c.isprintable() else ascii(c)[1:-1] for c in cell) for cell in row] for row in rows]
    widths = [  # a row's last cell may run on, unless it is set to the right
        max((cell_len(row[i]) for row in rows if i < len(row) - (i not in right)), default=0)
        for i in range(max(map(len, rows)))
    ]

    def padded(column: int, cell: str) -> str:
        padding = " " * (widths[column] - cell_len(cell))
        return padding + cell if column in right else cell + padding

    return "\n".join(gap.join(padded(column, cell) for column, cell in enumerate(row)).rstrip() for row in rows)
