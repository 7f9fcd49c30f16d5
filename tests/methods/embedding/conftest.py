from typing import NamedTuple

import numpy as np
import pytest

from bayesmill.vectors.files import VectorTable, write_vectors


class World(NamedTuple):
    """Topics whose words lie close together, a file of their vectors, and texts drawn from them."""

    vectors: dict[str, np.ndarray]
    path: str
    random: np.random.Generator
    topics: int
    size: int

    def texts(self, each, length=12, words=None, purity=0.6):
        """`each` texts a topic, from a topic's first `words` words. Some words have no vector."""
        labels = [f"t{topic}" for topic in range(self.topics) for _ in range(each)]

        def word(label):
            topic = label if self.random.random() < purity else f"t{self.random.integers(self.topics)}"
            return f"{topic}{'w' if self.random.random() < 0.9 else 'bare'}{self.random.integers(words or self.size)}"

        return [" ".join(word(label) for _ in range(length)) for label in labels], labels


@pytest.fixture
def world(tmp_path):
    def make(topics=3, size=30, seed=0):
        random = np.random.default_rng(seed)
        centres = random.normal(size=(topics, 16)) + 0.3
        vectors = {
            f"t{topic}w{word}": (centres[topic] + 0.8 * random.normal(size=16)).astype(np.float32)
            for word in range(size)
            for topic in range(topics)
        }
        path = tmp_path / "world.vec"
        with path.open("wb") as file:
            write_vectors(VectorTable(list(vectors), np.array(list(vectors.values()))), file, path.name)
        return World(vectors, str(path), random, topics, size)

    return make
