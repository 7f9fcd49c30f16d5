"""What tasks do, without a cluster: the local engine is the oracle."""

import io
import itertools
import pickle
from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayesmill.corpus import Corpus, ReadOptions, TsvWriter, open_corpus
from bayesmill.corpus.records.batch import Batch, Coded, Strings
from bayesmill.counts import Counts, examples
from bayesmill.counts.driver import partial_counts
from bayesmill.engines.base import TOTAL, Columns
from bayesmill.engines.cluster.counting import BUCKETS_A_REDUCER, Counting, reduce_counts
from bayesmill.engines.cluster.inputs import grouped
from bayesmill.engines.cluster.work import Gathering, Summarising, Task, Writing, unpacked
from bayesmill.engines.hadoop.records import read_records, route, write_records
from bayesmill.engines.local import LocalEngine
from bayesmill.model.training import Recipe
from bayesmill.training_options import TrainOptions

PLENTY = 1 << 30


class Parts:
    """Results in memory, which note how much of them is read."""

    def __init__(self, parts):
        self.parts, self.bytes_read = parts, 0

    def read(self, view, parts=None):
        for part in range(len(self.parts)) if parts is None else parts:
            yield from view(self._records(part))

    def _records(self, part):
        for record in self.parts[part]:
            self.bytes_read += len(record[1])
            yield record


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    random, folder = np.random.default_rng(0), tmp_path_factory.mktemp("corpus")
    for number in range(4):
        lines = (f"class {row % 5}\t" + " ".join(f"w{word}" for word in random.zipf(1.3, 30)) for row in range(400))
        (folder / f"{number}.tsv").write_text("\n".join(lines))
    files = [open_corpus([str(path)], ReadOptions(), labelled=True) for path in sorted(folder.iterdir())]
    return Corpus.of(shard for file in files for shard in file.shards)  # a batch for each file


def counted(corpus, work, tasks=((1, 0.25), (3, 0.75))):
    """The mappers' records, or what the reducers make of them. Each task has some batches, and a share."""
    batches = iter(corpus.batches())
    mapped = [list(work.map(itertools.islice(batches, size), Task(0, share))) for size, share in tasks]
    if not work.reducers:
        return Parts(mapped)
    records = sorted(itertools.chain(*mapped))
    shares = [[record for record in records if record[0] % work.reducers == part] for part in range(work.reducers)]
    return Parts([list(reduce_counts(share)) for share in shares])


@pytest.mark.parametrize("max_cells", [None, 5000, 1])
@pytest.mark.parametrize(("reducers", "memory"), [(0, 0), (1, PLENTY), (3, 0)])
def test_counts_are_the_local_ones(corpus, reducers, memory, max_cells):
    plan = replace(Recipe.of(TrainOptions()).plan, max_cells=max_cells)
    work = Counting(plan, reducers, memory)
    counts, local = work.collect(counted(corpus, work)), LocalEngine().count(corpus, plan)
    assert counts.to_bytes() == local.to_bytes()
    assert counts.budget_threshold == local.budget_threshold
    assert (counts.budget_threshold > 1) == bool(max_cells)


@pytest.mark.parametrize(("reducers", "memory"), [(0, PLENTY), (1, 0), (3, PLENTY)])
@pytest.mark.parametrize("budget", [40_000, 1 << 30])
@pytest.mark.parametrize(("shares", "jobs"), [([0.25] * 4, 1), ([0.2, 0.3, 0.2, 0.3], 1), ([0, 0.2, 0.3, 0.5], 2)])
def test_a_second_job_mends_what_a_task_dropped(corpus, monkeypatch, reducers, memory, budget, shares, jobs):
    monkeypatch.setattr(examples, "BUDGET", budget)
    plan, submitted = Recipe.of(TrainOptions()).plan, []

    def submit(work):
        submitted.append(work)
        return nullcontext(counted(corpus, work, [(1, share) for share in shares]))

    assert Counting(plan, reducers, memory).run(submit).to_bytes() == LocalEngine().count(corpus, plan).to_bytes()
    assert len(submitted) == jobs


@pytest.mark.parametrize("shares", [[0.25] * 4, [0.01, 0.3, 0.3, 0.39]])
def test_a_job_moves_the_examples_budget_about_once(corpus, monkeypatch, shares):
    monkeypatch.setattr(examples, "BUDGET", 40_000)
    moved = []

    def submit(work):
        results = counted(corpus, work, [(1, share) for share in shares])
        samples = [Counts.from_bytes(unpacked(value)).examples.sample() for _, value in results.read(iter)]
        moved.append(sum(len(text) for sample in samples for text in sample.texts.tolist()))
        return nullcontext(results)

    Counting(Recipe.of(TrainOptions()).plan, 0, PLENTY).run(submit)
    assert 30_000 < min(moved) <= max(moved) < 70_000


def test_a_mapper_whose_examples_fill_its_memory_flushes_them():
    batch = Batch(Strings.of(f"word {'a' * 999} {row}" for row in range(500)), Coded.of(["x"] * 500))
    parts = list(partial_counts(Recipe.of(TrainOptions()).plan, [[batch]] * 40, memory=20 << 20))
    copies = [part.examples.sample().items["copies"].sum() for part in parts]
    assert sum(copies) == 20_000
    assert max(copies) * 1000 < 7 << 20
    assert [len(part.sample) for part in parts] == [0] * (len(parts) - 1) + [500]


