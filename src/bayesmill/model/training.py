"""From options to a plan for counting, and from counts to a model."""

import dataclasses
import functools
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.counts import CountPlan, Counts, add_up, select_features
from bayesmill.counts.kinds import as_single_label, is_multi_label, unlabelled_documents
from bayesmill.counts.memory import WORTH_RELEASING, release_memory, require_memory, threads_that_fit
from bayesmill.errors import BayesmillError
from bayesmill.methods import Fitting, Method, check_training, method_named, multi_label_fit
from bayesmill.methods.fitting import parse_prior
from bayesmill.model.familiarity import USUAL_KNOWN_SHARE, usual_known_share
from bayesmill.model.model import Model
from bayesmill.model.privacy import without_rare_names, without_rare_numbers
from bayesmill.model.schema import Schema
from bayesmill.model.scripts import choose_variants
from bayesmill.options import flag_of, pick_options
from bayesmill.progress import note
from bayesmill.text import Analyzer
from bayesmill.text.word_lists import read_dictionary, read_stop_words
from bayesmill.training_options import TrainOptions

MOST_UPDATABLE_CELLS = 100_000_000  # some 4 GB on disk
_FIT_MEMORY = 1.5  # times its counts: the most that selection or a textbook fit took, with 9 to 1,000 classes
_FLAGS = {field.name: flag_of(field) for field in dataclasses.fields(TrainOptions)}
_NOT_SETTINGS = {field.name for field in dataclasses.fields(Analyzer)} | {"vectors", "unlabelled"}


def analyzer_for(options: TrainOptions) -> Analyzer:
    """For options that have their method's defaults."""
    by_script = options.tokenizer == "unicode"
    return Analyzer(
        tokenizer=options.tokenizer,
        ngrams=int(options.ngrams or (2 if by_script else 1)),
        word_ngrams=options.ngrams is not None or not by_script,
        punctuation=bool(options.punctuation),
        stop_words=read_stop_words(options.stop_words),
        user_dictionary=read_dictionary(options.user_dictionary),
        drop_numbers=bool(options.drop_numbers),
        min_length=int(options.min_length),
    )


