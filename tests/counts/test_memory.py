"""With too little memory, counting spills to disk and gives the same bytes, or stops with advice."""

import errno
import pickle
import random
import re
import subprocess
import sys
import tempfile
from dataclasses import replace

import numpy as np
import psutil
import pytest

from bayesmill import BayesmillError, Classifier, threads
from bayesmill.api import preparation
from bayesmill.api.evaluation import cross_validate
from bayesmill.api.training import merge
from bayesmill.corpus.records.batch import Batch, Coded, Strings
from bayesmill.counts import CountPlan, add_up, addition, buckets, count_batches, driver, memory
from bayesmill.counts.spool import Spool
from bayesmill.evaluation import validation
from bayesmill.evaluation.options import FoldOptions

PLAN = CountPlan(samples=True)


def invent(count, most_labels=1, seed=0):
    dice = random.Random(seed)
    labels = [dice.sample("abcde", dice.randint(0, most_labels) if dice.random() < 0.2 else 1) for _ in range(count)]
    return [" ".join([*own, *(f"w{int(dice.paretovariate(0.4))}" for _ in range(12))]) for own in labels], labels


def batches(texts, labels, step=40):
    return [
        Batch(Strings.of(texts[at : at + step]), Coded.of_lists(labels[at : at + step]))
        for at in range(0, len(texts), step)
    ]


@pytest.fixture
def fill_memory(monkeypatch):
    """From the call on, counting spills after every batch. Gives the list of the spills."""

    def fill(most_cells=np.inf):
        def as_buckets(counts, _):
            spills.append(counts.total_documents)
            return cut(counts, 3)

        def require_room(cells, _):
            if cells > most_cells:
                raise memory.NotEnoughMemoryError("too many")

        spills, cut = [], buckets.as_buckets
        monkeypatch.setattr(driver, "fits", lambda _: False)
        monkeypatch.setattr(driver, "_WORTH_SPILLING", 0)
        monkeypatch.setattr(buckets, "as_buckets", as_buckets)
        monkeypatch.setattr(buckets, "require_room", require_room)
        return spills

    return fill


@pytest.mark.parametrize(("most_labels", "max_cells", "jobs"), [(1, None, 1), (1, 500, 3), (3, None, 3), (3, 500, 1)])
def test_spilled_counts_are_the_same_and_a_long_group_is_cut(fill_memory, most_labels, max_cells, jobs):
    plan, own = replace(PLAN, max_cells=max_cells), batches(*invent(400, most_labels))
    whole, spills = count_batches(plan, [own]), fill_memory()
    spilled = count_batches(plan, [own[:6], own[6:9], own[9:]], jobs)
    assert (spilled.to_bytes(), spilled.budget_threshold) == (whole.to_bytes(), whole.budget_threshold)
    assert (whole.budget_threshold > 1) == bool(max_cells)
    assert len(spills) >= 6
    assert sum(spills) == 400


def test_work_in_slices_on_threads_gives_the_same_counts(monkeypatch):
    def results(jobs):
        own = [replace(batch, folds=np.arange(len(batch)) % 3) for batch in batches(*invent(300, 3))]
        whole = add_up((count_batches(replace(PLAN, folds=3), [[batch]], jobs) for batch in own), jobs)
        rest = whole.without_fold(1)
        return whole.to_bytes(), rest.to_bytes(), rest.within(700).to_bytes(), rest.is_phrase.tolist()

    expected = results(1)
    monkeypatch.setattr(threads, "ROWS_AT_ONCE", 61)
    monkeypatch.setattr(addition, "_CELLS_AT_ONCE", 97)
    assert results(3) == expected


def test_a_classifier_that_cannot_keep_all_its_counts_has_the_same_model(fill_memory):
    texts, labels = invent(300, 2)
    expected = Classifier(method="multinomial", max_cells=300).fit(texts, labels).predict_proba(texts)
    fill_memory(most_cells=300)
    classifier = Classifier(method="multinomial", max_cells=300).fit(iter(texts), labels)
    assert np.array_equal(classifier.predict_proba(texts), expected)
    with pytest.raises(BayesmillError, match="too little memory to keep the counts"):
        classifier.partial_fit(texts, labels)
    with pytest.raises(BayesmillError, match="too little memory to keep the counts"):
        classifier.merge(classifier)
    assert np.array_equal(pickle.loads(pickle.dumps(classifier)).predict_proba(texts), expected)


@pytest.mark.parametrize("most_labels", [1, 2])
@pytest.mark.parametrize("most_cells", [np.inf, 900])
def test_folds_that_wait_on_disk_or_are_counted_again_score_the_same(fill_memory, monkeypatch, most_labels, most_cells):
    arguments = Classifier(max_cells=900), *invent(300, most_labels), FoldOptions(folds=3)
    expected = cross_validate(*arguments).to_dict()
    monkeypatch.setattr(validation, "_SMALL", 0)
    spills = fill_memory(most_cells)
    assert cross_validate(*arguments).to_dict() == expected
    assert sum(spills) == 300 if most_cells == np.inf else sum(spills) > 600


