"""A corpus as Python lists."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from benchmarks.peers.records import columns

SPACES = str.maketrans("\t\r\n", "   ")


class Labelled(NamedTuple):
    texts: list[str]
    labels: list[str]

    @classmethod
    def read(cls, path: Path | str) -> Self:
        """Of a table with a `label` column, all the other columns are joined."""
        if Path(path).suffix == ".csv":
            with Path(path).open(encoding="utf-8", newline="") as file:
                rows = [(row.pop("label"), " ".join(row.values())) for row in csv.DictReader(file)]
            return cls([text for _, text in rows], [label for label, _ in rows])
        labels, texts = columns(str(path))
        return cls(texts, labels)

    def write(self, path: Path) -> Path:
        """As `label<TAB>text` lines."""
        texts = (text.translate(SPACES) for text in self.texts)
        path.write_bytes("".join(map("{}\t{}\n".format, self.labels, texts)).encode())
        return path

    def take(self, rows: Sequence[int]) -> Self:
        return type(self)([self.texts[row] for row in rows], [self.labels[row] for row in rows])

    def draw(self, each: int, seed: int) -> Self:
        """Up to `each` texts of each class, at random."""
        random, labels = np.random.default_rng(seed), np.array(self.labels)
        return self.take(
            [row for c in np.unique(labels) for row in random.permutation(np.flatnonzero(labels == c))[:each]]
        )
