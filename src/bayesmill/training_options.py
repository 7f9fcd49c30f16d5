"""The options of `train`, which are also the parameters of `Classifier`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bayesmill.errors import BayesmillError
from bayesmill.options import option

METHODS = ("auto", "multinomial", "bernoulli", "complement", "embedding")
# The options that not every method honours. Each method lists those that it does.
METHOD_OPTIONS = frozenset(
    {"alpha", "prior", "balance", "precision", "normalize_weights"}
    | {"weighting", "sublinear_tf", "length_norm"}
    | {"vectors", "unlabelled", "class_words", "similarity"}
)


@dataclass(kw_only=True, eq=False)
class TrainOptions:
    """None stands for the method's own default."""

    method: str = option("auto", "auto tunes itself; the others are the textbook methods.", choices=METHODS)
    alpha: float | None = option(None, "Additive smoothing, above 0. Default: 1.")
    prior: str | Mapping[Any, float] | None = option(
        None, "Class priors: data (the default), uniform, or given as spam=0.1,ham=0.9."
    )
    balance: bool = option(False, "Give every class the same weight, to aim at macro recall.")
    precision: float | None = option(
        None, "Answer only where at least this share of the answers is right, such as 0.95.", metavar="P"
    )
    normalize_weights: bool = option(False, "Scale each class's complement weights to sum to 1.")
    updatable: bool = option(False, "Also store the counts, for update and merge. As sensitive as the corpus.")
    keep_rare: bool = option(False, "Let auto store words and numbers from only one or two texts. Some may be secrets.")

    tokenizer: str = option(
        "unicode",
        "unicode reads any script; whitespace takes segmented text; jieba cuts Chinese words.",
        choices=("unicode", "whitespace", "jieba"),
    )
    ngrams: int | None = option(
        None, "Longest n-gram. Default: 2 for auto and for scripts read by characters, else 1.", least=1, most=3
    )
    punctuation: bool | None = option(None, "Keep punctuation and emoji as tokens.")
    stop_words: tuple[str, ...] = option((), "zh, en, or a file with a word a line. May repeat.", metavar="LIST")
    user_dictionary: str | None = option(None, "Extra words for jieba, one a line.", metavar="FILE")
    drop_numbers: bool = option(False, "Drop tokens that are numbers.")
    min_length: int = option(1, "Drop words of fewer characters.", least=1)

    weighting: str | None = option(None, "What a feature adds. Default: count.", choices=("count", "binary", "tfidf"))
    sublinear_tf: bool | None = option(None, "Use 1 + ln tf. Default: on for tfidf.")
    length_norm: bool | None = option(None, "Scale each document to unit length. Default: on for tfidf.")

    min_count: int = option(1, "Drop features that are in fewer documents.", least=1)
    max_df: float = option(1.0, "Drop features that are in more than this share of the documents.", least=0, most=1)
    max_features: int | None = option(None, "Keep only this many features.", least=1)
    select_by: str = option(
        "chi2", "How --max-features chooses; tfidf takes each class's best.", choices=("chi2", "frequency", "tfidf")
    )
    max_cells: int = option(
        20_000_000, "Budget of (feature, class) weights; past it the rarest features go.", least=1, most=10**9
    )

    vectors: str | None = option(None, "Word vectors: word2vec text or binary, GloVe or fastText.", metavar="FILE")
    unlabelled: tuple[str, ...] = option(
        (), "Also learn from these texts, which need no labels. May repeat.", metavar="INPUT"
    )
    class_words: int | None = option(None, "Words that each class keeps, for --method embedding.", least=1)
    similarity: float | None = option(None, "Least cosine that counts, for --method embedding.", least=0, most=1)

    def check(self) -> None:
        """Refuse options that contradict each other. `methods.check_training` calls this, and checks the rest."""
        if self.alpha is not None and not 0 < self.alpha < float("inf"):
            raise BayesmillError("--alpha must be above 0, or one unseen word would rule a class out; try 0.01")
        if self.precision is not None and not 0 < self.precision < 1:
            raise BayesmillError(f"--precision must be above 0 and below 1, such as 0.95, not {self.precision}")
        has_vectors = self.vectors is not None or bool(self.unlabelled)
        for wrong, message in (
            (self.user_dictionary and self.tokenizer != "jieba", "--user-dictionary needs --tokenizer jieba"),
            (self.select_by != "chi2" and not self.max_features, "--select-by needs --max-features"),
            (self.balance and self.prior is not None, "--balance sets the prior itself: leave --prior out"),
            (self.weighting == "binary" and self.sublinear_tf, "--sublinear-tf does nothing with --weighting binary"),
            (self.method == "embedding" and not has_vectors, "--method embedding needs --vectors or --unlabelled"),
            (
                self.method == "embedding" and self.vectors and self.unlabelled,
                "--method embedding takes --vectors or --unlabelled, not both",
            ),
            (self.updatable and has_vectors, "a model made with --vectors or --unlabelled cannot be --updatable"),
            (
                self.tokenizer == "whitespace" and self.punctuation is False,
                "--tokenizer whitespace takes tokens as they are: list unwanted punctuation in --stop-words",
            ),
        ):
            if wrong:
                raise BayesmillError(message)
