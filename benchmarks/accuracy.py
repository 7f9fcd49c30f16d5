"""The default method's accuracy and calibration: on whole corpora, with few labels, and on repeated corpora."""

import random
import uuid
from collections import defaultdict

import numpy as np

from bayesmill import Classifier
from bayesmill.corpus.records.batch import Strings
from bayesmill.features import Extractor, Weighting
from bayesmill.kernel import Array
from bayesmill.model.training import Recipe
from bayesmill.training_options import TrainOptions
from benchmarks.harness import Bench
from benchmarks.harness.labelled import Labelled

NOT_PEERS = "0.2.0", "reference"
SMALL_CORPORA = ("thucnews_titles", "banking77", "waimai", "r52", "chnsenticorp_hotel")
CLASS_SIZES = (1, 2, 5, 20)
DRAWS = 5
BINS = 15


def run(bench: Bench) -> None:
    for part in corpora, few_labels, repeats:
        part(bench)


def corpora(bench: Bench) -> None:
    """The first corpora are news and reviews, and the wider ones are of every other kind."""
    errors = []
    for file, least_mean in ("accuracy.tsv", 88.6), ("wider.tsv", 72.6):
        rows, leads = [], []
        for name, theirs in bench.peer_figures(file).items():
            if name in bench.single_label_corpora():
                best = max((peer for peer in theirs if peer not in NOT_PEERS), key=theirs.__getitem__)
                rows.append([name, best, theirs[best], *measure(*_splits(bench, name), by_chance=True)])
                leads.append(rows[-1][3] - max(theirs.values()))
        means = np.mean([row[2:] for row in rows], axis=0).tolist()
        bench.report.table(
            ["corpus", "best peer", "its accuracy", "auto", "calibration error", "by chance"],
            [*rows, ["mean", "", *means]],
        )
        bench.report.figure(f"{file}: mean accuracy", means[1], "%", at_least=least_mean)
        bench.report.figure(f"{file}: least lead over the best figure of a row", min(leads), at_least=-0.3)
        errors += [row[-2] for row in rows]
    bench.report.figure("mean calibration error", np.mean(errors), "%", at_most=1.6)
    bench.report.figure("largest calibration error", max(errors), "%", at_most=4)


def few_labels(bench: Bench) -> None:
    rows, leads = [], []
    for name in SMALL_CORPORA:
        train, test = _splits(bench, name)
        rival = Complement(test)
        for size in CLASS_SIZES:
            draws = [draw(train, size, seed) for seed in range(DRAWS)]
            *peers, ours = np.mean([(*rival.accuracies(few), measure(few, test)[0]) for few in draws], axis=0).tolist()
            rows.append([name, size, *peers, ours])
            leads.append(ours - max(peers))
    bench.report.table(["corpus", "documents a class", "ComplementNB, counts", "ComplementNB, TF-IDF", "auto"], rows)
    bench.report.figure("few labels: least lead over ComplementNB", min(leads), at_least=-1)


def repeats(bench: Bench) -> None:
    changes = defaultdict(list)
    for name in (*SMALL_CORPORA, "mr", "iflytek"):
        train, test = _splits(bench, name)
        plain, size, dice = np.array(measure(train, test)), len(train.texts), random.Random(0)
        thrice = train.take([*range(size)] * 3)
        numbered = [f"{text} #{number}" for number, text in enumerate(thrice.texts)]
        tagged = [f"{uuid.UUID(int=dice.getrandbits(128))} {text}" for text in thrice.texts]
        for kind, limits, altered in (
            ("sorted by label", (0.5, 1), train.take(sorted(range(size), key=train.labels.__getitem__))),
            ("three copies", (0.5, 1), thrice),
            ("three copies, numbered", (1, 2), thrice._replace(texts=numbered)),
            ("three copies, each with a UUID", (1, 2), thrice._replace(texts=tagged)),
        ):
            changes[kind, limits].append(np.abs(measure(altered, test) - plain))
    for (kind, limits), found in changes.items():
        for what, change, limit in zip(("accuracy", "calibration error"), np.max(found, axis=0), limits, strict=True):
            bench.report.figure(f"{kind}: largest change in {what}", change, at_most=limit)


def measure(train: Labelled, test: Labelled, by_chance: bool = False) -> tuple[float, ...]:
    """Accuracy and expected calibration error, in percent; then the error that exact probabilities would show."""
    labels, probabilities = (column[:, 0] for column in Classifier().fit(*train).predict_top(test.texts, 1))
    is_right = labels == np.array(test.labels)
    figures = [is_right.mean(), calibration_error(probabilities, is_right)]
    if by_chance:
        draws = np.random.default_rng(0).random((20, len(labels))) < probabilities
        figures.append(np.mean([calibration_error(probabilities, draw) for draw in draws]))
    return tuple(100 * float(figure) for figure in figures)


def calibration_error(confidence: Array, is_right: Array) -> float:
    gaps = np.bincount(np.minimum(confidence * BINS, BINS - 1).astype(int), confidence - is_right)
    return float(np.abs(gaps).sum() / len(is_right))


class Complement:
    """scikit-learn's ComplementNB on the features that `auto` reads."""

    def __init__(self, test: Labelled) -> None:
        self._features, self._labels = _features(test.texts), test.labels

    def accuracies(self, train: Labelled) -> list[float]:
        """On counts, and on sublinear TF-IDF."""
        from sklearn.feature_extraction import DictVectorizer
        from sklearn.feature_extraction.text import TfidfTransformer
        from sklearn.naive_bayes import ComplementNB
        from sklearn.pipeline import make_pipeline

        columns = DictVectorizer()
        known, unseen = columns.fit_transform(_features(train.texts)), columns.transform(self._features)
        rivals = ComplementNB(), make_pipeline(TfidfTransformer(sublinear_tf=True), ComplementNB())
        return [100 * rival.fit(known, train.labels).score(unseen, self._labels) for rival in rivals]


def _features(texts: list[str]) -> list[dict[int, int]]:
    found = []
    for run in Extractor.of(Recipe.of(TrainOptions()).analyzer, Weighting()).runs(Strings.of(texts)):
        for document in range(len(run)):
            own = slice(*run.bags.starts[document : document + 2])
            found.append(dict(zip(run.bags.keys[own].tolist(), run.bags.tf[own].tolist(), strict=True)))
    return found


def _splits(bench: Bench, name: str) -> tuple[Labelled, Labelled]:
    return Labelled.read(bench.corpus(name)), Labelled.read(bench.corpus(name, "test"))


def draw(train: Labelled, size: int, seed: int) -> Labelled:
    by_label = defaultdict(list)
    for row in random.Random(seed).sample(range(len(train.texts)), len(train.texts)):
        by_label[train.labels[row]].append(row)
    return train.take([row for rows in by_label.values() for row in rows[:size]])
