"""Chinese characters that have another form, simplified or traditional, and a table that reads one as the other.

A list of variants is a string of pairs: a character, then the one to read it as.
"""

import functools
from importlib import resources

import numpy as np

from bayesmill.kernel import UInt16Array
from bayesmill.text.characters import CHARACTER, Characters, characters

FIRST_HAN, LAST_HAN = 0x3400, 0x9FFF  # all take three bytes, and the usual table folds none of them
_BLOCK = 128


def as_codes(variants: str) -> UInt16Array:
    return np.frombuffer(variants.encode("utf-16-le"), np.uint16)


def of_codes(codes: UInt16Array) -> str:
    """Raises ValueError unless they are pairs of Han characters."""
    if len(codes) % 2 or ((codes < FIRST_HAN) | (codes > LAST_HAN)).any():
        raise ValueError("its variants are not pairs of Chinese characters")
    return codes.tobytes().decode("utf-16-le")


@functools.cache
def script_pairs() -> UInt16Array:
    """Rows of a simplified character and a traditional form of it. One that both scripts use is in both columns."""
    lines = (resources.files("bayesmill.text") / "variants.txt").read_text("utf-8").splitlines()
    return as_codes("".join(line for line in lines if line[0] != "#")).reshape(-1, 2)


def characters_with(variants: str) -> Characters:
    """The usual table, with each variant folded as well. So reading them costs the scanner nothing."""
    usual = characters()
    if not variants:
        return usual
    sources, targets = as_codes(variants).astype(np.uint32).reshape(-1, 2).T

    # Han characters share one block of entries, so each of their blocks gets a copy.
    blocks = np.arange(FIRST_HAN // _BLOCK, LAST_HAN // _BLOCK + 1)
    entries = usual.table[(usual.table[blocks, None] + np.arange(_BLOCK)).ravel()]
    entries[sources - FIRST_HAN] = CHARACTER | 1 << 11 | (len(usual.folds) + np.arange(len(sources))) << 14
    table = np.concatenate([usual.table, entries])
    table[blocks] = len(usual.table) + _BLOCK * np.arange(len(blocks))

    quick = usual.quick.copy()
    quick[sources] = usual.quick[targets]
    return Characters(table, np.concatenate([usual.folds, targets]), quick)


def as_typed(feature: str, typed: str, variants: str) -> str:
    """A feature's name, with its characters in the forms that they have in the text that it was read from."""
    read_as, rest = _mapping(variants), iter(typed)
    return "".join(
        next((own for own in rest if read_as.get(own, own) == character), character)
        if FIRST_HAN <= ord(character) <= LAST_HAN
        else character
        for character in feature
    )


@functools.lru_cache(maxsize=4)
def _mapping(variants: str) -> dict[str, str]:
    return dict(zip(variants[::2], variants[1::2], strict=True))
