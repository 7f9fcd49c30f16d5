"""Two models on the same documents: what the new one fixed and broke, and whether that is more than chance."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from bayesmill.corpus.records.batch import Batch, Coded, positions
from bayesmill.evaluation.sparse import SparseRows
from bayesmill.evaluation.tally import probe, with_one_label
from bayesmill.kernel import BoolArray, Int64Array
from bayesmill.model import Model
from bayesmill.model.label_lists import LabelLists
from bayesmill.model.labels import own_labels
from bayesmill.model.schema import Schema

# An outcome is 2 if the old model is right, plus 1 if the new one is.
_BOTH_WRONG, _FIXED, _BROKEN, _BOTH_RIGHT = range(4)
_OUTCOMES = 4


@dataclass(frozen=True)
class PairedTally:
    outcomes: Int64Array  # of whole documents
    by_label: SparseRows  # the outcomes of the documents that have each label, then of those wrongly given it
    probes: Int64Array  # for each model, as `probe` gives them

    @classmethod
    def of(cls, old: Model, new: Model, batch: Batch) -> Self:
        is_multi_label = old.is_multi_label or new.is_multi_label
        if not is_multi_label and batch.labels_of().starts is not None:
            batch = with_one_label(batch)
        truth = batch.labels_of()
        answers = [_answers(model, batch) for model in (old, new)]
        names = list(dict.fromkeys([*truth.names, *answers[0][0].names, *answers[1][0].names]))
        true, first, second = (
            lists.rows * len(names) + positions(lists.names, names)[lists.codes]
            for lists in (truth, answers[0][0], answers[1][0])
        )
        pairs = np.unique(np.concatenate([true, first, second]))  # of a document and a label
        (rows, labels), is_true = np.divmod(pairs, len(names)), np.isin(pairs, true)
        right = [np.isin(pairs, given) == is_true for given in (first, second)]
        exact = [np.bincount(rows[~own], minlength=len(batch)) == 0 for own in right]
        counted = is_true | is_multi_label  # one wrong label for another is one mistake, that of the true class
        return cls(
            np.bincount(_outcomes(*exact), minlength=_OUTCOMES),
            SparseRows.count(names, labels[counted], (_outcomes(*right) + _OUTCOMES * ~is_true)[counted]),
            np.array([probed for _, probed in answers], np.int64),
        )

    def __add__(self, other: Self) -> Self:
        return type(self)(self.outcomes + other.outcomes, self.by_label + other.by_label, self.probes + other.probes)


def _outcomes(old: BoolArray, new: BoolArray) -> Int64Array:
    return 2 * old.astype(np.int64) + new


def _answers(model: Model, batch: Batch) -> tuple[Coded, tuple[int, int]]:
    """The model's labels for each document, spelt as the batch spells them, and its probe for training texts."""
    parts, hashes = [], [np.empty(0, np.uint64)]
    for scored in model.score(batch, hashes=True):
        hashes.append(scored.token_hashes)
        if model.is_multi_label:
            parts.append(LabelLists.choose(scored.scores, scored.probabilities, model.weights.cutoffs))
        else:
            parts.append(LabelLists(np.arange(len(scored.best) + 1), scored.best, np.empty(0)))
    given, names = LabelLists.concatenate(parts), batch.labels_of().names
    spelling = dict(zip(own_labels(names, model.labels, model.schema.class_names), names, strict=True))
    labels = Coded([spelling.get(label, label) for label in model.labels], given.classes, given.starts)
    return labels, probe(model.sketch, np.concatenate(hashes))


class ClassChange(NamedTuple):
    """`old` and `new` are recalls. With multi-label models, `fixed` and `broken` count wrongly given labels too."""

    support: int
    old: float
    new: float
    fixed: int
    broken: int


@dataclass(frozen=True)
class Comparison:
    """A document is right when it is given just its own labels.

    Attributes:
        documents: How many were compared.
        old: The old model's accuracy.
        new: The new model's.
        fixed: The documents that only the new model gets right.
        broken: Those that only the old one does.
        p_value: McNemar's exact test: how often two equally good models would differ this much, either way.
        per_class: The same by label.
        training_overlap: For "old" and "new", the share of the documents that it was trained on, if that is known.
        is_multi_label: Whether either model is.
        schema: For the names of numbered classes.
    """

    documents: int
    old: float
    new: float
    fixed: int
    broken: int
    p_value: float
    per_class: dict[str, ClassChange]
    training_overlap: dict[str, float | None]
    is_multi_label: bool
    schema: Schema

    @classmethod
    def of(cls, tally: PairedTally, old: Model, new: Model) -> Self:
        table = np.zeros((len(tally.by_label.labels), 2 * _OUTCOMES), np.int64)
        table[tally.by_label.rows, tally.by_label.columns] = tally.by_label.counts
        whole = _change(tally.outcomes.tolist(), [0] * _OUTCOMES)
        per_class = (_change(row[:_OUTCOMES], row[_OUTCOMES:]) for row in table.tolist())
        shares = (found / probed if probed else None for probed, found in tally.probes.tolist())
        return cls(
            *whole,
            mcnemar(whole.fixed, whole.broken),
            dict(zip(tally.by_label.labels, per_class, strict=True)),
            dict(zip(("old", "new"), shares, strict=True)),
            old.is_multi_label or new.is_multi_label,
            new.schema | old.schema,
        )

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        figures = {name: value for name, value in vars(self).items() if name not in ("is_multi_label", "schema")}
        return figures | {"per_class": {label: change._asdict() for label, change in self.per_class.items()}}


def _change(true: list[int], false: list[int]) -> ClassChange:
    old, new = ((true[_BOTH_RIGHT] + true[alone]) / max(sum(true), 1) for alone in (_BROKEN, _FIXED))
    return ClassChange(sum(true), old, new, true[_FIXED] + false[_FIXED], true[_BROKEN] + false[_BROKEN])


def mcnemar(fixed: int, broken: int) -> float:
    """Twice the binomial tail, summed from its largest term until the rest is lost in rounding."""
    count, fewer = fixed + broken, min(fixed, broken)
    term = math.exp(
        math.lgamma(count + 1) - math.lgamma(fewer + 1) - math.lgamma(count - fewer + 1) - count * math.log(2)
    )
    tail = 0.0
    while tail + term > tail:
        tail, term, fewer = tail + term, term * fewer / (count - fewer + 1), fewer - 1
    return min(1.0, 2 * tail)
