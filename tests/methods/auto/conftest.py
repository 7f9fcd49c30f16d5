import random

import pytest

from bayesmill.corpus.records.batch import Batch, Coded, Strings
from bayesmill.counts import Counter
from bayesmill.methods import Fitting
from bayesmill.model.training import Recipe
from bayesmill.training_options import TrainOptions

WORDS = ["".join(random.Random(word).choices("abcdefghijklmnopqrstuvwxyz", k=6)) for word in range(20_000)]


@pytest.fixture(scope="session")
def invent():
    """Seeded texts and labels. Each word is one of its class's own with chance `signal`, or else a common one."""

    def make(size, classes=3, *, seed=0, signal=0.2, length=12, own=30):
        dice, labels = random.Random(seed), [number % classes for number in range(size)]

        def word(label):
            if dice.random() < signal:
                return WORDS[(1000 + label * own // 2 + dice.randrange(own)) % len(WORDS)]  # shared with the next class
            return WORDS[int(1000 ** dice.random()) - 1]

        texts = [" ".join(word(label) for _ in range(dice.randint(length // 2, length * 2))) for label in labels]
        return texts, [f"class{label:05}" for label in labels]

    return make


@pytest.fixture(scope="session")
def count():
    """Counts as `auto` makes them, and what it is given with them."""

    def run(texts, labels, weights=None, **options):
        recipe = Recipe.of(TrainOptions(**options))
        counter = Counter(recipe.plan)
        counter.add(Batch(Strings.of(texts), Coded.of(labels), weights=weights))
        return counter.finish(), Fitting(recipe.options, recipe.plan)

    return run
