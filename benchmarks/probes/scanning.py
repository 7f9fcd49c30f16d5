"""Usage: scanning MODEL INPUT.  Prints the MB/s of one thread on batches in memory.

First comes a plain loop that looks each byte up in a table, which is the least that a tokenizer does; then counting;
then scoring.
"""

import sys
import timeit

import numpy as np

from bayesmill.corpus import ReadOptions, open_corpus
from bayesmill.counts import Counter
from bayesmill.kernel import Array, kernel
from bayesmill.model.file import load_model
from bayesmill.model.training import Recipe


@kernel
def count_letters(data: Array, is_letter: Array) -> int:
    letters = 0
    for at in range(len(data)):
        letters += is_letter[data[at]]
    return letters


def scan() -> None:
    for batch in batches:
        count_letters(batch.texts.data, is_letter)


def count() -> None:
    counter = Counter(Recipe.of_model(model).plan)
    for batch in batches:
        counter.add(batch)


def score() -> None:
    for batch in batches:
        model.rank(batch)


model, corpus = load_model(sys.argv[1]), open_corpus([sys.argv[2]], ReadOptions(), labelled=True)
batches, is_letter = list(corpus.batches()), np.array([chr(byte).isalnum() for byte in range(256)], np.uint8)
for work in scan, count, score:
    print(corpus.size / 1e6 / min(timeit.repeat(work, number=1, repeat=3)))
