"""Labelled records written as the rows that they came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from bayesmill.corpus.readers.description import Description
from bayesmill.corpus.records.batch import Batch, Cells, take_table
from bayesmill.corpus.records.lists import Lists
from bayesmill.corpus.writers.output import Writer, as_strings
from bayesmill.kernel import IntArray

_ADDED = "label", "text"


@dataclass(frozen=True)
class RowLayout:
    """The columns of all the inputs. Unless they agree on the label's and the text's, `label` and `text` are added."""

    names: tuple[str, ...]
    label_column: str | None  # the one that all the inputs have
    class_names: Mapping[str, Sequence[str]] = field(default_factory=dict)  # as in Writer
    has_indicators: bool = False  # whether all the inputs have the same 0/1 columns in place of a label column
    has_lists: bool = False  # whether some record has no label, or several
    separator: str | None = None  # as in Lists

    @classmethod
    def of(cls, headers: Sequence[Sequence[str]], first: Description | None) -> Self:
        names = tuple(dict.fromkeys(name for header in headers for name in header))
        text, label = (first.columns.text, first.columns.label) if first else ((), "")
        if first and (bits := first.columns.indicators) and all({*text, *bits}.issubset(own) for own in headers):
            return cls(names, None, has_indicators=True)
        if label not in names:  # the readers name those of a file without a header
            text, label = ("text",), "label"
        if all({*text, label}.issubset(header) for header in headers):
            return cls(
                names, label, {label: [name for _, name in first.class_names]} if first and first.class_names else {}
            )
        return cls(tuple(name for name in names if name.casefold() not in _ADDED), None)

    @property
    def keeps_rows(self) -> bool:
        """Whether no column is added."""
        return self.has_indicators or self.label_column is not None

    def table(self, batch: Batch, is_renamed: bool) -> dict[str, Cells]:
        own = batch.table() if batch.table else {}
        names = self.names + tuple(name for name in own if name.casefold() not in _ADDED)  # JSON may have more keys
        table = {name: own[name] if name in own else [None] * len(batch) for name in names}
        if self.has_indicators:
            return table
        if self.label_column is None:
            return {"label": self._labels(batch), "text": batch.texts} | table
        return table | {self.label_column: self._labels(batch)} if is_renamed else table

    def _labels(self, batch: Batch) -> Cells:
        labels = batch.labels_of()
        return Lists.of_labels(labels, self.separator) if self.has_lists else as_strings(labels)

    def write(self, writer: Writer, table: dict[str, Cells], rows: IntArray) -> None:
        taken = take_table(table, rows)
        if self.names:
            writer.write_table(taken, len(rows))
        else:
            writer.write(Batch(taken["text"]), taken)
