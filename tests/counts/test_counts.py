"""Counts against dictionaries."""

import math
import random
from collections import Counter as Tally

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayesmill import BayesmillError
from bayesmill.corpus.records.batch import Batch, Coded, Strings
from bayesmill.counts import UNIT, Counter, CountPlan, Counts, add_up, memory
from bayesmill.features import Weighting
from bayesmill.features.weighting import LOGARITHM
from bayesmill.text import Analyzer

words = st.sampled_from(["a", "b", "c", "中", "a_rather_long_word_of_many_bytes", *map(str, range(20))])
records = st.lists(st.tuples(st.sampled_from("wxyz"), st.lists(words, max_size=12).map(" ".join)), max_size=25)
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
def test_regrouping_equals_counting_the_relabelled_rows(rows):
    new = {"w": "2", "x": None, "y": "1", "z": "2"}
    counts = count(rows)
    regrouped = counts.regroup([new[label] for label in counts.labels])
    expected = count([(new[label], text) for label, text in rows if new[label]])
    for name, array in expected.to_arrays().items():
        assert name == "sketch" or np.array_equal(regrouped.to_arrays()[name], array), name


@given(records, st.integers(1, 40))
def test_the_budget_takes_the_lowest_threshold_that_fits(rows, budget):
    cells, frequency = slow_cells(rows), Tally(word for _, text in rows for word in set(text.split()))
    threshold = next(t for t in range(1, 99) if sum(frequency[word] >= t for word, _ in cells) <= budget)
    kept = count(rows).within(budget)
    assert kept.budget_threshold == threshold
    assert cells_of(kept) == {cell: value for cell, value in cells.items() if frequency[cell[0]] >= threshold}


def test_features_that_outgrow_memory_end_in_a_message(monkeypatch):
    monkeypatch.setattr(memory, "_WORTH_CHECKING", 1 << 16)
    monkeypatch.setattr(memory, "available_memory", lambda: 1 << 16)
    with pytest.raises(BayesmillError, match="--engine hadoop"):
        count([("x", " ".join(map(str, range(50_000))))])
