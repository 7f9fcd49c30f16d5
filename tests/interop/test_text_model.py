"""`export` and `import` of the plain-text model."""

import gzip
import math
import re
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest

from bayesmill.corpus.records.batch import Batch, Strings
from bayesmill.model.file import load_model

# The worked example of Manning, Raghavan and Schütze's Introduction to Information Retrieval, chapter 13.
COUNTS = {"china": Counter(chinese=5, beijing=1, shanghai=1, macao=1), "other": Counter(chinese=1, tokyo=1, japan=1)}
PRIORS = {"china": 3 / 4, "other": 1 / 4}
TEXT = "chinese chinese chinese tokyo japan unheard-of"
EXPECTED = [math.log(3 / 4 * (3 / 7) ** 3 / 14**2), math.log(1 / 4 * (2 / 9) ** 5)]


def ten_line_loader(path):
    weights = defaultdict(dict)
    for line in Path(path).read_text("utf-8").split("\n")[:-1]:
        label, word, number = line.split("\t")
        weights[label][word] = float(number)

    def scores(words):
        return {label: own["__PRIOR__"] + sum(own.get(word, 0) for word in words) for label, own in weights.items()}

    return scores


def scores_of(path, texts):
    return np.vstack([scored.scores for scored in load_model(path, mapped=False).score(Batch(Strings.of(texts)))])


def textbook_file(alpha=1, vocabulary=6, log=math.log, spell=repr):
    """As a MapReduce job writes it: only the pairs that occur."""
    rows = [(label, "__PRIOR__", prior) for label, prior in PRIORS.items()]
    for label, counts in COUNTS.items():
        total = counts.total() + alpha * (vocabulary or len(counts))
        rows += [(label, word, (count + alpha) / total) for word, count in counts.items()]
    return "".join(f"{label}\t{word}\t{spell(log(probability))}\n" for label, word, probability in rows)


@pytest.mark.parametrize(
    "method",
    [
        "multinomial",
        "complement --normalize-weights",
        "multinomial --weighting tfidf --no-length-norm --no-sublinear-tf",
    ],
)
def test_the_usual_loader_predicts_as_we_do(method, data, corpus, here, bayesmill):
    bayesmill(f"train {data}/corpora/r52/train.tsv -o model --tokenizer whitespace --min-count 5 --method {method}")
    bayesmill("export model -o model.txt --format text")
    texts, loader, model = corpus("r52", "test")[0][:400], ten_line_loader("model.txt"), load_model("model")
    theirs = [loader(text.split()) for text in texts]
    assert [max(scores, key=scores.get) for scores in theirs] == [model.classify(text).label for text in texts]
    np.testing.assert_allclose([list(scores.values()) for scores in theirs], scores_of("model", texts), rtol=1e-9)
    assert Path("model.txt").read_text().count("\n") == len(model.labels) * (len(model.weights.keys) + 1)

    bayesmill("import model.txt -o imported --format text")
    np.testing.assert_allclose(scores_of("imported", texts), scores_of("model", texts), rtol=1e-9)


@pytest.mark.parametrize("tokenizer", ["unicode", "jieba"])
def test_a_round_trip_on_raw_text(tokenizer, here, bayesmill):
    texts = ["央行发布报告, Café PRICES!", "球队赢得比赛。“Goal”", "央行 cafe\u0301 goal"]
    Path("train.tsv").write_text(f"财经\t{texts[0]}\n体育\t{texts[1]}\n", "utf-8")
    bayesmill(f"train train.tsv -o model --method multinomial --ngrams 1 --punctuation --tokenizer {tokenizer}")
    bayesmill("export model -o model.txt")
    bayesmill(f"import model.txt -o imported --tokenizer {tokenizer}")
    np.testing.assert_allclose(scores_of("imported", texts), scores_of("model", texts))

    bayesmill(f"prepare train.tsv -o prepared.tsv --punctuation --tokenizer {tokenizer}")
    prepared = [line.split("\t")[1].split() for line in Path("prepared.tsv").read_text("utf-8").splitlines()]
    theirs = [list(scores.values()) for scores in map(ten_line_loader("model.txt"), prepared)]
    np.testing.assert_allclose(theirs, scores_of("model", texts[:2]))


@pytest.mark.parametrize(
    "flags",
    ["", "--method bernoulli", "--method complement --weighting tfidf", "--method multinomial --ngrams 2"],
)
def test_a_model_that_the_format_cannot_hold(flags, here, bayesmill):
    Path("train.tsv").write_text("a\tone two\nb\tthree four\n")
    bayesmill(f"train train.tsv -o model {flags}")
    assert "train with --method multinomial --ngrams 1" in bayesmill("export model -o model.txt", fails=True)
    assert not Path("model.txt").exists()


