"""From options to a plan for counting, and from counts to a model."""

import dataclasses
import functools
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bayesmill.counts import CountPlan, Counts, add_up, select_features
from bayesmill.counts.selection import inverse_document_frequency
from bayesmill.errors import BayesmillError
from bayesmill.features import Norm, Vocabulary, Weighting
from bayesmill.features.weighting import BINARY, COUNT, LOGARITHM
from bayesmill.methods import Fitting, fit_weights
from bayesmill.methods.fitting import parse_prior
from bayesmill.model.model import Model
from bayesmill.model.schema import Schema
from bayesmill.options import flag_of, pick_options
from bayesmill.text import Analyzer
from bayesmill.text.word_lists import read_dictionary, read_stop_words
from bayesmill.training_options import CLASSIC, TrainOptions

MOST_UPDATABLE_CELLS = 100_000_000  # some 4 GB on disk
_FLAGS = {field.name: flag_of(field) for field in dataclasses.fields(TrainOptions)}
_NOT_SETTINGS = {field.name for field in dataclasses.fields(Analyzer)} | {"vectors", "unlabelled"}


def analyzer_for(options: TrainOptions) -> Analyzer:
    is_auto, by_script = options.method == "auto", options.tokenizer == "unicode"
    return Analyzer(
        tokenizer=options.tokenizer,
        ngrams=int(options.ngrams or (2 if is_auto or by_script else 1)),
        word_ngrams=is_auto or options.ngrams is not None or not by_script,
        punctuation=is_auto and by_script if options.punctuation is None else bool(options.punctuation),
        stop_words=read_stop_words(options.stop_words),
        user_dictionary=read_dictionary(options.user_dictionary),
        drop_numbers=bool(options.drop_numbers),
        min_length=int(options.min_length),
    )


@dataclass(frozen=True)
class Recipe:
    """All that decides a model, but the documents."""

    options: TrainOptions
    analyzer: Analyzer
    label_type: str = "str"
    vectors: Any = None
    schema: Schema = dataclasses.field(default_factory=Schema)

    @classmethod
    def of(cls, options: TrainOptions) -> Self:
        options.check()
        if options.prior is not None and options.prior not in ("data", "uniform"):
            options = replace(options, prior=parse_prior(options.prior))
        if options.method in CLASSIC:
            options = replace(options, alpha=float(options.alpha or 1))
        return cls(options, analyzer_for(options))

    @classmethod
    def of_model(cls, model: Model) -> Self:
        analyzer = model.analyzer
        reading = {
            **dataclasses.asdict(analyzer),
            "ngrams": analyzer.ngrams if analyzer.word_ngrams else None,
            "punctuation": None if analyzer.tokenizer == "whitespace" else analyzer.punctuation,
            "stop_words": list(analyzer.stop_words) or (),
            "user_dictionary": analyzer.user_dictionary or None,
        }
        return cls(
            pick_options(TrainOptions, {**reading, **model.settings}), analyzer, model.label_type, schema=model.schema
        )

    @property
    def plan(self) -> CountPlan:
        options = self.options
        if options.method == "auto":
            weighting = Weighting(LOGARITHM, unit_length=True, early=True)
        elif options.method == "bernoulli" or options.weighting == "binary":
            weighting = Weighting(BINARY, bool(options.length_norm))
        else:
            is_tfidf = options.weighting == "tfidf"
            sublinear = is_tfidf if options.sublinear_tf is None else options.sublinear_tf
            weighting = Weighting(LOGARITHM if sublinear else COUNT, bool(options.length_norm) and not is_tfidf)
        budget = None if options.updatable else options.max_cells
        return CountPlan(self.analyzer, weighting, samples=options.method == "auto", max_cells=budget)

    def train(self, count: Callable[[CountPlan], Counts], jobs: int = 1) -> Model:
        """`count` passes over the corpus: once, or twice for length-normalised TF-IDF."""
        return self.fit(count(self.plan), jobs, count)

    def fit(self, counts: Counts, jobs: int = 1, recount: Callable[[CountPlan], Counts] | None = None) -> Model:
        options, plan, importance = self.options, self.plan, None
        _check_counts(counts, options)
        budgeted = counts.within(options.max_cells)
        kept = select_features(budgeted, options)
        if len(counts.keys) and not len(kept.keys):
            raise BayesmillError("no feature is left: loosen --min-count, --max-df or --max-cells")
        if options.weighting == "tfidf":
            importance = inverse_document_frequency(kept)
            if options.reads_twice:
                assert recount is not None
                plan = replace(plan, vocabulary=Vocabulary.of(kept.keys, importance), norm=Norm(2.0))
                kept = _same_cells(recount(plan), kept)
            else:
                kept = replace(kept, mass=np.rint(kept.mass * kept.for_cells(importance)).astype(np.int64))
        weights = fit_weights(kept, Fitting(options, plan, jobs, self.vectors))
        if importance is not None:
            weights = replace(weights, importance=importance)
        if budgeted.budget_threshold > 1:
            weights = replace(weights, findings={**weights.findings, "budget_threshold": budgeted.budget_threshold})
        stored = counts if options.updatable else None
        return Model(
            self.analyzer,
            weights,
            counts.labels,
            counts.class_documents,
            self.settings,
            counts.sketch,
            self.label_type,
            stored,
            self.schema,
        )

    @property
    def settings(self) -> dict[str, Any]:
        """The options that differ from their defaults, which a model records. File names are not among them."""
        changed = {
            field.name: value.item() if isinstance(value, np.generic) else value
            for field in dataclasses.fields(TrainOptions)
            if field.name not in _NOT_SETTINGS and (value := getattr(self.options, field.name)) != field.default
        }
        return {"method": self.options.method, **changed}


