"""Self-tuned Naive Bayes: many readings of the counts, blended as the corpus's own held-out documents suggest."""

from dataclasses import replace

from bayesmill.counts import Counts
from bayesmill.features import Weighting
from bayesmill.features.weighting import LOGARITHM
from bayesmill.methods.auto.tuning import fit
from bayesmill.methods.fitting import Fitting
from bayesmill.methods.method import Method
from bayesmill.methods.weights import Weights
from bayesmill.training_options import TrainOptions


def _defaults(options: TrainOptions) -> TrainOptions:
    by_script = options.tokenizer == "unicode"
    punctuation = True if options.punctuation is None and by_script else options.punctuation
    return replace(options, ngrams=options.ngrams or 2, punctuation=punctuation)


def _fit_multi_label(counts: Counts, fitting: Fitting) -> Weights:
    from bayesmill.methods.auto.multi_label import fit_multi_label

    return fit_multi_label(counts, fitting)


METHOD = Method(
    options=frozenset({"prior", "balance", "precision", "vectors", "unlabelled"}),
    defaults=_defaults,
    weighting=lambda options: Weighting(LOGARITHM, unit_length=True, early=True),
    samples=True,
    extra_words=True,
    self_trains=True,
    hides_rare=True,
    reads_variants=True,
    fit=fit,
    fit_multi_label=_fit_multi_label,
)
