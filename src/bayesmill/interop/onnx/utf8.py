"""UTF-8, to code points and back. The 64 codes of a row differ only in their last byte, so tables are by row."""

import numpy as np

from bayesmill.interop.onnx import arrays
from bayesmill.interop.onnx.graph import Tensor

CODE_POINTS = 0x110000
_ROW_BITS = 6
_IN_ROW = (1 << _ROW_BITS) - 1
_LONGEST = 4
_ROWS = [chr(code).encode(errors="surrogatepass") for code in range(0, CODE_POINTS, 1 << _ROW_BITS)]
_SIZES = np.array([len(row) for row in _ROWS])


def decode(data: Tensor) -> Tensor:
    """Anything that is not UTF-8 fails the run."""
    starts = arrays.nonzero(arrays.concatenate([True], (data[1:] & 0xC0) != 0x80, [True]))
    codes, sizes = data[starts[:-1]], starts[1:] - starts[:-1]
    wide = arrays.nonzero((codes >= 0x80) | (sizes > 1))
    leads, sizes, at = codes[wide], sizes[wide], starts[wide]

    # As if each had four bytes; a shift then drops those that are not its own.
    promised = np.zeros(256, np.int64)
    promised[[row[0] for row in _ROWS]] = _SIZES
    decoded = leads & arrays.take(0x7F >> promised, leads)
    following = arrays.concatenate(data, [0] * _LONGEST)
    for step in range(1, _LONGEST):
        decoded = decoded * (1 << _ROW_BITS) + (following[at + step] & _IN_ROW)
    decoded = decoded >> arrays.take(_ROW_BITS * (_LONGEST - promised), leads)

    needed = arrays.take(np.append(_SIZES, 0), (decoded >> _ROW_BITS).at_most(len(_ROWS)))
    faults = (sizes != arrays.take(promised, leads)) | (sizes != needed)
    return arrays.scatter(codes, wide, arrays.checked(decoded, faults, "each text must be UTF-8"))


def little_endian(codes: Tensor) -> tuple[Tensor, Tensor]:
    """Each code's bytes as a number, and how many they are."""
    rows = codes >> _ROW_BITS
    sizes = arrays.take(_SIZES, rows)
    firsts = arrays.take(np.array([int.from_bytes(row, "little") for row in _ROWS]), rows)
    last_byte = arrays.take(np.array([0, *(256**size for size in range(_LONGEST))]), sizes)
    return (firsts + (codes & _IN_ROW) * last_byte).astype(np.uint64), sizes


def big_endian(codes: Tensor) -> Tensor:
    firsts = arrays.take(np.array([int.from_bytes(row, "big") for row in _ROWS]), codes >> _ROW_BITS)
    return (firsts + (codes & _IN_ROW)).astype(np.uint64)
