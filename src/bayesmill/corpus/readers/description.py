"""What a corpus was read as, for the user to check and for a model to remember."""

from collections.abc import Sequence
from dataclasses import dataclass

from bayesmill.progress import note

_LABELS_SHOWN = 5
_SHOWN_CHARACTERS = 24


@dataclass(frozen=True)
class ColumnNames:
    """Names from a header. A file without one has names such as `column 2 of 3`."""

    text: tuple[str, ...] = ()
    label: str = ""
    indicators: tuple[str, ...] = ()  # in place of `label`: a column of 0s and 1s for each label


NO_COLUMNS = ColumnNames()


@dataclass(frozen=True)
class Description:
    format: str  # as --format names it
    columns: ColumnNames = NO_COLUMNS  # empty where the format has no columns to choose from
    class_names: tuple[tuple[str, str], ...] = ()  # labels, each with the name that the file gives it

    @property
    def is_table(self) -> bool:
        """Whether the label comes from a column that the user could have chosen otherwise."""
        return bool(self.columns.label)


@dataclass
class Observer:
    """Learns how a corpus's first file is read while that happens, since a stream cannot be read twice."""

    other_files: int = 0
    classes: Sequence[str] = ()  # if each file is one
    description: Description | None = None

    def observe(self, name: str, description: Description, labels: Sequence[str] | None) -> None:
        if self.description is None:
            self.description = description
            if labels is not None:
                others = f" (and {self.other_files:,} more)" * bool(self.other_files)
                note(
                    f"Reading {name}{others} as {description.format}: {_summary(description, self.classes or labels)}."
                )


def shortened(cell: str) -> str:
    cell = "".join(character if character.isprintable() else " " for character in cell[: _SHOWN_CHARACTERS + 1])
    return cell if len(cell) <= _SHOWN_CHARACTERS else cell[: _SHOWN_CHARACTERS - 1] + "…"


def _summary(description: Description, labels: Sequence[str]) -> str:
    shown_as, columns = dict(description.class_names), description.columns
    some = [label + (f" = {shown_as[label]}" if label in shown_as else "") for label in labels[:_LABELS_SHOWN]]
    values = ", ".join(map(shortened, some)) + ", ..." * (len(labels) > _LABELS_SHOWN)
    summary = f"labels from {columns.label!r} ({values})" if columns.label else f"labels {values}"
    return summary + (f", text from {' and '.join(map(repr, columns.text))}" if columns.text else "")
