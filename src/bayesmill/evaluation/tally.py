"""Everything that an evaluation needs to know about predictions, in a small value that adds with `+`.

Threads and cluster tasks each tally their own batches. Every sum is an integer and every selection follows a total
order, so neither the cut into batches nor the order of adding can change a bit of the result.
"""

import operator
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from bayesmill.corpus.records.batch import Batch, Coded, Strings, positions
from bayesmill.counts.counts import SKETCH_SIZE
from bayesmill.errors import BayesmillError
from bayesmill.evaluation.sparse import SparseRows
from bayesmill.kernel import BoolArray, Float64Array, Int64Array, UInt64Array
from bayesmill.model import Model
from bayesmill.model.model import is_answered
from bayesmill.text import content_hashes

CALIBRATION_BINS = 15
# The lower edges of the probability bins: calibration's, each percent, and the run of nines where plain models live.
EDGES = np.array(
    sorted({*np.arange(CALIBRATION_BINS) / CALIBRATION_BINS, *np.arange(100) / 100, 0.999, 0.9999, 0.99999})
)
ONE = 1 << 30  # probabilities and losses are summed as multiples of 1 / ONE
MISTAKES_KEPT = 20
_MISTAKE_BYTES = 1 << 16
_LEAST_PROBABILITY = np.finfo(np.float64).eps  # as in scikit-learn: one probability of 0 leaves the log loss finite


class Mistake(NamedTuple):
    """A wrong prediction. The greater of two is the more confident."""

    probability: float
    margin: float  # the predicted class's score over the true one's, which still differs where probabilities round to 1
    content_hash: int
    label: str
    predicted: str
    text: str


def listed_labels(labels: Iterable[str]) -> str:
    """A text's labels as a Mistake holds them."""
    return ", ".join(sorted(labels))


@dataclass(frozen=True)
class Tally:
    classes: tuple[str, ...]  # the model's labels
    confusion: SparseRows  # rows are true labels, and columns are positions in `classes`
    bins: Int64Array  # for each of EDGES: documents, right answers, and the sum of the answers' probabilities
    unknown_bins: Int64Array  # the same, for the documents of which the model knows nothing
    loss: int
    mistakes: tuple[Mistake, ...]  # the most confident ones
    probed: int  # documents of which the model's sketch can say whether it was trained on them
    trained_on: int  # and those for which it says yes
    unlabelled: int = 0  # documents that were left out for their empty list of labels
    answers: tuple[int, ...] = ()  # under the model's own threshold, if it has one: how many, and how many right

    def __add__(self, other: Self) -> Self:
        return type(self)(
            *joint_confusion(self.classes, self.confusion, other.classes, other.confusion),
            self.bins + other.bins,
            self.unknown_bins + other.unknown_bins,
            self.loss + other.loss,
            most_confident(self.mistakes + other.mistakes),
            self.probed + other.probed,
            self.trained_on + other.trained_on,
            self.unlabelled + other.unlabelled,
            tuple(map(operator.add, self.answers, other.answers)),
        )


def joint_confusion(
    classes: tuple[str, ...], table: SparseRows, other_classes: tuple[str, ...], other: SparseRows
) -> tuple[tuple[str, ...], SparseRows]:
    """The classes of both tables, and their sum. Models of different folds may lack different classes."""
    if classes == other_classes:
        return classes, table + other
    both = tuple(sorted({*classes, *other_classes}))
    return both, _columns_under(table, classes, both) + _columns_under(other, other_classes, both)


def _columns_under(table: SparseRows, old: tuple[str, ...], new: tuple[str, ...]) -> SparseRows:
    return SparseRows(table.labels, table.cells - table.columns + positions(old, new)[table.columns], table.counts)


def most_confident(mistakes: Iterable[Mistake]) -> tuple[Mistake, ...]:
    return tuple(sorted(set(mistakes), reverse=True)[:MISTAKES_KEPT])


class Verdicts(NamedTuple):
    """What a model made of each document."""

    truth: Int64Array  # the true label's class, or -1 if the model lacks it
    predicted: Int64Array
    probability: Float64Array  # of the predicted class
    true_probability: Float64Array
    margin: Float64Array  # as in Mistake
    token_hashes: UInt64Array  # as in the model's sketch
    known_share: Float64Array


