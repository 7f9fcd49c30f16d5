"""The sample as sparse vectors, each with what has to leave the counts for it to be a text they never saw."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayesmill.corpus.records.batch import Strings
from bayesmill.corpus.records.strings import concatenate
from bayesmill.counts import UNIT, Counts, sparse
from bayesmill.counts.sampler import has_quotas
from bayesmill.features import Bags, Extractor, Run, Vocabulary, projected
from bayesmill.features.weighting import plain_squares
from bayesmill.kernel import (
    Array,
    BoolArray,
    Float32Array,
    Float64Array,
    Int32Array,
    Int64Array,
    UInt32Array,
    UInt64Array,
    inline,
    kernel,
)
from bayesmill.methods.auto.giveaways import Finding, Signatures, uneven_lengths
from bayesmill.methods.auto.groups import HASHES, find_groups, min_hashes
from bayesmill.methods.auto.snippets import median, snippets, usual_snippets
from bayesmill.methods.fitting import Fitting
from bayesmill.text import Tokens
from bayesmill.text.analyzer import LONGEST_NGRAM
from bayesmill.text.stretches import Stretch

FLOOR = 64.0  # under the norm's root, some seven words' worth: a text of one word is not stretched to unit length


class Documents(NamedTuple):
    """Document d has the items from `starts[d]` up to `starts[d + 1]`, one for each feature that the counts have.

    Near-copies form a group, which leaves the counts together. What was cut from a text is in its group.
    """

    starts: Int64Array
    labels: Int64Array
    copies: Int64Array  # how often it was counted; 0 if it was cut from another text
    counted: Float64Array  # times its values, the mass that its copies added
    scales: Float64Array  # times its values, what a model would score
    groups: Int64Array  # the group's first document
    next_member: Int64Array  # a ring through the group

    rows: UInt32Array
    values: Float32Array
    is_phrase: BoolArray
    frequency: Float32Array  # documents outside the group that have the feature; 0 when it would be unknown
    next_item: Int32Array  # a ring through the group's items of this feature


@dataclass(frozen=True)
class TuningSet:
    """The sampled texts; then snippets of some, and those that have a give-away without it."""

    documents: Documents
    texts: Strings
    is_snippet: BoolArray
    weights: Float64Array  # each document's say in a fit, 1 on average; 0 for a group's further members
    sample_weights: Float64Array  # as the user gave them
    pair_copies: Float64Array  # how often its group was counted with its label
    leaves_some: BoolArray  # whether its class has a text outside its group
    class_weights: Float64Array  # summed over whole texts; a class with none counts as the lightest
    class_mass: Float64Array  # that of the counts, less what signatures added
    is_overlong: BoolArray  # for each class
    redundancy: int  # how many times the usual text was counted
    giveaways: list[Finding]


class _Vectors(NamedTuple):
    sizes: Int64Array
    lengths: Float64Array  # Euclidean, over all features, known or not
    plain_squares: Float64Array
    minima: UInt32Array
    rows: UInt32Array
    values: Float32Array
    is_phrase: BoolArray
    frequency: Float32Array


def tuning_set(counts: Counts, fitting: Fitting, unknown: float = 0.0) -> TuningSet:
    """`unknown` is that of the norm that the model will have."""
    items, size, whole, classes = counts.sample.items, len(counts.sample), counts.sample.texts, len(counts.labels)
    signatures = Signatures.of(counts)
    signed, unsigned, named = signatures.cut_out(counts, fitting)
    long, sizes, is_overlong, uneven = uneven_lengths(counts)
    parents, usual_sizes = usual_snippets(whole)
    parts = snippets(whole, np.append(long, parents), np.append(sizes, usual_sizes))
    texts = Strings(whole.data, np.append(whole.starts, parts.starts), np.append(whole.ends, parts.ends))
    texts = concatenate([texts, unsigned]) if len(signed) else texts
    sources = np.concatenate([np.arange(size), long, parents, signed])
    is_whole = np.arange(len(sources)) < size
    copies, labels = items["copies"][sources] * is_whole, counts.sample.classes(counts.labels)[sources]
    vectors = _read(texts, copies, items["hash"][sources], counts, fitting)

    groups = find_groups(vectors.minima[:size])[sources]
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
        next_item=np.arange(len(vectors.rows), dtype=np.int32),
    )
    squares, least = np.empty(len(sources)), max(fitting.options.min_count, counts.budget_threshold)
    _leave_out(
        documents, least, np.full((2, len(counts.keys)), -1, np.int32), np.empty(len(counts.keys), np.int64), squares
    )
    documents.scales[:] = 1 / np.sqrt(squares + unknown * np.maximum(vectors.plain_squares - squares, 0) + FLOOR)

    weights, pair_copies, group_copies = _weights(items, groups[:size] * classes + labels[:size], groups[:size])
    # The sample has more than its share of a rare class.
    sampled = np.bincount(labels[:size], items["weight"], classes)
    weights *= (counts.class_weight / np.maximum(sampled, 1))[labels[:size]] if has_quotas(counts.labels) else 1
    weights *= np.count_nonzero(weights) / (weights.sum() or 1)
    class_weights = np.bincount(labels[:size], weights, classes)
    return TuningSet(
        documents=documents,
        texts=texts,
        is_snippet=np.repeat([False, True, False], [size + len(long), len(parents), len(signed)]),
        weights=weights[sources],
        sample_weights=(items["weight"] / items["copies"] / UNIT)[sources],
        pair_copies=pair_copies[sources],
        leaves_some=pair_copies[sources] < counts.class_documents[labels],
        class_weights=np.maximum(class_weights, class_weights[class_weights > 0].min(initial=size + 1)),
        class_mass=np.maximum(counts.class_mass - signatures.class_mass / UNIT, counts.class_mass / 10),
        is_overlong=is_overlong,
        redundancy=int(median(group_copies)),
        giveaways=[*named, *uneven],
    )


def _weights(items: Array, pairs: Int64Array, groups: Int64Array) -> tuple[Float64Array, Float64Array, Int64Array]:
    """Each (group, label) pair's share of its group, given to its first document; its copies; and each group's."""
    _, firsts, places = np.unique(pairs, return_index=True, return_inverse=True)
    group_copies, weights = np.bincount(groups, items["copies"]).astype(np.int64), np.zeros(len(items))
    weights[firsts] = np.bincount(places, items["weight"]) / UNIT / group_copies[groups[firsts]]
    weights *= np.count_nonzero(weights) / (weights.sum() or 1)
    return weights, np.bincount(places, items["copies"]).astype(float)[places], group_copies[group_copies > 0]


def _rings(groups: Int64Array) -> Int64Array:
    order, following = np.argsort(groups, kind="stable"), np.empty_like(groups)
    successors = np.roll(order, -1)
    following[order] = np.where(groups[successors] == groups[order], successors, groups[order])
    return following


def _read(texts: Strings, copies: Int64Array, hashes: UInt64Array, counts: Counts, fitting: Fitting) -> _Vectors:
    vocabulary, document_frequency, phrases = Vocabulary.of(counts.keys), counts.document_frequency, counts.is_phrase

    def read(run: Run, _texts: Strings, own: slice) -> _Vectors:
        bag_starts, known = run.bags.starts, projected(run, vocabulary)
        lengths = np.sqrt(sparse.row_sums(bag_starts, np.square(run.bags.values[: bag_starts[-1]])))
        rows, values = known.rows[: known.starts[-1]], known.values[: known.starts[-1]].astype(np.float32)
        frequency = document_frequency.take(rows).astype(np.float32)
        minima = min_hashes(run, known, frequency, copies[own], hashes[own], counts.total_documents)
        _sum_plain_squares(run.tokens, run.bags, np.empty(run.tokens.documents[-1], bool), plain := np.empty(len(run)))
        return _Vectors(np.diff(known.starts), lengths, plain, minima, rows, values, phrases.take(rows), frequency)

    # The system only provides the pages that get used, and each run's memory is free for the next once it is copied.
    extractor, ends = sample_extractor(fitting), np.zeros(len(_Vectors._fields), np.int64)
    by_text = np.empty(len(texts), np.int64), *np.empty((2, len(texts))), np.empty((len(texts), HASHES), np.uint32)
    room = extractor.ngrams * Stretch.whole(texts).size
    whole: list[Array] = [*by_text, *(np.empty(room, kind) for kind in ("u4", "f4", "?", "f4"))]
    for part in extractor.map_runs([texts], read, fitting.jobs):
        arrays: tuple[Array, ...] = part
        for field, array in enumerate(arrays):
            whole[field][ends[field] :][: len(array)] = array
            ends[field] += len(array)
    return _Vectors._make(array[:end] for array, end in zip(whole, ends, strict=True))


def sample_extractor(fitting: Fitting) -> Extractor:
    """For sampled texts, which are tokens already. It weighs them as a model will, before the norm."""
    return Extractor.of(fitting.plan.analyzer.unfiltered, fitting.plan.weighting._replace(unit_length=False))


@inline
def owner_of(documents: Documents, item: int, likely: int) -> int:
    if documents.starts[likely] <= item < documents.starts[likely + 1]:
        return likely
    return int(np.searchsorted(documents.starts, item, "right") - 1)


@kernel
def _sum_plain_squares(tokens: Tokens, bags: Bags, is_id: BoolArray, sums: Float64Array) -> None:
    for document in range(len(sums)):
        sums[document] = plain_squares(LONGEST_NGRAM, tokens, bags, document, is_id)


@kernel
def _leave_out(
    documents: Documents, least: int, scratch: Int32Array, leaving: Int64Array, squares: Float64Array
) -> None:
    """Link each group's items by feature, take its copies from their frequencies, and sum the known squares."""
    for leader in range(len(squares)):
        if documents.groups[leader] != leader:
            continue
        is_alone = documents.next_member[leader] == leader
        if not is_alone:
            _link_items(documents, leader, scratch, leaving)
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
def _link_items(documents: Documents, leader: int, scratch: Int32Array, leaving: Int64Array) -> None:
    first_item, leader_of, member = scratch[0], scratch[1], leader
    while True:
        for item in range(documents.starts[member], documents.starts[member + 1]):
            row = documents.rows[item]
            first = first_item[row]
            if leader_of[row] != leader:
                first_item[row], leader_of[row], leaving[row] = item, leader, 0
            else:
                documents.next_item[item], documents.next_item[first] = documents.next_item[first], item
            leaving[row] += documents.copies[member]
        member = documents.next_member[member]
        if member == leader:
            break
