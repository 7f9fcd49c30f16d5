"""One sheet of a workbook, through calamine."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetVisibleEnum

from bayesmill.corpus import storage
from bayesmill.corpus.readers.binary.sheet_extent import stray_cell
from bayesmill.corpus.readers.layout.columns import Columns
from bayesmill.corpus.readers.layout.headers import has_usual_header
from bayesmill.corpus.readers.layout.roles import choose_columns
from bayesmill.corpus.readers.layout.samples import SAMPLE_ROWS, Sample, clean, sampled
from bayesmill.corpus.readers.rows import Rows, to_batch
from bayesmill.corpus.readers.source import Source
from bayesmill.corpus.readers.streams import BadLine
from bayesmill.corpus.records.batch import Batch, Cells, Strings
from bayesmill.corpus.records.cells import as_text
from bayesmill.errors import BayesmillError
from bayesmill.progress import note

_BATCH_ROWS = 1 << 14


@dataclass(frozen=True)
class Sheet:
    source: Source
    size: int

    def batches(self, located: bool = False) -> Iterator[Batch]:
        name, others, cells = _load(self.source)
        source = self.source
        if others:
            source = dataclasses.replace(source, copy_of=f"{source.name} (sheet {name})")
        filled = [number for number, row in enumerate(cells, 1) if _is_filled(row)]
        if not filled:
            return
        try:
            skipped, columns = choose_columns(_sample(cells), source)
        except BayesmillError as error:
            raise BayesmillError(f"{error}; {others}" if others else str(error)) from None
        if others and not source.options.sheet:
            note(f"{self.source.name}: reading the sheet {name}; {others}")
        numbers: Sequence[int] = filled[skipped:]
        if columns.width == 1:  # then a blank row is an empty text
            numbers = range(filled[skipped - 1] + 1 if skipped else 1, filled[-1] + 1)
        for start in range(0, len(numbers), _BATCH_ROWS):
            some = numbers[start : start + _BATCH_ROWS]
            values = [cells[at - 1] for at in some]
            try:
                batch = to_batch(_rows(values, some, columns), columns, source, np.asarray if located else None)
            except BadLine as bad:
                raise source.error(bad.problem, f"row {bad.line}") from None
            yield dataclasses.replace(batch, source_bytes=self.size * len(some) // len(numbers))


def shards(source: Source) -> Sequence[Sheet]:
    return [Sheet(source, source.size or 0)]


def _load(source: Source) -> tuple[str, str, Sequence[Sequence[Any]]]:
    """The name and cells of the sheet asked for, else of the first with a usual header; and a hint at the others."""
    try:
        with storage.explained(source.path), storage.open_file(source.path) as file:
            workbook = CalamineWorkbook.from_filelike(file)
        others = f"--sheet picks one of {', '.join(workbook.sheet_names)}" * (len(workbook.sheet_names) > 1)
        filled = []
        for name in _candidates(workbook, source):
            with storage.explained(source.path), storage.open_file(source.path) as file:
                if stray := stray_cell(file, name):
                    raise source.error(f"the cell {stray} of the sheet {name} lies far from all the others: delete it")
            cells = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            if has_usual_header(_sample(cells)):
                return name, others, cells
            if cells:
                filled.append((name, others, cells))
    except PasswordError:
        raise source.error("the workbook has a password: save a copy without one") from None
    except CalamineError as error:
        raise source.error(f"it cannot be read as a workbook ({error}): save it again as .xlsx") from None
    if len(filled) > 1:
        raise source.error(f"it has several sheets: {others}")
    return filled[0] if filled else ("", "", [])


def _sample(cells: Sequence[Sequence[Any]]) -> Sample:
    return [
        [sampled(as_text(cell)) for cell in row] for row in itertools.islice(filter(_is_filled, cells), SAMPLE_ROWS)
    ]


def _is_filled(row: Sequence[Any]) -> bool:
    return row.count("") < len(row) and any(clean(cell) if isinstance(cell, str) else True for cell in row)


def _candidates(workbook: CalamineWorkbook, source: Source) -> list[str]:
    wanted, names = source.options.sheet, workbook.sheet_names
    if wanted is None:
        return [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    if found := [name for name in names if name.strip().casefold() == wanted.strip().casefold()]:
        return found
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return [names[int(wanted) - 1]]
    raise source.error(f"--sheet {wanted} names no sheet; the sheets are {', '.join(names)}")


def _plain(cell: Any) -> Any:
    """Workbooks hold all numbers as floats, and calamine gives an empty cell as an empty string."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "" else cell


def _rows(rows: Sequence[Sequence[Any]], lines: Sequence[int], columns: Columns) -> Rows:
    def table() -> dict[str, Cells]:
        return {name: [_plain(row[at]) for row in rows] for at, name in enumerate(columns.table_names)}

    fields = {at: Strings.of(map(as_text, map(itemgetter(at), rows))) for at in columns.used}
    return Rows("excel", fields, np.array(lines, np.int64), table)
