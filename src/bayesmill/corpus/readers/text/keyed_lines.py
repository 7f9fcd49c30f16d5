"""The lines that Hadoop Streaming feeds to a mapper: `offset TAB line`."""

import dataclasses
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from bayesmill.corpus.readers.layout.line_layout import LineLayout
from bayesmill.corpus.readers.streams import BadLine, read_lines
from bayesmill.corpus.readers.text.lines import parse_block
from bayesmill.corpus.records.batch import Batch, Strings
from bayesmill.corpus.records.scanner import split_fields, split_lines
from bayesmill.corpus.records.strings import as_lines
from bayesmill.errors import BayesmillError
from bayesmill.kernel import Array, kernel


def read_keyed_lines(file: BinaryIO, layout: LineLayout, name: str) -> Iterator[Batch]:
    """Records and errors are placed by `name` and offset."""
    layout = dataclasses.replace(layout, source=dataclasses.replace(layout.source, copy_of=name))
    while True:
        try:
            keyed = read_lines(file)
        except BadLine as bad:
            raise BayesmillError(f"{name}: {bad.problem}") from None
        if not keyed:
            return
        offsets, lines = _take_keys(keyed)
        records = offsets >= (layout.start if layout.header_lines else 0)
        offsets, block = offsets[records], as_lines(lines.take(records)).data.tobytes()
        try:
            batch = parse_block(block, layout, None if layout.source.labelled else offsets.__getitem__)
        except BadLine as bad:
            raise layout.source.error(bad.problem, f"the line at byte {offsets[bad.line]}") from None
        yield dataclasses.replace(batch, source_bytes=len(block))


def _take_keys(keyed: bytes) -> tuple[Array, Strings]:
    lines = split_lines(keyed)
    (keys, rest), _ = split_fields(lines, b"\t", 2)
    offsets = np.empty(len(lines), np.int64)
    _read_numbers(keys.data, keys.starts, keys.ends, offsets)
    line_feeds = np.append(lines.starts[1:], len(keyed) + (not keyed.endswith(b"\n"))) - 1
    return offsets, Strings(rest.data, rest.starts, line_feeds)  # with their CRs, as they are in the file


@kernel
def _read_numbers(data: Array, starts: Array, ends: Array, numbers: Array) -> None:
    for row in range(len(starts)):
        number = 0
        for at in range(starts[row], ends[row]):
            number = number * 10 + (data[at] & 15)
        numbers[row] = number
