"""Joins a Mahout model with its labels, dictionary and document frequencies, into a model that reads raw text."""

import glob
import os
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from bayesmill.corpus import storage
from bayesmill.corpus.records.batch import Strings
from bayesmill.corpus.sequence_files.writables import INT, LONG
from bayesmill.errors import BayesmillError
from bayesmill.features import Weighting
from bayesmill.features.weighting import COUNT, SQUARE_ROOT
from bayesmill.interop.mahout.classifier import fit_columns, method_for
from bayesmill.interop.mahout.model_file import model_path, read_index, read_model
from bayesmill.interop.mahout.records import read_records
from bayesmill.interop.mahout.weighting import ALL_DOCUMENTS, Frequencies, TermWeights, norm_of, prunes
from bayesmill.interop.options import ImportOptions
from bayesmill.interop.paths import is_folder, parts_of, plain_path
from bayesmill.interop.words import analyzer_named, features_of
from bayesmill.kernel import Int64Array, UInt64Array
from bayesmill.methods.weights import commonness_of
from bayesmill.model import Model
from bayesmill.model.training import Recipe
from bayesmill.text.analyzer import LONGEST_NGRAM


class Sources(NamedTuple):
    """Where the four parts of a model are. All but the first may be folders or globs."""

    model: str
    labels: str
    dictionary: str
    frequencies: str

    @classmethod
    def of(cls, model: str, options: ImportOptions) -> Self:
        dictionary = folder = plain_path(str(options.dictionary))
        if is_folder(folder):
            dictionary = f"{folder if storage.is_remote(folder) else glob.escape(folder)}/dictionary.file-*"
        else:
            folder = os.path.split(dictionary)[0] or "."
        return cls(model_path(model), str(options.label_index), dictionary, options.frequencies or f"{folder}/df-count")

    def files(self) -> list[str]:
        return [self.model, *(part for path in self[1:] for part in parts_of(path))]


def import_mahout(sources: Sources, options: ImportOptions) -> Model:
    norm = norm_of(options)
    if options.weight == "tf" and prunes(options) and (norm.logarithmic or norm.p == 0):
        raise BayesmillError("Mahout normalises -wt tf twice, which cannot be imported with -lnorm or -n 0")
    stored = read_model(sources.model)
    labels = read_index(sources.labels, stored.label_count, "labels")
    terms = read_index(sources.dictionary, stored.size, "terms")
    frequencies = _read_frequencies(sources.frequencies, stored.size)

    tokenizer = options.tokenizer or ("lucene4" if stored.complementary is None else "lucene")
    analyzer = analyzer_named(tokenizer, min(1 + max(term.count(" ") for term in terms), LONGEST_NGRAM))
    features = features_of(Strings.of(terms), tokenizer)
    method, ordered = method_for(stored, options.complementary or bool(stored.complementary)), sorted(labels)
    class_of_row = np.argsort(sorted(range(len(labels)), key=labels.__getitem__))
    weights, columns = fit_columns(stored, ordered, features.keys, features.names, class_of_row, method)

    survives, idf = TermWeights.of(frequencies, options)
    is_tfidf, df = options.weight == "tfidf", frequencies.of_term[columns]
    weights = replace(
        weights,
        commonness=commonness_of(df),
        importance=idf[columns].astype(np.float64) if is_tfidf else weights.importance,
        weighting=Weighting(SQUARE_ROOT if is_tfidf else COUNT),
        norm=norm,
        scale=weights.scale / weights.scale.mean(),  # the ranking stays; Mahout's tiny scores give no probabilities
    )
    usable = (idf != 0 if is_tfidf else survives) & (features.tokens > 0)
    weights = weights.take(_commonest_of_each_key(np.flatnonzero(usable[columns]), weights.keys, df))
    return Model(analyzer, weights, tuple(ordered), np.zeros(len(labels), np.int64), Recipe(method, analyzer).settings)


def _read_frequencies(path: str, size: int) -> Frequencies:
    counts = np.zeros(size + 1, np.int64)  # the last is that of key -1
    for keys, values, _ in read_records(parts_of(path)):
        columns = keys.numbers(INT)
        if not ((columns >= ALL_DOCUMENTS) & (columns < size)).all():
            raise BayesmillError(f"{path} counts columns that the model lacks: they are not from one run")
        counts[columns] = values.numbers(LONG)
    if counts[-1] <= 0 or not ((counts >= 0) & (counts <= counts[-1])).all():
        raise BayesmillError(f"{path} lacks the number of documents: give the df-count folder as --frequencies")
    return Frequencies(int(counts[-1]), counts[:-1])


def _commonest_of_each_key(rows: Int64Array, keys: UInt64Array, df: Int64Array) -> Int64Array:
    """A tokenizer other than Mahout's may fold several terms into one."""
    rows = rows[np.argsort(-df[rows], kind="stable")]
    return rows[np.unique(keys[rows], return_index=True)[1]]
