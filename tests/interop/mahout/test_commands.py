"""The five commands and `import`, against scikit-learn and examples worked by hand."""

import json
import math
import os
import re
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics
from sklearn.naive_bayes import ComplementNB, MultinomialNB

from bayesmill.model import Model
from bayesmill.model.file import load_model
from tests.server.conftest import serving  # noqa: F401

TREE = {
    "sport/1": "The ball, the GOAL and the ball. News",
    "sport/2": "goal team news",
    "sport/3": "team ball news",
    "money/1": "Bank rate bank news",
    "money/2": "rate loan bank team news",
    "money/3": "unique",
}
SEQUENTIAL = "-tr train -te test -xm sequential"
IMPORT = "import model -o imported --format mahout --label-index labels --dictionary vectors"


@pytest.fixture
def texts(here, files, bayesmill):
    files.write_tree("tree", TREE)
    bayesmill("mahout seqdirectory -i tree -o seq")


@pytest.fixture
def trained(texts, bayesmill):
    bayesmill("mahout seq2sparse -i seq -o vectors")
    bayesmill("mahout trainnb -i vectors/tfidf-vectors -o model -li labels")


@pytest.fixture
def table(here, files):
    """Vectors in train/ and test/, as (rows, labels) twice."""
    random, halves = np.random.default_rng(0), []
    for name in ("train", "test"):
        labels = np.arange(90) % 3
        rows = random.random((90, 12)) * (random.random((90, 12)) < 0.3 + 0.3 * (np.arange(12) % 3 == labels[:, None]))
        keys = [f"/{'abc'[label]}/{number}" for number, label in enumerate(labels)]
        files.write_vectors(f"{name}/part-r-00000", keys[:50], rows[:50])
        files.write_vectors(f"{name}/part-r-00001", keys[50:], rows[50:])
        halves.append((rows, labels))
    return halves


def test_seqdirectory_modes(here, files, bayesmill):
    files.write_tree("tree", {"a/b/c": "银行\r\n利率".encode("gbk"), "a/_log": "x", "a/.c.crc": "x"})
    bayesmill("mahout seqdirectory -i tree -o one -c GBK -prefix p")
    assert files.read("one/part-m-00000") == [("p/a/b/c", "银行\r\n利率")]
    bayesmill(f"mahout seqdirectory --input=file://{here}/tree -o two --charset GBK -xm sequential")
    assert files.read("two/chunk-0") == [("/a/_log", "x\n"), ("/a/b/c", "银行\n利率\n")]


def test_seqdirectory_on_odd_trees(here, files, bayesmill):
    files.write_tree("tree", {os.fsdecode(b"a/\xb2"): "one", os.fsdecode(b"a/\xb3"): "two"})
    for _ in range(2):
        bayesmill("mahout seqdirectory -i tree -o tree/seq -ow")
        assert files.read("tree/seq") == [(r"/a/\xb2", "one"), (r"/a/\xb3", "two")]
    Path("tree/a/loop").symlink_to("..")
    assert "lies too deep" in bayesmill("mahout seqdirectory -i tree -o seq", fails=True)


def test_seqdirectory_chunks(here, files, bayesmill):
    files.write_tree("tree", {f"a/{number}": "x" * 600_000 for number in range(5)})
    bayesmill("mahout seqdirectory -i tree -o seq -chunk 1 -xm sequential")
    assert [len(files.read(f"seq/chunk-{number}")) for number in range(3)] == [2, 2, 1]


def test_vectors_worked_by_hand(texts, files, bayesmill):
    bayesmill("mahout seq2sparse -i seq -o vectors -lnorm -nr 4 -chunk 200")
    terms = ["ball", "bank", "goal", "news", "rate", "team"]
    assert files.read("vectors/dictionary.file-0") == list(zip(terms, range(6), strict=True))
    assert files.read("vectors/df-count") == [(-1, 5), (0, 2), (1, 2), (2, 2), (3, 5), (4, 2), (5, 3)]
    assert dict(files.read("vectors/tf-vectors"))["/sport/1"] == {0: 2, 2: 1}  # "news" is in all five, so pruned
    tfidf, idf = dict(files.read("vectors/tfidf-vectors")), 1 + math.log(5 / 3)
    assert "/money/3" not in tfidf
    assert tfidf["/sport/1"] == pytest.approx({0: math.sqrt(2) * idf, 2: idf})
    assert dict(files.read("vectors/tokenized-documents"))["/sport/2"] == b"\0\0\0\3\4goal\4team\4news"


def test_ngrams_and_their_ratios(here, files, bayesmill):
    files.write_texts("seq", [("/a/1", "new york new york"), ("/a/2", "old town"), ("/a/3", "the new and york")])
    bayesmill("mahout seq2sparse -i seq -o vectors -ng 2")
    # Of five bigrams, the three that start with "new" are the three that end with "york".
    ratio = 2 * (5 * math.log(5) - 3 * math.log(3) - 2 * math.log(2))
    assert files.read("vectors/wordcount/ngrams") == [("new", 3), ("york", 3), ("new york", pytest.approx(ratio))]


