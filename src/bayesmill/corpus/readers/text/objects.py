"""JSON objects, one on each line."""

import itertools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesmill.corpus.readers.label_columns import Items
from bayesmill.corpus.readers.layout.columns import Columns
from bayesmill.corpus.readers.layout.headers import TEXT_NAMES, find_name
from bayesmill.corpus.readers.layout.roles import named_columns
from bayesmill.corpus.readers.other_formats import not_records
from bayesmill.corpus.readers.rows import Rows
from bayesmill.corpus.readers.source import Source
from bayesmill.corpus.readers.streams import BadLine
from bayesmill.corpus.records.batch import Cells, Strings
from bayesmill.corpus.records.cells import as_text
from bayesmill.corpus.records.scanner import is_blank, split_lines

DECODER = json.JSONDecoder(strict=False)  # json.loads would make a new one for each call
_ARROW_TYPES = {str: "string", int: "int64", float: "float64", bool: "bool"}


@dataclass(frozen=True)
class JsonLines:
    types: tuple[str, ...]  # what Arrow is to expect in each column that is used
    has_label_lists: bool = False  # then the label column's type is that of their items

    def parse(self, data: bytes, columns: Columns) -> Rows:
        lines = split_lines(data)
        lines = lines.take(filled := np.flatnonzero(~is_blank(lines)))

        def parsed() -> list[Any]:
            return [parse_value(line) for line in lines.tolist()]

        if (found := self._parse_regular(data, columns, lines)) is None:
            return rows_of("jsonl", parsed(), filled.tolist(), columns)
        return Rows(
            "jsonl", found[0], filled, lambda: _table(parsed(), columns), label_lists=found[1], json_lines=lines
        )

    def _parse_regular(
        self, data: bytes, columns: Columns, lines: Strings
    ) -> tuple[dict[int, Strings], Items | None] | None:
        """Arrow is fast, but wants one type in a column and cannot say which line it objects to."""
        import pyarrow
        import pyarrow.json

        from bayesmill.corpus.records.arrow import from_arrow, list_items

        if not len(lines) or (lines.data[lines.starts] != ord("{")).any():
            return None
        names = {at: (columns.names or ())[at] for at in columns.used}
        types = dict(zip(names.values(), map(pyarrow.type_for_alias, self.types), strict=True))
        if listed := names.pop(columns.label or 0) if self.has_label_lists else None:
            types[listed] = pyarrow.list_(types[listed])
        schema = pyarrow.schema(types)
        try:
            table = pyarrow.json.read_json(
                pyarrow.BufferReader(data),
                pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1),
                pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
            )
        except pyarrow.ArrowException:
            return None
        if len(table) != len(lines) or all(table[names[at]].null_count for at in columns.text if at in names):
            return None
        lists = list_items(table[listed]) if listed else None
        return {at: from_arrow(table[name]) for at, name in names.items()}, lists and Items(*lists)


def parse_value(line: str) -> Any:
    """The line's value, or the error that it gives."""
    try:
        return DECODER.decode(line.lstrip("\ufeff"))
    except (ValueError, RecursionError) as error:
        return error


def describe_lines(lines: Sequence[str], source: Source) -> tuple[JsonLines, Columns]:
    """The parser and the columns for a file that starts with these lines."""
    values = list(map(parse_value, lines))
    members = values[0].values() if len(values) == 1 and isinstance(values[0], dict) else ()
    is_nested = any(isinstance(member, list) and member and isinstance(member[0], dict) for member in members)
    if (members and all(isinstance(member, list | dict) for member in members)) or (
        is_nested and not source.options.text_column and find_name(TEXT_NAMES, list(values[0])) is None
    ):  # a whole table, not a record
        raise source.error(not_records(values[0]))
    return describe_values(values, source)


def describe_values(values: Sequence[Any], source: Source) -> tuple[JsonLines, Columns]:
    objects = [value for value in values if isinstance(value, dict)]
    if not objects:
        raise source.error(
            'it does not start with JSON objects such as {"label": ..., "text": ...}: '
            "remove what comes before them, or pass --format with what the file is"
        )
    names = list({key: None for value in objects for key in value})
    columns = named_columns(names, source)
    cells = {at: [value for o in objects if (value := o.get(names[at])) is not None] for at in columns.used}
    labels = [] if columns.label is None or columns.indicators else cells.get(columns.label, [])
    if has_lists := bool(labels) and all(isinstance(cell, list) for cell in labels):
        labels[:] = itertools.chain.from_iterable(labels.copy())
    types = tuple(_ARROW_TYPES.get(type(own[0]), "string") if own else "string" for own in cells.values())
    return JsonLines(types, has_lists), columns


def rows_of(format_: str, values: Sequence[Any], lines: Sequence[int], columns: Columns) -> Rows:
    names = columns.names or ()
    text_keys = [names[at] for at in columns.text if at < columns.width]
    problems = [_problem_with(value, text_keys) for value in values]
    objects = [value for value, problem in zip(values, problems, strict=True) if not problem]
    fields = {at: Strings.of(as_text(value.get(names[at])) for value in objects) for at in columns.used}
    kept = np.array([line for line, problem in zip(lines, problems, strict=True) if not problem], np.int64)
    first = next((BadLine(line, problem) for line, problem in zip(lines, problems, strict=True) if problem), None)
    return Rows(format_, fields, kept, lambda: _table(objects, columns), len(values) - len(objects), first)


def _problem_with(value: Any, text_keys: list[str]) -> str | None:
    if isinstance(value, Exception):
        return f"this is not valid JSON ({getattr(value, 'msg', value)}): fix it"
    if not isinstance(value, dict):
        return "this is not a JSON object: fix it"
    if text_keys and value.keys().isdisjoint(text_keys):
        return f"the key {text_keys[0]!r} is missing: add it"
    return None


def _table(values: Sequence[Any], columns: Columns) -> dict[str, Cells]:
    objects = [value if isinstance(value, dict) else {} for value in values]
    names = dict.fromkeys(columns.names or ()) | {key: None for value in objects for key in value}
    return {name: [value.get(name) for value in objects] for name in names}
