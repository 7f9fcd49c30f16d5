"""The sample as sparse vectors, each with what has to leave the counts for it to be a text they never saw."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.counts import UNIT, Counts, sparse
from bayesmill.features import Extractor, Norm, Vocabulary, projected
from bayesmill.kernel import Array, inline, kernel, mix
from bayesmill.methods.auto.groups import find_groups, signatures
from bayesmill.methods.fitting import Fitting
from bayesmill.threads import in_order

SNIPPET_EVERY = 8  # one document in this many also gives a snippet
SNIPPET_BYTES = 32  # or 2, 4 or 8 times as many, and at most half of the text
FLOOR = 64.0  # under the norm's root, some seven words' worth: a text of one word is not stretched to unit length
_PART_BYTES = 1 << 19
_SPACE = 32


class Documents(NamedTuple):
    """Document d has the items from `starts[d]` up to `starts[d + 1]`, one for each feature that the counts have.

    Near-copies form a group, which leaves the counts together. A snippet is in the group of the text it was cut from.
    """

    starts: Array  # int64
    labels: Array  # int64
    copies: Array  # int64: how often it was counted; 0 for a snippet
    counted: Array  # float64: times its values, the mass that its copies added
    scales: Array  # float64: times its values, what a model would score
    groups: Array  # int64: the group's first document
    next_member: Array  # int64: a ring through the group

    rows: Array  # uint32
    values: Array  # float32
    is_phrase: Array  # bool
    frequency: Array  # float32: documents outside the group that have the feature; 0 when it would be unknown
    owners: Array  # int32: the item's document
    next_item: Array  # int32: a ring through the group's items of this feature


@dataclass(frozen=True)
class HeldOut:
    documents: Documents
    weights: Array  # each document's say in a fit, 1 on average; 0 for a group's further members
    class_weights: Array  # summed over whole texts; a class with none counts as the lightest
    redundancy: int  # how many times the usual text was counted

    @property
    def is_snippet(self) -> Array:
        snippets: Array = self.documents.copies == 0
        return snippets


class _Vectors(NamedTuple):
    sizes: Array
    lengths: Array  # Euclidean, over all features, known or not
    minima: Array
    rows: Array
    values: Array
    is_phrase: Array
    frequency: Array


def hold_out(counts: Counts, fitting: Fitting) -> HeldOut:
    """The sample must not be empty."""
    items, size = counts.sample.items, len(counts.sample)
    parents = np.arange(SNIPPET_EVERY - 1, size, SNIPPET_EVERY)
    sources = np.concatenate([np.arange(size), parents])
    is_whole = np.arange(len(sources)) < size
    copies, labels = items["copies"][sources] * is_whole, counts.sample.classes(counts.labels)[sources]
    vectors = _read(_with_snippets(counts.sample.texts, parents), copies, items["hash"][sources], counts, fitting)

    groups = find_groups(vectors.minima[:size])[sources]
    item_count = len(vectors.rows)
    documents = Documents(
        starts=np.concatenate([[0], np.cumsum(vectors.sizes)]),
        labels=labels,
        copies=copies,
        counted=items["weight"][sources] * is_whole / UNIT / np.maximum(vectors.lengths, 1),
        scales=np.empty(len(sources)),
        groups=groups,
        next_member=_rings(groups),
        rows=vectors.rows,
        values=vectors.values,
        is_phrase=vectors.is_phrase,
        frequency=vectors.frequency,
        owners=np.repeat(np.arange(len(sources), dtype=np.int32), vectors.sizes),
        next_item=np.arange(item_count, dtype=np.int32),
    )
    squares, least = np.empty(len(sources)), max(fitting.options.min_count, counts.budget_threshold)
    _leave_out(documents, least, np.full(len(counts.keys), -1, np.int32), np.empty(len(counts.keys), np.int64), squares)

    weights, group_copies = _weights(items, groups[:size] * len(counts.labels) + labels[:size], groups[:size])
    documents.scales[:] = 1 / np.sqrt(squares + FLOOR)
    class_weights = np.bincount(labels[:size], weights, len(counts.labels))
    class_weights = np.maximum(class_weights, class_weights[class_weights > 0].min(initial=size))
    return HeldOut(documents, weights[sources], class_weights, int(median(group_copies)))


def median(values: Array) -> float:
    """The lower one; 1 for no values."""
    return float(np.sort(values)[(len(values) - 1) // 2]) if len(values) else 1.0


def _weights(items: Array, pairs: Array, groups: Array) -> tuple[Array, Array]:
    """Each (group, label) pair's share of its group, given to its first document; and each group's copies."""
    _, firsts, places = np.unique(pairs, return_index=True, return_inverse=True)
    group_copies, weights = np.bincount(groups, items["copies"]), np.zeros(len(items))
    weights[firsts] = np.bincount(places, items["weight"]) / UNIT / group_copies[groups[firsts]]
    return weights * (np.count_nonzero(weights) / (weights.sum() or 1)), group_copies[group_copies > 0]


def _rings(groups: Array) -> Array:
    order, following = np.argsort(groups, kind="stable"), np.empty_like(groups)
    successors = np.roll(order, -1)
    following[order] = np.where(groups[successors] == groups[order], successors, groups[order])
    return following


def _with_snippets(texts: Strings, parents: Array) -> Strings:
    """Snippets keep a fit from leaning on length or on boilerplate, which later texts may not have."""
    starts, ends = texts.starts[parents], texts.ends[parents]
    dice = (mix(parents.astype(np.uint64)) >> np.uint64(1)).astype(np.int64)
    sizes = np.minimum(SNIPPET_BYTES << dice % 4, (ends - starts) // 2)
    cut_starts = starts + dice // 4 % (ends - starts - sizes + 1)
    cut_ends = cut_starts + sizes
    _widen_to_tokens(texts.data, starts, ends, cut_starts, cut_ends)
    return Strings(texts.data, np.concatenate([texts.starts, cut_starts]), np.concatenate([texts.ends, cut_ends]))


def _read(texts: Strings, copies: Array, hashes: Array, counts: Counts, fitting: Fitting) -> _Vectors:
    vocabulary, document_frequency = Vocabulary.of(counts.keys), counts.document_frequency
    analyzer, weighting = fitting.plan.analyzer.unfiltered, fitting.plan.weighting._replace(unit_length=False)
    corpus_size, phrases = int(counts.class_documents.sum()), counts.is_phrase

    def read_part(part: Array) -> list[_Vectors]:
        found = []
        for run in Extractor.of(analyzer, weighting).runs(texts.take(part)):
            bag_starts, known, own = run.bags.starts[: len(run) + 1], projected(run, vocabulary, Norm()), part[run.rows]
            lengths = np.sqrt(sparse.row_sums(bag_starts, np.square(run.bags.values[: bag_starts[-1]])))
            rows, values = known.rows[: known.starts[-1]], known.values[: known.starts[-1]]
            frequency = document_frequency.take(rows).astype(np.float32)
            minima = signatures(run, known, frequency, copies[own], hashes[own], corpus_size)
            is_phrase = phrases.take(rows)
            sizes = np.diff(known.starts)
            found.append(_Vectors(sizes, lengths, minima, rows, values.astype(np.float32), is_phrase, frequency))
            del run  # the next run then takes its memory
        return found

    part_of = np.cumsum(texts.ends - texts.starts) // _PART_BYTES
    parts = np.split(np.arange(len(texts)), np.flatnonzero(np.diff(part_of)) + 1)
    results = in_order((functools.partial(read_part, part) for part in parts), fitting.jobs)
    return _Vectors(*map(np.concatenate, zip(*(vectors for found in results for vectors in found), strict=True)))


@kernel
def _widen_to_tokens(data: Array, starts: Array, ends: Array, cut_starts: Array, cut_ends: Array) -> None:
    for text in range(len(starts)):
        while cut_starts[text] > starts[text] and data[cut_starts[text] - 1] != _SPACE:
            cut_starts[text] -= 1
        while cut_ends[text] < ends[text] and data[cut_ends[text]] != _SPACE:
            cut_ends[text] += 1


@kernel
def _leave_out(documents: Documents, least: int, first_item: Array, leaving: Array, squares: Array) -> None:
    """Link each group's items by feature, take its copies from their frequencies, and sum the known squares."""
    for leader in range(len(squares)):
        if documents.groups[leader] != leader:
            continue
        is_alone = documents.next_member[leader] == leader
        if not is_alone:
            _link_items(documents, leader, first_item, leaving)
        member = leader
        while True:
            square = 0.0
            for item in range(documents.starts[member], documents.starts[member + 1]):
                left = documents.frequency[item] - (
                    documents.copies[member] if is_alone else leaving[documents.rows[item]]
                )
                documents.frequency[item] = left if left >= least else 0
                square += documents.values[item] ** 2 * (left >= least)
            squares[member], member = square, documents.next_member[member]
            if member == leader:
                break


@inline
def _link_items(documents: Documents, leader: int, first_item: Array, leaving: Array) -> None:
    member = leader
    while True:
        for item in range(documents.starts[member], documents.starts[member + 1]):
            row = documents.rows[item]
            first = first_item[row]
            if first < 0 or documents.groups[documents.owners[first]] != leader:
                first_item[row], leaving[row] = item, 0
            else:
                documents.next_item[item], documents.next_item[first] = documents.next_item[first], item
            leaving[row] += documents.copies[member]
        member = documents.next_member[member]
        if member == leader:
            break
