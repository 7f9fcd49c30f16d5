"""Turns the contents of an older model file into those of today's format."""

import dataclasses
from typing import Any

import numpy as np

from bayesmill.counts.counts import prefixed
from bayesmill.counts.examples import Examples
from bayesmill.kernel import Array
from bayesmill.model.schema import Schema


def from_format_1(description: dict[str, Any], arrays: dict[str, Array]) -> None:
    """Adds what format 2 has and format 1 lacks, in place."""
    description["schema"] = dataclasses.asdict(Schema())
    description["weights"] |= {"bend": {}, "ngrams": 0, "cut_below": 0}
    description["multi_label_documents"], arrays["cutoffs"] = 0, np.empty(0)
    arrays["variants"] = np.empty(0, np.uint16)
    analyzer = description["analyzer"]
    if analyzer.get("tokenizer") == "jieba" or analyzer.get("extra_words"):
        analyzer["jieba_version"] = 1
    if (classes := arrays.pop("counts.sample.label", None)) is not None:  # each sampled text had one label, and no fold
        arrays["counts.sample.classes"] = classes
        arrays["counts.sample.class_starts"] = np.arange(len(classes) + 1, dtype=np.int64)
        arrays["counts.sample.fold"] = np.zeros(len(classes), np.int64)
    if "counts.keys" in arrays:
        arrays |= prefixed("counts.examples", Examples().to_arrays(()))
