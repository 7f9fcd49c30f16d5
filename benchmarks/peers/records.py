"""Streaming `label<TAB>text` lines, for the peers that have no reader of their own."""

from collections.abc import Iterator, Sequence
from pathlib import Path

BATCH_BYTES = 8_000_000


def batches(path: str) -> Iterator[tuple[list[str], list[str]]]:
    """The first fields and the texts of a few megabytes of lines at a time."""
    with Path(path).open(encoding="utf-8", newline="\n") as file:
        while lines := file.readlines(BATCH_BYTES):
            fields = [line[:-1].partition("\t") for line in lines]
            yield [first for first, _, _ in fields], [text for _, _, text in fields]


def columns(path: str) -> tuple[list[str], list[str]]:
    """All the first fields, and all the texts."""
    parts = list(batches(path))
    return [first for firsts, _ in parts for first in firsts], [text for _, texts in parts for text in texts]


def chunks(values: Sequence[object], size: int) -> Iterator[Sequence[object]]:
    return (values[first : first + size] for first in range(0, len(values), size))
