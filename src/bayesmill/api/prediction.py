"""`predict`."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from bayesmill.corpus import Column, open_writer, protect_inputs
from bayesmill.corpus.options import ReadOptions
from bayesmill.corpus.records.batch import SUGGESTED_LABEL, Batch, Coded, Strings, positions, take_table
from bayesmill.corpus.records.lists import Lists
from bayesmill.corpus.writers.output import KNOWN_SHARE
from bayesmill.corpus.writers.slices import in_slices
from bayesmill.engines.base import Columns
from bayesmill.engines.options import EngineOptions
from bayesmill.errors import BayesmillError
from bayesmill.kernel import Float64Array
from bayesmill.model import Model
from bayesmill.model.familiarity import USUAL_KNOWN_SHARE, is_unlike
from bayesmill.model.file import load_model
from bayesmill.model.schema import Schema
from bayesmill.progress import note

MOST_RANKS = 10_000
_RANKS_AT_ONCE = 1 << 20  # records times ranks
_LETS_MANY_THROUGH = 0.01  # under this probability, a text may be given nearly every label
SEPARATOR = "|"
_CLASSES_NAMED = 10
_WHOLE = 10_000  # known shares are summed in fixed point, so that every engine gives one sum


class _Answers(NamedTuple):
    columns: dict[str, Column]
    known_shares: Float64Array
    given: Coded  # each record's labels, which are none under a threshold


@dataclass(frozen=True)
class Predict:
    """The task that engines run on each batch."""

    model: Model
    top_k: int | None = None
    min_probability: float | None = None
    keep: tuple[int, ...] = ()  # if any, only the records that are given one of these classes are written

    @classmethod
    def load(cls, path: str, top_k: int | None, min_probability: float | None, keep: Any) -> Self:
        model = load_model(path)
        if not (names := list(map(str, [keep] if np.isscalar(keep) else keep))):
            return cls(model, top_k, min_probability)
        from bayesmill.model.labels import known_labels  # it imports readers, which one text need not wait for

        kept = positions(known_labels(names, model.labels, model.schema.class_names), model.labels)
        return cls(model, top_k, min_probability, tuple(kept.tolist()))

    def __post_init__(self) -> None:
        if self.top_k is not None and self.top_k < 1:
            raise BayesmillError(f"--top-k must be at least 1, not {self.top_k}")
        if self.ranks > MOST_RANKS:
            raise BayesmillError(
                f"--top-k gives at most {MOST_RANKS:,} labels for a text, not {self.top_k:,}: lower it"
            )
        if not 0 <= (self.min_probability or 0) <= 1:
            raise BayesmillError(f"--min-probability must be from 0 to 1, not {self.min_probability}")

    @property
    def ranks(self) -> int:
        return min(self.top_k or 1, len(self.model.labels))

    @property
    def most_rows(self) -> int:
        least = self.min_probability
        if self.model.is_multi_label and self.top_k is None and least is not None and least < _LETS_MANY_THROUGH:
            return max(_RANKS_AT_ONCE // len(self.model.labels), 1)
        return _RANKS_AT_ONCE // self.ranks

    def __call__(self, batch: Batch) -> Columns:
        columns, shares, given = self._lists(batch) if self.model.is_multi_label else self._ranks(batch)
        columns[KNOWN_SHARE] = shares
        withheld = 0 if self.model.is_multi_label else len(batch) - len(given.codes)
        texts = np.count_nonzero(batch.texts.ends > batch.texts.starts)
        known = np.rint(shares * _WHOLE).sum()
        totals = {"records": len(batch), "withheld": withheld, "texts": texts, "known": known}
        kept = None
        if self.keep:
            kept = np.unique(given.rows[np.isin(given.codes, self.keep)])
            columns, totals["kept"] = take_table(columns, kept), len(kept)
        return Columns(columns, {name: int(total) for name, total in totals.items()}, kept)

    def _lists(self, batch: Batch) -> _Answers:
        (starts, classes, probabilities), shares = self.model.lists_and_shares(batch, self.top_k, self.min_probability)
        labels = Lists(starts, Coded(self.model.labels, classes), SEPARATOR)
        columns: dict[str, Column] = {"labels": labels, "probabilities": Lists(starts, probabilities, SEPARATOR)}
        return _Answers(columns, shares, Coded(self.model.labels, classes, starts))

    def _ranks(self, batch: Batch) -> _Answers:
        ranked, threshold = self.model.rank(batch, self.ranks), self.model.threshold(self.min_probability)
        names, answered = Strings.of([*self.model.labels, ""]), ranked.answered(threshold)
        columns: dict[str, Column] = {}
        for rank, classes in enumerate(ranked.classes.T):
            suffix = f"_{rank + 1}" if rank else ""
            columns["label" + suffix] = names.take(classes if rank else np.where(answered, classes, len(names) - 1))
            columns["probability" + suffix] = np.ascontiguousarray(ranked.probabilities[:, rank])
        if threshold and self.top_k:
            columns[SUGGESTED_LABEL] = names.take(ranked.classes[:, 0])
        given = Coded(self.model.labels, ranked.classes[answered, 0], np.append(0, answered.cumsum()))
        return _Answers(columns, ranked.known_shares, given)

    def notes(self, totals: Mapping[str, int]) -> Iterator[str]:
        """What to say at the end, from the sums of the batches' totals."""
        findings = self.model.weights.findings
        if self.min_probability is None and totals["withheld"]:
            target = f"--precision {findings['target_precision']:g}"
            why = f"to keep to {target}" if "min_probability" in findings else f"as the model cannot meet {target}"
            yield (
                f"Left {totals['withheld']:,} of {totals['records']:,} without a label, {why}. "
                "--min-probability 0 labels all."
            )
        if self.keep:
            yield f"Kept {totals['kept']:,} of {totals['records']:,}."
        if texts := totals["texts"]:
            share, usual = totals["known"] / _WHOLE / texts, findings.get(USUAL_KNOWN_SHARE, 0)
            if is_unlike(share, usual, texts):
                yield (
                    f"Warning: this input is unlike the training text. The model knows {share:.0%} of its words and "
                    f"phrases, where about {usual:.0%} is usual, so its labels and probabilities may be wrong. "
                    "Check the language, the column and the encoding, or train on text like this."
                )