def test_records_with_one_key_are_one_document(here, files, bayesmill):
    files.write_texts("seq", [("/b/1", "x y"), ("/a/1", "z"), ("/b/1", "x z")])
    bayesmill("mahout seq2sparse -i seq -o vectors -wt TF -x 100")
    assert files.read("vectors/tf-vectors") == [("/a/1", {1: 1}), ("/b/1", {0: 2, 1: 1})]


@pytest.mark.parametrize(
    ("flags", "held_out"),
    [("-ss 3", "789"), ("-sp 25 -sl 0", "012"), ("-sp 20 -sl 50", "56"), ("-ss 4 -sl 90", "6789")],
)
def test_split_holds_out_a_run(flags, held_out, here, files, bayesmill):
    files.write_texts("in/records", [(digit, "a\nb") for digit in "0123456789"])
    Path("in/lines").write_bytes(b"\xff\r\n".join(b"%d" % digit for digit in range(10)) + b"\xff")
    bayesmill(f"mahout split -i in {SEQUENTIAL} {flags}")
    for folder, digits in (("test", held_out), ("train", sorted(set("0123456789") - set(held_out)))):
        assert [key for key, _ in files.read(f"{folder}/records")] == list(digits)
        assert Path(folder, "lines").read_bytes() == b"".join(digit.encode() + b"\xff\n" for digit in digits)


def test_split_at_random(here, files, bayesmill):
    pairs = [(f"{number:03}", "") for number in range(200)]
    files.write_texts("in/part", pairs)
    tests = []
    for flags in ("-rp 30 --seed 1", "-rs 60 --seed 1", "-rp 30"):
        bayesmill(f"mahout split -i in {SEQUENTIAL} -seq -ow {flags}")
        tests.append(files.read("test"))
        assert len(tests[-1]) == 60
        assert sorted(files.read("train") + tests[-1]) == pairs
    assert tests[0] == tests[1] != tests[2]
    bayesmill("mahout split -i in -mro both -rp 10 -k 50")
    assert len(files.read("both/test-r-00000")) == 10
    assert sorted(files.read("both")) == pairs[::2]


@pytest.mark.parametrize(
    ("train_flags", "test_flags", "oracle"),
    [
        ("", "", MultinomialNB(alpha=0.5)),
        ("-c", "", MultinomialNB(alpha=0.5)),
        ("-c", "-c", ComplementNB(alpha=0.5, norm=True)),
        ("-el --mahout-version 0.9", "-c", ComplementNB(alpha=0.5)),
        ("", "-c --mahout-version 0.9", ComplementNB(alpha=0.5)),
    ],
)
def test_scores_and_statistics_are_scikit_learns(train_flags, test_flags, oracle, table, files, bayesmill):
    (train, train_labels), (test, truth) = table
    bayesmill(f"mahout trainnb -i train -o model -a 0.5 {train_flags}")
    report = bayesmill(f"mahout testnb -i test -m model -l temp/labelIndex -o scores {test_flags}")
    expected = test @ oracle.fit(train, train_labels).feature_log_prob_.T
    np.testing.assert_allclose(files.scores("scores"), expected, rtol=1e-6)
    assert [label for label, _ in files.read("scores")] == ["abc"[label] for label in truth]

    predicted = expected.argmax(axis=1)
    rows = [[int(cell) for cell in row.split()] for row in re.findall(r"^([\d \t]+)\|", report, re.MULTILINE)]
    assert rows == metrics.confusion_matrix(truth, predicted).tolist()
    for name, value in {
        "Kappa": metrics.cohen_kappa_score(truth, predicted),
        "Reliability": 100 * metrics.balanced_accuracy_score(truth, predicted),
        "Weighted F1 score": metrics.f1_score(truth, predicted, average="weighted"),
    }.items():
        assert float(re.search(name + r" +([\d.]+)", report)[1]) == pytest.approx(value, abs=1e-4)


def test_a_column_that_no_class_saw_still_counts(here, files, bayesmill):
    files.write_vectors("train", ["/a/1", "/b/1"], [[3, 1, 0], [0, 1, 0]])
    files.write_vectors("test", ["/b/2", "/unheard-of/1"], [[0, 0, 2], [0, 0, 0]])
    bayesmill("mahout trainnb -i train -o model -li model/labels")
    report = bayesmill("mahout testnb -i test -m model -l model/labels -o scores")
    np.testing.assert_allclose(files.scores("scores/part-m-00000")[0], 2 * np.log([1 / (4 + 2), 1 / (1 + 2)]))
    assert re.search(r"^1 +\t0 +\t0 +\t \|  1 +\tc +\= unheard-of$", report, re.MULTILINE)
    assert re.search(r"Accuracy +50%", report)


