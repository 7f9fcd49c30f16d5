"""Views: ways to read the counts as a score for each class. Each gives a cell a weight, and an absent cell 0.

A view is a kind of evidence times an importance, over either words or phrases. With r a class's rate of a feature
(its mass, as if all classes were of one size), R the sum of the rates, d the feature's documents and C the classes:

    evidence     ln(1 + r / s), for the class itself, and ln(1 + r / (R - r + s √(C - 1))), against the rest,
                 each at two smoothings s; and the share, r / R * d / (d + 1)
    importance   1, the IDF, D ln(1 + d) and D² √d, where D is how far P(class | feature) is from uniform

Scoring held-out documents and making the model's weights go through the same helpers, so they cannot disagree.
"""

import functools
import math
from typing import NamedTuple, Self

import numpy as np

from bayesmill.counts import UNIT, Counts
from bayesmill.kernel import Array, inline, kernel, prefetch
from bayesmill.kernel.lanes import LANES, Lanes, add_to, lane, lanes, load, log, total, zeros
from bayesmill.methods.auto.documents import Documents
from bayesmill.methods.auto.margins import fold_of, prefetch_margins
from bayesmill.threads import in_order

LIGHT, HEAVY = 0.1, 2.0  # the smoothings, in what a feature usually adds to one document
USUAL_TEXTS = 2

# A class's views: for words and then phrases, four log ratios at each importance, then the share at each importance.
SHARES = LANES * LANES
PHRASES = SHARES + LANES
MARGIN = 2 * PHRASES
NEIGHBOURS = MARGIN + 1  # 0 unless there are word vectors
VIEWS = MARGIN + LANES  # the last two are padding
COMPLEMENT_BY_IDF, SHARE_BY_IDF = LANES + 3, SHARES + 1

_TINY = 1e-30
_SPACE = 32
_FEATURES_AT_ONCE = 1 << 17


class Table(NamedTuple):
    """What the views read of the counts."""

    starts: Array
    classes: Array
    mass: Array
    documents: Array
    class_mass: Array  # in the unit of `mass`
    margins: Array  # a row of lanes for each cell, or no rows
    class_sizes: Array  # what each class's rates add up to, in what a feature usually adds to one document
    per_text: float  # 1 over the redundancy: a corpus that was repeated holds no more evidence for that
    log_texts: float

    @classmethod
    def of(cls, counts: Counts, redundancy: int, margins: Array) -> Self:
        starts, classes, cell_mass, documents = counts.starts, counts.classes, counts.mass, counts.documents
        usual_class = int(counts.documents.sum()) / len(counts.labels) / redundancy
        # A few documents' lengths are chance, so a small class's length is drawn toward the corpus's.
        texts, mass, weight = counts.class_documents / redundancy, counts.class_mass, counts.class_weight
        shortness = mass.sum() / max(weight.sum(), 1) * weight / np.maximum(mass, _TINY)
        class_sizes = usual_class * (texts + USUAL_TEXTS) / (texts + USUAL_TEXTS * shortness)
        log_texts = math.log(counts.class_documents.sum() / redundancy + 1)
        return cls(starts, classes, cell_mass, documents, mass * UNIT, margins, class_sizes, 1 / redundancy, log_texts)


class _Scratch(NamedTuple):
    """One value for each class, or for each of a feature's cells."""

    factors: Array  # from mass to rate
    rates: Array
    leaving_mass: Array
    leaving_documents: Array

    @classmethod
    def of(cls, table: Table) -> Self:
        factors = table.class_sizes / np.maximum(table.class_mass, 1)
        return cls(factors, *(np.zeros(len(factors)) for _ in range(3)))


def held_out_views(table: Table, documents: Documents, chosen: Array, views: Array) -> None:
    """Fill zeros (documents by classes by VIEWS) with what each scores without its group, less the classes' mean."""
    _score(table, documents, chosen, _Scratch.of(table), views)


def blended_weights(table: Table, counts: Counts, blend: Array, jobs: int) -> Array:
    """One weight for each cell, which scores as the views do under `blend`."""
    weights, features = np.empty(len(table.classes), np.float32), len(counts.keys)
    names = counts.names.data, counts.names.starts, counts.names.ends
    fold = functools.partial(_fold, table, names, counts.document_frequency, blend, weights)
    parts = ((first, min(first + _FEATURES_AT_ONCE, features)) for first in range(0, features, _FEATURES_AT_ONCE))
    list(in_order((functools.partial(fold, _Scratch.of(table), *part) for part in parts), jobs))
    return weights


def no_margins() -> Array:
    return zeros(0, LANES)


@inline
def _measure(table: Table, row: int, frequency: float, scratch: _Scratch) -> tuple[float, float, Lanes]:
    """Fill in a feature's rates. Returns their sum, what turns a rate into a share, and the four importances."""
    first, width, rate_sum, square_sum = table.starts[row], len(table.class_mass), _TINY, 0.0
    for cell in range(np.uint64(first), np.uint64(table.starts[row + 1])):
        label = np.uint32(table.classes[cell])
        mass = float(table.mass[cell])
        if scratch.leaving_documents[label]:
            stays = table.documents[cell] > scratch.leaving_documents[label]
            mass = max(mass - scratch.leaving_mass[label], 0.0) if stays else 0.0
        rate = scratch.rates[label] = mass * scratch.factors[label]
        rate_sum, square_sum = rate_sum + rate, square_sum + rate * rate
    texts = frequency * table.per_text
    doubt = 1 / (texts + 1)  # as if one more text had the feature, and its class were unknown
    to_share = (1 - doubt) / rate_sum
    # Rényi's divergence of order 2 serves as well as Kullback and Leibler's, for one logarithm, not one a class.
    logs = log(lanes(texts + 1, max(width * square_sum * to_share * to_share + doubt * (2 - doubt), 1.0), 1, 1))
    log_texts, divergence = lane(logs, 0), lane(logs, 1)
    idf = table.log_texts - log_texts + 0.5
    return rate_sum, to_share, lanes(1, idf, divergence * log_texts, divergence * divergence * math.sqrt(texts))


