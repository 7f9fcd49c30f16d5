"""The options of `cv`, `audit` and `suggest`, beyond those of `train`."""

from dataclasses import dataclass, replace

from bayesmill.options import check_options, option
from bayesmill.training_options import METHODS, TrainOptions

SUGGESTIONS, MOST_SUGGESTIONS = 100, 10_000
SUSPECTS, MOST_SUSPECTS = 1000, 100_000


@dataclass(frozen=True)
class FoldOptions:
    folds: int = option(5, "How many folds.", least=2, most=100)
    seed: int = option(0, "Another seed gives other folds.")
    methods: tuple[str, ...] = option(
        (), "Default: auto. Repeat to compare.", flag="--method", metavar="|".join(METHODS)
    )
    alphas: tuple[float, ...] = option((), "Additive smoothing. Repeat to compare.", flag="--alpha", metavar="A")

    def __post_init__(self) -> None:
        check_options(self)

    def settings(self, base: TrainOptions) -> list[TrainOptions]:
        """Each method with each alpha. Beside a method that takes an alpha, one that takes none is tried once."""
        from bayesmill.methods import method_named  # not at import, which `--help` waits for

        methods = dict.fromkeys(self.methods or [base.method])
        smoothed = [
            method for method in methods if method in METHODS and "alpha" in method_named(method).options
        ] or methods
        return [
            replace(base, method=method, alpha=alpha)
            for method in methods
            for alpha in (dict.fromkeys(self.alphas or [base.alpha]) if method in smoothed else [None])
        ]
