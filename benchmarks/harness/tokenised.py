"""Text as the fastest peers want it: in tokens, with numbers for labels, and shuffled. None of this is timed."""

import random
import re
import unicodedata
from pathlib import Path

import rjieba

from benchmarks.harness.bench import Bench
from benchmarks.peers.records import batches

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
TOKEN = re.compile(rf"[^\W{UNSPACED}]+|[^\s\x00]")  # a word, a symbol, or a character of a script without spaces


def class_numbers(train: Path) -> dict[str, int]:
    """From 1, as Vowpal Wabbit counts."""
    labels = {label for labels, _ in batches(str(train)) for label in labels}
    return {label: number for number, label in enumerate(sorted(labels), 1)}


def tokenised(bench: Bench, source: Path, train: Path, by_words: bool = False) -> Path:
    """`label<TAB>text` lines as Vowpal Wabbit's `number | tokens`. A label that `train` lacks gets the next number.

    With `by_words`, Chinese is cut into rjieba's words and punctuation is dropped.
    """

    def build(path: Path) -> None:
        numbers = class_numbers(train)
        lines = [
            f"{numbers.get(label, len(numbers) + 1)} | {(words if by_words else tokens)(text)}\n".encode()
            for batch in batches(str(source))
            for label, text in zip(*batch, strict=True)
        ]
        random.Random(0).shuffle(lines)
        with path.open("wb") as file:
            file.writelines(lines)

    folder = "" if source.parent == bench.cache else f"{source.parent.name}-"
    return bench.cached(f"{folder}{source.stem}{'-words' * by_words}.vw", build)


def words(text: str) -> str:
    return " ".join(word for word in rjieba.cut(text.lower()) if word.isalnum())


def tokens(text: str) -> str:
    """The two symbols that Vowpal Wabbit reserves are written in full width, which normalised text has not."""
    joined = " ".join(TOKEN.findall(unicodedata.normalize("NFKC", text).lower()))
    return joined.replace("|", "｜").replace(":", "：")
