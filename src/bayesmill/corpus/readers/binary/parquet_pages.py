"""The headers of Parquet's pages. Arrow expands a page of any size, and tells that size only afterwards."""

from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _STRUCT = 1, 2, 3, 4, 5, 6, 7, 8, 12  # Thrift's types
_SIZE, _STORED_SIZE, _DICTIONARY, _VALUES = 2, 3, 7, 1  # fields of PageHeader and DictionaryPageHeader


class Page(NamedTuple):
    size: int  # once expanded
    entries: int  # 0 unless it is the dictionary


def pages(file: BinaryIO, chunk: Any) -> Iterator[Page]:
    """Those of a column in a row group. They end early at damage, which is left for Arrow to report."""
    at = start = chunk.dictionary_page_offset or chunk.data_page_offset
    while 0 < at < start + chunk.total_compressed_size:
        file.seek(at)
        try:
            header = _struct(file)
            page = Page(int(header[_SIZE]), int(header[_DICTIONARY][_VALUES]) if _DICTIONARY in header else 0)
            at = file.tell() + abs(header[_STORED_SIZE])
        except (LookupError, TypeError, ValueError, OverflowError, RecursionError):
            return
        yield page


def _struct(file: BinaryIO) -> dict[int, Any]:
    """The numbers and structs in a struct of Thrift's compact protocol, by their ids."""
    fields: dict[int, Any] = {}
    field = 0
    while tag := file.read(1)[0]:
        kind, field = tag & 15, field + (tag >> 4) if tag >> 4 else _varint(file) >> 1
        if kind in (_I16, _I32, _I64):
            fields[field] = _varint(file) >> 1  # zigzag, and none that matters is negative
        elif kind == _STRUCT:
            fields[field] = _struct(file)
        elif kind not in (_TRUE, _FALSE):
            file.seek(_varint(file) if kind == _BINARY else {_BYTE: 1, _DOUBLE: 8}[kind], 1)
    return fields


def _varint(file: BinaryIO) -> int:
    number = 0
    for shift in range(0, 70, 7):
        byte = file.read(1)[0]
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return number
