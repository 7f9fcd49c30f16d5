import json
import random
import statistics
from dataclasses import replace

import numpy as np
import pytest

from bayesmill.api.evaluation import cross_validate, evaluate
from bayesmill.api.training import train
from bayesmill.corpus import ReadOptions, open_corpus
from bayesmill.corpus.records.batch import Batch, Strings
from bayesmill.demo import TEST, TRAIN
from bayesmill.engines.local import LocalEngine
from bayesmill.engines.options import EngineOptions
from bayesmill.errors import BayesmillError
from bayesmill.evaluation.options import FoldOptions
from bayesmill.evaluation.validation import choose_folds, run_trials
from bayesmill.model.training import Recipe
from bayesmill.text import text_hashes
from bayesmill.training_options import TrainOptions

ROWS = [tuple(line.split("\t")) for path in (TRAIN, TEST) for line in path.read_text("utf-8").splitlines()]
AWKWARD = [*ROWS, *ROWS[::9], ("美食", ROWS[0][1]), ("军事", "海军举行演习"), ("体育", "")]


def assert_folds_equal_training_on_the_rest(rows, options, write_corpus, tmp_path, count=3):
    engine, corpus = LocalEngine(), open_corpus([write_corpus("all.tsv", rows)], ReadOptions(), labelled=True)
    folds = choose_folds(engine, corpus, count, seed=1)
    ((trial, models),) = run_trials(engine, corpus, folds, [Recipe.of(options)], jobs=2)
    fold_of = folds.of(text_hashes(Strings.of(text for _, text in rows)))
    for fold, model in enumerate(models):
        held, rest = ([rows[row] for row in np.flatnonzero((fold_of == fold) == side)] for side in (True, False))
        alone = train([write_corpus("rest.tsv", rest)], str(tmp_path / f"{fold}.model"), options)
        batch = Batch(Strings.of(text for _, text in held))
        assert model.labels == alone.labels
        np.testing.assert_array_equal(model.rank(batch, 3)[:2], alone.rank(batch, 3)[:2])
        expected = evaluate(str(tmp_path / f"{fold}.model"), [write_corpus("held.tsv", held)]).to_dict()
        assert trial.folds[fold].to_dict() == {**expected, "training_overlap": None}
    assert trial.pooled.documents == len(rows)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "auto"},
        {"method": "auto", "balance": True, "min_count": 2},
        {"method": "multinomial", "max_features": 300},
        {"method": "multinomial", "max_cells": 2000, "max_df": 0.1},
        {"method": "multinomial", "weighting": "tfidf", "length_norm": False},
        {"method": "complement", "weighting": "tfidf", "min_count": 2},
        {"method": "bernoulli", "alpha": 0.3},
    ],
    ids=str,
)
def test_each_fold_is_predicted_by_a_model_of_the_other_folds_alone(options, write_corpus, tmp_path):
    assert_folds_equal_training_on_the_rest(AWKWARD, TrainOptions(**options), write_corpus, tmp_path)


def test_that_holds_where_auto_tunes_on_a_part_of_the_corpus(corpus, write_corpus, tmp_path):
    texts, labels = corpus("sogou", "train")
    assert_folds_equal_training_on_the_rest(
        list(zip(labels, texts, strict=True)), TrainOptions(), write_corpus, tmp_path
    )


def test_labels_that_mean_nothing_score_as_chance(write_corpus):
    """Choosing features on all the data, or splitting copies between folds, would lift this far above a half."""
    draw = random.Random(0)
    rows = [(draw.choice("ab"), " ".join(f"w{draw.randrange(3000)}" for _ in range(40))) for _ in range(400)]
    options = TrainOptions(method="multinomial", max_features=200)
    result = cross_validate([write_corpus("noise.tsv", rows * 3)], options=options)
    assert result.best.pooled.accuracy == pytest.approx(0.5, abs=0.08)


def test_copies_in_another_case_or_spacing_share_a_fold(write_corpus):
    draw = random.Random(0)
    rows = [(draw.choice("ab"), " ".join(f"w{draw.randrange(3000)}" for _ in range(20))) for _ in range(400)]
    rows += [(label, text.upper().replace(" ", ",  ")) for label, text in rows]
    result = cross_validate([write_corpus("noise.tsv", rows)], options=TrainOptions(method="multinomial"))
    assert result.best.pooled.accuracy == pytest.approx(0.5, abs=0.08)


