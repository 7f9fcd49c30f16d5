"""A labelled corpus, with what can only be settled about its labels once all of them are known.

Each decision follows from how many documents every label has, so neither the engine nor the order of rows matters.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

from bayesmill.api.checks import check_features, check_labels
from bayesmill.api.schema import check_class_names, note_columns, open_for_model, schema_of
from bayesmill.corpus import Corpus, ReadOptions
from bayesmill.corpus.readers.labels import without_point_zero
from bayesmill.corpus.records.batch import Batch
from bayesmill.counts import CountPlan, Counts
from bayesmill.engines.base import Engine, MapTask, S
from bayesmill.evaluation.census import Census
from bayesmill.model import Model
from bayesmill.model.labels import (
    MOST_LABELS,
    aliases,
    check_label_count,
    folded_label,
    joined,
    refuse_joined,
    refuse_spellings,
    spellings,
)
from bayesmill.progress import note


@dataclass(frozen=True)
class Relabel:
    """Renames a batch's labels. It stops as soon as one process has seen too many, before they fill its memory."""

    renames: Mapping[str, str]
    point_zero: frozenset[str] | None = None  # if the reader has kept every `.0`: the labels that are to keep theirs
    _seen: set[str] = field(default_factory=set, compare=False)

    def __call__(self, batch: Batch) -> Batch:
        labels = batch.labels_of()
        self._seen.update(labels.names)
        if len(self._seen) > MOST_LABELS:
            refuse_joined(self._seen)
        check_label_count(self._seen)
        if not self.renames and self.point_zero is None:
            return batch
        return replace(batch, labels=labels.renamed(map(self.name_of, labels.names)))

    def name_of(self, label: str) -> str:
        if self.point_zero is not None and label not in self.point_zero:
            label = without_point_zero(label)
        return self.renames.get(label, label)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.renames, self.point_zero)


class LabelledEngine:
    """An engine that renames one corpus's labels as it reads them, and checks them after its first pass."""

    def __init__(self, engine: Engine, corpus: Corpus, reading: ReadOptions, model: Model | None) -> None:
        self._engine, self._corpus, self._reading, self._model = engine, corpus, reading, model
        self._known = Counter(dict(zip(model.labels, model.class_documents.tolist(), strict=True)) if model else {})
        self._least_labels: int | None = None
        self._is_checked = self._has_counted = False
        renames = aliases(model.labels, model.schema.class_names) if model and reading.labels != "exact" else {}
        self.relabel = Relabel(renames, frozenset(self._known) if _needs_point_zero(model, reading) else None)

    def expect_training_data(self, least_labels: int) -> None:
        """Also refuse a corpus from which no model can be meant."""
        self._least_labels = least_labels

    def fold(self) -> None:
        """Takes a pass of its own, since the commonest spelling wins."""
        census = self._engine.summarise(self._corpus, partial(_after, self.relabel, _census)) or Census()
        renames = joined(self._spellings(census.labels), self._known)
        earlier = {name: renames.get(label, label) for name, label in self.relabel.renames.items()}
        self.relabel = Relabel(earlier | renames, self.relabel.point_zero)
        if renames:
            label = min(renames)
            more = f", and {len(renames) - 1:,} more likewise" if len(renames) > 1 else ""
            note(f"Reading the label {label!r} as {renames[label]!r}{more}.")

    def count(self, corpus: Corpus, plan: CountPlan) -> Counts:
        prepare = partial(_after, self.relabel, plan.prepare) if plan.prepare else self.relabel
        counts = self._engine.count(corpus, replace(plan, prepare=prepare))
        if self._least_labels is not None and not self._has_counted and counts.labels:
            check_features(counts, corpus.describe())
        self._has_counted = True
        if not self._is_checked:
            self.check(Census.of_counts(counts))
        return counts

    def map(self, corpus: Corpus, task: MapTask, output: str | None, *, ids: bool = True) -> Counter[str]:
        return self._engine.map(corpus, partial(_after, self.relabel, task), output, ids=ids)

    def summarise(self, corpus: Corpus, task: Callable[[Batch], S], *, ordered: bool = False) -> S | None:
        if self._is_checked:
            return self._engine.summarise(corpus, partial(_after, self.relabel, task), ordered=ordered)
        with_labels = partial(_after, self.relabel, partial(_WithLabels.of, task))
        total = self._engine.summarise(corpus, with_labels, ordered=ordered)
        if total is None:
            return None
        self.check(total.census)
        summary: S = total.summary
        return summary

    def check(self, census: Census) -> None:
        """With the census of the whole corpus."""
        documents = census.labels
        if self._is_checked or not documents:
            return
        self._is_checked = True
        if self._reading.label_separator is None:
            refuse_joined(documents, self._known)
        check_label_count(documents.keys() | self._known.keys())
        if self._model:
            description = self._corpus.describe()
            note_columns(self._model.schema, description, self._reading)
            check_class_names(self._model.schema, schema_of(description))
        if self._least_labels is not None and not self._reading.label_column and not census.is_multi_label:
            check_labels(documents, self._corpus.describe(), self._least_labels)
        if self._reading.labels is None:
            refuse_spellings(self._spellings(documents), documents + self._known)

    def _spellings(self, documents: Counter[str]) -> list[list[str]]:
        return spellings({**self._known, **(documents + self._known)}, folded_label, [self._known])


@contextmanager
def open_labelled(
    engine: Engine,
    inputs: Sequence[str],
    reading: ReadOptions,
    outputs: Sequence[str | None],
    *,
    model: Model | None = None,
    repeatable: bool = False,
    whole_rows: bool = False,
) -> Iterator[tuple[LabelledEngine, Corpus]]:
    """With a `model`, its columns and label separator are the default, and its labels keep their spelling."""
    if model and model.schema.label_separator and reading.label_separator is None and len(reading.label_column) < 2:
        reading = replace(reading, label_separator=model.schema.label_separator)
    options = replace(reading, labels="exact") if _needs_point_zero(model, reading) else reading
    corpus = open_for_model(model, inputs, options, labelled=True, outputs=outputs, whole_rows=whole_rows)
    with corpus.repeatable() if repeatable or reading.labels == "fold" else nullcontext(corpus) as corpus:
        labelled = LabelledEngine(engine, corpus, reading, model)
        if reading.labels == "fold":
            labelled.fold()
        yield labelled, corpus


def _census(batch: Batch) -> Census:
    return Census.of(batch.labels_of())


def _needs_point_zero(model: Model | None, reading: ReadOptions) -> bool:
    """Whether the model holds both `1` and `1.0`, which the reader would not tell apart."""
    if model is None or reading.labels == "exact":
        return False
    return len(set(map(without_point_zero, model.labels))) < len(model.labels)


def _after(relabel: Relabel, task: Callable[[Batch], Any], batch: Batch) -> Any:
    return task(relabel(batch))


@dataclass(frozen=True)
class _WithLabels:
    summary: Any
    census: Census

    @classmethod
    def of(cls, task: Callable[[Batch], Any], batch: Batch) -> Self:
        return cls(task(batch), _census(batch))

    def __add__(self, other: Self) -> Self:
        return type(self)(self.summary + other.summary, self.census + other.census)
