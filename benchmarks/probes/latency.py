"""Usage: latency MODEL INPUT.  Prints the microseconds that `classify` takes for one text."""

import sys
import time
from collections.abc import Callable

from benchmarks.peers.records import batches

ROUNDS, ENOUGH_SECONDS = 5, 3


def print_microseconds_a_text(classify: Callable[[str], object], source: str) -> None:
    """The mean over different texts, so that the model is not all in the processor's cache."""
    _, texts = next(batches(source))
    classify(texts[0])
    rounds = []
    while len(rounds) < ROUNDS and sum(rounds) < ENOUGH_SECONDS:
        started = time.perf_counter()
        for text in texts:
            classify(text)
        rounds.append(time.perf_counter() - started)
    print(min(rounds) / len(texts) * 1e6)


if __name__ == "__main__":
    from bayesmill import Classifier

    print_microseconds_a_text(Classifier.load(sys.argv[1]).classify, sys.argv[2])
