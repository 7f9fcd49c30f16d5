"""A column with a list in each row, to be written."""

import itertools
import json
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bayesmill.corpus.records.batch import Coded, Strings, take_rows
from bayesmill.corpus.records.strings import DECIMALS, join, numerals
from bayesmill.errors import BayesmillError
from bayesmill.kernel import Float64Array, Int64Array, IntArray


@dataclass(frozen=True)
class Lists:
    """Row r has the items from `starts[r]` up to `starts[r + 1]`.

    Where a format has no lists, the `separator` goes between the items. With none, a single item stands for itself and
    any other list is JSON, which the readers take with no option.
    """

    starts: Int64Array
    items: Coded | Float64Array
    separator: str | None = None

    @classmethod
    def of_labels(cls, labels: Coded, separator: str | None = None) -> Self:
        return cls(labels.bounds, Coded(labels.names, labels.codes), separator)

    def take(self, rows: IntArray) -> Self:
        starts, places = take_rows(self.starts, rows)
        return type(self)(starts, self.items.take(places), self.separator)

    def tolist(self) -> list[list[Any]]:
        items = (self.items if isinstance(self.items, Coded) else self.items.round(DECIMALS)).tolist()
        return [items[start:end] for start, end in itertools.pairwise(self.starts.tolist())]

    def strings(self) -> Strings:
        if self.separator is None:
            return Strings.of(own[0] if len(own) == 1 else json.dumps(own, ensure_ascii=False) for own in self.tolist())
        if not isinstance(self.items, Coded):
            items = numerals(self.items)
        elif held := next((name for name in self.items.names if self.separator in name), None):
            raise BayesmillError(
                f"the label {held!r} holds {self.separator!r}, which stands between a text's labels in this format: "
                "write to a file whose name ends in .jsonl or .parquet"
            )
        else:
            items = Strings.of(self.items.names).take(self.items.codes)
        if len(separator := self.separator.encode()) > 1:
            return Strings.of(map(self.separator.join, type(self)(self.starts, Coded.of(items.tolist())).tolist()))
        lines = join([items], b"")
        lines.data[lines.ends] = separator[0]
        bounds = np.append(lines.starts, len(lines.data))[self.starts]
        return Strings(lines.data, bounds[:-1], np.maximum(bounds[1:] - 1, bounds[:-1]))
