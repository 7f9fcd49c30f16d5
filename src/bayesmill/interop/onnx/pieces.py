"""The pieces of rare and unknown words, as `features.pieces` cuts them."""

import numpy as np

from bayesmill.features import are_phrases
from bayesmill.features.pieces import EDGE, LONGEST_WORD, SEED
from bayesmill.interop.onnx import arrays
from bayesmill.interop.onnx.bags import Entries
from bayesmill.interop.onnx.filters import is_digit
from bayesmill.interop.onnx.graph import Tensor, Tensors
from bayesmill.interop.onnx.ngrams import Ngrams, ngrams
from bayesmill.interop.onnx.tokens import Tokens
from bayesmill.interop.onnx.utf8 import big_endian
from bayesmill.methods import Weights
from bayesmill.text.characters import WORD
from bayesmill.text.keys import extend_key

LONGEST_PIECE = 4


def cut_words(weights: Weights, codes: Tensor, tokens: Tokens, bags: Entries, text_sizes: Tensor) -> Entries:
    words = _words_to_cut(weights, codes, tokens, bags, text_sizes)
    starts, ends = tokens.starts[words.first], tokens.ends[words.first]
    owners, places = arrays.ranges(starts - 1, ends - starts + 2)
    is_edge = (places < starts[owners]) | (places == ends[owners])
    characters = big_endian(arrays.scatter(codes[places], arrays.nonzero(is_edge), EDGE))

    pieces = Ngrams.joined(*ngrams(extend_key(SEED, characters), characters, owners[:-1] == owners[1:], LONGEST_PIECE))
    return words.take(owners[pieces.starts])._replace(keys=pieces.keys, order=-pieces.lengths)


def _words_to_cut(weights: Weights, codes: Tensor, tokens: Tokens, bags: Entries, text_sizes: Tensor) -> Entries:
    lengths = tokens.ends - tokens.starts
    has_letters = tokens.count_characters(is_digit(codes)) < lengths
    may_be_cut = (tokens.kinds == WORD) & (lengths >= 2) & (lengths <= LONGEST_WORD) & has_letters
    words = bags.take(arrays.nonzero((bags.order == 1) & may_be_cut[bags.first]))
    common = weights.keys[(weights.commonness >= weights.cut_below) & ~are_phrases(weights.names)]
    words = words.take(arrays.nonzero(~arrays.contains(common, words.keys)))
    return words.take(arrays.nonzero(_fitting(lengths[words.first], words.documents, text_sizes)))


def _fitting(lengths: Tensor, documents: Tensor, text_sizes: Tensor) -> Tensor:
    """The lengths, with 0 for a word that would bring a text's cut characters past its number of bytes.

    Only folding makes that possible: ǖ has two bytes and three characters. Each step leaves less room, so few are made.
    """
    texts = text_sizes.size

    def room(lengths: Tensor) -> Tensor:
        return text_sizes - arrays.sums_by(documents, lengths, texts, np.int64)

    def drop(lengths: Tensor) -> Tensors:
        before = arrays.offsets(text_sizes - room(lengths))[documents]
        fits = arrays.cumsum(lengths) - before <= text_sizes[documents]
        return [lengths * (fits | (lengths <= room(lengths * fits)[documents]))]

    return lengths.graph.loop(lambda lengths: arrays.has_any(room(lengths) < 0), drop, lengths)[0]
