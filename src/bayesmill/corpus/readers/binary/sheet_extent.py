"""Finds a cell that lies far from the others in an .xlsx sheet. calamine would allocate all the cells between them."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from typing import IO, BinaryIO
from xml.etree import ElementTree

_MOST_CELLS = 5_000_000  # about 250 MB
_SPARSEST = 100  # cells of the extent for each that has a value
_CHUNK_BYTES = 1 << 20
_DIMENSION = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,7})"[^<>]*+(?<!/)><(?:\w+:)?(?:v|is|f)\b')


def stray_cell(file: BinaryIO, sheet: str) -> str | None:
    """Its reference, such as Z1048576. Whatever is not a sound .xlsx is left to calamine."""
    try:
        with zipfile.ZipFile(file) as book, book.open(_member_of(book, sheet)) as xml:
            start = xml.read(1 << 12)
            if (stated := _DIMENSION.search(start)) and _number(stated[1]) * int(stated[2]) <= _MOST_CELLS:
                return None
            lowest = rightmost = (b"A", b"1")
            count = 0
            for cells in _filled_cells(start, xml):
                count += len(cells)
                widest = max({letters for letters, _ in cells}, key=_number)
                if _number(widest) > _number(rightmost[0]):
                    rightmost = next(cell for cell in cells if cell[0] == widest)
                lowest = cells[-1]
    except (zipfile.BadZipFile, KeyError, StopIteration, ElementTree.ParseError):
        return None
    width, height = _number(rightmost[0]), int(lowest[1])
    if width * height <= max(_MOST_CELLS, _SPARSEST * count):
        return None
    return b"".join(rightmost if 64 * width > height else lowest).decode()  # a sheet is 64 times as high as wide


def _member_of(book: zipfile.ZipFile, sheet: str) -> str:
    sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    attributes = next(element.attrib for element in sheets if element.get("name") == sheet)
    id_ = next(value for key, value in attributes.items() if key.endswith("}id"))
    relations = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    target = next(element.attrib["Target"] for element in relations if element.get("Id") == id_)
    return posixpath.join("/xl", target).lstrip("/")


def _filled_cells(held: bytes, xml: IO[bytes]) -> Iterator[list[tuple[bytes, bytes]]]:
    """A cell at the edge of two chunks may come twice, which does no harm."""
    while True:
        chunk = xml.read(_CHUNK_BYTES)
        if cells := _FILLED_CELL.findall(held + chunk):
            yield cells
        if not chunk:
            return
        held = chunk[-256:]


def _number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
