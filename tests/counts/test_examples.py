import random
from collections import Counter as Tally

import numpy as np
import pytest

from bayesmill.corpus.records.batch import Batch, Coded, Strings
from bayesmill.counts import UNIT, CountPlan, Counts, add_up, count_batches, examples
from bayesmill.text import Analyzer, content_hashes

WORDS = ["".join(random.Random(word).choices("abcdefghijklmnop", k=5)) for word in range(300)]
BUDGET = 30_000


@pytest.fixture(autouse=True)
def small_budget(monkeypatch):
    monkeypatch.setattr(examples, "BUDGET", BUDGET)


def records(seed, size=1500, lists=False):
    dice = random.Random(seed)
    texts = [" ".join(dice.choices(WORDS, k=dice.randint(0, 40))) for _ in range(size * 2 // 3)]
    return [
        (dice.choice(texts), dice.sample("abcd", dice.randrange(4)) if lists else dice.choice("aaabc"))
        for _ in range(size)
    ]


def count(rows, step=50, jobs=1, folds=1, analyzer=None):
    """Row n is in fold n modulo `folds`."""

    def batch(first):
        texts, labels = zip(*rows[first : first + step], strict=True)
        coded = Coded.of(labels) if isinstance(labels[0], str) else Coded.of_lists(labels)
        return [Batch(Strings.of(texts), coded, folds=np.arange(first, first + len(texts)) % folds)]

    plan = CountPlan(analyzer or Analyzer(), samples=True, folds=folds)
    return count_batches(plan, map(batch, range(0, len(rows), step)), jobs)


def listed(sample):
    columns = (sample.items[name].tolist() for name in ("hash", "copies", "weight"))
    rows = zip(*columns, sample.labels().lists(), sample.texts.tolist(), strict=True)
    return [(hashed, tuple(labels), text, copies, weight) for hashed, copies, weight, labels, text in rows]


def expected(rows, last=1 << 64):
    pairs = Tally((text, tuple(sorted(labels))) for text, labels in rows)
    hashes = content_hashes(Strings.of(text for text, _ in pairs)).tolist()
    items = (
        (hashed, labels, text, n, n * UNIT) for hashed, ((text, labels), n) in zip(hashes, pairs.items(), strict=True)
    )
    return sorted(item for item in items if item[0] <= last)


@pytest.mark.parametrize("lists", [False, True])
def test_within_the_budget_it_holds_every_document(lists):
    rows = records(0, 150, lists)
    counts = count(rows)
    assert listed(counts.examples.sample()) == expected(rows)
    assert sorted(listed(counts.sample)) == expected(rows)


@pytest.mark.parametrize("seed", range(3))
def test_past_the_budget_it_holds_the_lowest_hashes_that_fit(seed):
    rows = records(seed)
    kept = listed(count(rows).examples.sample())
    assert kept == expected(rows, kept[-1][0])
    assert 0.9 * BUDGET < sum(max(len(text), examples.LEAST_COST) * copies for *_, text, copies, _ in kept) <= BUDGET


def test_levels_and_their_limits_agree():
    limits, levels = examples._LIMITS, np.arange(examples.LEVELS)
    assert np.array_equal(examples._levels(limits), levels)
    assert np.array_equal(examples._levels(limits[1:] + np.uint64(1)), levels[:-1])


@pytest.mark.parametrize("lists", [False, True])
def test_order_batches_threads_and_merging_change_nothing(lists):
    rows = records(1, lists=lists)
    whole = count(rows, len(rows)).to_bytes()
    assert count(rows[::-1], 7, jobs=3).to_bytes() == whole
    rows.sort(key=lambda row: row[1])
    parts = [Counts.from_bytes(count(rows[first : first + 400]).to_bytes()) for first in range(0, len(rows), 400)]
    assert add_up([add_up(parts[:2]), add_up(parts[:1:-1])]).to_bytes() == whole
    assert add_up(count(rows).partition(3)).to_bytes() == whole


def test_what_is_held_stays_near_the_budget():
    held = count(records(2, 6000), 20).examples._parts
    assert sum(len(part.texts.data) for part in held) < 1.6 * BUDGET


def test_folds_share_one_budget():
    rows = records(0)
    counts, last = count(rows, folds=3), listed(count(rows).examples.sample())[-1][0]
    rest = [row for number, row in enumerate(rows) if number % 3]
    assert listed(counts.without_fold(0).examples.sample()) == expected(rest, last)


def test_relabelling_joins_copies():
    rows = records(0)
    renamed = [(text, "c" if label == "a" else label) for text, label in rows]
    assert count(rows).relabelled({"a": "c"}).to_bytes() == count(renamed).to_bytes()


def test_a_long_text_is_cut_after_a_token_and_keeps_its_whole_hash():
    texts = ["word " * 1000, "word " * 1001, "字" * 1000, "x" * 3000, "abcdefgh " * 226 + "y" * 14 + " z"]
    kept = count([(text, "a") for text in texts]).examples.sample()
    tokens = next(Analyzer().token_texts(Strings.of(texts)))
    cut = [" ".join(["word"] * 409)] * 2 + [" ".join("字" * 512), "", texts[-1][:2048]]
    assert dict(zip(kept.items["hash"].tolist(), kept.texts.tolist(), strict=True)) == dict(
        zip(content_hashes(tokens).tolist(), cut, strict=True)
    )


@pytest.mark.parametrize("longest", [3, 18, 19, 20, 25, 26, 35, 36])
def test_a_text_with_extra_words_is_cut_after_a_token(longest):
    text = "北 京 大 学 生".encode() + b"\xff" + "北京 大学生".encode()
    strings = Strings.of_bytes([text])
    examples._shorten(strings.data, strings.starts, strings.ends, longest)
    assert strings.ends[0] == max(end for end in (3, 7, 11, 15, 19, 26, 36) if end <= longest)
