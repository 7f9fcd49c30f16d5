"""Counts against dictionaries."""

import math
import random
from collections import Counter as Tally
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayesmill.corpus.records.batch import Batch, Coded, Strings
from bayesmill.counts import UNIT, Counter, CountPlan, Counts, add_up, count_batches
from bayesmill.counts.driver import partial_counts
from bayesmill.features import Weighting
from bayesmill.features.weighting import LOGARITHM
from bayesmill.text import Analyzer

words = st.sampled_from(["a", "b", "c", "中", "a_rather_long_word_of_many_bytes", *map(str, range(20))])
texts = st.lists(words, max_size=12).map(" ".join)
records = st.lists(st.tuples(st.sampled_from("wxyz"), texts), max_size=25)
PLAN = CountPlan(Analyzer("whitespace"), samples=True)


def count(rows, plan=PLAN, jobs=1):
    counter = Counter(plan, jobs)
    counter.add(Batch(Strings.of(text for _, text in rows), Coded.of(label for label, _ in rows)))
    return counter.finish()


def cells_of(counts):
    names = counts.for_cells(np.array(counts.names.tolist(), object))
    cells = zip(names, counts.classes, counts.mass / UNIT, counts.documents, strict=True)
    return {(name, counts.labels[label]): (mass, documents) for name, label, mass, documents in cells}


def slow_cells(rows):
    mass = Tally((word, label) for label, text in rows for word in text.split())
    documents = Tally((word, label) for label, text in rows for word in set(text.split()))
    return {cell: (mass[cell], documents[cell]) for cell in mass}


@given(records)
def test_counts_equal_a_dictionary(rows):
    counts = count(rows)
    assert cells_of(counts) == slow_cells(rows)
    assert dict(zip(counts.labels, counts.class_documents, strict=True)) == Tally(label for label, _ in rows)


def test_a_table_that_grows_and_has_many_classes_stays_exact_and_sorted():
    draw = random.Random(0)
    rows = [
        (str(draw.randrange(700)), " ".join(f"w{int(draw.paretovariate(0.2))}" for _ in range(50))) for _ in range(4000)
    ]
    counts = count(rows, jobs=16)
    assert cells_of(counts) == slow_cells(rows)
    assert (np.lexsort((counts.classes, counts.for_cells(counts.keys))) == np.arange(len(counts.classes))).all()


def test_unit_length_by_hand():
    counts = count([("x", "a a b")], CountPlan(Analyzer(), Weighting(LOGARITHM, unit_length=True)))
    length = math.hypot(1 + math.log(2), 1)
    assert cells_of(counts)["b", "x"] == pytest.approx((1 / length, 1))


@given(records, st.randoms(), st.integers(0, 25))
def test_any_order_and_any_cut_add_up_to_the_same_bytes(rows, draw, cut):
    shuffled = draw.sample(rows, len(rows))
    assert add_up([count(shuffled[:cut]), count(shuffled[cut:])]).to_bytes() == count(rows).to_bytes()


@given(records, st.integers(1, 5))
def test_partitions_survive_bytes_and_add_back(rows, parts):
    whole = count(rows)
    assert add_up(Counts.from_bytes(part.to_bytes()) for part in whole.partition(parts)).to_bytes() == whole.to_bytes()


@given(records)
def test_relabelling_equals_counting_the_relabelled_rows(rows):
    new = {"w": "z", "y": "1"}
    assert count(rows).relabelled(new).to_bytes() == count([(new.get(n, n), text) for n, text in rows]).to_bytes()


def count_lists(rows, folds=1):
    labels, texts, own = ([row[field] for row in rows] for field in range(3))
    batch = Batch(Strings.of(texts), Coded.of_lists(labels), folds=np.array(own, np.int64) % folds)
    return count_batches(replace(PLAN, folds=folds), [[batch]])


listed = st.lists(st.tuples(st.lists(st.sampled_from("wxyz"), max_size=4), texts, st.integers(0, 2)), max_size=25)


@given(listed)
def test_with_lists_of_labels_totals_count_each_document_once(rows):
    counts = count_lists(rows)
    assert cells_of(counts) == slow_cells([(label, text) for labels, text, _ in rows for label in set(labels)])
    totals = zip(counts.feature_mass // UNIT, counts.document_frequency, strict=True)
    expected = slow_cells([("", text) for _, text, _ in rows])
    assert dict(zip(counts.names.tolist(), totals, strict=True)) == {word: own for (word, _), own in expected.items()}
    assert (counts.total_documents, counts.total_weight) == (len(rows), len(rows) * UNIT)


@given(records)
def test_lists_of_one_label_are_plain_labels(rows):
    assert count_lists([([label], text, 0) for label, text in rows]).to_bytes() == count(rows).to_bytes()


@given(listed, st.integers(0, 25), st.integers(1, 4))
def test_lists_and_folds_add_up_through_any_cut(rows, cut, parts):
    halves = count_lists(rows[cut:], 3), count_lists(rows[:cut], 3)
    pieces = (Counts.from_bytes(part.to_bytes()) for half in halves for part in half.partition(parts))
    assert add_up(pieces).to_bytes() == count_lists(rows, 3).to_bytes()


@given(listed, st.integers(0, 2))
def test_leaving_a_fold_out_equals_never_counting_it(rows, fold):
    expected = count_lists([row for row in rows if row[2] != fold])
    rest = count_lists(rows, 3).without_fold(fold)
    expected.examples.costs = rest.examples.costs  # the folds share that budget
    assert rest.to_bytes() == replace(expected, sketch=expected.sketch[:0]).to_bytes()


def test_many_labels_on_long_texts_are_staged_in_pieces():
    labels, text = list(map(str, range(40))), " ".join(map(str, range(9000)))
    counts = count_lists([(labels, text, 0), ([], text, 0), (labels[:30], text, 0)])
    assert set(counts.document_frequency) == {3}
    assert np.array_equal(counts.documents, np.tile(counts.class_documents, 9000))


def test_counting_within_a_limit_of_memory_gives_parts_that_add_up():
    rows = [("xy"[number % 2], f"a w{number}") for number in range(4)]
    groups = ([Batch(Strings.of([text]), Coded.of([label]))] for label, text in rows)
    parts = list(partial_counts(PLAN, groups, memory=1))
    assert len(parts) >= len(rows)
    assert add_up(parts).to_bytes() == count(rows).to_bytes()


@given(records, st.integers(1, 40))
def test_the_budget_takes_the_lowest_threshold_that_fits(rows, budget):
    cells, frequency = slow_cells(rows), Tally(word for _, text in rows for word in set(text.split()))
    threshold = next(t for t in range(1, 99) if sum(frequency[word] >= t for word, _ in cells) <= budget)
    kept = count(rows).within(budget)
    assert kept.budget_threshold == threshold
    assert cells_of(kept) == {cell: value for cell, value in cells.items() if frequency[cell[0]] >= threshold}
