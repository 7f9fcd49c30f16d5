"""Some rows of a batch, with its table."""

import functools
import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from bayesmill.corpus.records.batch import Batch, Cells, Selection, take_table
from bayesmill.kernel import IntArray
from bayesmill.threads import slices

T = TypeVar("T")


def in_slices(task: Callable[[Batch], T], batch: Batch) -> Iterator[tuple[Batch, T]]:
    """The batch with the task's columns for it, in slices if the task has a `most_rows` because those are many.

    Where the columns are only for some `kept` rows, so is the batch.
    The first slice is done at once. The others wait until they are written, and so take no memory meanwhile.
    """
    most = getattr(task, "most_rows", len(batch))
    results = (_result(task, part) for part in (_sliced(batch, most) if len(batch) > most else [batch]))
    return itertools.chain([next(results)], results)


def _result(task: Callable[[Batch], T], batch: Batch) -> tuple[Batch, T]:
    columns = task(batch)
    if (kept := getattr(columns, "kept", None)) is None:
        return batch, columns
    return replace(_taken(batch, batch.table, kept), selection=Selection(kept, len(batch))), columns


def _sliced(batch: Batch, most: int) -> Iterator[Batch]:
    table = batch.table and functools.cache(batch.table)
    return (_taken(batch, table, np.arange(rows.start, rows.stop)) for rows in slices(len(batch), most))


def _taken(batch: Batch, table: Callable[[], dict[str, Cells]] | None, rows: IntArray) -> Batch:
    return replace(
        batch,
        texts=batch.texts.take(rows),
        ids=None if batch.ids is None else batch.ids.take(rows),
        table=None if table is None else lambda: take_table(table(), rows),
    )
