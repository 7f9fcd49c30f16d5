"""Whether a model knows anything of a text: whether the share that `features.known` measures is above 0."""

import numpy as np

from bayesmill.interop.onnx import arrays
from bayesmill.interop.onnx.bags import Entries
from bayesmill.interop.onnx.graph import Tensor
from bayesmill.interop.onnx.norms import are_counted
from bayesmill.interop.onnx.pieces import LONGEST_PIECE
from bayesmill.interop.onnx.tokens import Tokens
from bayesmill.text.characters import SYMBOL


def knows_anything(ngrams: int, tokens: Tokens, known: Entries, texts: Tensor) -> Tensor:
    def has_any(documents: Tensor, flags: Tensor) -> Tensor:
        return arrays.sums_by(documents, flags, texts, np.int64) > 0

    is_word = tokens.kinds != SYMBOL
    holds_word = arrays.sums_between(is_word, known.first, known.first + known.order.at_least(0)) > 0
    has_grounds = has_any(known.documents, holds_word) | ~has_any(tokens.documents, is_word)
    # A piece of a known word changes nothing here, so all the longest pieces may count.
    by_pieces = has_any(known.documents, known.order == -LONGEST_PIECE)
    return by_pieces | (has_grounds & has_any(known.documents, are_counted(known, ngrams)))
