"""What a model remembers of the layout of its training data."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

LABEL_TYPES: dict[str, Callable[[str], Any]] = {"str": str, "int": int, "float": float, "bool": "True".__eq__}


@dataclass(frozen=True)
class Schema:
    """Each field is empty where the training data did not say.

    Attributes:
        text_columns: The columns that were joined into each text, in order.
        label_column: The column that held the labels.
        class_names: (label, name to show) pairs, for data that numbers its classes and names them elsewhere.
        label_columns: In place of one column, those of 0s and 1s, each named for its label.
        label_separator: What stood between the labels within a cell.
        label_matrix: "dense" or "sparse" where Python gave the `label_columns`, and gets its predictions, as a matrix.
        empty_classes: Labels that `partial_fit` was told of, and that no text had. They get a probability of 0.
    """

    text_columns: tuple[str, ...] = ()
    label_column: str = ""
    class_names: tuple[tuple[str, str], ...] = ()
    label_columns: tuple[str, ...] = ()
    label_separator: str = ""
    label_matrix: str = ""
    empty_classes: tuple[str, ...] = ()

    def __or__(self, other: Self) -> Self:
        """This schema, with what it lacks taken from the other."""
        return type(self)(
            self.text_columns or other.text_columns,
            self.label_column or other.label_column,
            tuple(sorted((dict(other.class_names) | dict(self.class_names)).items())),
            tuple(dict.fromkeys(self.label_columns + other.label_columns)),
            self.label_separator or other.label_separator,
            self.label_matrix or other.label_matrix,
            tuple(sorted({*self.empty_classes, *other.empty_classes})),
        )

    def shown(self, label: str) -> str:
        """The label as people are shown it."""
        return f"{label} = {self._names[label]}" if label in self._names else label

    @functools.cached_property
    def _names(self) -> dict[str, str]:
        return dict(self.class_names)

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        return cls(
            tuple(map(str, fields["text_columns"])),
            str(fields["label_column"]),
            tuple((str(label), str(name)) for label, name in fields["class_names"]),
            tuple(map(str, fields["label_columns"])),
            str(fields["label_separator"]),
            str(fields["label_matrix"]),
            tuple(map(str, fields["empty_classes"])),
        )
