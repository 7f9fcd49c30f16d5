"""Refuses vectors that have too little to say about a corpus."""

import numpy as np

from bayesmill.counts import Counts
from bayesmill.errors import BayesmillError
from bayesmill.kernel import BoolArray
from bayesmill.vectors.words import WordVectors, are_chinese

LEAST_COVERAGE = 0.15
_JUDGED = 20_000  # features
_FEW_VECTORS = 200


def check_coverage(counts: Counts, vectors: WordVectors, has_vector: BoolArray, examples: list[str]) -> float:
    """The share of the corpus's words that have a vector. Each counts once a document, or "the" would be enough."""
    # Keys are hashes, so the first features are a fair sample; the common ones are all added to it.
    frequency = counts.document_frequency
    is_common = frequency > np.sort(frequency)[-_JUDGED:].min(initial=counts.total_documents)
    common, rare = np.flatnonzero(is_common), np.flatnonzero(~is_common)
    rows = np.concatenate([common, rare[:_JUDGED]])
    weights = frequency[rows] * np.where(is_common[rows], 1, max(1, len(rare) / _JUDGED))
    names = counts.names.take(rows).tolist()
    weights *= [name[:1].isalnum() and " " not in name and vectors.is_word(name) for name in names]
    coverage = float(weights[has_vector[rows]].sum() / max(weights.sum(), 1))
    if coverage < LEAST_COVERAGE:
        missing = [names[at] for at in np.argsort(-weights * ~has_vector[rows], kind="stable")[:3] if weights[at]]
        raise BayesmillError(
            f"{vectors.name}: the vectors cover only {coverage:.1%} of the training texts' tokens, and lack "
            f"{', '.join(repr(name[:20]) for name in missing) or 'all'}: {_likely_cause(vectors, examples, missing)}"
        )
    return coverage


def _likely_cause(vectors: WordVectors, examples: list[str], missing: list[str]) -> str:
    """`examples` are the vectors' first words, and `missing` the corpus's commonest words that have none."""
    if sum("\ufffd" in word for word in examples) > len(examples) / 4:
        return "their words are not in UTF-8, so convert the file"
    if vectors.analyzer.tokenizer == "whitespace" and are_chinese(missing) and are_chinese(examples):
        return "the texts are probably not cut into the same words, so try --tokenizer jieba"
    cause = "they are probably for another language or tokenizer"
    if len(examples) < _FEW_VECTORS and "".join(missing).isascii() == "".join(examples).isascii():
        cause = f"there are only {len(examples)} of them"
    return f"{cause}, so make some from plenty of texts like yours with `bayesmill embed`"
