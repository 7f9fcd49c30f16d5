"""The apostrophe that keeps a spreadsheet from running a cell of a CSV file as a formula.

A cell that already has apostrophes before a formula gets one more, so taking one off always gives the cell back.
"""

import re

import numpy as np

from bayesmill.corpus.records.batch import Strings

_NEEDS_GUARD = re.compile(r"'*(?![-+]?\d+(\.\d+)?([eE][-+]?\d+)?\Z)(\s*[-+=@]|[\t\r])")


def guarded_text(cell: str) -> str:
    return f"'{cell}" if _NEEDS_GUARD.match(cell) else cell


def unguarded_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NEEDS_GUARD.match(cell, 1) else cell


def unguarded(cells: Strings) -> Strings:
    if not len(cells.data):
        return cells
    rows = np.flatnonzero((cells.data.take(cells.starts, mode="clip") == ord("'")) & (cells.ends > cells.starts))
    if not len(rows):
        return cells
    starts = cells.starts.copy()
    starts[rows] += [len(cell) - len(unguarded_text(cell)) for cell in cells.take(rows).tolist()]
    return Strings(cells.data, starts, cells.ends)