def stored_counts(model: Model, name: str) -> Counts:
    if model.counts is None:
        raise BayesmillError(f"{name} holds no counts to add to: train it again with --updatable")
    return model.counts


def update_model(model: Model, name: str, count: Callable[[CountPlan], Counts], jobs: int = 1) -> Model:
    old, recipe = stored_counts(model, name), Recipe.of_model(model)
    return recipe.fit(add_up([old, count(recipe.plan)]), jobs)


def merge_models(models: Sequence[Model], names: Sequence[str], jobs: int = 1) -> Model:
    parts = [stored_counts(model, name) for model, name in zip(models, names, strict=True)]
    first, *others = ({**dataclasses.asdict(m.analyzer), **m.settings, "label types": m.label_type} for m in models)
    for other, name in zip(others, names[1:], strict=True):
        for key in sorted(first.keys() | other.keys(), key=lambda key: key != "method"):
            if first.get(key) != other.get(key):
                what = _FLAGS.get("ngrams" if key == "word_ngrams" else key, key)
                raise BayesmillError(
                    f"{names[0]} and {name} differ in {what}: train them with the same options to merge them"
                )
    schema = functools.reduce(operator.or_, (model.schema for model in models))
    return replace(Recipe.of_model(models[0]), schema=schema).fit(add_up(parts), jobs)


def _check_counts(counts: Counts, options: TrainOptions) -> None:
    if not counts.labels:
        raise BayesmillError("there are no documents to train on")
    if options.updatable and len(counts.classes) > MOST_UPDATABLE_CELLS:
        raise BayesmillError(
            f"an --updatable model holds at most {MOST_UPDATABLE_CELLS:,} cells, and this one has "
            f"{len(counts.classes):,}: leave --updatable out, or use --ngrams 1"
        )


def _same_cells(second: Counts, first: Counts) -> Counts:
    if not np.array_equal(second.keys, first.keys) or not np.array_equal(second.class_documents, first.class_documents):
        raise BayesmillError("the input changed between the two passes that TF-IDF needs: train on files that stay put")
    return second
