"""From a request's named columns to its texts."""

from collections.abc import Mapping, Sequence
from typing import Any

from starlette.exceptions import HTTPException

from bayesmill.corpus.readers.layout.headers import find_name
from bayesmill.corpus.records.cells import as_text
from bayesmill.model.schema import Schema


def texts_of(rows: Sequence[Mapping[str, Any]], schema: Schema) -> list[str]:
    """Each row's text columns, joined as they were in training."""
    if not schema.text_columns:
        raise HTTPException(422, 'the model was not trained on named columns: send "text" or "texts"')
    return [" ".join(_cell(row, name, at) for name in schema.text_columns) for at, row in enumerate(rows, 1)]


def _cell(row: Mapping[str, Any], name: str, number: int) -> str:
    if name in row:
        value = row[name]
    elif (at := find_name([name], list(row))) is not None:
        value = list(row.values())[at]
    else:
        raise HTTPException(
            422, f"row {number} has no column {name!r}, which the model reads: send null if it is empty"
        )
    if isinstance(value, list | dict):
        raise HTTPException(422, f"the column {name!r} of row {number} is not a text, a number or null")
    text = as_text(value)
    try:
        text.encode()
    except UnicodeEncodeError:
        raise HTTPException(422, f"the column {name!r} of row {number} has a lone surrogate") from None
    return text
