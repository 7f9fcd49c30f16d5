"""Exported models in ONNX Runtime: whether they agree with bayesmill, and their speed beside skl2onnx's."""

import json
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from bayesmill import Classifier
from benchmarks.harness import Bench
from benchmarks.harness.labelled import Labelled
from benchmarks.peers.records import chunks

MOST_BYTES = 20_000_000  # of a corpus's two files
MULTI_LABEL = "reuters90"
TOLERANCE = 1e-4
TIMED = "banking77", "mr", "r52", "thucnews_titles"
BATCHES = {256: 2048, 1: 256}  # texts in a call, and in all


def run(bench: Bench) -> None:
    for part in agreement, speed:
        part(bench)


def agreement(bench: Bench) -> None:
    """On each test set. A text is tied if two labels, or a label and its cut-off, are within the tolerance."""
    sizes = {
        name: sum(bench.corpus(name, part).stat().st_size for part in ("train", "test"))
        for name in bench.single_label_corpora()
    }
    rows, gaps = [], []
    for name in [*(name for name, size in sizes.items() if size < MOST_BYTES), MULTI_LABEL]:
        classifier, session = _exported(bench, name)
        texts, metadata = _read(bench, name, "test").texts, session.get_modelmeta().custom_metadata_map
        labels = np.array(json.loads(metadata["labels"]))
        found = np.concatenate([_ours(session, batch) for batch in chunks(texts, max(BATCHES))])
        own = classifier.predict_proba(texts)[:, [*map(classifier.classes_.tolist().index, labels)]]
        if "cutoffs" in metadata:
            cutoffs = np.array(json.loads(metadata["cutoffs"]))
            differs = [{*labels[a]} != {*b} for a, b in zip(found >= cutoffs, classifier.predict(texts), strict=True)]
            margins = abs(own - cutoffs).min(axis=1)
        else:
            differs = labels[found.argmax(axis=1)] != classifier.predict(texts)
            margins = np.diff(np.sort(own)[:, -2:])[:, 0]
        gaps.append(abs(found - own).max())
        rows.append([name, len(texts), f"{gaps[-1]:.1e}", np.sum(differs), np.sum(differs & (margins > TOLERANCE))])
    bench.report.table(["corpus", "texts", "largest gap", "other labels", "of those, not tied"], rows)
    bench.report.figure("largest gap in a probability, in millionths", 1e6 * max(gaps), at_most=1e6 * TOLERANCE)
    bench.report.figure("texts with other labels, ties aside", sum(row[-1] for row in rows), at_most=0)


def speed(bench: Bench) -> None:
    """CPU time on one thread, from a list of strings to the probabilities. `auto` reads at least bigrams."""
    from benchmarks.peers.skl2onnx_pipeline import fit, graph

    rows, accuracies = [], []
    for name in TIMED:
        ours = _exported(bench, name)[1]
        train, test = (_read(bench, name, part) for part in ("train", "test"))
        test = test.take(np.random.default_rng(0).permutation(len(test.texts))[: max(BATCHES.values())].tolist())
        peers = [_session(graph(fit(*train, ngrams))) for ngrams in (1, 2)] if bench.peers else []
        found = [_ours(ours, test.texts), *(_theirs(peer, test.texts) for peer in peers)]
        accuracies.append([name, *(100 * np.mean(np.unique(train.labels)[p.argmax(1)] == test.labels) for p in found)])
        for batch, count in BATCHES.items():
            batches = list(chunks(test.texts[:count], batch))
            own = _microseconds(bench, _ours, ours, batches)
            theirs = [_microseconds(bench, _theirs, peer, batches) for peer in peers]
            rows.append([name, batch, own, *theirs])
            for kind, peer in zip(("words", "bigrams"), theirs, strict=False):
                bench.report.figure(f"{name}, {batch} a call, against {kind}", peer / own, "x", at_least=2)
    columns = ["skl2onnx, words", "skl2onnx, bigrams"] if bench.peers else []
    bench.report.table(["corpus", "texts a call", "µs a text", *columns], rows)
    bench.report.table(["corpus", "accuracy on those texts", *columns], accuracies)


def _exported(bench: Bench, name: str) -> tuple[Classifier, onnxruntime.InferenceSession]:
    if not (model := bench.scratch / f"{name}.model").exists():
        Classifier().fit(*_read(bench, name, "train")).save(model)
    bench.ours("export", model, "-o", bench.scratch / "model.onnx", repeats=1)
    return Classifier.load(model), _session(bench.scratch / "model.onnx")


def _read(bench: Bench, name: str, part: str) -> Labelled:
    path = bench.corpus(name, part)
    if path.suffix != ".jsonl":
        return Labelled.read(path)
    rows = list(map(json.loads, path.read_bytes().splitlines()))
    return Labelled([row["text"] for row in rows], [row["labels"] for row in rows])


def _session(model: Path | bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options)


def _ours(session: onnxruntime.InferenceSession, texts: Sequence[str]) -> Any:
    encoded = [text.encode() for text in texts]
    inputs = {"text": np.frombuffer(b"".join(encoded), np.uint8), "ends": np.cumsum([*map(len, encoded)])}
    return session.run(["probabilities"], inputs)[0]


def _theirs(session: onnxruntime.InferenceSession, texts: Sequence[str]) -> Any:
    return session.run(["probabilities"], {"text": np.array(texts, object).reshape(-1, 1)})[0]


def _microseconds(bench: Bench, predict: Callable[..., Any], session: Any, batches: list[Sequence[Any]]) -> float:
    def seconds() -> float:
        started = time.process_time()
        for batch in batches:
            predict(session, batch)
        return time.process_time() - started

    return 1e6 * min(seconds() for _ in range(bench.repeats)) / sum(map(len, batches))