def test_a_word_that_the_format_reserves(here, bayesmill):
    Path("train.tsv").write_text("a\tone __UNK__\nb\tthree four\n")
    bayesmill("train train.tsv -o model --method multinomial --tokenizer whitespace")
    assert "has the word __UNK__" in bayesmill("export model -o model.txt", fails=True)


@pytest.fixture
def imported(here, bayesmill):
    def scores(content, text=TEXT, flags=""):
        Path("model.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
        bayesmill(f"import model.txt -o model {flags}")
        return scores_of("model", [text])[0].tolist()

    return scores


def test_a_missing_pair_gets_the_smoothed_floor(imported):
    assert imported(textbook_file()) == pytest.approx(EXPECTED)
    assert imported(textbook_file(alpha=0.01), "tokyo")[0] == pytest.approx(math.log(3 / 4 * 0.01 / 8.06))
    for spell in (repr, "{:.3f}".format):  # smoothed over the class's own four words, which leaves nothing over
        floor = imported(textbook_file(vocabulary=None, spell=spell), "tokyo")[0]
        assert floor == pytest.approx(math.log(3 / 4 / 12), abs=1e-3)


def test_a_missing_pair_gets_its_unk_row(imported):
    scores = imported(textbook_file() + "china\t__UNK__\t-20\n", "tokyo beijing __UNK__")
    assert scores == pytest.approx([math.log(3 / 4 / 7) - 20, math.log(1 / 4 * 2 / 9 / 9)])


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + textbook_file().replace("\n", "\r\n"),
        "label\tword\tlog_prob\n" + textbook_file().replace("\n", "\t\n\n \t\n"),
        "\n".join(sorted(textbook_file().splitlines(), key=lambda line: line[::-1])),
        re.sub(r"(.*)\t(.*)\t", r'"\1"\t"\2"\t', textbook_file()),
        textbook_file().replace("\t", " \t "),
        gzip.compress(textbook_file().encode(), mtime=0),
        textbook_file(log=math.log10),
        textbook_file(log=math.log2, spell="{:.9E}".format),
    ],
    ids=["windows", "header and blank lines", "shuffled", "quoted", "padded", "gzip", "base 10", "base 2"],
)
def test_files_as_they_are_saved(content, imported):
    assert imported(content) == pytest.approx(EXPECTED)


def test_a_jobs_folder_in_another_encoding(here, files, bayesmill):
    lines = textbook_file().replace("tokyo", "东京").encode("gbk").splitlines(keepends=True)
    files.write_tree("out", {"part-00000": b"".join(lines[:4]), "part-00001": b"".join(lines[4:]), "_SUCCESS": ""})
    assert "out/part-00001, line 4: the bytes" in bayesmill("import out -o model", fails=True)
    bayesmill("import out -o model --encoding gbk")
    assert scores_of("model", [TEXT.replace("tokyo", "东京")])[0] == pytest.approx(EXPECTED)


def test_words_that_fold_together_add_up(imported):
    content = "".join(f"a\t{word}\t{math.log(p)}\n" for word, p in (("Word", 0.25), ("word", 0.5), ('"', 0.125)))
    assert imported(content, '"WORD', "--tokenizer unicode") == pytest.approx([math.log(0.75 * 0.125)])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no rows"),
        ("a\tx\t-1\na x -2\n", "line 2: there are fewer than two tabs"),
        ("a\tx\t-1\n\na\ty\t-2,5\n", "line 3: '-2,5' is not a finite number"),
        ("a\tx\t-Infinity\n", "line 1: '-Infinity' is not a finite number"),
        ("a\tx\t-1\n\ty\t-1\n", "line 2: the label is missing"),
        ("a\tx\t-1\nb\tx\t-1\na\tx\t-2\n", "line 3: 'x' is listed a second time for 'a'"),
        (textbook_file(log=float), "line 1: 0.75 is not a log probability"),
        ("a\t__PRIOR__\t-1\na\tx\t-1\nb\tx\t-1\n", "no __PRIOR__ row for 'b'"),
        ("a\t__PRIOR__\t-1\nb\t__PRIOR__\t-1\na\tx\t-1\n", "no word for the label 'b'"),
        ("a\t__PRIOR__\t0\n", "lists no words"),
        ("a\tnew york\t-1\n", "does not read 1 of the words as one token"),
    ],
)
def test_a_bad_file(content, message, here, bayesmill):
    Path("model.txt").write_text(content)
    assert message in bayesmill("import model.txt -o model", fails=True)
    assert not Path("model").exists()
