"""What gives a class away in training, and may be gone in use: a signature, the length, or one text many times over.

A flood of copies is counted as a few. For the other two, the fit also gets the texts without what gives them away.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.counts import Counts, sparse
from bayesmill.features import Extractor, Vocabulary, projected
from bayesmill.kernel import BoolArray, Float64Array, Int64Array, UInt8Array, UInt64Array, inline, kernel
from bayesmill.methods.auto.snippets import median
from bayesmill.methods.fitting import Fitting
from bayesmill.text import Tokens
from bayesmill.text.keys import extend_key

LEAST_TEXTS = 20  # in a class and outside it, before anything is said to give it away
COVERAGE = 0.8  # of a class's texts, that a signature is in
PRECISION = 0.9  # of a signature's texts, that are in the class
SEPARATION = 0.93  # the chance that length alone ranks a text of the class and another text rightly
LENGTH_RATIO = 2.5  # between the usual lengths, below which even that does no harm
OVERLONG = 4.0  # and from which on the class is kept out of the tuning
FLOOD_SHARE, FLOOD_REMAINDER = 0.05, 0.005  # of the corpus: the copies that are a flood, and what it is counted as
_MOST_NAMED = 3
_SHOWN_CHARACTERS = 60
_SPACE = 32

Finding = dict[str, Any]


def without_floods(counts: Counts, fitting: Fitting) -> tuple[Counts, list[Finding]]:
    """A flood would decide the prior, and take most of its class's mass."""
    sample, items = counts.sample, counts.sample.items.copy()
    least = LEAST_TEXTS * median(items["copies"])
    if counts.corrections or items["copies"].max(initial=0) <= least:
        return counts, []
    texts = np.unique(items["hash"], return_inverse=True)[1]
    copies = np.bincount(texts, items["copies"])[texts]
    rows = np.flatnonzero(copies > max(least, FLOOD_SHARE * counts.total_documents))
    if not len(rows):
        return counts, []
    left = max(least, FLOOD_REMAINDER * (counts.total_documents - items["copies"][rows].sum()))
    excess = (items["copies"][rows] * (1 - left / copies[rows]).clip(0)).astype(np.int64)
    weight, labels = items["weight"][rows] // items["copies"][rows] * excess, sample.classes(counts.labels)[rows]
    findings = [
        {"kind": "copies", "label": counts.labels[label], "copies": int(own), "is_empty": not sample.texts[row]}
        for row, label, own in zip(rows.tolist(), labels.tolist(), items["copies"][rows], strict=True)
        if own > least
    ]
    items["copies"][rows] -= excess
    items["weight"][rows] -= weight
    changed = {name: getattr(counts, name).copy() for name in ("mass", "documents", "class_documents", "class_weight")}
    np.subtract.at(changed["class_documents"], labels, excess)
    np.subtract.at(changed["class_weight"], labels, weight)
    vocabulary = Vocabulary.of(counts.keys)
    for run in Extractor.of(fitting.plan.analyzer.unfiltered, fitting.plan.weighting).runs(sample.texts.take(rows)):
        known = projected(run, vocabulary)
        for document, own in enumerate(range(run.rows.start, run.rows.stop)):
            for item in range(known.starts[document], known.starts[document + 1]):
                first, end = counts.starts[known.rows[item] :][:2]
                cell = first + counts.classes[first:end].searchsorted(labels[own])
                changed["mass"][cell] = max(changed["mass"][cell] - round(known.values[item] * weight[own]), 1)
                changed["documents"][cell] -= excess[own]
    return replace(counts, sample=replace(sample, items=items), **changed), findings[:_MOST_NAMED]


class Signatures(NamedTuple):
    """The features that nearly all texts of one class have, and hardly any other text."""

    rows: Int64Array
    classes: Int64Array
    class_mass: Float64Array  # that they add to each class, in the counts' unit

    @classmethod
    def of(cls, counts: Counts) -> "Signatures":
        sizes, frequency = counts.class_documents, counts.document_frequency
        is_large = (sizes >= LEAST_TEXTS) & (counts.total_documents - sizes >= LEAST_TEXTS)
        cells = np.flatnonzero(counts.documents >= COVERAGE * sizes[is_large].min(initial=1 << 60))
        rows, classes = counts.starts.searchsorted(cells, "right") - 1, counts.classes[cells].astype(np.int64)
        inside, size = counts.documents[cells], sizes[classes]
        is_rare_elsewhere = frequency[rows] - inside <= (1 - PRECISION) * (counts.total_documents - size)
        found = is_large[classes] & (inside >= np.maximum(COVERAGE * size, PRECISION * frequency[rows]))
        found &= is_rare_elsewhere
        mass = sparse.column_sums(classes[found], counts.mass[cells[found]], len(sizes))
        return cls(rows[found], classes[found], mass)

    def cut_out(self, counts: Counts, fitting: Fitting) -> tuple[Int64Array, Strings, list[Finding]]:
        """The sampled texts that have a signature of their class, those texts without it, and what was cut."""
        labels = counts.sample.classes(counts.labels)
        rows = np.flatnonzero(np.isin(labels, self.classes))
        if not len(rows):
            return rows, Strings.of([]), []
        tokens = fitting.plan.analyzer.unfiltered.tokens(counts.sample.texts.take(rows))
        is_cut = np.zeros(tokens.documents[-1], bool)
        _mark_tokens(tokens, counts.keys[self.rows], is_cut)
        _spare_edges(tokens, _common_keys(counts), is_cut)
        findings = self._findings(counts, fitting, tokens, is_cut, labels[rows])
        texts = tokens.texts()
        _blank_tokens(tokens, is_cut, texts.data)
        has_cut = np.diff(np.append(0, np.cumsum(is_cut))[tokens.documents]) > 0
        return rows[has_cut], texts.take(has_cut), findings

    def _findings(
        self, counts: Counts, fitting: Fitting, tokens: Tokens, is_cut: BoolArray, labels: Int64Array
    ) -> list[Finding]:
        """For the classes with the longest signatures: the commonest run of tokens that was cut."""
        findings = []
        for label in np.argsort(-np.bincount(self.classes), kind="stable")[:_MOST_NAMED].tolist():
            runs = []
            for document in np.flatnonzero(labels == label)[:LEAST_TEXTS].tolist():
                first, end = tokens.documents[document : document + 2]
                edges = np.flatnonzero(np.diff(is_cut[first:end], prepend=False, append=False))
                runs += tokens.names(first + edges[::2], edges[1::2] - edges[::2]).tolist()
            if runs and runs.count(text := max(runs, key=lambda run: (runs.count(run), len(run)))) >= 3:
                shown = fitting.plan.analyzer.display(text)[:_SHOWN_CHARACTERS]
                findings.append({"kind": "signature", "label": counts.labels[label], "text": shown})
        return findings


