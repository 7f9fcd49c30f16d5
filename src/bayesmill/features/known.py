"""The known share of a text: how many of its distinct words and phrases a vocabulary has, from 0 to 1.

An unknown word that is read as its pieces counts by the share of its longest pieces that are known; short ones match
anything. Punctuation is the same in every language, so a text that has words, and none known, has a share of 0.
"""

import numpy as np

from bayesmill.features.bags import Bags
from bayesmill.features.pieces import PIECES_A_BYTE, Pieces
from bayesmill.features.vocabulary import Projection
from bayesmill.features.weighting import counted_items, first_above
from bayesmill.kernel import Float64Array, inline, kernel
from bayesmill.text import Tokens
from bayesmill.text.characters import SYMBOL


@kernel
def known_shares(
    ngrams: int, tokens: Tokens, bags: Bags, known: Projection, pieces: Pieces, found: Projection, out: Float64Array
) -> None:
    """Of the features of up to `ngrams` tokens. `found` are the known pieces, which `known` must not hold yet."""
    for document in range(len(out)):
        features = (
            first_above(bags.order, bags.starts[document], bags.starts[document + 1], ngrams) - bags.starts[document]
        )
        by_pieces = _known_by_pieces(known, pieces, found, document) if len(pieces.keys) > 1 else 0.0
        has_grounds = by_pieces > 0 or _knows_a_word(tokens, bags, known, document)
        out[document] = (
            (counted_items(ngrams, bags, known, document) + by_pieces) / max(features, 1) if has_grounds else 0.0
        )


@inline
def _knows_a_word(tokens: Tokens, bags: Bags, known: Projection, document: int) -> bool:
    """Also true of a text that has nothing but symbols, such as emoji."""
    for item in range(known.starts[document], known.starts[document + 1]):
        entry = known.entries[item]
        if not _are_symbols(tokens, bags.first[entry], bags.first[entry] + bags.order[entry]):
            return True
    return _are_symbols(tokens, tokens.documents[document], tokens.documents[document + 1])


@inline
def _are_symbols(tokens: Tokens, first: int, end: int) -> bool:
    at, last = np.int64(first), np.int64(end)
    while at < last and tokens.kinds[at] == SYMBOL:
        at += 1
    return bool(at == last)


@inline
def _known_by_pieces(known: Projection, pieces: Pieces, found: Projection, document: int) -> float:
    """Each character of a word ends three pieces. From the second character on, the last of them is a longest one."""
    total, item, hit = 0.0, known.starts[document], found.starts[document]
    first, last = pieces.starts[document], pieces.starts[document + 1]
    while first < last:
        entry, end, longest = pieces.entries[first], first, 0
        while end < last and pieces.entries[end] == entry:
            end += PIECES_A_BYTE
        while hit < found.starts[document + 1] and found.entries[hit] < end:
            place = found.entries[hit] - first
            longest, hit = longest + (place > PIECES_A_BYTE and (place + 1) % PIECES_A_BYTE == 0), hit + 1
        while item < known.starts[document + 1] and known.entries[item] < entry:
            item += 1
        if item == known.starts[document + 1] or known.entries[item] != entry:
            total += longest / ((end - first) // PIECES_A_BYTE - 1)
        first = end
    return total