def predict(
    model: str,
    inputs: Sequence[str],
    output: str | None = None,
    top_k: int | None = None,
    min_probability: float | None = None,
    reading: ReadOptions = ReadOptions(),
    running: EngineOptions = EngineOptions(),
    *,
    keep: Any = (),
) -> None:
    """With `keep`, a label or a list of them, only the records that are given one are written, and those whole."""
    # These import the readers, which `predict_texts` need not wait for.
    from bayesmill.api.schema import note_columns, open_for_model
    from bayesmill.engines.choice import open_engine

    protect_inputs(output, [model])
    task = Predict.load(model, top_k, min_probability, keep)
    corpus = open_for_model(task.model, inputs, reading, labelled=False, outputs=[output], whole_rows=bool(task.keep))
    totals = open_engine(running).map(corpus, task, output)
    if task.model.schema.text_columns:
        note_columns(task.model.schema, corpus.describe(), reading)
    _note_end(task, totals)


def predict_texts(
    model: str,
    texts: Sequence[str],
    output: str | None = None,
    top_k: int | None = None,
    min_probability: float | None = None,
    *,
    keep: Any = (),
) -> None:
    protect_inputs(output, [model])
    task, batch = Predict.load(model, top_k, min_probability, keep), Batch(Strings.of(texts))
    totals = Counter[str]()
    with open_writer(output) as writer:
        for part, columns in in_slices(task, batch):
            writer.write(part, columns)
            totals.update(columns.totals)
    _note_end(task, totals)


def _note_end(task: Predict, totals: Counter[str]) -> None:
    _note_class_names(task.model.schema)
    for line in task.notes(totals):
        note(line)


def _note_class_names(schema: Schema) -> None:
    """Predictions keep the numbers, which programs compare with their data's."""
    if names := [schema.shown(label) for label, _ in schema.class_names[:_CLASSES_NAMED]]:
        more = "; `bayesmill inspect` lists all" * (len(schema.class_names) > _CLASSES_NAMED)
        note(f"Labels: {', '.join(names)}{more}.")