def test_only_the_seed_changes_the_result(write_corpus):
    folding, whole = FoldOptions(methods=("multinomial",)), [write_corpus("all.tsv", AWKWARD)]
    shuffled = random.Random(0).sample(AWKWARD, len(AWKWARD))
    parts = [write_corpus(f"{part}.tsv", shuffled[part::3]) for part in range(3)]
    expected = cross_validate(whole, folding).to_dict()
    assert cross_validate(parts, folding, running=EngineOptions(jobs=1)).to_dict() == expected
    assert cross_validate(whole, replace(folding, seed=1)).to_dict()["folds"] != expected["folds"]


def test_settings_are_compared_on_one_counting_pass(monkeypatch):
    passes, count = [], LocalEngine.count
    monkeypatch.setattr(LocalEngine, "count", lambda *arguments: passes.append(1) or count(*arguments))
    result = cross_validate([str(TRAIN)], FoldOptions(methods=("multinomial", "complement"), alphas=(0.1, 1)))
    assert len(passes) == 1
    alone = cross_validate([str(TRAIN)], options=TrainOptions(method="complement", alpha=0.1))
    assert result.trials[2].to_dict() == alone.best.to_dict()


def test_the_command_compares_methods_from_standard_input(cli):
    arguments = "cv", "-", "--folds", 4, "--method", "auto", "--method", "bernoulli", "--alpha", 0.1, "--alpha", 2
    result = cli(*arguments, "--json", "--skip-bad-rows", input=TRAIN.read_text("utf-8") + "no tab\nrare\tone\n")
    assert result.stderr.count("Skipped 1 bad row") == 1
    assert "unseen in training count as errors (1 of the documents): 'rare'" in result.stderr
    found = json.loads(result.stdout)
    settings = [(trial["method"], trial["alpha"]) for trial in found["comparison"]]
    assert settings == [("auto", None), ("bernoulli", 0.1), ("bernoulli", 2)]
    assert found["accuracy"] == max(trial["accuracy"] for trial in found["comparison"])
    assert found["documents"] == sum(map(sum, found["confusion"])) == 251
    assert sorted(fold["documents"] for fold in found["folds"]) == [62, 63, 63, 63]
    accuracies = [fold["accuracy"] for fold in found["folds"]]
    assert found["mean"]["accuracy"] == pytest.approx(statistics.mean(accuracies))
    assert found["std"]["accuracy"] == pytest.approx(statistics.stdev(accuracies))


def test_word_vectors_reach_every_setting(write_corpus, tmp_path):
    """No word occurs twice, so only its neighbours can give its class away."""
    words = [(side, f"{side}{letter}", 1 - 2 * (side == "b")) for side in "ab" for letter in "klmnopqrst"]
    lines = [f"{word} {sign} {number / 1000}" for number, (_, word, sign) in enumerate(words)]
    (tmp_path / "vectors.txt").write_text("\n".join(["20 2", *lines, ""]))
    options = TrainOptions(method="embedding", vectors=str(tmp_path / "vectors.txt"))
    corpus = write_corpus("words.tsv", [(side, word) for side, word, _ in words])
    result = cross_validate([corpus], FoldOptions(alphas=(0.1, 0.5)), options)
    assert [(trial.alpha, trial.pooled.accuracy) for trial in result.trials] == [(0.1, 1), (0.5, 1)]


def test_impossible_requests_are_refused(write_corpus):
    with pytest.raises(BayesmillError, match="5 folds need at least 5 different texts, and the input has 2"):
        cross_validate([write_corpus("few.tsv", ROWS[:2] * 9)])
    with pytest.raises(BayesmillError, match="auto cannot honour --alpha"):
        cross_validate([str(TRAIN)], FoldOptions(alphas=(0.1, 1)))
    with pytest.raises(BayesmillError, match="--folds must be at least 2"):
        FoldOptions(folds=1)
