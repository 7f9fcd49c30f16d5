"""`embed`, and the word vectors and unlabelled texts that `train` is given."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from bayesmill.api.columns import HeldBatch, text_batches
from bayesmill.api.text_input import training_texts
from bayesmill.corpus import Batch, Corpus, ReadOptions, open_corpus
from bayesmill.corpus.storage import protect_other_files
from bayesmill.corpus.writers.output import open_output
from bayesmill.counts.unlabelled import gather_texts
from bayesmill.model.training import Recipe, analyzer_for
from bayesmill.options import pick_options
from bayesmill.progress import note, progress
from bayesmill.threads import core_count, slices
from bayesmill.training_options import TrainOptions
from bayesmill.vectors.files import VectorTable, read_vectors, write_vectors
from bayesmill.vectors.options import EmbedOptions
from bayesmill.vectors.word2vec import train_word2vec
from bayesmill.vectors.words import WordVectors, are_chinese

_TABLE_ROWS = 4096
_PATH = re.compile(r"(\.[a-z][a-z0-9]{0,7}|[/\\*])\Z|\A(\w+://|\.{0,2}/)", re.IGNORECASE)


def embed(
    inputs: Sequence[str],
    output: str,
    options: EmbedOptions | None = None,
    reading: ReadOptions = ReadOptions(),
    jobs: int | None = None,
) -> VectorTable:
    """Train word2vec on the texts, whose labels are not needed. An `output` that ends in .bin is binary."""
    corpus = open_corpus(inputs, reading, labelled=False, outputs=[output])
    protect_other_files(os.fspath(output), "a file of word vectors", rb"\d+ \d+\s|\x1f\x8b")  # or gzip
    with open_output(os.fspath(output)) as file:
        table = train_word2vec(corpus, options or EmbedOptions(), jobs or core_count())
        write_vectors(table, file, output)
    return table


def options_of(classifier: TrainOptions) -> TrainOptions:
    """A Classifier's options. If it was given the `unlabelled` texts themselves, they become batches."""
    options = pick_options(TrainOptions, vars(classifier))
    if _names_files(options.unlabelled):
        return options
    batches: Any = tuple(text_batches(training_texts(options.unlabelled, None)[0]))
    return replace(options, unlabelled=batches)


def _names_files(given: Any) -> bool:
    """What is only written like a path counts as one, so that a mistyped file is not taken for a text."""
    if not isinstance(given, list | tuple):
        return given is None or isinstance(given, str | os.PathLike)
    return len(given) == 1 or all(
        isinstance(item, os.PathLike) or (isinstance(item, str) and (_PATH.search(item) or os.path.exists(item)))  # noqa: PTH110
        for item in given
    )


def with_sources(recipe: Recipe, reading: ReadOptions, jobs: int) -> Recipe:
    """The recipe with what its options give it to learn from besides the corpus: word vectors and unlabelled texts."""
    options = recipe.options
    if options.vectors is not None:
        recipe = _with_vectors(recipe, str(options.vectors), partial(read_vectors, str(options.vectors)))
    if not options.unlabelled:
        return recipe
    given: Any = [options.unlabelled] if isinstance(options.unlabelled, str | os.PathLike) else options.unlabelled
    if isinstance(given[0], Batch):
        inputs, corpus = ["the unlabelled texts"], Corpus.of(map(HeldBatch, given))
    else:
        inputs = list(map(str, given))
        corpus = open_corpus(inputs, reading, labelled=False)
    if recipe.method.self_trains:
        return replace(recipe, unlabelled=gather_texts(_with_progress(corpus), recipe.analyzer, jobs))
    table = train_word2vec(corpus, _embed_options(options), jobs)
    return _with_vectors(recipe, ", ".join(inputs), partial(_in_blocks, table))


def _with_progress(corpus: Corpus) -> Iterator[Batch]:
    with progress("Reading unlabelled texts", corpus.size) as advance:
        for batch in corpus.batches():
            yield batch
            advance(batch.source_bytes)


def _with_vectors(recipe: Recipe, name: str, tables: Callable[[], Iterator[VectorTable]]) -> Recipe:
    """And with an analyzer that finds their words."""
    options, analyzer = recipe.options, recipe.analyzer
    if are_chinese(next(tables()).words) and analyzer.tokenizer == "unicode":
        if recipe.method.extra_words:
            analyzer = replace(analyzer, extra_words=True)
        else:
            note("The vectors are for Chinese words, so the texts are cut with jieba.")
            analyzer = analyzer_for(replace(options, tokenizer="jieba"))
    return replace(recipe, analyzer=analyzer, vectors=WordVectors(name, tables, analyzer))


def _embed_options(options: TrainOptions) -> EmbedOptions:
    tokenizer = None if options.tokenizer == "unicode" else options.tokenizer
    return EmbedOptions(tokenizer=tokenizer, user_dictionary=options.user_dictionary)


def _in_blocks(table: VectorTable) -> Iterator[VectorTable]:
    return (VectorTable(table.words[rows], table.matrix[rows]) for rows in slices(len(table.words), _TABLE_ROWS))