def test_a_mapper_flushes_only_when_its_memory_is_full(corpus):
    plan = Recipe.of(TrainOptions()).plan
    assert len(list(Counting(plan, 1, PLENTY).map(corpus.batches(), Task(0)))) == BUCKETS_A_REDUCER
    assert len(list(Counting(plan, 1, 0).map(corpus.batches(), Task(0)))) > 3 * BUCKETS_A_REDUCER


def test_the_submitter_reads_only_the_frequent_features(corpus):
    work = Counting(Recipe.of(TrainOptions(method="multinomial", ngrams=3, max_cells=2000)).plan, 1, PLENTY)
    results = counted(corpus, work)
    work.collect(results)
    (records,) = results.parts
    assert results.bytes_read < sum(len(value) for _, value in records) / 4

    bands = records[2:]
    assert [key for key, _ in bands] == sorted((key for key, _ in bands), reverse=True)
    for highest, value in bands:
        frequencies = Counts.from_bytes(unpacked(value)).document_frequency
        assert highest // 2 < frequencies.min() <= frequencies.max() <= highest


def lengths(batch):
    return {"length": batch.texts.ends - batch.texts.starts}


def with_totals(batch):
    return Columns(lengths(batch), {"records": len(batch)})


def test_gathered_columns_come_back_in_order_without_their_texts(corpus):
    batches, work = list(corpus.batches()), pickle.loads(pickle.dumps(Gathering(lengths, tables=False)))
    parts = [list(work.map(batches[2:], Task(2))), [], list(work.map(batches[:2], Task(0)))]
    gathered = list(work.collect(Parts(parts)))
    assert [columns["length"].tolist() for _, columns in gathered] == [lengths(b)["length"].tolist() for b in batches]
    assert all(len(batch) == 400 and not len(batch.texts.data) for batch, _ in gathered)


@pytest.mark.parametrize("work", [Gathering(with_totals, tables=False), Writing(with_totals, ids=True)])
def test_a_tasks_totals_reach_the_clusters_counters(corpus, work, tmp_path):
    counters = Counter()
    list(work.map(corpus.batches(), Task.of(0, 1, 1, counters)))
    records = sum(map(len, corpus.batches()))
    assert counters == {f"{TOTAL}records": records}
    assert LocalEngine(2).map(corpus, with_totals, str(tmp_path / "out")) == {"records": records}


def keep_long(batch):
    kept = np.flatnonzero(lengths(batch)["length"] > 200)
    return Columns({"length": lengths(batch)["length"][kept]}, {}, kept)


@pytest.mark.parametrize("header", ["", "key\ttext\n"])
def test_a_filters_rows_are_the_local_ones_gathered_or_in_a_part(tmp_path, header):
    for name, sizes in ("a", [1, 2]), ("b", [300, 3, 400]), ("c", [4]), ("d", [5, 500]):
        (tmp_path / f"{name}.tsv").write_text(header + "".join(f"{n}\t{'x' * n}\n" for n in sizes))
    files = [open_corpus([str(path)], ReadOptions(), labelled=False) for path in sorted(tmp_path.iterdir())]
    corpus = Corpus.of(shard for file in files for shard in file.shards)
    LocalEngine(2).map(corpus, keep_long, str(local := tmp_path / "local"))
    assert [line.count("x" * 100) for line in local.read_text().splitlines()[bool(header) :]] == [3, 4, 5]

    lines = [lines for _, lines in Writing(keep_long, ids=True).map(corpus.batches(), Task())]
    assert all(lines)  # Spark would write a blank line for an empty record
    assert b"".join(lines) == local.read_bytes()
    work, writer = Gathering(keep_long, tables=False), TsvWriter(io.BytesIO())
    for batch, columns in work.collect(Parts([list(work.map(corpus.batches(), Task()))])):
        writer.write(batch, columns)
    assert writer.file.getvalue() == local.read_bytes()


@given(st.lists(st.tuples(st.integers(0, 2**63 - 1), st.binary())))
def test_records_survive_streaming(records):
    pipe = io.BytesIO()
    write_records(records, pipe)
    assert list(read_records(io.BytesIO(pipe.getvalue()))) == records


@given(st.integers(0, 160_000))
def test_consecutive_keys_have_consecutive_java_hashes(key):
    def java_hash(data):
        return sum(byte * 31**power for power, byte in enumerate(reversed([1, *data])))

    assert java_hash(route(key + 1)) == java_hash(route(key)) + 1
    assert route(key) < route(key + 1)


@dataclass(frozen=True)
class Sized:
    size: int


@given(st.lists(st.integers(0, 50)), st.integers(1, 200))
def test_groups_keep_the_order_and_stay_near_their_size(sizes, size):
    groups = grouped([Sized(value) for value in sizes], size)
    assert [shard.size for group in groups for shard in group] == sizes
    assert len(groups) <= sum(sizes) // size + 1
    assert all(sum(shard.size for shard in group) <= size + 51 for group in groups)


def test_an_ordered_summary_is_added_up_in_the_order_of_the_tasks(corpus):
    work = Summarising(lambda batch: [batch.texts[0]], ordered=True)
    parts = [list(work.map([batch], Task(number))) for number, batch in enumerate(corpus.batches())]
    assert work.collect(Parts([[], *reversed(parts)])) == LocalEngine().summarise(corpus, work.task, ordered=True)
