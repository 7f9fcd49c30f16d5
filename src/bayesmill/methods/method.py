"""Method: all that the rest of the program knows of a way to classify."""

import dataclasses
import importlib
from collections.abc import Callable
from dataclasses import dataclass

from bayesmill.counts import Counts
from bayesmill.errors import BayesmillError
from bayesmill.features import Weighting
from bayesmill.methods.fitting import Fitting
from bayesmill.methods.weights import Weights
from bayesmill.options import check_options, flag_of
from bayesmill.training_options import METHOD_OPTIONS, METHODS, TrainOptions

Fit = Callable[[Counts, Fitting], Weights]


@dataclass(frozen=True, kw_only=True)
class Method:
    """Each name in `METHODS` is a module of this package, whose `METHOD` is one of these.

    Attributes:
        options: Those of `METHOD_OPTIONS` that it honours. The others are refused.
        defaults: Fills in the options that the user left at None.
        weighting: What a feature adds to the counts.
        samples: Whether it needs a sample of the texts beside the counts.
        reads_twice: Whether its fit calls `Fitting.recount`.
        extra_words: With vectors for Chinese words, whether it takes those words beside the characters, not instead.
        self_trains: Whether it takes --unlabelled texts as they are, and not as word vectors trained on them.
        hides_rare: Whether rare features lose their names, and rare numbers go, unless the user says --keep-rare.
        reads_variants: Whether its models read a Chinese character that they hardly know as its other form.
        fit: Turns counts into weights.
        fit_multi_label: The same where a text may have several labels, or none. Its weights have `cutoffs`.
    """

    options: frozenset[str]
    defaults: Callable[[TrainOptions], TrainOptions] = lambda options: options
    weighting: Callable[[TrainOptions], Weighting]
    samples: bool = False
    reads_twice: Callable[[TrainOptions], bool] = lambda options: False
    extra_words: bool = False
    self_trains: bool = False
    hides_rare: bool = False
    reads_variants: bool = False
    fit: Fit
    fit_multi_label: Fit | None = None


def method_named(name: str) -> Method:
    """A method is imported only when it is used."""
    method: Method = importlib.import_module(f"bayesmill.methods.{name}").METHOD
    return method


def multi_label_fit(name: str) -> Fit:
    if fit := method_named(name).fit_multi_label:
        return fit
    others = [other for other in METHODS if method_named(other).fit_multi_label]
    raise BayesmillError(
        f"some texts have several labels, and --method {name} learns only one for each: "
        f"train with --method {' or '.join(others)}"
    )


def check_training(options: TrainOptions) -> None:
    """Refuse a value out of range, and any option that would be accepted and then do nothing."""
    check_options(options)
    method = method_named(options.method)
    for field in dataclasses.fields(TrainOptions):
        if field.name in METHOD_OPTIONS - method.options and getattr(options, field.name) != field.default:
            others = [name for name in METHODS if field.name in method_named(name).options]
            raise BayesmillError(
                f"--method {options.method} cannot honour {flag_of(field)}: leave it out, "
                f"or use --method {' or '.join(others)}"
            )
    options.check()
    if options.updatable and method.reads_twice(options):
        raise BayesmillError(
            "length-normalised TF-IDF cannot be --updatable: add --no-length-norm, or use --method auto"
        )
