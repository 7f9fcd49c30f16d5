"""What `cv` and `audit` are asked to do: the documents, the folds and the models' options."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

from bayesmill.api.embedding import options_of, with_sources
from bayesmill.api.sources import Data, Opened
from bayesmill.api.training import local_threads
from bayesmill.corpus.options import ReadOptions
from bayesmill.counts.memory import memory_limit
from bayesmill.engines.options import EngineOptions
from bayesmill.errors import BayesmillError
from bayesmill.evaluation.options import FoldOptions
from bayesmill.model.training import Recipe
from bayesmill.training_options import TrainOptions


@dataclass(frozen=True)
class Validation:
    data: Data
    folding: FoldOptions
    options: TrainOptions
    check: bool = False  # as in `Data.labelled`

    @classmethod
    def of(cls, *arguments: Any, **keywords: Any) -> Self:
        """A Classifier is its own options, and comes before the documents, as in scikit-learn."""
        has_classifier = arguments and isinstance(arguments[0], TrainOptions)
        return cls._of_classifier(*arguments, **keywords) if has_classifier else cls._of_files(*arguments, **keywords)

    @classmethod
    def _of_classifier(
        cls,
        classifier: TrainOptions,
        inputs: Any,
        labels: Any = None,
        folding: FoldOptions = FoldOptions(),
        *,
        reading: ReadOptions = ReadOptions(),
        running: EngineOptions | None = None,
    ) -> Self:
        jobs, memory = getattr(classifier, "jobs", None) or 0, getattr(classifier, "memory", None)
        data = Data(inputs, labels, reading, running or EngineOptions(jobs=jobs if jobs > 0 else None, memory=memory))
        return cls(data, folding, options_of(classifier))

    @classmethod
    def _of_files(
        cls,
        inputs: Any,
        folding: FoldOptions = FoldOptions(),
        options: TrainOptions | None = None,
        *,
        reading: ReadOptions = ReadOptions(),
        running: EngineOptions = EngineOptions(),
        check: bool = False,
    ) -> Self:
        if not isinstance(folding, FoldOptions):
            raise BayesmillError("texts and labels follow a Classifier, as in (Classifier(), texts, labels)")
        return cls(Data(inputs, None, reading, running), folding, options or TrainOptions(), check)

    @property
    def jobs(self) -> int:
        return local_threads(self.data.running)

    @contextmanager
    def open(self, output: str | None) -> Iterator[Opened]:
        data = self.data
        with memory_limit(data.running.memory), data.labelled([output], repeatable=True, check=self.check) as opened:
            yield opened

    def recipes(self) -> list[Recipe]:
        """Word vectors are read, or trained, once for all the alphas of a method."""
        recipes = [Recipe.of(setting) for setting in self.folding.settings(self.options)]
        by_method = {recipe.options.method: recipe for recipe in recipes}
        by_method = {method: with_sources(recipe, self.data.reading, self.jobs) for method, recipe in by_method.items()}
        return [replace(by_method[recipe.options.method], options=recipe.options) for recipe in recipes]
