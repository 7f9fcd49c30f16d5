"""Why a text got its label."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.errors import BayesmillError
from bayesmill.features import Projection, Run
from bayesmill.features.pieces import piece_names
from bayesmill.kernel import Float64Array
from bayesmill.model.labels import known_labels
from bayesmill.model.model import Model
from bayesmill.model.pipeline import SCORES_AT_ONCE, Outputs
from bayesmill.model.scoring import ScoreTable, damping_factor
from bayesmill.text.scanner import EXTRA
from bayesmill.text.stretches import Stretch
from bayesmill.text.variants import as_typed


@dataclass
class Contribution:
    """What one word or phrase of a text adds to the score.

    Attributes:
        feature: The word or phrase, as people write it.
        weight: For the label when positive, and for the rival when negative.
        spans: Where it stands in the text: (start, end) pairs, in characters.
        borrowed_from: The training word whose weight it took through word vectors, if any.
        pieces: For a rare or unknown word, what its pieces add to `weight`, the strongest first.
    """

    feature: str
    weight: float
    spans: list[tuple[int, int]] = field(default_factory=list)
    borrowed_from: str | None = None
    pieces: dict[str, float] = field(default_factory=dict)


@dataclass
class Explanation:
    """Why a text got its label and not another.

    Attributes:
        label: The label that was asked for, or else the likeliest.
        probability: That label's probability.
        rival: The label that it is compared with; the label itself, when there is no other. A multi-label model
            compares a label with its absence, and has None here.
        rival_probability: The rival's probability.
        score: ln(P(label) / P(rival)). It equals `baseline` plus the weights of all the contributions. With
            several labels or over 128 classes, `Weights.bend` then flattens high odds.
        baseline: The score of an empty text.
        contributions: One for each known word or phrase, the strongest first.
        cutoff: In a multi-label model, the probability from which on the label is given.
    """

    label: Any
    probability: float
    rival: Any
    rival_probability: float
    score: float
    baseline: float
    contributions: list[Contribution]
    cutoff: float | None = None


def explain(model: Model, text: str, against: str | None = None, label: str | None = None) -> Explanation:
    """Explain the label that a model gives to a text.

    Args:
        model: A trained model.
        text: The raw text.
        against: The label to compare with. By default, the runner-up.
        label: The label to explain. By default, the likeliest.
    """
    segmented = model.analyzer.segment(Strings.of([text]))
    run, out = model.pipeline.score(segmented, Stretch.whole(segmented), spans=True)
    known, probabilities = out.known, out.probabilities[0]
    scores = model.pipeline.table.scores(known, 1)[0]  # before the bend, which belongs to no word
    best, rival = _compared(model, scores, label, against)

    places = _places(
        run, _token_spans(run, segmented, text, model.analyzer.needs_segmenter), model.pipeline.extractor.ngrams
    )
    by_text: dict[str, Contribution] = {}  # a word and its characters as an n-gram read alike, so they are one entry
    names, margins = run.names(known.entries[: known.starts[1]]), _margins(model.pipeline.table, known, best, rival)
    for name, row, weight in zip(names.tolist(), known.rows[: len(names)].tolist(), margins.tolist(), strict=True):
        shown = model.analyzer.display(name)
        contribution = by_text.setdefault(shown, Contribution(shown, 0.0))
        contribution.weight += weight
        contribution.spans = sorted({*contribution.spans, *places[name]})
        contribution.borrowed_from = contribution.borrowed_from or _lender(model, row, best if weight > 0 else rival)
    pieces = _pieces(run, out) if model.weights.cut_below else []
    for (word, piece), weight in zip(pieces, margins[len(margins) - len(pieces) :].tolist(), strict=True):
        own, shown = by_text[model.analyzer.display(word)].pieces, model.analyzer.display(piece)
        own[shown] = own.get(shown, 0.0) + weight
    for entry in by_text.values():
        entry.pieces = dict(sorted(entry.pieces.items(), key=lambda piece: -abs(piece[1])))
        entry.feature = as_typed(entry.feature, text[slice(*entry.spans[0])], model.analyzer.variants)
    return Explanation(
        label=model.labels[best],
        probability=float(probabilities[best]),
        rival=None if rival is None else model.labels[rival],
        rival_probability=float(1 - probabilities[best] if rival is None else probabilities[rival]),
        score=float(_lead(scores, best, rival)),
        baseline=float(_lead(model.weights.bias, best, rival)),
        contributions=sorted(by_text.values(), key=lambda contribution: -abs(contribution.weight)),
        cutoff=float(model.weights.cutoffs[best]) if model.is_multi_label else None,
    )


def _compared(model: Model, scores: Float64Array, label: str | None, against: str | None) -> tuple[int, int | None]:
    label, against = (
        None if name is None else known_labels([name], model.labels, model.schema.class_names)[0]
        for name in (label, against)
    )
    ranked = np.argsort(-scores, kind="stable")[:2].tolist()
    chosen = ranked[0] if label is None else model.labels.index(label)
    if model.is_multi_label:
        if against is not None:
            raise BayesmillError("a multi-label model weighs each label on its own: choose one with --label")
        return chosen, None
    if against is not None:
        return chosen, model.labels.index(against)
    return chosen, next((other for other in ranked if other != chosen), chosen)


def _lead(scores: Float64Array, best: int, rival: int | None) -> Any:
    """A score with no rival is already the log odds."""
    return scores[..., best] - (0 if rival is None else scores[..., rival])


def _pieces(run: Run, out: Outputs) -> list[tuple[str, str]]:
    """The word and the name of each known piece. They are the text's last items."""
    words = run.names(np.unique(out.pieces.entries[: out.pieces.starts[1]])).tolist()
    named = [(word, piece) for word in words for piece in piece_names(word)]
    return [named[entry] for entry in out.known_pieces.entries[: out.known_pieces.starts[1]].tolist()]


