"""The Analyzer: settings that travel in a model, and the steps that they choose from text to features."""

import functools
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayesmill.corpus.readers.source import RECORD_LIMIT
from bayesmill.corpus.records.batch import Strings
from bayesmill.errors import BayesmillError
from bayesmill.kernel import Array
from bayesmill.text.accents import compose
from bayesmill.text.bags import Bags, fill_bags, new_bags, new_slots
from bayesmill.text.characters import CHARACTER, SYMBOL, WORD, characters, entry_of, kind_of
from bayesmill.text.filters import LONGEST_STOP_PHRASE, Filters, filter_tokens
from bayesmill.text.keys import join_keys
from bayesmill.text.scanner import BY_SCRIPT, EXTRA, EXTRA_WORDS, SEGMENTED, VERBATIM, Tokens, new_tokens, scan

RUN_BYTES = 1 << 20  # threads take the GIL a few dozen times a run, so shorter runs keep them waiting
RUN_DOCUMENTS = 1 << 15
_MODES = {"unicode": BY_SCRIPT, "whitespace": VERBATIM, "jieba": SEGMENTED, "lucene": VERBATIM, "lucene4": VERBATIM}
LONGEST_NGRAM = 8


class Workspace(NamedTuple):
    """The buffers that kernels fill. Kept apart from the Analyzer, so that threads can share that."""

    tokens: Tokens
    bags: Bags
    slots: Array

    @classmethod
    def of_size(cls, documents: int, size: int, ngrams: int, spans: bool = False) -> "Workspace":
        return cls(new_tokens(documents, size, spans), new_bags(documents, ngrams * size), new_slots(size))


_spare_workspaces: list[Workspace] = []  # fresh memory costs a page fault every 4 KB, which is more than the scan


@dataclass(frozen=True)
class Run:
    """Some consecutive documents, analysed. The arrays are longer than what was filled."""

    rows: slice
    tokens: Tokens
    bags: Bags

    def __len__(self) -> int:
        return int(self.rows.stop - self.rows.start)

    def texts(self) -> Strings:
        """Each document as its tokens with spaces between. `Analyzer.unfiltered` reads that as the same tokens."""
        documents, text, starts, kinds, _, _ = self.tokens
        bounds = starts[documents[: len(self) + 1]].astype(np.int64)
        lasts = documents[1 : len(self) + 1][bounds[1:] > bounds[:-1]] - 1
        if (kinds[lasts] == EXTRA).any():
            text[starts[1 + np.flatnonzero(kinds[1 : documents[len(self)]] == EXTRA)] - 1] = EXTRA_WORDS
        return Strings(text, bounds[:-1], np.maximum(bounds[1:] - 1, bounds[:-1]))


