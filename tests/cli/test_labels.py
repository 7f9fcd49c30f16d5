"""Which spellings are one label, and which corpora cannot be meant."""

import json
import pickle
import random
from pathlib import Path

import pytest

from bayesmill import BayesmillError, Classifier
from bayesmill.api.labelled import Relabel
from bayesmill.api.training import train
from bayesmill.corpus import Batch, Coded, Strings

QUICK = "--method multinomial"


def save(name, labels):
    """Each label's texts share a word, whatever its spelling."""
    words = ["red" if label.casefold()[0] in "0n" else "blue" for label in labels]
    rows = (f"{label}\t{word} number{at}\n" for at, (label, word) in enumerate(zip(labels, words, strict=True)))
    Path(name).write_text("".join(rows), "utf-8")


def sizes(model):
    return Classifier.load(model).inspect()["class_documents"]


@pytest.mark.parametrize(
    ("usual", "other"),
    [("pos", "Pos"), ("A1", "Ａ１"), ("ガス", "ｶﾞｽ"), ("café", "cafe\u0301"), ("straße", "STRASSE")],
)
def test_labels_that_look_alike_stop_the_run_until_that_is_settled(bayesmill, usual, other):
    save("a.tsv", [other, "neg", usual, usual])
    assert "--labels fold to join them, or --labels exact" in bayesmill(f"train a.tsv -o m {QUICK}", 2).err
    assert not Path("m").exists()
    bayesmill(f"train a.tsv -o m {QUICK} --labels fold")
    assert sizes("m") == {usual: 3, "neg": 1}
    bayesmill(f"train a.tsv -o m {QUICK} --labels exact")
    assert sizes("m") == {usual: 2, other: 1, "neg": 1}
    assert json.loads(bayesmill("evaluate m a.tsv --json").out)["unseen_labels"] == []  # the model has settled it


def test_labels_that_differ_in_more_are_apart(bayesmill):
    labels = ["x2", "x²", "1", "①", "01", "1.00", "1.10", "1.1", "cafe", "café"]
    save("a.tsv", labels)
    bayesmill(f"train a.tsv -o m {QUICK} --labels fold")
    assert sizes("m") == dict.fromkeys(labels, 1)


@pytest.mark.parametrize("options", ["", "--method complement --weighting tfidf"])
def test_folding_gives_the_model_of_a_clean_file_in_any_order(bayesmill, options):
    save("clean.tsv", ["NEG"] * 20 + ["pos"] * 20)
    save("mixed.tsv", ["neg", "NEG"] * 10 + ["pos"] * 17 + ["Pos"] * 3)  # a tie goes by code point
    bayesmill(f"train clean.tsv -o clean {options}")
    lines = Path("mixed.tsv").read_text().splitlines(keepends=True)
    for seed in range(3):
        random.Random(seed).shuffle(lines)
        Path("one.tsv").write_text("".join(lines[:9]))
        Path("two.tsv").write_text("".join(lines[9:]))
        bayesmill(f"train one.tsv two.tsv -o mixed --labels fold {options}")
        assert Path("mixed").read_bytes() == Path("clean").read_bytes()


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("update m a.tsv -o out", None),
        ("merge m other -o out", None),
        ("evaluate m a.tsv --json", ""),
        (f"cv a.tsv b.tsv --folds 2 --json {QUICK}", ""),
        ("words a.tsv b.tsv --by-class", ""),
        ("split a.tsv b.tsv --train out.tsv --test test.tsv", "out.tsv"),
    ],
)
def test_every_command_settles_spellings(bayesmill, command, output):
    save("a.tsv", ["POS", "neg"] * 3)
    save("b.tsv", ["pos", "neg"] * 4)
    bayesmill(f"train b.tsv -o m --updatable {QUICK}")
    bayesmill(f"train a.tsv -o other --updatable {QUICK}")
    assert "'pos' (4) and 'POS' (3)" in bayesmill(command, 2).err
    for rule in "fold", "exact":
        printed = bayesmill(f"{command} --labels {rule}").out
        result = str(sizes("out")) if output is None else Path(output).read_text() if output else printed
        assert ("pos" in result, "POS" in result) == (True, rule == "exact")


def test_a_model_keeps_its_spelling_against_a_commoner_one(bayesmill):
    save("a.tsv", ["Pos", "neg"])
    save("b.tsv", ["pos"] * 9)
    bayesmill(f"train a.tsv -o m --updatable {QUICK}")
    bayesmill("update m b.tsv -o m --labels fold")
    assert sizes("m") == {"Pos": 10, "neg": 1}


