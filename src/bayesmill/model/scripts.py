"""Chooses the Chinese characters that a model reads as their other form, simplified or traditional."""

from collections.abc import Sequence

import numpy as np

from bayesmill.counts import Counts
from bayesmill.counts.cells import CountArrays
from bayesmill.kernel import BoolArray, Float64Array, Int64Array, UInt16Array, kernel
from bayesmill.text.characters import decode
from bayesmill.text.variants import FIRST_HAN, LAST_HAN, as_codes, of_codes, script_pairs

RATIO = 8  # a character is hardly known when its other form is in over this many times as many documents
MIXED = 0.1  # the lesser script's share from which a corpus uses both, as Japanese does
TELLING = 0.1  # the share of the script's variance that the classes must explain for it to be evidence

SIMPLIFIED, TRADITIONAL, EITHER = range(3)


def choose_variants(counts: Counts, stop_words: Sequence[str] = ()) -> str:
    """Pairs of a character that the counts hardly know and its commonest other form; none if script tells classes."""
    pairs = script_pairs()
    is_simplified, is_traditional = (np.bincount(column, minlength=LAST_HAN + 1) > 0 for column in pairs.T)
    scripts = np.select([is_simplified == is_traditional, is_simplified], [EITHER, SIMPLIFIED], TRADITIONAL)
    frequency, by_class = np.zeros(LAST_HAN + 1, np.int64), np.zeros((3, len(counts.class_documents)), np.int64)
    _count_characters(counts.arrays(), counts.is_phrase, scripts, frequency, by_class)
    if not frequency.any() or _explained_by_class(by_class[:EITHER], counts.class_documents) > TELLING:
        return ""
    # The counts lack stop words, which should be dropped in either script.
    stopped = [code for code in map(ord, "".join(stop_words)) if code <= LAST_HAN]
    frequency[stopped] = np.maximum(frequency[stopped], 1)

    # A character that some documents had gives up its own weights only to move towards the corpus's one script.
    simplified, traditional = by_class[:EITHER].sum(axis=1)
    inwards = pairs if traditional > simplified else pairs[:, ::-1]
    ratio = RATIO if min(simplified, traditional) < MIXED * (simplified + traditional) else np.inf
    return _commonest_forms(
        np.concatenate([inwards, inwards[:, ::-1]]), np.repeat([ratio, np.inf], len(pairs)), frequency
    )


def variants_within(variants: str, text: str) -> str:
    """Those that are read as one of this text's characters."""
    pairs = as_codes(variants).reshape(-1, 2)
    return of_codes(pairs[np.isin(pairs[:, 1], as_codes(text))].ravel())


def _commonest_forms(candidates: UInt16Array, ratios: Float64Array, frequency: Int64Array) -> str:
    own, other = frequency[candidates].T
    chosen = candidates[(other > 0) & ((own == 0) | (other / ratios > own))]
    chosen = chosen[np.lexsort((chosen[:, 1], -frequency[chosen[:, 1]], chosen[:, 0]))]
    sources, firsts = np.unique(chosen[:, 0], return_index=True)
    read_as = np.arange(len(frequency), dtype=np.uint16)
    read_as[sources] = chosen[firsts, 1]
    while (read_as[read_as] != read_as).any():  # a form may itself be hardly known; each step leads to a commoner one
        read_as = read_as[read_as]
    return of_codes(np.column_stack([sources, read_as[sources]]).ravel())


def _explained_by_class(by_class: Int64Array, class_documents: Int64Array) -> float:
    """R² of a character's script on its document's class, adjusted for what so many classes explain by chance."""
    if not by_class.any(axis=1).all():
        return 0.0
    has_any = by_class.any(axis=0)
    sizes = by_class.sum(axis=0)[has_any]
    shares, share = by_class[TRADITIONAL, has_any] / sizes, by_class[TRADITIONAL].sum() / sizes.sum()
    unexplained = float(np.average(shares * (1 - shares), weights=sizes) / (share * (1 - share)))
    documents = int(class_documents[has_any].sum())
    return 1 - unexplained * ((documents - 1) / (documents - len(sizes)) if documents > len(sizes) else 1)


@kernel
def _count_characters(
    counts: CountArrays, is_phrase: BoolArray, scripts: Int64Array, frequency: Int64Array, by_class: Int64Array
) -> None:
    """Each word adds its documents to its Han characters, and to their scripts in each class."""
    for row in range(len(is_phrase)):
        at, end = counts.name_starts[row], counts.name_ends[row]
        while at < end and not is_phrase[row]:
            code, at = decode(counts.names, at, end)
            if FIRST_HAN <= code <= LAST_HAN:
                for cell in range(counts.starts[row], counts.starts[row + 1]):
                    frequency[code] += counts.documents[cell]
                    by_class[scripts[code], counts.classes[cell]] += counts.documents[cell]
