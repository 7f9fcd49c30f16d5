"""Some rows of a batch, with its table."""

import functools
import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from bayesmill.corpus.records.batch import Batch, Cells
from bayesmill.kernel import IntArray
from bayesmill.threads import slices

T = TypeVar("T")


def take_rows(table: dict[str, Cells], rows: IntArray) -> dict[str, Cells]:
    return {
        name: [cells[row] for row in rows.tolist()] if isinstance(cells, list) else cells.take(rows)
        for name, cells in table.items()
    }


def in_slices(task: Callable[[Batch], T], batch: Batch) -> Iterator[tuple[Batch, T]]:
    """The batch with the task's columns for it, in slices if the task has a `most_rows` because those are many.

    The first slice is done at once. The others wait until they are written, and so take no memory meanwhile.
    """
    most = getattr(task, "most_rows", len(batch))
    results = ((part, task(part)) for part in (_sliced(batch, most) if len(batch) > most else [batch]))
    return itertools.chain([next(results)], results)


def _sliced(batch: Batch, most: int) -> Iterator[Batch]:
    table = functools.cache(batch.table or dict)

    def table_of(rows: slice) -> dict[str, Cells]:
        return take_rows(table(), np.arange(rows.start, rows.stop))

    for rows in slices(len(batch), most):
        yield replace(
            batch,
            texts=batch.texts.take(rows),
            ids=None if batch.ids is None else batch.ids.take(rows),
            table=functools.partial(table_of, rows) if batch.table else None,
        )