@pytest.mark.parametrize(
    ("held", "expected"),
    [
        (["0.0", "1.0"], {"0.0": 3, "1.0": 3}),
        (["0", "1"], {"0": 3, "1": 3}),
        (['["0"]', '["1"]'], {'["0"]': 3, '["1"]': 3}),
        (["0", "1", "1.0"], {"0": 3, "1": 2, "1.0": 2}),
    ],
)
def test_a_model_keeps_its_labels_and_a_file_matches_them(bayesmill, held, expected):
    Classifier(method="multinomial", updatable=True).fit(["red", "blue", "blue"][: len(held)], held).save("m")
    save("a.tsv", ["0", "0.0", "1", "1.0"])
    report = json.loads(bayesmill("evaluate m a.tsv --json").out)
    assert (report["unseen_labels"], report["accuracy"]) == ([], 1 if len(held) == 2 else 0.75)
    bayesmill("update m a.tsv -o m")
    assert sizes("m") == expected


def test_merging_joins_1_and_1_point_0(bayesmill):
    save("floats.tsv", ["0.0", "1.0"])
    bayesmill(f"train floats.tsv -o floats --updatable --labels exact {QUICK}")
    Classifier(method="multinomial", updatable=True).fit(["red", "blue"] * 2, [0, 1] * 2).save("python")
    bayesmill("merge floats python -o m")
    assert (sizes("m"), Classifier.load("m").classes_.tolist()) == ({"0": 3, "1": 3}, [0, 1])
    bayesmill("merge floats python -o m --labels exact")
    assert len(sizes("m")) == 4


@pytest.mark.parametrize("first", [[0, 1], [0.0, 1.0], ["0", "1"], ["0.0", "1.0"]])
@pytest.mark.parametrize("second", [[0, 1], [0.0, 1.0]])
def test_numbers_match_in_python(first, second):
    classifier = Classifier(method="multinomial").fit(["red", "blue"], first)
    assert classifier.score(["red", "blue"], second) == 1
    assert classifier.explain("red", against=second[1]).rival == first[1]
    predicted = classifier.partial_fit(["red", "blue"], second).predict(["red", "blue"]).tolist()
    assert (predicted, type(predicted[0]), len(classifier.classes_)) == (first, type(first[0]), 2)


@pytest.mark.parametrize("command", [f"train a.csv -o m {QUICK}", f"cv a.csv --folds 2 {QUICK}"])
@pytest.mark.parametrize(
    ("labels", "problem"), [(["train"] * 9, "every row has the label 'train'"), (range(20), "20 of the 20 labels")]
)
def test_labels_that_cannot_be_meant_need_confirming(bayesmill, command, labels, problem):
    Path("a.csv").write_text("label,text\n" + "".join(f"{label},word{at} too\n" for at, label in enumerate(labels)))
    assert problem in bayesmill(command, 2).err
    bayesmill(f"{command} --label-column label")


def test_what_is_exempt(bayesmill):
    Path("one.tsv").write_text("a\tsome words\n")
    bayesmill(f"train one.tsv -o m --updatable {QUICK}")
    bayesmill("update m one.tsv -o m")
    assert train(["one.tsv"], "m").labels == ("a",)
    Path("marked.txt").write_text("".join(f"__label__{at} some words\n" for at in range(30)))
    bayesmill(f"train marked.txt -o m {QUICK}")
    save("few.tsv", list(map(str, range(19))))
    save("half.tsv", list(map(str, [*range(20), *range(10)])))
    save("folds.tsv", list(map(str, [*range(20)] * 2)))  # in a fold's model, each occurs once
    for command in "train few.tsv -o m", "train half.tsv -o m", "cv folds.tsv --folds 2":
        bayesmill(f"{command} {QUICK}")


@pytest.mark.parametrize("command", ["train a.csv -o m", f"cv a.csv --folds 2 {QUICK}"])
def test_no_features_cannot_be_confirmed(bayesmill, command):
    Path("a.csv").write_text("label,text\na,the\nb,of\na,an\nb,to\n")
    assert "no features" in bayesmill(f"{command} --label-column label --stop-words en", 2).err


@pytest.mark.parametrize("command", ["train a.tsv -o m", "cv a.tsv", "split a.tsv --train 1.tsv --test 2.tsv"])
def test_too_many_labels_are_refused(bayesmill, command):
    save("a.tsv", list(map(str, range(200_001))))
    assert "more than 200,000 different labels" in bayesmill(f"{command} --label-column 1", 2).err


def test_too_many_labels_are_refused_as_they_come_and_in_python():
    relabel = pickle.loads(pickle.dumps(Relabel({})))
    halves = [[f"{half}{at}" for at in range(100_001)] for half in "ab"]
    relabel(Batch(Strings.of(halves[0]), Coded.of(halves[0])))
    with pytest.raises(BayesmillError, match="200,000"):
        relabel(Batch(Strings.of(halves[1]), Coded.of(halves[1])))
    with pytest.raises(BayesmillError, match="200,000"):
        Classifier().fit(["text"] * 200_001, range(200_001))
