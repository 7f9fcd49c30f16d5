"""Makes a model from the rows of a text model, filling in the pairs that it leaves out."""

import math

import numpy as np

from bayesmill.counts.sparse import SparseMatrix
from bayesmill.errors import BayesmillError
from bayesmill.features import Weighting
from bayesmill.interop.text_rows import TextRows, read_rows
from bayesmill.interop.words import PRIOR, UNKNOWN, Features, analyzer_named, distinct, features_of
from bayesmill.kernel import BoolArray, Float64Array, IntArray
from bayesmill.methods import Weights, WeightTable
from bayesmill.model import Model
from bayesmill.progress import note

_FINEST_DECIMALS = 6  # numbers with more may still have been through a float32


def import_text(path: str, tokenizer: str, encoding: str) -> Model:
    rows = read_rows(path, encoding)
    _refuse_repeats(rows)
    is_word = np.ones(len(rows.words), bool)
    for reserved in PRIOR, UNKNOWN:
        is_word[rows.word_codes[rows.with_word(reserved)]] = False
    if not is_word.any():
        raise BayesmillError(f"{path} lists no words: check the file")
    priors, to_natural = _priors(rows, path)
    floors = _floors(rows, is_word, to_natural, path)

    features = features_of(rows.words, tokenizer)
    _report_unreadable(rows, is_word & (features.tokens != 1), int(is_word.sum()), tokenizer)
    kept = (is_word & (features.tokens == 1))[rows.word_codes]
    words, classes, logs = rows.word_codes[kept], rows.labels.codes[kept], rows.numbers[kept] * to_natural
    weights, labels = _weights(features, words, classes, logs, priors, floors), tuple(rows.labels.names)
    return Model(analyzer_named(tokenizer), weights, labels, np.zeros(len(labels), np.int64), {"method": "multinomial"})


def _floors(rows: TextRows, is_word: BoolArray, to_natural: float, path: str) -> Float64Array:
    """The log probability of a word that a class lacks: the one in its __UNK__ row, or else the smoothed one."""
    labels, listed = rows.labels.names, is_word[rows.word_codes]
    classes, logs = rows.labels.codes[listed], rows.numbers[listed] * to_natural
    smoothed = _smoothed_floors(classes, logs, len(labels), int(is_word.sum()), _rounding(rows.numbers) * to_natural)
    given = _of_each_class(rows, UNKNOWN) * to_natural
    floors = np.where(np.isnan(given), smoothed, given)
    if (lacking := np.isnan(floors)).any():
        raise BayesmillError(f"{path} has no word for the label {labels[int(lacking.argmax())]!r}: check the file")
    return floors


def _smoothed_floors(
    classes: IntArray, logs: Float64Array, class_count: int, vocabulary: int, rounding: float
) -> Float64Array:
    """NaN for a class with no word.

    Smoothing leaves each missing word an equal share of the probability that the listed words do not use. Where none
    is left, as when a class was smoothed over its own words alone, the rarest counts as seen once, with α = 1.
    """
    rarest = np.full(class_count, np.nan)
    np.fmin.at(rarest, classes, logs)
    missing = vocabulary - np.bincount(classes, minlength=class_count)
    left = 1 - np.bincount(classes, np.exp(np.minimum(logs, 0)), class_count)
    share = np.log(np.maximum(left, rounding) / np.maximum(missing, 1))
    return np.select([missing == 0, (left > rounding) & (share < rarest)], [rarest, share], rarest - math.log(2))


def _rounding(numbers: Float64Array) -> float:
    decimals = next((d for d in range(_FINEST_DECIMALS) if (numbers.round(d) == numbers).all()), _FINEST_DECIMALS)
    return float(10.0**-decimals)


def _refuse_repeats(rows: TextRows) -> None:
    pairs = rows.labels.codes.astype(np.int64) * len(rows.words) + rows.word_codes
    if not np.diff(np.sort(pairs)).all():
        order = np.argsort(pairs, kind="stable")
        row = int(order[1:][np.diff(pairs[order]) == 0].min())
        raise rows.error(row, f"{rows.word(row)!r} is listed a second time for {rows.label(row)!r}: keep one")


def _of_each_class(rows: TextRows, word: str) -> Float64Array:
    numbers, found = np.full(len(rows.labels.names), np.nan), rows.with_word(word)
    numbers[rows.labels.codes[found]] = rows.numbers[found]
    return numbers


def _priors(rows: TextRows, path: str) -> tuple[Float64Array, float]:
    """Natural logarithms, and the factor that made them so: priors sum to 1, which gives the file's base away."""
    priors, found = _of_each_class(rows, PRIOR), rows.with_word(PRIOR)
    positive = found[rows.numbers[found] > 0] if len(found) else np.flatnonzero(rows.numbers > 0)
    if len(positive):
        number = rows.numbers[positive[0]]
        raise rows.error(positive[0], f"{number:g} is not a log probability: the file must hold logarithms")
    if not len(found):
        note(f"{path} has no {PRIOR} rows, so all labels get the same prior.")
        return np.zeros(len(priors)), 1.0
    if (lacking := np.isnan(priors)[rows.labels.codes]).any():
        row = int(lacking.argmax())
        label = rows.label(row)
        raise rows.error(row, f"there is no {PRIOR} row for {label!r}: add one, or check this label's spelling")
    factors = (1.0, math.log(10), math.log(2))
    factor = next((factor for factor in factors if abs(np.exp(priors * factor).sum() - 1) < 0.01), 1.0)
    return priors * factor, factor


def _report_unreadable(rows: TextRows, unreadable: BoolArray, vocabulary: int, tokenizer: str) -> None:
    if unreadable.any():
        row = int(unreadable[rows.word_codes].argmax())
        word, count = rows.word(row), int(unreadable.sum())
        problem = f"--tokenizer {tokenizer} does not read {count:,} of the words as one token, such as {word!r}"
        if 2 * count > vocabulary:
            raise rows.error(row, f"{problem}: name the tokenizer that cut them")
        note(f"{problem}; they could never match, and are left out.")


def _weights(
    features: Features,
    words: IntArray,
    classes: IntArray,
    logs: Float64Array,
    priors: Float64Array,
    floors: Float64Array,
) -> Weights:
    """Words that the tokenizer folds together add their probabilities. A pair at its class's floor needs no cell."""
    present = np.flatnonzero(np.bincount(words, minlength=len(features.keys)))
    feature_of_word = np.empty(len(features.keys), np.int64)
    places, feature_of_word[present] = distinct(features.keys[present])
    keys, names = features.keys[present[places]], features.names.take(present[places])
    if len(keys) == len(present):  # nothing folds, so most of an exported model's pairs can go before the sort
        off_floor = np.flatnonzero(logs != floors[classes])
        words, classes, logs = words[off_floor], classes[off_floor], logs[off_floor]
    pairs = feature_of_word[words] * len(priors) + classes
    order = np.argsort(pairs)
    runs = np.flatnonzero(np.diff(pairs[order], prepend=-1))
    rows, classes = np.divmod(pairs[order[runs]], len(priors))
    values = np.logaddexp.reduceat(logs[order], runs) - floors[classes]
    cells = np.flatnonzero(values)
    starts = np.searchsorted(rows[cells], np.arange(len(keys) + 1))
    # The file has no frequencies; summed counts are in proportion to these.
    frequency = np.bincount(rows, np.expm1(values.clip(0, 30)), len(keys))
    table = WeightTable(keys, names, frequency, SparseMatrix(starts, classes[cells], values[cells]))
    return Weights.build(table, priors, weighting=Weighting(), floor=floors)