def _margins(table: ScoreTable, known: Projection, best: int, rival: int | None) -> Float64Array:
    """But for the text's one damping factor, scores are linear in its values, so each feature is scored alone."""
    damping, table = table.damping, table._replace(damping=0.0)
    evidence = table._replace(mixing=table.mixing[:0]).scores(known, 1)[0] - table.bias
    count, step = int(known.starts[1]), max(1, SCORES_AT_ONCE // len(table.bias))
    margins = np.empty(count)
    for first in range(0, count, step):
        end = min(first + step, count)
        scores = table.scores(known._replace(starts=np.arange(first, end + 1)), end - first) - table.bias
        margins[first:end] = _lead(scores, best, rival)
    return margins * damping_factor(damping, evidence)


def _lender(model: Model, row: int, label: int | None) -> str | None:
    weights = model.weights
    cells = slice(weights.starts[row], weights.starts[row + 1])
    lenders = weights.lenders[cells][weights.classes[cells] == label] if len(weights.lenders) else []
    return next((model.analyzer.display(weights.names[lender]) for lender in lenders if lender >= 0), None)


def _token_spans(run: Run, scanned: Strings, text: str, was_segmented: bool) -> list[tuple[int, int]]:
    data, count = scanned.data[scanned.starts[0] : scanned.ends[0]], run.tokens.documents[1]
    if not was_segmented:
        characters_before = np.append(0, np.cumsum(data & 0xC0 != 0x80))
        return [(start, end) for start, end in characters_before[run.tokens.spans[:count]].tolist()]
    # A segmenter moves the text, and may lower its case, so each token is looked for from where the last one began.
    lowered, spans, cursors = _comparable(text), [], [0, 0]
    for (start, end), kind in zip(run.tokens.spans[:count].tolist(), run.tokens.kinds[:count].tolist(), strict=True):
        token = _comparable(str(data[start:end].data, "utf-8", "replace"))
        stream = int(kind == EXTRA)
        found = lowered.find(token, cursors[stream])
        if found >= 0:
            cursors[stream] = found + len(token)
        spans.append((cursors[stream] - (len(token) if found >= 0 else 0), cursors[stream]))
    return spans


def _comparable(text: str) -> str:
    """One character for each. A dictionary's word with a space in it becomes a token with an underscore."""
    return "".join("_" if character.isspace() else character.lower()[0] for character in text)


def _places(run: Run, spans: list[tuple[int, int]], ngrams: int) -> dict[str, list[tuple[int, int]]]:
    """The spans of every n-gram, by its name."""
    tokens = run.tokens.names(np.arange(len(spans))).tolist()
    places = defaultdict(list)
    for order in range(1, ngrams + 1):
        for first in range(len(tokens) - order + 1):
            if order == 1 or run.tokens.kinds[first + order - 1] != EXTRA:
                places[" ".join(tokens[first : first + order])].append((spans[first][0], spans[first + order - 1][1]))
    return places
