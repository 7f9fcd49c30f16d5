"""Mahout's 20 Newsgroups recipe, on the raw tree, in both programs."""

import contextlib
import re
import shutil

import numpy as np
import pytest

from bayesmill.corpus.records.batch import Batch, Strings
from bayesmill.model.file import load_model

SPLIT = "--randomSelectionPct 40 --overwrite --sequenceFiles -xm sequential"


@pytest.fixture(scope="module")
def tree(data, tmp_path_factory):
    root = tmp_path_factory.mktemp("20news-all")
    for half in ("train", "test"):
        shutil.copytree(data / "raw" / "20news" / f"20news-bydate-{half}", root, dirs_exist_ok=True)
    return root


@pytest.fixture(scope="module", params=["0.13.0", "0.9"])
def version(request, tree, tmp_path_factory, real, bayesmill):
    """Works in a folder where both have made vectors, and Mahout has split its own."""
    with contextlib.chdir(tmp_path_factory.mktemp("recipe")):
        real(request.param, f"seqdirectory -i {tree} -o their-seq -ow -xm sequential")
        real(request.param, "seq2sparse -i their-seq -o their-vectors -lnorm -nv -wt tfidf")
        real(request.param, f"split -i their-vectors/tfidf-vectors --trainingOutput train --testOutput test {SPLIT}")
        bayesmill(f"mahout seqdirectory -i {tree} -o our-seq -ow")
        bayesmill(f"mahout seq2sparse -i our-seq -o our-vectors -lnorm -nv -wt tfidf --mahout-version {request.param}")
        yield request.param


def matrix(report):
    rows = re.findall(r"^([\d \t]+)\|.* = (.*)$", report, re.MULTILINE)
    assert len(rows) == 20
    return [(label, [int(cell) for cell in cells.split()]) for cells, label in rows]


def test_dictionaries_and_vectors_are_equal(version, files):
    assert len(files.read("our-vectors/dictionary.file-0")) == 93_563
    for name in ("dictionary.file-0", "frequency.file-0", "df-count", "wordcount", "tf-vectors", "tfidf-vectors"):
        is_equal = files.read(f"our-vectors/{name}") == files.read(f"their-vectors/{name}")
        assert is_equal, name


@pytest.mark.parametrize("classifier", ["", "-c"])
def test_scores_and_confusion_matrices_agree(version, classifier, tree, files, real, bayesmill):
    extract = "-el" if version == "0.9" else ""
    real(version, f"trainnb -i train -o their-model -li their-labels -ow {extract} {classifier}")
    theirs = real(version, f"testnb -i test -m their-model -l their-labels -ow -o their-scores {classifier}")
    expected = files.scores("their-scores")

    bayesmill(
        f"mahout trainnb -i train -o our-model -li our-labels -ow {extract} {classifier} --mahout-version {version}"
    )
    assert files.read("our-labels") == files.read("their-labels")
    for model in ("our-model", "their-model"):
        ours = bayesmill(f"mahout testnb -i test -m {model} -l their-labels -ow -o our-scores {classifier}")
        np.testing.assert_allclose(files.scores("our-scores"), expected, rtol=1e-8)
        assert matrix(ours) == matrix(theirs)
    for line in ours.splitlines():
        absent_from_theirs = ("Kappa", "Reliability", *(["Weighted"] if version == "0.9" else []))
        assert line in theirs or line.startswith(absent_from_theirs)

    # Imported, their model gives the raw files the labels that it gave their vectors.
    files_of_model = "--label-index their-labels --dictionary their-vectors"
    bayesmill(f"import their-model -o imported --format mahout {files_of_model} {classifier}")
    texts = Strings.of((tree / key[1:]).read_bytes().decode(errors="replace") for key, _ in files.read("test"))
    model, labels = load_model("imported", mapped=False), [label for label, _ in files.read("their-labels")]
    predicted = [model.labels[best] for best in model.rank(Batch(texts))[0][:, 0]]
    assert predicted == [labels[best] for best in expected.argmax(axis=1)]