def advised_limit(refusal):
    return int(re.search(r"raise --memory to (\d+)", str(refusal.value))[1])


def test_a_limit_that_is_too_low_is_refused_with_one_that_leaves_room_to_spare():
    held = psutil.Process().memory_info().rss >> 20
    with memory.memory_limit(held + 50), pytest.raises(BayesmillError, match=r"^work needs .*, or do less$") as refusal:
        memory.require_memory(400 << 20, "work", "do less", is_last=True)
    with memory.memory_limit(advised_limit(refusal)):
        assert memory.fits(440 << 20)
    with memory.memory_limit(held + 450):
        assert memory.threads_that_fit(64) == 2


def test_the_limit_that_a_refusal_in_counting_names_is_enough_for_the_fit_too():
    texts, labels = invent(300, 2)
    with pytest.raises(BayesmillError, match=r"^counting .*later ones more") as refusal:
        Classifier(memory=1).fit(texts, labels)
    limited = Classifier(memory=advised_limit(refusal)).fit(texts, labels)
    assert np.array_equal(limited.predict_proba(texts), Classifier().fit(texts, labels).predict_proba(texts))


def test_added_texts_count_once_when_their_fit_is_refused_and_the_limit_is_then_raised(monkeypatch):
    def refuse(cells, size):
        memory.require_memory(1 << 60, "adding")

    texts, labels = invent(200, 2)
    classifier = Classifier(method="multinomial").partial_fit(texts[:100], labels[:100])
    with monkeypatch.context() as patch:
        patch.setattr(addition, "_CELLS_AT_ONCE", 97)
        patch.setattr(addition, "require_room", refuse)
        classifier.partial_fit(texts[100:], labels[100:])
    classifier.memory = 1
    with pytest.raises(BayesmillError, match="raise --memory") as refusal:
        classifier.predict(texts)
    classifier.memory = advised_limit(refusal)
    expected = Classifier(method="multinomial").fit(texts, labels).predict_proba(texts)
    assert np.array_equal(classifier.predict_proba(texts), expected)


def test_merge_refuses_before_it_reads_models_that_would_pass_the_limit(tmp_path):
    with (tmp_path / "large").open("wb") as file:
        file.truncate(200 << 20)
    held = psutil.Process().memory_info().rss >> 20
    with pytest.raises(BayesmillError, match=r"^reading the stored counts needs another 601 MB.*raise --memory"):
        merge([str(tmp_path / "large")] * 2, str(tmp_path / "sum"), memory=held + 300)


def test_words_are_not_sorted_past_the_limit(tmp_path, monkeypatch):
    (tmp_path / "corpus.tsv").write_text("a\tone two\nb\tthree\n")
    monkeypatch.setattr(preparation, "require_memory", lambda _, *a, **k: memory.require_memory(1 << 60, *a, **k))
    with pytest.raises(BayesmillError, match=r"^sorting 3 words .*--min-count"):
        preparation.words([str(tmp_path / "corpus.tsv")], str(tmp_path / "words.tsv"))
    assert not (tmp_path / "words.tsv").exists()


@pytest.mark.parametrize("limit", [0, -5, "2g", float("nan")])
def test_a_limit_must_be_a_number_of_megabytes(limit):
    with pytest.raises(BayesmillError, match="memory must be a number of megabytes"):
        Classifier(memory=limit).fit(["good", "bad"], ["+", "-"])


def test_a_higher_limit_is_not_advised_when_the_machine_is_short(monkeypatch):
    monkeypatch.setattr(memory, "memory_left", lambda: 0)
    with memory.memory_limit(1 << 30), pytest.raises(BayesmillError, match=r"of memory: free some$"):
        memory.require_memory(400 << 20, "work")


def test_a_full_disk_is_explained_and_leaves_no_file(tmp_path, monkeypatch):
    class Unwritable:
        def __reduce__(self):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(BayesmillError, match=r"No space left on device.*TMPDIR"), Spool() as spool:
        spool.put(Unwritable())
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak as Linux gives it")
def test_train_stays_within_its_memory_and_writes_the_same_file(tmp_path):
    words = np.random.default_rng(0).integers(1 << 40, size=(30_000, 100))
    words[:, :3] %= 1000
    lines = (f"{'ab'[row[0] % 2]}\t{' '.join(map('w{:x}'.format, row))}\n" for row in words.tolist())
    (tmp_path / "corpus.tsv").write_text("".join(lines))
    # A child of this large process would inherit its peak.
    measure = "import os, subprocess, sys; print(os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)[2].ru_maxrss >> 10)"

    def peak(output, *options):
        train = f"-m bayesmill train corpus.tsv --method multinomial --ngrams 2 --max-cells 9999 -o {output}".split()
        return int(
            subprocess.check_output([sys.executable, "-c", measure, sys.executable, *train, *options], cwd=tmp_path)
        )

    peak("compiled", "--memory", "500")
    assert peak("limited", "--memory", "500") <= 500 < peak("free")
    assert (tmp_path / "limited").read_bytes() == (tmp_path / "free").read_bytes()
