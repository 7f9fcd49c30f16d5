"""Parquet and ORC, through Arrow's readers."""

import dataclasses
import functools
import itertools
import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from bayesmill.corpus import storage
from bayesmill.corpus.readers.binary.parquet_pages import pages
from bayesmill.corpus.readers.label_columns import Items
from bayesmill.corpus.readers.layout.columns import Columns
from bayesmill.corpus.readers.layout.roles import named_columns
from bayesmill.corpus.readers.rows import Rows, to_batch
from bayesmill.corpus.readers.source import BATCH_BYTES, SHARD_BYTES, TOO_LONG, Source
from bayesmill.corpus.readers.streams import BadLine, each_to_utf8
from bayesmill.corpus.records.arrow import from_arrow, list_items
from bayesmill.corpus.records.batch import RECORD_LIMIT, Batch, Strings
from bayesmill.corpus.records.scanner import is_utf8

_BATCH_ROWS = 1 << 15
_PAGE_LIMIT = 2 * RECORD_LIMIT


@dataclass(frozen=True)
class _Piece:
    format: ClassVar[str]
    source: Source
    columns: Columns
    size: int

    @property
    def _wanted(self) -> list[str] | None:
        """Training reads only the columns that it uses. Prediction may write all of them back."""
        names = self.columns.names or ()
        return [names[at] for at in self.columns.used] if self.source.labelled and not self.source.whole_rows else None

    def _batch(self, table: pa.RecordBatch, first_row: int, located: bool, share: float) -> Batch:
        names, rows = self.columns.names or (), np.arange(first_row, first_row + len(table)) + 1

        def own_columns() -> dict[str, Any]:
            return dict(zip(self.columns.table_names, table.columns, strict=True))

        try:
            used = {at: table.column(table.schema.get_all_field_indices(names[at])[0]) for at in self.columns.used}
            lists = self._label_lists(used, first_row)
            fields = {at: self._text(from_arrow(column), first_row) for at, column in used.items()}
            place_of = np.asarray if located else None
            batch = to_batch(
                Rows(self.format, fields, rows, own_columns, label_lists=lists), self.columns, self.source, place_of
            )
        except BadLine as bad:
            raise self.source.error(bad.problem, f"row {bad.line}") from None
        return dataclasses.replace(batch, source_bytes=round(self.size * share))

    def _label_lists(self, used: dict[int, pa.Array], first_row: int) -> Items | None:
        """Takes the label column out of `used`, if it holds lists."""
        label = self.columns.label
        if label not in used or self.columns.indicators or not (found := list_items(used[label])):
            return None
        del used[label]
        try:
            return Items(self._text(found[0], -1), found[1])
        except BadLine as bad:  # whose line is that of an item
            raise BadLine(first_row + int(found[1].searchsorted(bad.line, "right")), bad.problem) from None

    def _text(self, strings: Strings, first_row: int) -> Strings:
        """Neither format checks its strings, and Hive writes them as plain bytes."""
        stored = strings.data[strings.starts.min(initial=len(strings.data)) : strings.ends.max(initial=0)]
        openings = strings.data[strings.starts[strings.starts < strings.ends]]
        if is_utf8(stored.data) and not (openings >> 6 == 0b10).any():  # no string starts within a character
            return strings
        try:
            return each_to_utf8(strings, self.source.options)
        except BadLine as bad:
            raise BadLine(first_row + bad.line + 1, bad.problem) from None