def tally_batch(model: Model, batch: Batch) -> Tally:
    """For a single-label model."""
    assert batch.labels is not None
    if batch.labels.starts is not None:
        kept = with_one_label(batch)
        return replace(tally_batch(model, kept), unlabelled=len(batch) - len(kept))
    truth = positions(batch.labels.names, model.labels)[batch.labels.codes].astype(np.int64)
    classes, probabilities, known_share, margin, token_hashes = model.rank(batch, asked=truth.clip(0), hashes=True)
    predicted, probability = classes[:, 0].astype(np.int64), probabilities[:, 0]
    true_probability = probability * np.exp(-margin) * (truth >= 0)
    verdicts = Verdicts(truth, predicted, probability, true_probability, margin, token_hashes, known_share)
    tally = tally_verdicts(model.labels, model.sketch, verdicts, batch.labels, batch.texts)
    if "target_precision" not in model.weights.findings:
        return tally
    answered = is_answered(probability, known_share, model.threshold())
    return replace(tally, answers=(int(answered.sum()), int((predicted == truth)[answered].sum())))


def with_one_label(batch: Batch) -> Batch:
    labels = batch.labels_of()
    lengths = np.diff(labels.bounds)
    if (lengths > 1).any():
        first, second = labels.take(lengths > 1).tolist()[:2]
        raise BayesmillError(
            f"a text has several labels, such as {first!r} and {second!r}, and this model gives each text one: "
            "keep one label for each, or train a model on texts with several"
        )
    return Batch(batch.texts.take(lengths == 1), Coded(labels.names, labels.codes))


def tally_verdicts(
    classes: tuple[str, ...], sketch: UInt64Array, verdicts: Verdicts, labels: Coded, texts: Strings
) -> Tally:
    right, is_unknown = verdicts.predicted == verdicts.truth, verdicts.known_share == 0
    return Tally(
        classes,
        SparseRows.count(labels.names, labels.codes, verdicts.predicted),
        binned(verdicts.probability, right),
        binned(verdicts.probability[is_unknown], right[is_unknown]),
        int(_fixed_point(-np.log(np.maximum(verdicts.true_probability, _LEAST_PROBABILITY))).sum()),
        _most_confident_mistakes(classes, verdicts, texts),
        *probe(sketch, verdicts.token_hashes),
    )


def binned(probabilities: Float64Array, right: BoolArray) -> Int64Array:
    bin_of = np.searchsorted(EDGES, probabilities, "right") - 1
    bins = np.zeros((3, len(EDGES)), np.int64)
    bins[0], bins[1] = np.bincount(bin_of, minlength=len(EDGES)), np.bincount(bin_of[right], minlength=len(EDGES))
    np.add.at(bins[2], bin_of, _fixed_point(probabilities))
    return bins


def mistaken_text(texts: Strings, row: int) -> str:
    return texts.data[texts.starts[row] : texts.ends[row]][:_MISTAKE_BYTES].tobytes().decode(errors="ignore")


def _fixed_point(values: Float64Array) -> Int64Array:
    rounded: Int64Array = np.rint(values * ONE).astype(np.int64)
    return rounded


def _most_confident_mistakes(classes: tuple[str, ...], verdicts: Verdicts, texts: Strings) -> tuple[Mistake, ...]:
    """Without copies, and without labels that the model lacks: it could never have got those right."""
    truth, predicted, probability, _, margin, *_ = verdicts
    rows = np.flatnonzero((predicted != truth) & (truth >= 0))
    ranked = np.sort(probability[rows])
    highest = ranked[np.diff(ranked, prepend=0) > 0][-MISTAKES_KEPT:]
    rows = rows[probability[rows] >= highest.min(initial=1)]  # a cheap cut before the costly sort
    keys = truth[rows], content_hashes(texts.take(rows)), margin[rows], probability[rows]
    order = np.lexsort(keys)[::-1]
    is_new = np.ones(len(rows), bool)
    is_new[1:] = (np.diff(keys[0][order]) != 0) | (np.diff(keys[1][order]) != 0)
    kept = order[is_new][:MISTAKES_KEPT]
    return tuple(
        Mistake(
            float(probability[row]),
            float(margin[row]),
            content_hash,
            classes[truth[row]],
            classes[predicted[row]],
            mistaken_text(texts, row),
        )
        for row, content_hash in zip(rows[kept].tolist(), keys[1][kept].tolist(), strict=True)
    )


def probe(sketch: UInt64Array, hashes: UInt64Array) -> tuple[int, int]:
    """A full sketch holds every training hash up to its last, and the documents in that range are a random sample."""
    if len(sketch) == 0:
        return 0, 0
    probed = hashes[hashes <= sketch[-1]] if len(sketch) >= SKETCH_SIZE else hashes
    return len(probed), int(np.count_nonzero(sketch.take(sketch.searchsorted(probed), mode="clip") == probed))
