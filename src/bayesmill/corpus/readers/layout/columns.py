"""The columns of a table, and their roles."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bayesmill.corpus.readers.description import ColumnNames

FIRST_AND_REST = ColumnNames(("the other columns",), "column 1")
POSITION = re.compile(r"column \d+ of \d+")  # the name of a column that has none


@dataclass(frozen=True)
class Columns:
    """Positions count from 0. Those from `width` on are the source's partitions."""

    names: tuple[str, ...] | None
    width: int
    text: tuple[int, ...]
    label: int | None = None
    id: int | None = None
    class_names: tuple[tuple[str, str], ...] = ()
    is_rest: bool = False  # whether the second field stands for several columns
    indicators: tuple[int, ...] = ()  # a column of 0s and 1s for each label; `label` is the first
    is_sheet: bool = False  # whether it is a labelling sheet, in which a row with no label has yet to be filled in

    @property
    def ends_with_text(self) -> bool:
        return self.width - 1 in self.text

    @property
    def known_as(self) -> Sequence[str]:
        """The names that messages show and a model remembers."""
        if self.is_rest:
            return FIRST_AND_REST.label, *FIRST_AND_REST.text
        return self.names or positional_names(self.width)

    @property
    def table_names(self) -> list[str]:
        """Distinct names under which to write the columns back."""
        roles = (
            {}
            if self.label is None or self.indicators
            else {self.label: "label", self.text[0]: "text" * (len(self.text) == 1)}
        )
        distinct: dict[str, None] = {}
        for position, name in enumerate(self.names or [roles.get(at, "") for at in range(self.width)], 1):
            distinct[f"{name or 'column'} {position}" if not name or name in distinct else name] = None
        return list(distinct)

    @property
    def used(self) -> list[int]:
        return sorted(
            {at for at in (*self.text, *self.indicators, self.label, self.id) if at is not None and at < self.width}
        )


def positional_names(width: int) -> list[str]:
    """A model remembers these too, and a position holds only for files of the same width."""
    return [f"column {at} of {width}" for at in range(1, width + 1)]