@dataclass(frozen=True)
class RowGroups(_Piece):
    format = "parquet"
    groups: range
    first_row: int
    rows: int
    batch_rows: int

    def batches(self, located: bool = False) -> Iterator[Batch]:
        with _parquet(self.source) as file:
            row, batch_rows = self.first_row, min(self.batch_rows, _batch_rows(1, self._entry_bytes(file.metadata)))
            for table in file.iter_batches(batch_rows, list(self.groups), self._wanted, use_threads=False):
                if len(table):
                    yield self._batch(table, row, located, len(table) / self.rows)
                row += len(table)

    def _entry_bytes(self, metadata: Any) -> int:
        """The mean size of the longest dictionary entries, which any number of rows may repeat. Refuses huge pages."""
        wanted, longest, row = self._wanted, 0, self.first_row + 1
        with storage.explained(self.source.path), storage.open_file(self.source.path) as file:
            for group in map(metadata.row_group, self.groups):
                for chunk in map(group.column, range(group.num_columns)):
                    name, size = chunk.path_in_schema, chunk.total_uncompressed_size
                    if wanted is not None and name not in wanted and name.partition(".")[0] not in wanted:
                        continue
                    for page in itertools.islice(pages(file, chunk), None if size > _PAGE_LIMIT else 1):
                        if page.size > RECORD_LIMIT * max(page.entries or chunk.num_values, 1) + 1024:
                            raise self.source.error(TOO_LONG, f"from row {row}")
                        if page.size > _PAGE_LIMIT:
                            raise self.source.error(
                                f"a page of {name!r} expands past the limit of {_PAGE_LIMIT >> 20} MiB: cut the "
                                "longest texts, or write smaller pages (in pyarrow, with write_batch_size=16)",
                                f"from row {row}",
                            )
                        longest = max(longest, page.size // page.entries if page.entries else 0)
                row += group.num_rows
        return longest


@dataclass(frozen=True)
class Stripes(_Piece):
    """All of an ORC file, since Arrow does not tell at which row a stripe starts."""

    format = "orc"

    def batches(self, located: bool = False) -> Iterator[Batch]:
        with _orc(self.source) as file:
            row = 0
            for number in range(file.nstripes):
                stripe = file.read_stripe(number, self._wanted)
                step = _batch_rows(len(stripe), stripe.nbytes)
                for start in range(0, len(stripe), step):
                    table = stripe.slice(start, step)
                    yield self._batch(table, row + start, located, len(table) / file.nrows)
                row += len(stripe)


def parquet_shards(source: Source) -> Sequence[RowGroups]:
    with _parquet(source) as file:
        columns = named_columns(file.schema_arrow.names, source)
        columns = dataclasses.replace(columns, class_names=_class_names(file.schema_arrow, columns))
        groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
    total = sum(group.total_byte_size for group in groups)
    enough = max(SHARD_BYTES, total // 256)  # each shard parses the whole footer
    shards, first, first_row, rows, size = [], 0, 0, 0, 0
    for after, group in enumerate(groups, 1):
        rows, size = rows + group.num_rows, size + group.total_byte_size
        if rows and (size >= enough or after == len(groups)):
            stored = (source.size or 0) * size // max(total, 1)
            shards.append(
                RowGroups(source, columns, stored, range(first, after), first_row, rows, _batch_rows(rows, size))
            )
            source, first, first_row, rows, size = source.unobserved, after, first_row + rows, 0, 0
    return shards


def _class_names(schema: pa.Schema, columns: Columns) -> tuple[tuple[str, str], ...]:
    """Hugging Face stores classes as numbers, and their names in the file's metadata."""
    with suppress(LookupError, TypeError, ValueError, AttributeError):
        feature = json.loads(schema.metadata[b"huggingface"])["info"]["features"][schema.names[columns.label]]
        return tuple((str(number), str(name)) for number, name in enumerate(feature.get("feature", feature)["names"]))
    return ()


def orc_shards(source: Source) -> Sequence[Stripes]:
    with _orc(source) as file:
        return [Stripes(source, named_columns(file.schema.names, source), source.size or 0)] if file.nrows else []


def _batch_rows(rows: int, size: int) -> int:
    return max(1, min(_BATCH_ROWS, BATCH_BYTES * rows // max(size, 1)))


def _parquet(source: Source) -> Any:
    from pyarrow.parquet import ParquetFile

    return _opened(source, "Parquet", functools.partial(ParquetFile, buffer_size=1 << 20, pre_buffer=False))


def _orc(source: Source) -> Any:
    from pyarrow.orc import ORCFile

    return _opened(source, "ORC", ORCFile)


@contextmanager
def _opened(source: Source, kind: str, reader: Any) -> Iterator[Any]:
    with ExitStack() as stack:
        with storage.explained(source.path):
            remote = storage.is_remote(source.path)
            file = stack.enter_context(storage.open_file(source.path) if remote else pa.OSFile(source.path))
        try:
            yield reader(file)
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            reason = str(error).partition("\n")[0]
            raise source.error(f"it cannot be read as {kind} ({reason}): fetch it again, or check --format") from None
