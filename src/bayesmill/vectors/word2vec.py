"""Trains word2vec with gensim. Texts are tokenised once, into a temporary file that each epoch then streams."""

import itertools
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO

from bayesmill.corpus import Corpus, storage
from bayesmill.corpus.records.batch import Batch
from bayesmill.corpus.records.strings import as_lines
from bayesmill.errors import BayesmillError, import_extra
from bayesmill.progress import progress
from bayesmill.text import Analyzer
from bayesmill.text.word_lists import read_dictionary, read_stop_words
from bayesmill.threads import in_order
from bayesmill.vectors.files import VectorTable
from bayesmill.vectors.options import EmbedOptions
from bayesmill.vectors.words import HAN

# Frequent words are skipped far more eagerly than by gensim's default, so a window reaches more topical ones.
SUBSAMPLING = 3e-5
LEARNING_RATE = 0.07  # gensim's default suits billions of words, and leaves the vectors of millions half trained
FEWEST_EPOCHS, MOST_EPOCHS = 5, 30
ENOUGH_TOKENS = 10_000_000  # a small corpus gets more epochs, until training has seen this many
MIN_COUNT = 5
SMALL_BYTES, SMALL_MIN_COUNT = 1_000_000, 2  # in so little text, most words would get no vector
_LONGEST_SENTENCE = 10_000  # gensim drops the words past this
_CHINESE_SHARE = 0.02  # of a text's characters


def train_word2vec(corpus: Corpus, options: EmbedOptions, jobs: int) -> VectorTable:
    """The most frequent words come first. Only with one job is the result the same each time."""
    model = import_extra("gensim.models", "embed").Word2Vec(
        vector_size=options.dimensions,
        window=options.window,
        sg=options.algorithm == "skip-gram",
        sample=SUBSAMPLING,
        alpha=LEARNING_RATE,
        workers=jobs,
    )
    with storage.explained(tempfile.gettempdir(), "write to"), tempfile.TemporaryFile() as file:
        _write_tokens(corpus, options, jobs, file)
        size = file.tell()
        model.min_count = options.min_count or (MIN_COUNT if size >= SMALL_BYTES else SMALL_MIN_COUNT)
        with progress("Listing words", size) as advance:
            model.build_vocab(_Sentences(file, advance))
        if len(model.wv) < 2:
            raise BayesmillError(
                f"too few words occur {model.min_count} times or more: give more text, or lower embed's --min-count"
            )
        tokens = model.corpus_total_words
        epochs = options.epochs or min(max(ENOUGH_TOKENS // tokens, FEWEST_EPOCHS), MOST_EPOCHS)
        with progress("Training word vectors", epochs * size) as advance:
            model.train(_Sentences(file, advance), total_words=tokens, epochs=epochs)
    return VectorTable(model.wv.index_to_key, model.wv.vectors)


@dataclass
class _Sentences:
    file: IO[bytes]
    advance: Callable[[float], None]

    def __iter__(self) -> Iterator[list[str]]:
        self.file.seek(0)
        for line in self.file:
            words = line.decode().split()
            for first in range(0, len(words), _LONGEST_SENTENCE):
                yield words[first : first + _LONGEST_SENTENCE]
            self.advance(len(line))


def _write_tokens(corpus: Corpus, options: EmbedOptions, jobs: int, file: IO[bytes]) -> None:
    batches = corpus.batches()
    opening = list(itertools.islice(batches, 2))
    analyzer = Analyzer(
        options.tokenizer or ("jieba" if options.user_dictionary or _is_chinese(opening) else "unicode"),
        stop_words=read_stop_words(options.stop_words),
        user_dictionary=read_dictionary(options.user_dictionary),
    )

    def lines(batch: Batch) -> tuple[bytes, int]:
        parts = [as_lines(tokens).data.tobytes() for tokens in analyzer.token_texts(batch.texts)]
        return b"".join(parts), batch.source_bytes

    with progress("Tokenising", corpus.size) as advance:
        for block, size in in_order((partial(lines, batch) for batch in itertools.chain(opening, batches)), jobs):
            file.write(block)
            advance(size)


def _is_chinese(batches: Iterable[Batch]) -> bool:
    text = "".join(text for batch in batches for text in batch.texts.tolist())
    return len(re.findall(f"[{HAN}]", text)) > _CHINESE_SHARE * len(text)
