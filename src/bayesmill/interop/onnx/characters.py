"""From the UTF-8 of the texts to folded code points and their kinds, as `text.scanner` reads them."""

from functools import partial

import numpy as np

from bayesmill.interop.onnx import arrays
from bayesmill.interop.onnx.graph import Tensor, Tensors
from bayesmill.interop.onnx.marks import attach_marks, order_marks
from bayesmill.interop.onnx.utf8 import CODE_POINTS, decode
from bayesmill.kernel import Array, Int64Array
from bayesmill.text.analyzer import TokenRules
from bayesmill.text.characters import IGNORED, MARK, combining_class, fold_span, kind_of
from bayesmill.text.scanner import VERBATIM, kind_in_mode
from bayesmill.text.variants import FIRST_HAN, LAST_HAN

END = 0  # the code that follows each text. A text's own NULs become spaces, which part tokens just the same
_BLOCK_BITS = 7


class CharacterTable:
    """What an analyzer's rules make of each code point."""

    def __init__(self, rules: TokenRules) -> None:
        codes, table = np.arange(CODE_POINTS), rules.characters.table.astype(np.int64)
        entries = table[table[codes >> _BLOCK_BITS] + codes % (1 << _BLOCK_BITS)]
        kinds = np.array([kind_in_mode(kind, rules.mode, rules.punctuation) for kind in range(IGNORED + 1)])
        may_fold = (rules.mode != VERBATIM) | ((codes >= FIRST_HAN) & (codes <= LAST_HAN))
        self.kinds: Int64Array = kinds[kind_of(entries)]
        self.combining_classes = np.asarray(combining_class(entries))
        self.fold_starts, self.fold_lengths = np.multiply(fold_span(entries), may_fold)
        self.folds = rules.characters.folds.astype(np.int64)

    def folded_bytes(self) -> Int64Array:
        """What each byte is read as. Only ASCII changes, and always to one byte."""
        folded, capitals = np.arange(256), np.flatnonzero(self.fold_lengths[:0x80])
        folded[capitals], folded[END] = self.folds[self.fold_starts[capitals]], ord(" ")
        return folded


def read_characters(rules: TokenRules, text: Tensor, ends: Tensor) -> Tensors:
    """The codes and the kinds. A mark has the kind WORD within a word, and SPACE outside any token."""
    table = CharacterTable(rules)
    data = _with_ends(arrays.take(table.folded_bytes(), text.astype(np.int64)), ends)
    kinds = arrays.take(table.kinds[:256], data)
    return text.graph.when(arrays.has_any(text >= 0x80), partial(_read_beyond_ascii, table), data, kinds)


def _with_ends(data: Tensor, ends: Tensor) -> Tensor:
    size, bounds = data.size, arrays.concatenate([0], ends)
    faults = arrays.concatenate(ends < bounds[:-1], bounds[-1:] != size)
    places = arrays.checked(ends, faults, "ends must rise to the number of bytes in text") + arrays.arange(ends.size)
    total = size + ends.size
    is_text = arrays.scatter(arrays.full(total, True, np.bool_), places, False)
    return arrays.scatter(arrays.full(total, END), arrays.nonzero(is_text), data)


def _read_beyond_ascii(table: CharacterTable, data: Tensor, _: Tensor) -> Tensors:
    codes = _fold(table, decode(data))
    kinds = _look_up(table.kinds, codes)
    has_marks = arrays.has_any(kinds >= MARK)  # or ignored characters
    return data.graph.when(has_marks, partial(_read_marks, table), codes, kinds)


def _fold(table: CharacterTable, codes: Tensor) -> Tensor:
    """Each code becomes a range: of the table's folds, or else of the codes themselves, which follow those."""
    spans = _look_up(table.fold_starts << 3 | table.fold_lengths, codes)
    folded = arrays.nonzero(spans)
    spans, size = spans[folded], codes.size
    starts = arrays.scatter(arrays.arange(size) + len(table.folds), folded, spans >> 3)
    lengths = arrays.scatter(arrays.full(size, 1), folded, spans & 7)
    return arrays.concatenate(table.folds, codes)[arrays.ranges(starts, lengths)[1]]


def _read_marks(table: CharacterTable, codes: Tensor, kinds: Tensor) -> Tensors:
    kept = arrays.nonzero(kinds != IGNORED)
    codes = codes[kept]
    return order_marks(codes, _look_up(table.combining_classes, codes)), attach_marks(kinds[kept])


def _look_up(values: Array, codes: Tensor) -> Tensor:
    """Of a value for each code point, the graph holds only the distinct blocks."""
    blocks, places = values.reshape(-1, 1 << _BLOCK_BITS), dict[bytes, int]()
    starts = np.array([places.setdefault(block.tobytes(), len(places) << _BLOCK_BITS) for block in blocks])
    shifts = starts - (np.arange(len(blocks)) << _BLOCK_BITS)
    distinct = np.frombuffer(b"".join(places), values.dtype)
    return arrays.take(distinct, codes + arrays.take(shifts, codes >> _BLOCK_BITS))