@inline
def _smoothings(table: Table) -> Lanes:
    spread = math.sqrt(max(len(table.class_mass) - 1, 1))
    return lanes(LIGHT, HEAVY, LIGHT * spread, HEAVY * spread)


@inline
def _log_ratios(rate: float, rate_sum: float, smoothings: Lanes) -> Lanes:
    return log(1 + rate / (lanes(0, 0, 1, 1) * (rate_sum - rate) + smoothings))


@inline
def _add_leaving(documents: Documents, item: int, sign: int, scratch: _Scratch) -> None:
    """With sign 1, note what the group takes from each class of the item's feature; with 0, forget it again."""
    other = item
    while True:
        owner = documents.owners[other]
        label, mass = documents.labels[owner], documents.values[other] * documents.counted[owner] * UNIT
        scratch.leaving_mass[label] = sign * (scratch.leaving_mass[label] + mass)
        scratch.leaving_documents[label] = sign * (scratch.leaving_documents[label] + documents.copies[owner])
        other = documents.next_item[other]
        if other == item:
            break


@inline
def _resize_classes(table: Table, documents: Documents, document: int, factors: Array) -> None:
    for label in range(len(factors)):
        factors[label] = table.class_mass[label]
    member = document
    while True:
        value_sum = 0.0
        for item in range(documents.starts[member], documents.starts[member + 1]):
            value_sum += documents.values[item]
        factors[documents.labels[member]] -= value_sum * documents.counted[member] * UNIT
        member = documents.next_member[member]
        if member == document:
            break
    for label in range(len(factors)):
        factors[label] = table.class_sizes[label] / max(factors[label], 1.0)


@inline
def _centre(views: Array) -> None:
    for view in range(0, views.shape[1], LANES):
        sums = lanes(0, 0, 0, 0)
        for label in range(len(views)):
            sums = sums - load(views, VIEWS * label + view)
        for label in range(len(views)):
            add_to(views, VIEWS * label + view, sums / len(views))


@kernel
def _score(table: Table, documents: Documents, chosen: Array, scratch: _Scratch, views: Array) -> None:
    smoothings = _smoothings(table)
    for place in range(len(chosen)):
        document, own = chosen[place], views[place]
        fold = fold_of(documents, document)
        _resize_classes(table, documents, document, scratch.factors)
        for item in range(documents.starts[document], documents.starts[document + 1]):
            for coming in prefetch_margins(table.starts, table.classes, table.margins, documents.rows, item):
                prefetch(table.mass, coming)
                prefetch(table.documents, coming)
            if not documents.frequency[item]:
                continue
            row, value = documents.rows[item], documents.values[item] * documents.scales[document]
            _add_leaving(documents, item, 1, scratch)
            rate_sum, to_share, importances = _measure(table, row, documents.frequency[item], scratch)
            _add_leaving(documents, item, 0, scratch)
            importances, base = importances * value, PHRASES * documents.is_phrase[item]
            for cell in range(np.uint64(table.starts[row]), np.uint64(table.starts[row + 1])):
                label = np.uint32(table.classes[cell])
                rate, at = scratch.rates[label], VIEWS * label + base
                ratios = _log_ratios(rate, rate_sum, smoothings)
                for index in range(LANES):
                    add_to(own, at + LANES * index, ratios * lane(importances, index))
                add_to(own, at + SHARES, importances * (rate * to_share))
                if len(table.margins):
                    own[label, MARGIN] += np.float32(value * (rate > 0)) * table.margins[cell, np.uint64(fold)]
        _centre(own)


@kernel
def _fold(
    table: Table,
    names: tuple[Array, Array, Array],
    frequency: Array,
    blend: Array,
    weights: Array,
    scratch: _Scratch,
    first: int,
    end: int,
) -> None:
    (text, name_starts, name_ends), smoothings = names, _smoothings(table)
    for row in range(first, end):
        base = 0
        for byte in range(name_starts[row], name_ends[row]):
            base = PHRASES if text[byte] == _SPACE else base
        rate_sum, to_share, importances = _measure(table, row, frequency[row], scratch)
        of_ratios, of_rate = lanes(0, 0, 0, 0), total(load(blend, base + SHARES) * importances) * to_share
        for index in range(LANES):
            of_ratios = of_ratios + load(blend, base + LANES * index) * lane(importances, index)
        for cell in range(table.starts[row], table.starts[row + 1]):
            rate = scratch.rates[table.classes[cell]]
            weights[cell] = total(_log_ratios(rate, rate_sum, smoothings) * of_ratios) + rate * of_rate
            if len(table.margins):
                weights[cell] += blend[MARGIN] / LANES * total(load(table.margins, LANES * cell))
