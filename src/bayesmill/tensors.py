"""Named arrays and a JSON description, in the safetensors layout, with a checksum.

The safetensors library copies arrays as it reads and writes. These functions stream them out and map them back.
"""

import json
import math
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from bayesmill.kernel import Array

_TYPES = {"F64": "<f8", "F32": "<f4", "I64": "<i8", "I32": "<i4", "U64": "<u8", "U32": "<u4", "U16": "<u2", "U8": "|u1"}
_TYPE_NAMES = {np.dtype(code): name for name, code in _TYPES.items()}
OPENING = (
    b'{"__metadata__":{"checksum":"'  # at byte 8 of all that we write; the checksum covers what follows its digits
)
_CHECKED_FROM = 8 + len(OPENING) + 8


def pack(description: Mapping[str, Any], arrays: Mapping[str, Array]) -> Iterator[bytes | memoryview]:
    """The pieces of a file. Equal content gives equal bytes.

    Args:
        description: Anything that JSON can hold.
        arrays: Little-endian arrays of numbers, by name.
    """
    header: dict[str, Any] = {"__metadata__": {"checksum": "0" * 8, "bayesmill": _json(description)}}
    pieces, offset = [], 0
    for name, array in sorted(arrays.items(), key=lambda item: (-item[1].itemsize, item[0])):  # keeps each aligned
        span = [offset, offset := offset + array.nbytes]
        header[name] = {"dtype": _TYPE_NAMES[array.dtype], "shape": array.shape, "data_offsets": span}
        pieces.append(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    text = _json(header).encode()
    text += b" " * (-len(text) % 8)
    rest = text[_CHECKED_FROM - 8 :]
    checksum = zlib.crc32(rest)
    for piece in pieces:
        checksum = zlib.crc32(piece, checksum)
    yield len(text).to_bytes(8, "little") + OPENING + b"%08x" % checksum + rest
    yield from pieces


def unpack(data: Any) -> tuple[dict[str, Any], dict[str, Array]]:
    """The description, and read-only views of the arrays in a buffer. Raises ValueError if it is not as written."""
    view = memoryview(data).toreadonly()
    if view[8:_CHECKED_FROM] != OPENING + b"%08x" % zlib.crc32(view[_CHECKED_FROM:]):
        raise ValueError("its checksum is wrong")
    body = 8 + int.from_bytes(view[:8], "little")
    if body % 8 or body > len(view):
        raise ValueError("its header has the wrong length")
    header = json.loads(bytes(view[8:body]))
    description = json.loads(header.pop("__metadata__")["bayesmill"])
    arrays = {}
    for name, entry in header.items():
        dtype, shape, start = np.dtype(_TYPES[entry["dtype"]]), entry["shape"], entry["data_offsets"][0]
        if start % dtype.itemsize:
            raise ValueError(f"{name} is not aligned")
        arrays[name] = np.frombuffer(view, dtype, math.prod(shape), body + start).reshape(shape)
    return description, arrays


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))
