"""Cuts Chinese words with rjieba. With `serve`, it does so for another process over its standard streams.

It imports nothing of ours, so that a worker starts without loading NumPy and Numba.
"""

import itertools
import pickle
import re
import signal
import sys
from collections.abc import Sequence
from typing import Any

_HAN = re.compile("[\u3400-\u9fff\U00020000-\U0003ffff]")
# A word, then perhaps its frequency and its part of speech, which is ignored. From version 2, a word may hold spaces.
_TAG = r"(?:(?<![A-Za-z])\s+[a-z]\w*|\s+(?:[a-z]{1,2}|eng)|(?<=\d)\s+[A-Z]{1,2})"  # not the end of `new york`
_ENTRIES = {
    1: re.compile(r"(\S+)(?:\s+(\d+))?"),
    2: re.compile(rf"\s*(\S[^\t]*?)(?:\s+(\d+))?(?:{_TAG}|\s+\d+)*\s*(?:\t.*)?\Z", re.ASCII),
}
# jieba parts a text at every other character before it looks in its dictionary.
_JOINABLE = re.compile("[\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0002a6dfA-Za-z0-9+#&._%-]+")
_NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | {0x3000: 0x20}
_WIDE = "".join(map(chr, _NARROW))
_WIDE_JOINABLE = "".join(chr(wide) for wide, code in _NARROW.items() if _JOINABLE.match(chr(code)))


class Segmenter:
    """Version 1 is rjieba as it is, for the models that were trained so.

    Version 2 cuts full-width letters and digits as it does the usual ones, and finds the dictionary's entries that
    jieba cannot, such as names with a middle dot. A space in one of those becomes an underscore.

    A text is cut as if it had the forms that `variants` reads its characters as. The words keep the text's own.
    """

    def __init__(self, dictionary: Sequence[str], version: int, variants: str) -> None:
        import rjieba

        self._jieba = rjieba.Jieba() if dictionary else rjieba
        self._version, phrases = version, []
        self._forms = _NARROW | str.maketrans(variants[::2], variants[1::2])
        self._other_forms = re.compile(f"[{_WIDE}{variants[::2]}]+")
        self._changes_cuts = re.compile(f"[{_WIDE_JOINABLE}{variants[::2]}]")
        lines = map(self._usual, dictionary) if version > 1 else dictionary
        for entry in filter(None, map(_ENTRIES[version].match, lines)):
            if version == 1 or _JOINABLE.fullmatch(entry[1]):
                self._jieba.add_word(entry[1], int(entry[2]) if entry[2] else None, None)
            elif entry[2] != "0":  # which asks jieba not to keep a word whole
                phrases.append(entry[1])
        patterns = map(_pattern, sorted(phrases, key=len, reverse=True))
        self._phrases = re.compile("|".join(patterns)) if phrases else None

    def cut_texts(self, texts: Sequence[bytes], beside_text: bool) -> list[bytes]:
        """Each text's words; or, `beside_text`, the text, the byte 0xFF and its Chinese words of several characters."""
        words = (self._cut(text.decode(errors="replace")) for text in texts)
        if not beside_text:
            return [" ".join(cut).encode() for cut in words]
        return [
            text + b"\xff" + " ".join([word for word in cut if len(word) > 1 and _HAN.match(word)]).encode()
            for text, cut in zip(texts, words, strict=True)
        ]

    def _cut(self, text: str) -> Any:
        if self._version == 1 or not (self._phrases or self._changes_cuts.search(text)):
            return self._jieba.cut(text)
        usual, words, done = self._usual(text), [], 0
        for phrase in self._phrases.finditer(usual) if self._phrases else ():
            words += [*self._jieba.cut(usual[done : phrase.start()]), phrase[0]]
            done = phrase.end()
        words += self._jieba.cut(usual[done:])
        if usual != text:  # the scanner folds the text's own characters, and `explain` looks for those
            bounds = itertools.pairwise(itertools.accumulate(map(len, words), initial=0))
            words = [text[start:end] for start, end in bounds]
        return ["_".join(word.split()) for word in words] if done else words

    def _usual(self, text: str) -> str:
        return self._other_forms.sub(lambda found: found[0].translate(self._forms), text)


def _pattern(phrase: str) -> str:
    """Not within a longer word. It starts with a plain character, which lets `re` skip ahead to that."""
    first, last = (character.isascii() and character.isalnum() for character in (phrase[0], phrase[-1]))
    return re.escape(phrase[0]) + "(?<![A-Za-z0-9].)" * first + re.escape(phrase[1:]) + "(?![A-Za-z0-9])" * last


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides; we end when it closes our input
    try:
        segmenter = Segmenter(*pickle.load(sys.stdin.buffer))
        with open(sys.stdout.fileno(), "wb", closefd=False) as replies:
            while True:
                pickle.dump(segmenter.cut_texts(*pickle.load(sys.stdin.buffer)), replies)
                replies.flush()
    except (EOFError, OSError, pickle.UnpicklingError):
        pass