def test_listed_labels(table, files, bayesmill):
    (train, labels), (test, _) = table
    bayesmill("mahout trainnb -i train/part-* -o model -li labels -l c,a")
    bayesmill("mahout testnb -i test -m model -l labels -o scores")
    assert files.read("labels") == [("c", 0), ("a", 1)]
    oracle = MultinomialNB().fit(train[labels != 1], labels[labels != 1])
    np.testing.assert_allclose(files.scores("scores"), test @ oracle.feature_log_prob_[::-1].T, rtol=1e-6)


def test_an_imported_model_reads_raw_text(trained, bayesmill, serving):  # noqa: F811
    bayesmill(IMPORT)
    assert load_model("imported").classify("What a GOAL, what a Ball!").label == "sport"
    explanation = json.loads(bayesmill("explain imported --json --text The/BANK/news/rate"))
    assert explanation["label"] == "money"
    assert {c["feature"]: c["spans"] for c in explanation["contributions"]} == {"bank": [[4, 8]], "rate": [[14, 18]]}
    assert json.loads(bayesmill("inspect imported --json"))["labels"] == ["money", "sport"]
    with serving("imported") as server:
        assert server.client.post("/predict", json={"text": "The Bank's rate"}).json()["label"] == "money"


def test_import_matches_labels_by_name(texts, bayesmill):
    bayesmill("mahout seq2sparse -i seq -o vectors")
    bayesmill("mahout trainnb -i vectors/tfidf-vectors -o model -li labels -l sport,zoo,money -c")
    bayesmill(IMPORT + "/dictionary.file-0")
    model = load_model("imported")
    assert [model.classify(text).label for text in ("ball goal", "bank rate")] == ["sport", "money"]


