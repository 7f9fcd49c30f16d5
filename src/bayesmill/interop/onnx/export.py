"""Joins the stages into the graph of `model.pipeline`. docs/model-format.md describes the file."""

import json

import numpy as np
import onnx

from bayesmill.errors import BayesmillError
from bayesmill.interop.onnx import arrays
from bayesmill.interop.onnx.bags import fill_bags
from bayesmill.interop.onnx.characters import read_characters
from bayesmill.interop.onnx.filters import filter_tokens
from bayesmill.interop.onnx.graph import Graph, Shape, Tensor
from bayesmill.interop.onnx.known import knows_anything
from bayesmill.interop.onnx.norms import normalised
from bayesmill.interop.onnx.pieces import cut_words
from bayesmill.interop.onnx.scores import RowTable, probabilities
from bayesmill.interop.onnx.tokens import find_tokens
from bayesmill.model import Model
from bayesmill.model.model import is_answered
from bayesmill.model.pipeline import extractor_of
from bayesmill.text import Analyzer

MOST_BYTES = 2_000_000_000  # Protocol Buffers end at 2 GiB, and the labels and the tokenizer need room too


def onnx_bytes(model: Model, name: str) -> bytes:
    _check_tokenizer(model.analyzer, name)
    graph, table = Graph(), RowTable(model.weights)
    if table.most_bytes > MOST_BYTES:
        raise BayesmillError(f"{name} is too large for an ONNX file, which holds 2 GB: run `compact --size 400` first")
    text, ends = graph.input("text", np.uint8, ["bytes"]), graph.input("ends", np.int64, ["texts"])
    found, is_known = _predict(model, table, text, ends)
    outputs: dict[str, tuple[Tensor, Shape]] = {
        "probabilities": (found.astype(np.float32), ["texts", len(model.labels)])
    }
    if threshold := model.threshold():
        best = found.apply("ReduceMax", [1], keepdims=0)
        outputs["answered"] = is_answered(best, is_known.astype(np.int64), threshold), ["texts"]
    exported = graph.model(outputs)
    onnx.helper.set_model_props(exported, _metadata(model))
    return bytes(exported.SerializeToString())


def _predict(model: Model, table: RowTable, text: Tensor, ends: Tensor) -> tuple[Tensor, Tensor]:
    """The probabilities, and whether anything of each text is known."""
    weights, ngrams, texts = model.weights, model.analyzer.ngrams, ends.size
    extractor = extractor_of(model.analyzer, weights)
    codes, kinds = read_characters(extractor.rules, text, ends)
    tokens = find_tokens(codes, kinds)
    if extractor.rules.filters:
        tokens = filter_tokens(extractor.rules.filters, codes, tokens)
    entries = bags = fill_bags(extractor, tokens, texts)
    if weights.cut_below:
        entries = bags.followed_by(cut_words(weights, codes, tokens, bags, ends - arrays.concatenate([0], ends)[:-1]))

    rows = table.find(entries.keys)
    found = arrays.nonzero(rows >= 0)
    known, rows = entries.take(found), rows[found]
    if len(weights.importance):
        known = known._replace(values=known.values * table.take(weights.importance, rows))
    known = known._replace(values=normalised(weights.norm, ngrams, tokens, bags, known, texts))
    return probabilities(weights, table, known, rows, texts), knows_anything(ngrams, tokens, known, texts)


def _metadata(model: Model) -> dict[str, str]:
    entries = {
        "labels": model.labels,
        "cutoffs": model.weights.cutoffs.tolist(),
        "min_probability": model.threshold(),
        "text_columns": model.schema.text_columns,
        "class_names": dict(model.schema.class_names),
    }
    return {name: json.dumps(value) for name, value in entries.items() if value}


def _check_tokenizer(analyzer: Analyzer, name: str) -> None:
    if analyzer.tokenizer.startswith("lucene"):
        raise BayesmillError(
            f"{name} cuts words as Lucene does, which ONNX's operators cannot do: "
            "import it again with --tokenizer unicode or whitespace"
        )
    if analyzer.needs_segmenter:
        raise BayesmillError(
            f"{name} cuts words with jieba, which ONNX's operators cannot do: "
            "train with the default tokenizer, and without word vectors for Chinese"
        )