@dataclass(frozen=True)
class Analyzer:
    tokenizer: str = "unicode"
    ngrams: int = 1
    word_ngrams: bool = True  # otherwise only scripts read by characters form n-grams
    punctuation: bool = False
    stop_words: tuple[str, ...] = ()
    user_dictionary: tuple[str, ...] = ()  # lines of a jieba dictionary
    drop_numbers: bool = False
    min_length: int = 1
    extra_words: bool = False  # jieba's Chinese words, beside the characters
    jieba_version: int = 2  # of our rules around jieba: a model keeps those that it was trained by

    def __post_init__(self) -> None:
        if self.tokenizer not in _MODES or self.ngrams not in range(1, LONGEST_NGRAM + 1):
            raise ValueError(f"unknown analyzer: {self.tokenizer}, {self.ngrams}-grams")

    def runs(self, texts: Strings, most_documents: int = RUN_DOCUMENTS) -> Iterator[Run]:
        """Analyse raw texts, a few at a time. Each run's arrays are overwritten by the next."""
        return self.segmented_runs(self.segment(texts), most_documents)

    def token_texts(self, texts: Strings) -> Iterator[Strings]:
        """`Run.texts` of each run, without the work of filling bags."""
        return (run.texts() for run in self.segmented_runs(self.segment(texts), bags=False))

    def segmented_runs(self, texts: Strings, most_documents: int = RUN_DOCUMENTS, bags: bool = True) -> Iterator[Run]:
        try:
            usual = _spare_workspaces.pop()
        except IndexError:
            usual = Workspace.of_size(RUN_DOCUMENTS, RUN_BYTES, LONGEST_NGRAM)
        try:
            for rows, size in _cut(texts, min(most_documents, RUN_DOCUMENTS)):
                workspace = usual if size <= RUN_BYTES else Workspace.of_size(1, size, self.ngrams)
                yield self._analyse(texts, rows, workspace, self.ngrams if bags else 0)
        finally:
            _spare_workspaces.append(usual)

    def whole(self, segmented: Strings, spans: bool = False) -> Run:
        """All the texts as one run, in arrays of its own."""
        size = int((segmented.ends - segmented.starts).sum())
        workspace = Workspace.of_size(len(segmented), size, self.ngrams, spans)
        return self._analyse(segmented, slice(0, len(segmented)), workspace, self.ngrams)

    @property
    def needs_segmenter(self) -> bool:
        return self.extra_words or self.tokenizer not in ("unicode", "whitespace")

    def segment(self, texts: Strings) -> Strings:
        """The texts as the scanner takes them: with spaces between words, where a segmenter finds those."""
        if len(texts.data) > RECORD_LIMIT and (texts.ends - texts.starts).max(initial=0) > RECORD_LIMIT:
            raise BayesmillError(f"a text is longer than the limit of {RECORD_LIMIT >> 20} MiB: cut it into pieces")
        if not self.needs_segmenter:
            return texts
        if self.tokenizer.startswith("lucene"):
            from bayesmill.text.lucene import segment

            return segment(texts, legacy=self.tokenizer == "lucene4")
        from bayesmill.text.jieba import cut

        return cut(texts, self.user_dictionary, self.jieba_version, self.extra_words)

    @functools.cached_property
    def unfiltered(self) -> "Analyzer":
        """For text that this analyzer has already filtered."""
        punctuation = self.punctuation or self.mode == SEGMENTED
        return Analyzer(self.tokenizer, self.ngrams, self.word_ngrams, punctuation)

    def keys_of(self, names: Strings, *, as_words: bool = False) -> Array:
        """The key of each name as one feature: all its tokens, in order. 0 for a name with no token.

        With `as_words`, Chinese is not cut into characters: that is the key of an extra word.
        """
        return self._phrase_keys(names, SEGMENTED if as_words and self.mode == BY_SCRIPT else self.mode)[0]

    def composed(self, tokens: Strings) -> Strings:
        """With the accents that the scanner took apart put together again."""
        return tokens if self.mode == VERBATIM else compose(tokens)

    def display(self, name: str) -> str:
        """A feature's text as people write it: accents composed, and no spaces between characters."""
        tokens = unicodedata.normalize("NFC", name).split(" ") if self.mode != VERBATIM else name.split(" ")
        by_characters = self.mode == BY_SCRIPT and any(
            kind_of(entry_of(characters(), ord(token[0]))) == CHARACTER for token in tokens if token
        )
        return ("" if by_characters else " ").join(tokens)

    @property
    def mode(self) -> int:
        return _MODES[self.tokenizer]

    @property
    def joinable(self) -> int:
        """A bit for each kind of token that forms n-grams."""
        return 1 << CHARACTER | (1 << WORD | 1 << SYMBOL if self.word_ngrams else 0)

    @functools.cached_property
    def filters(self) -> Filters | None:
        drops_symbols = self.mode == SEGMENTED and not self.punctuation
        if not (self.stop_words or self.drop_numbers or drops_symbols or self.min_length > 1):
            return None
        keys, lengths = self._phrase_keys(Strings.of(self.stop_words), self.mode)
        if self.extra_words:
            keys = np.concatenate([keys, self.keys_of(Strings.of(self.stop_words), as_words=True)])
        longest = min(int(lengths.max(initial=0)), LONGEST_STOP_PHRASE)
        return Filters(np.unique(keys), longest, self.drop_numbers, drops_symbols, self.min_length)

    def _phrase_keys(self, names: Strings, mode: int) -> tuple[Array, Array]:
        keys, lengths = np.empty(len(names), np.uint64), np.empty(len(names), np.int64)
        for rows, size in _cut(names, RUN_DOCUMENTS):
            tokens = new_tokens(RUN_DOCUMENTS, size)
            scan(characters(), mode, self.punctuation, names.data, names.starts[rows], names.ends[rows], tokens)
            join_keys(tokens.documents, tokens.keys, keys[rows])
            lengths[rows] = np.diff(tokens.documents[: rows.stop - rows.start + 1])
        return keys, lengths

    def _analyse(self, texts: Strings, rows: slice, workspace: Workspace, ngrams: int) -> Run:
        tokens, bags, slots = workspace
        starts, ends = texts.starts[rows], texts.ends[rows]
        scan(characters(), self.mode, self.punctuation, texts.data, starts, ends, tokens)
        if self.filters is not None:
            filter_tokens(self.filters, tokens, len(starts))
        if ngrams:
            fill_bags(tokens, len(starts), ngrams, self.joinable, slots, bags)
        return Run(rows, tokens, bags)


def _cut(texts: Strings, most_documents: int) -> Iterator[tuple[slice, int]]:
    """Slices of at most RUN_BYTES of text, or of one longer text, with their sizes."""
    reached, first, before = np.cumsum(texts.ends - texts.starts), 0, 0
    while first < len(texts):
        end = max(first + 1, min(int(reached.searchsorted(before + RUN_BYTES, "right")), first + most_documents))
        yield slice(first, end), int(reached[end - 1]) - before
        first, before = end, int(reached[end - 1])
