"""The result of a cross-validation: each setting's folds, pooled and compared."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from bayesmill.evaluation.kinds import evaluation_of


class Trial:
    """One setting, evaluated on each fold. `mean` and `std` (the sample's) map a figure's name to its value."""

    def __init__(self, method: str, alpha: float | None, tallies: Sequence[Any]) -> None:
        self.method, self.alpha = method, alpha
        self.folds = [evaluation_of(tally) for tally in tallies]
        self.pooled = evaluation_of(sum(tallies[1:], tallies[0]))
        # Some fold's model knows each label, so the pooled tally cannot tell which were missing from their own.
        self.pooled.unseen_labels = sorted({label for fold in self.folds for label in fold.unseen_labels})
        figures = [fold.figures() for fold in self.folds]
        columns = {name: [fold[name] for fold in figures] for name in figures[0]}
        self.mean = {name: None if None in values else statistics.fmean(values) for name, values in columns.items()}
        self.std = {name: None if None in values else statistics.stdev(values) for name, values in columns.items()}

    @property
    def name(self) -> str:
        return self.method if self.alpha is None else f"{self.method}, alpha {self.alpha:g}"

    def to_dict(self) -> dict[str, Any]:
        folds = [fold.figures() for fold in self.folds]
        return {"method": self.method, "alpha": self.alpha, "folds": folds, "mean": self.mean, "std": self.std}


class Margin(NamedTuple):
    """The best setting against the next best, in the figure that ranks them."""

    lead: float  # over the pooled predictions
    std: float  # of the lead in each fold
    folds_won: int


@dataclass(frozen=True)
class CrossValidation:
    trials: list[Trial]
    seed: int

    @property
    def ranked(self) -> list[Trial]:
        """From the highest accuracy down, or micro F1 if multi-label; of equals, the first comes first."""
        return sorted(self.trials, key=lambda trial: -trial.pooled.merit)

    @property
    def best(self) -> Trial:
        return self.ranked[0]

    @property
    def margin(self) -> Margin | None:
        if len(self.trials) < 2:
            return None
        best, second = self.ranked[:2]
        leads = [own.merit - other.merit for own, other in zip(best.folds, second.folds, strict=True)]
        return Margin(best.pooled.merit - second.pooled.merit, statistics.stdev(leads), sum(lead > 0 for lead in leads))

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints: the best setting in full, then every setting's figures."""
        comparison = [{**trial.pooled.figures(), **trial.to_dict()} for trial in self.trials]
        rest = {"seed": self.seed, "comparison": comparison, "margin": self.margin and self.margin._asdict()}
        return {**self.best.pooled.to_dict(), **self.best.to_dict(), **rest}

    def _repr_html_(self) -> str:
        from bayesmill.evaluation.report.notebook import evaluation_html

        return evaluation_html(self.best.pooled, self)