def test_train_reads_what_seqdirectory_wrote(texts, bayesmill):
    bayesmill("train seq -o from-records --method multinomial")
    bayesmill("train tree -o from-folders --method multinomial")
    assert Path("from-records").read_bytes() == Path("from-folders").read_bytes()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("mahout kmeans -i x", "kmeans is not here"),
        ("mahout seqdirectory -i tree", "-o --output is required"),
        ("mahout seqdirectory -i tree -overwrite", "-overwrite is not a flag of this command: try --overwrite"),
        ("mahout seqdirectory -i -o out", "-i needs a value"),
        ("mahout seqdirectory -i nowhere -o out", "no files at nowhere"),
        ("mahout seqdirectory -i tree -o seq", "seq already holds part-m-00000: add -ow"),
        ("mahout seqdirectory -i tree/sport -o tree -ow", "holds an input"),
        ("mahout seqdirectory -i tree -o tree -ow", "holds an input"),
        ("mahout seqdirectory -i tree -o tree/sport -ow", "holds an input"),
        ("mahout seqdirectory -i tree -o tree/sport -ow -xm sequential", "holds an input"),
        ("mahout seqdirectory -i links -o tree/sport -ow", "holds an input"),
        ("mahout seq2sparse -i s*/part-* -o seq/../seq -ow", "holds an input"),
        ("mahout split -i seq -mro seq -rp 10 -ow", "holds an input"),
        ("mahout split -i seq -tr a -te seq -xm sequential -ss 1 -ow", "holds an input"),
        ("mahout trainnb -i vectors/tf-vectors -o vectors -ow", "holds an input"),
        ("mahout trainnb -i vectors/tf-vectors -o model -ow -li model/naiveBayesModel.bin", "is the model's own"),
        ("mahout trainnb -i vectors/tf-vectors -o model -ow -c -li tree", "it is a folder"),
        ("mahout testnb -i vectors/tf-vectors -m model -l k*/labels -o kept -ow", "holds an input"),
        (IMPORT + " -o model/naiveBayesModel.bin", "is also an input"),
        (IMPORT + " -o vectors/dictionary.file-0", "is also an input"),
        (IMPORT + " -o vectors/df-count/part-r-00000", "is also an input"),
        ("import kept -o kept/labels", "is also an input"),
        ("mahout seqdirectory -i tree -o out -c klingon", "--charset klingon"),
        ("mahout seqdirectory -i tree -o out -filter com.example.Mine", "--fileFilterClass com.example.Mine is Java"),
        ("mahout seq2sparse -i seq -o out -a org.wltea.IKAnalyzer", "--analyzerName org.wltea.IKAnalyzer is Java"),
        ("mahout seq2sparse -libjars ik.jar -i seq -o out", "-libjars names Java code"),
        ("mahout seq2sparse -i seq -o out -x 0.5", "-x takes a whole number"),
        ("mahout seq2sparse -i seq -o out -n 1 -lnorm", "-lnorm needs a finite norm above 1"),
        ("mahout seq2sparse -i seq -o out -s 50", "no word occurs 50 times"),
        ("mahout seq2sparse -i tree/sport -o out", "tree/sport/1 is not a Hadoop SequenceFile"),
        ("mahout split -i seq -tr a -te b -rp 10", "add -xm sequential"),
        (f"mahout split -i seq {SEQUENTIAL} -rp 10 -ss 1", "exactly one of"),
        (f"mahout split -i seq {SEQUENTIAL} -ss 7", "has only 6 records"),
        ("mahout split -i seq -tr a -te a -xm sequential -ss 1", "overlap"),
        ("mahout trainnb -i vectors -o out", "vectors holds the folder df-count"),
        ("mahout trainnb -i seq -o model -ow", "Text where VectorWritable is needed"),
        ("mahout trainnb -i vectors/tf-vectors -o out -a 0", "--alphaI must be at least"),
        ("mahout trainnb -i vectors/tf-vectors -o model -ow -l art", "no weights for art"),
        ("mahout trainnb -i odd -o out -li odd", "odd is also an input"),
        ("mahout trainnb -i odd -o out", "odd, record 2: Naive Bayes needs weights from 0"),
        ("mahout trainnb -i unlabelled -o out", "record 1: the key 'doc' has no label"),
        ("mahout testnb -i odd -m model -l labels -o out", "a vector of 2 columns, not 6"),
        ("mahout testnb -i vectors/tf-vectors -m model -l labels -o out -c", "run trainnb with -c"),
        ("mahout testnb -i vectors/tf-vectors -m model -l labels -o model -ow", "holds an input"),
        ("mahout testnb -i odd -m model -l vectors/dictionary.file-0 -o out", "has 6 labels, but the model has 2"),
        ("import model -o out --format mahout", "add --label-index and --dictionary"),
        ("import model -o out --label-index labels", "add --format mahout"),
        (IMPORT + " --frequencies vectors/frequency.file-0", "lacks the number of documents"),
        (IMPORT + " -wt tf -n 2 -lnorm", "normalises -wt tf twice"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(line, message, trained, here, files, bayesmill):
    files.write_vectors("odd", ["/a/1", "/a/2"], [[1, 0], [0, -1]])
    files.write_vectors("unlabelled", ["doc"], [[1]])
    files.write_tree("kept", {"labels": Path("labels").read_bytes()})
    Path("links/sport").mkdir(parents=True)
    Path("links/sport/1").symlink_to(here / "tree/sport/1")
    before = {path: path.is_file() and path.read_bytes() for path in here.rglob("*")}
    assert message in bayesmill(line, fails=True)
    assert {path: path.is_file() and path.read_bytes() for path in here.rglob("*")} == before


def test_only_ow_clears_a_folder(texts, files, bayesmill):
    files.write_tree("out", {"notes": "mine"})
    bayesmill("mahout seqdirectory -i tree -o out -xm sequential")
    assert sorted(path.name for path in Path("out").iterdir()) == ["chunk-0", "notes"]
    bayesmill("mahout seqdirectory -i tree -o out -ow")
    assert sorted(path.name for path in Path("out").iterdir()) == ["_SUCCESS", "part-m-00000"]


def test_a_replaced_folder_stays_private(texts, bayesmill):
    Path("seq").chmod(0o700)
    bayesmill("mahout seqdirectory -i tree -o seq -ow")
    assert Path("seq").stat().st_mode & 0o777 == 0o700


def test_documents_beside_the_output_are_read(texts, files, bayesmill):
    bayesmill("mahout seqdirectory -i tree -o tree/sport")
    assert files.read("tree/sport/part-m-00000") == files.read("seq")


@pytest.mark.parametrize("flags", ["", "-ow"])
def test_a_label_index_deep_in_the_models_folder(flags, table, files, bayesmill):
    files.write_tree("model", {"more/notes": "mine"})
    bayesmill(f"mahout trainnb -i train -o model -li model/more/labels {flags}")
    assert files.read("model/more/labels") == [("a", 0), ("b", 1), ("c", 2)]
    assert Path("model/more/notes").exists() == (not flags)


def test_each_vector_is_scored_once(table, bayesmill, monkeypatch):
    bayesmill("mahout trainnb -i train -o model -li labels")
    sizes, score = [], Model.score
    monkeypatch.setattr(Model, "score", lambda model, batch: sizes.append(len(batch)) or score(model, batch))
    bayesmill("mahout testnb -i test -m model -l labels -o scores")
    assert sum(sizes) == 90


def test_help_lists_mahouts_flags(bayesmill):
    assert re.search(r"-x --maxDFPercent .* Default: 99", bayesmill("mahout seq2sparse -h"))
    assert "--engine" in bayesmill("mahout trainnb --help")
