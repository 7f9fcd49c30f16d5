"""fastText on rjieba's words, with the settings that make it accurate on small corpora.

Usage: fasttext_classifier train INPUT MODEL [EPOCHS] | predict MODEL INPUT OUTPUT | classify MODEL INPUT
"""

import os
import random
import sys
import tempfile
from pathlib import Path

import fasttext
import rjieba

from benchmarks.peers.records import batches
from benchmarks.probes.latency import print_microseconds_a_text

PREFIX = "__label__"
SETTINGS = {"lr": 1.0, "wordNgrams": 2, "dim": 50}


def segment(text: str) -> str:
    return " ".join(rjieba.cut(text.lower()))


def train(source: str, model: str, epochs: str = "25") -> None:
    lines = [
        f"{PREFIX}{label} {segment(text)}\n"
        for labels, texts in batches(source)
        for label, text in zip(labels, texts, strict=True)
    ]
    random.Random(0).shuffle(lines)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.writelines(lines)
        file.flush()
        trained = fasttext.train_supervised(file.name, epoch=int(epochs), thread=os.cpu_count(), verbose=0, **SETTINGS)
    trained.save_model(model)


def predict(model: str, source: str, output: str) -> None:
    classifier = fasttext.load_model(model)
    with Path(output).open("w", encoding="utf-8") as file:
        for ids, texts in batches(source):
            rows = zip(ids, *classifier.predict([segment(text) for text in texts]), strict=True)
            file.writelines(f"{name}\t{top[0][len(PREFIX) :]}\t{p[0]:.4f}\n" for name, top, p in rows)


def classify(model: str, source: str) -> None:
    classifier = fasttext.load_model(model)
    print_microseconds_a_text(lambda text: classifier.predict(segment(text)), source)


if __name__ == "__main__":
    {"train": train, "predict": predict, "classify": classify}[sys.argv[1]](*sys.argv[2:])