@dataclass(frozen=True)
class Recipe:
    """All that decides a model, but the documents.

    Attributes:
        options: Those of `train`, with their method's defaults.
        analyzer: How texts are read.
        label_type: As in Model.
        vectors: The WordVectors, where the options ask for some.
        schema: As in Model.
        unlabelled: The texts to self-train on, where the options ask for that.
    """

    options: TrainOptions
    analyzer: Analyzer
    label_type: str = "str"
    vectors: Any = None
    schema: Schema = dataclasses.field(default_factory=Schema)
    unlabelled: Strings | None = None

    @classmethod
    def of(cls, options: TrainOptions) -> Self:
        check_training(options)
        if options.prior is not None and options.prior not in ("data", "uniform"):
            options = replace(options, prior=parse_prior(options.prior))
        options = method_named(options.method).defaults(options)
        return cls(options, analyzer_for(options))

    @classmethod
    def of_model(cls, model: Model) -> Self:
        analyzer = model.analyzer.for_counting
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
    def method(self) -> Method:
        return method_named(self.options.method)

    @property
    def reads_twice(self) -> bool:
        return self.method.reads_twice(self.options)

    @property
    def plan(self) -> CountPlan:
        options, method = self.options, self.method
        budget = None if options.updatable else options.max_cells
        return CountPlan(self.analyzer, method.weighting(options), samples=method.samples, max_cells=budget)

    def train(self, count: Callable[[CountPlan], Counts], jobs: int = 1) -> Model:
        """`count` passes over the corpus: once, unless the recipe `reads_twice`."""
        return self.fit(count(self.plan), jobs, count)

    def fit(
        self,
        counts: Counts,
        jobs: int = 1,
        recount: Callable[[CountPlan], Counts] | None = None,
        multi_label: bool = False,
    ) -> Model:
        """The model for some counts.

        Args:
            counts: Made by this recipe's `plan`.
            jobs: How many threads the fit may use. The model does not depend on it.
            recount: Counts the same documents by another plan, for a recipe that `reads_twice`.
            multi_label: Makes a multi-label model even if none of these documents has two labels.
        """
        options = self.options
        jobs = threads_that_fit(jobs)
        counts = replace(counts, jobs=jobs)
        _check_counts(counts, options)
        multi_label = multi_label or is_multi_label(counts)
        if multi_label and self.unlabelled is not None:
            raise BayesmillError("some texts have several labels, and --unlabelled needs one for each: leave it out")
        if multi_label and options.precision is not None:
            raise BayesmillError(
                "some texts have several labels, and --precision is for models that give one: leave it out, "
                "and choose a --min-probability from what `evaluate` shows"
            )
        fit = multi_label_fit(options.method) if multi_label else self.method.fit
        if not multi_label and (skipped := unlabelled_documents(counts)):
            note(skipped_unlabelled(skipped))
        usable = (lambda counts: counts) if multi_label else as_single_label
        hides_rare = self.method.hides_rare and not options.keep_rare
        stored = counts if options.updatable else None
        labels, class_documents, sketch = counts.labels, counts.class_documents, counts.sketch
        documents, had_features = counts.total_documents, len(counts.keys) > 0
        _check_memory(counts, options.max_cells)
        # Each selection replaces the last, so that memory holds only the counts that the method is given.
        counts = usable(counts.within(options.max_cells))  # in the order in which an engine would apply them
        kept = select_features(without_rare_numbers(counts) if hides_rare else counts, options)
        if had_features and not len(kept.keys) and not len(select_features(counts, options).keys):
            raise BayesmillError("no feature is left: loosen --min-count, --max-df or --max-cells")
        findings: dict[str, Any] = {USUAL_KNOWN_SHARE: usual_known_share(counts, kept)}
        if counts.budget_threshold > 1:
            findings["budget_threshold"] = counts.budget_threshold
        del counts
        if kept.nbytes > WORTH_RELEASING:
            release_memory()
        usable_recount = recount and (lambda plan: usable(recount(plan)))
        weights = fit(kept, Fitting(options, self.plan, jobs, self.vectors, usable_recount, self.unlabelled))
        if hides_rare:
            weights = without_rare_names(weights, has_unlabelled=bool(options.unlabelled))
        if options.precision is not None:
            findings["target_precision"] = float(options.precision)
        weights = replace(weights, findings={**weights.findings, **findings})
        variants = choose_variants(kept, self.analyzer.stop_words) if self.method.reads_variants else ""
        return Model(
            replace(self.analyzer, variants=variants),
            weights,
            labels,
            class_documents,
            self.settings,
            sketch,
            self.label_type,
            stored,
            self.schema,
            multi_label_documents=documents if multi_label else 0,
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


def skipped_unlabelled(count: int) -> str:
    return f"Skipped {count:,} {'row' if count == 1 else 'rows'} with no label: the model gives each text exactly one."


def stored_counts(model: Model, name: str) -> Counts:
    if model.counts is None:
        raise BayesmillError(f"{name} holds no counts to add to: train it again with --updatable")
    note_old_counts(model, name)
    return model.counts


def note_old_counts(model: Model, name: str) -> None:
    """The textbook methods count today what they always did, so only a model with a sample of texts is behind."""
    if model.is_format_1 and model.counts is not None and len(model.counts.sample):
        note(f"{name} is in model format 1, and is added to from what it holds. Training it again would learn more.")


def update_model(model: Model, name: str, count: Callable[[CountPlan], Counts], jobs: int = 1) -> Model:
    """The model fitted again, with the documents that `count` passes over. `name` is for messages."""
    old, recipe = stored_counts(model, name), Recipe.of_model(model)
    return recipe.fit(add_up([old, count(recipe.plan)], jobs), jobs)


def merge_models(models: Sequence[Model], names: Sequence[str], jobs: int = 1) -> Model:
    """The model of all their documents. `names` are for messages."""
    parts = [stored_counts(model, name) for model, name in zip(models, names, strict=True)]
    first, *others = (
        {**dataclasses.asdict(m.analyzer.for_counting), **m.settings, "label types": m.label_type} for m in models
    )
    for other, name in zip(others, names[1:], strict=True):
        for key in sorted(first.keys() | other.keys(), key=lambda key: key != "method"):
            if first.get(key) != other.get(key):
                what = _FLAGS.get("ngrams" if key == "word_ngrams" else key, key)
                raise BayesmillError(
                    f"{names[0]} and {name} differ in {what}: train them with the same options to merge them"
                )
    schema = functools.reduce(operator.or_, (model.schema for model in models))
    return replace(Recipe.of_model(models[0]), schema=schema).fit(add_up(parts, jobs), jobs)


def _check_memory(counts: Counts, max_cells: int) -> None:
    """For what every fit does. A method that needs more checks that itself."""
    cells = len(counts.classes)
    copies = _FIT_MEMORY if cells <= max_cells else (1 + _FIT_MEMORY) * max_cells / cells
    require_memory(
        int(copies * counts.feature_bytes),
        f"fitting {min(cells, max_cells):,} (feature, class) counts",
        "train with a --max-cells far below that number",
    )


def _check_counts(counts: Counts, options: TrainOptions) -> None:
    if counts.total_documents and not counts.labels:
        raise BayesmillError("every text has an empty list of labels, so there is nothing to learn: label some")
    if not counts.labels:
        raise BayesmillError("there are no documents to train on")
    if options.updatable and len(counts.classes) > MOST_UPDATABLE_CELLS:
        raise BayesmillError(
            f"an --updatable model holds at most {MOST_UPDATABLE_CELLS:,} cells, and this one has "
            f"{len(counts.classes):,}: leave --updatable out, or use --ngrams 1"
        )