def _common_keys(counts: Counts) -> UInt64Array:
    """Of the features that most texts have, in two classes or more."""
    rows = np.flatnonzero(2 * counts.document_frequency > counts.total_documents)
    common = counts.take(rows)
    is_usual = 2 * common.documents > counts.class_documents[common.classes]
    return common.keys[sparse.row_sums(common.starts, is_usual.astype(np.int64)) > 1]


class Lengths(NamedTuple):
    """Where length alone tells a class from the others."""

    rows: Int64Array  # the sampled texts of the longer side
    sizes: Int64Array  # for each, a size from the shorter side
    is_overlong: BoolArray  # for each class: whether its texts are so long that they say little about usual ones
    findings: list[Finding]


def uneven_lengths(counts: Counts) -> Lengths:
    sizes, labels = counts.sample.texts.ends - counts.sample.texts.starts, counts.sample.classes(counts.labels)
    rows = np.flatnonzero(sizes)
    own, ordered = np.bincount(labels[rows], minlength=len(counts.labels)), np.sort(sizes[rows])
    ranks = (ordered.searchsorted(sizes[rows]) + ordered.searchsorted(sizes[rows], "right")) / 2
    is_large = (own >= LEAST_TEXTS) & (len(rows) - own >= LEAST_TEXTS)
    pairs = np.maximum(own * (len(rows) - own), 1)
    longer = np.where(is_large, (np.bincount(labels[rows], ranks, len(own)) - own * own / 2) / pairs, 0.5)
    targets, is_overlong = np.zeros(len(sizes), np.int64), np.zeros(len(own), bool)
    findings: list[Finding] = []
    for label in np.flatnonzero(np.abs(longer - 0.5) >= SEPARATION - 0.5).tolist():
        inside, outside = rows[labels[rows] == label], rows[labels[rows] != label]
        ratio = median(sizes[inside]) / median(sizes[outside])
        if 1 / LENGTH_RATIO < ratio < LENGTH_RATIO:
            continue
        long, short = (inside, outside) if longer[label] > 0.5 else (outside[: 4 * len(inside)], inside)
        targets[long], is_overlong[label] = np.resize(sizes[short], len(long)), ratio >= OVERLONG
        findings.append({"kind": "length", "label": counts.labels[label], "ratio": round(ratio, 3)})
    rows = np.flatnonzero((targets > 0) & (targets < sizes))
    findings.sort(key=lambda finding: -finding["ratio"])
    return Lengths(rows, targets[rows], is_overlong, findings[: min(_MOST_NAMED, len(counts.labels) - 1)])


@kernel
def _mark_tokens(tokens: Tokens, keys: UInt64Array, is_cut: BoolArray) -> None:
    """Those in a word or a pair of words that has one of the sorted keys."""
    for token in range(len(is_cut)):
        for length in range(1, min(2, len(is_cut) - token) + 1):
            key = tokens.keys[token] if length == 1 else extend_key(tokens.keys[token], tokens.keys[token + 1])
            if _has(keys, key):
                is_cut[token] = is_cut[token + length - 1] = True


@kernel
def _spare_edges(tokens: Tokens, common: UInt64Array, is_cut: BoolArray) -> None:
    """Where a signature meets the text, a common token such as a full stop is the text's. Its lack would tell."""
    for document in range(len(tokens.documents) - 1):
        first, end = tokens.documents[document], tokens.documents[document + 1]
        was_cut = True
        for token in range(first, end):
            is_edge = not was_cut or (token + 1 < end and not is_cut[token + 1])
            was_cut = is_cut[token]
            is_cut[token] = was_cut and not (is_edge and _has(common, tokens.keys[token]))


@inline
def _has(keys: UInt64Array, key: np.uint64) -> bool:
    place = np.searchsorted(keys, key)
    return bool(place < len(keys) and keys[place] == key)


@kernel
def _blank_tokens(tokens: Tokens, is_cut: BoolArray, text: UInt8Array) -> None:
    for token in range(len(is_cut)):
        if is_cut[token]:
            for byte in range(tokens.starts[token], tokens.starts[token + 1] - 1):
                text[byte] = _SPACE
