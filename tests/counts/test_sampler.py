import random
from collections import Counter as Tally

import numpy as np
import pytest

from bayesmill.corpus.records.batch import Batch, Coded, Strings
from bayesmill.counts import UNIT, Counter, CountPlan, Counts, add_up, sampler

WORDS = ["".join(random.Random(word).choices("abcdefghijklmnop", k=5)) for word in range(300)]


@pytest.fixture(autouse=True)
def small_budget(monkeypatch):
    monkeypatch.setattr(sampler, "BUDGET", 20_000)


def records(seed, size=600):
    dice = random.Random(seed)
    texts = [" ".join(dice.choices(WORDS, k=dice.randint(1, 60))) for _ in range(size * 2 // 3)]
    return [(dice.choice(texts), dice.choices("abcd", [70, 24, 5, 1])[0]) for _ in range(size)]


def count(rows, step=50, folds=1):
    """A row's label may be a list. Row n is in fold n modulo `folds`."""
    counter = Counter(CountPlan(samples=True, folds=folds))
    for first in range(0, len(rows), step):
        texts, labels = zip(*rows[first : first + step], strict=True)
        coded = Coded.of(labels) if isinstance(labels[0], str) else Coded.of_lists(labels)
        counter.add(Batch(Strings.of(texts), coded, folds=np.arange(first, first + len(texts)) % folds))
    return counter.finish()


def listed(counts):
    priorities, hashes, copies, weights = (
        counts.sample.items[n].tolist() for n in ("priority", "hash", "copies", "weight")
    )
    labels = map("".join, counts.sample.labels().lists())
    return list(zip(priorities, hashes, labels, copies, weights, counts.sample.texts.tolist(), strict=True))


@pytest.mark.parametrize("seed", range(3))
def test_it_keeps_what_fits_the_budget_or_the_class_quota(seed, monkeypatch):
    rows, budget = records(seed), sampler.BUDGET
    kept = listed(count(rows))
    monkeypatch.setattr(sampler, "BUDGET", 1 << 40)
    everything = listed(count(rows))
    assert {(text, label): (copies, weight) for _, _, label, copies, weight, text in everything} == {
        row: (copies, copies * UNIT) for row, copies in Tally(rows).items()
    }
    expected, spent, quota = [], Tally(), budget // (2 * len({label for _, label in rows}))
    for item in sorted(everything):
        if spent.total() < budget or spent[item[2]] < quota:
            expected.append(item)
        spent[item[2]] += len(item[-1]) + sampler.DOCUMENT_COST
    assert kept == expected
    assert len(kept) < len(everything) / 4


@pytest.mark.parametrize("seed", range(3))
def test_order_batches_and_merging_change_nothing(seed):
    rows = records(seed)
    whole = listed(count(rows, len(rows)))
    assert listed(count(rows[::-1], 7)) == whole
    rows.sort(key=lambda row: row[1])  # so that the later parts bring new labels
    parts = [Counts.from_bytes(count(rows[first : first + 130]).to_bytes()) for first in range(0, len(rows), 130)]
    assert listed(add_up([add_up(parts[:2]), add_up(parts[:1:-1])])) == whole


def test_with_very_many_labels_it_keeps_only_what_fits_the_budget(monkeypatch):
    monkeypatch.setattr(sampler, "MOST_QUOTAS", 150)
    rows = [(text, str(number // 3)) for number, (text, _) in enumerate(records(0))]
    kept = listed(count(rows))
    costs = [len(item[-1]) + sampler.DOCUMENT_COST for item in kept]
    assert sum(costs[:-1]) < sampler.BUDGET <= sum(costs)
    assert listed(add_up(count(rows[first : first + 130]) for first in range(0, len(rows), 130))) == kept


def test_a_text_is_sampled_with_all_its_labels_in_any_order():
    dice = random.Random(0)
    rows = [(text, dice.sample("abcd", dice.randrange(4))) for text, _ in records(0)]
    whole = listed(count(rows, len(rows)))
    assert {(text, labels) for _, _, labels, _, _, text in whole} < {(text, "".join(sorted(own))) for text, own in rows}
    assert {len(item[2]) for item in whole} == {0, 1, 2, 3}
    assert listed(count(rows[::-1], 7)) == whole
    assert listed(add_up(Counts.from_bytes(count(rows[part::4]).to_bytes()) for part in range(4))) == whole


def test_leaving_a_fold_out_equals_never_counting_it():
    rows = records(0)
    rest = count(rows, folds=3).without_fold(0)
    assert listed(rest) == listed(count([row for number, row in enumerate(rows) if number % 3]))


@pytest.mark.parametrize("shape", ["{text} {id}", "id{id} {text}", "{text} abc{id}def", "{text} ref{id}-{id}"])
def test_copies_that_differ_in_an_id_are_sampled_together(shape):
    texts = sorted({text for text, _ in records(1)})
    counts = count(
        [(shape.format(text=text, id=3 * n + copy), "a") for copy in range(3) for n, text in enumerate(texts)]
    )
    sizes = np.unique(counts.sample.items["priority"], return_counts=True)[1]
    assert len(sizes) > 5
    assert not (sizes[:-1] % 3).any()  # the budget may end inside the last group


def test_a_text_with_no_tokens_is_always_sampled():
    rows = [*records(0), *[(" ", "a")] * 5, ("", "b")]
    assert [(item[0], *item[2:4], item[-1]) for item in listed(count(rows))[:2]] == [(0, "a", 5, ""), (0, "b", 1, "")]
