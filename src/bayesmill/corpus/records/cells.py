"""Typed values, as spreadsheets and JSON hold them, read as text."""

import json
from typing import Any


def as_text(value: Any) -> str:
    """A value as its owner sees it: a spreadsheet's 1 is not 1.0."""
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
