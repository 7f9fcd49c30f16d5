"""The Analyzer: settings that travel in a model, and the steps that they choose from text to tokens."""

import functools
import unicodedata
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from bayesmill.corpus.records.batch import RECORD_LIMIT, Strings
from bayesmill.errors import BayesmillError
from bayesmill.kernel import Int64Array, UInt8Array, UInt64Array, inline
from bayesmill.text.accents import compose
from bayesmill.text.characters import CHARACTER, SYMBOL, WORD, Characters, characters, entry_of, kind_of
from bayesmill.text.filters import LONGEST_STOP_PHRASE, Filters, filter_tokens
from bayesmill.text.keys import content_hashes, join_keys
from bayesmill.text.scanner import BY_SCRIPT, SEGMENTED, VERBATIM, Tokens, scan
from bayesmill.text.stretches import Stretch, stretches
from bayesmill.text.variants import characters_with

_MODES = {"unicode": BY_SCRIPT, "whitespace": VERBATIM, "jieba": SEGMENTED, "lucene": VERBATIM, "lucene4": VERBATIM}
LONGEST_NGRAM = 8


class TokenRules(NamedTuple):
    """An analyzer's settings, as kernels take them."""

    characters: Characters
    mode: int
    punctuation: bool
    filters: Filters | None


@inline
def tokenise(rules: TokenRules, data: UInt8Array, starts: Int64Array, ends: Int64Array, tokens: Tokens) -> None:
    scan(rules.characters, rules.mode, rules.punctuation, data, starts, ends, tokens)
    _filter(rules.filters, tokens, len(starts))


@inline
def _filter(filters: Filters | None, tokens: Tokens, documents: int) -> None:
    if filters is not None:  # Numba drops this branch only for an argument, not for a tuple's field
        filter_tokens(filters, tokens, documents)


@dataclass(frozen=True)
class Analyzer:
    """How a text is read. Fields without a comment are the options of `train`, with their defaults settled."""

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
    variants: str = field(default="", repr=False)  # Chinese characters to read as others: see text/variants.py

    def __post_init__(self) -> None:
        if self.tokenizer not in _MODES or self.ngrams not in range(1, LONGEST_NGRAM + 1):
            raise ValueError(f"unknown analyzer: {self.tokenizer}, {self.ngrams}-grams")

    def tokens(self, segmented: Strings, spans: bool = False) -> Tokens:
        """The tokens of all the texts at once; with `spans`, also where in its text each was found."""
        return _tokens(self.rules, segmented, Stretch.whole(segmented), spans)

    def token_texts(self, texts: Strings) -> Iterator[Strings]:
        """`Tokens.texts` of raw texts, a few at a time."""
        segmented = self.segment(texts)
        return (_tokens(self.rules, segmented, stretch).texts() for stretch in stretches(segmented))

    @property
    def rules(self) -> TokenRules:
        return TokenRules(self._characters, self.mode, self.punctuation, self._filters)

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

        return cut(texts, self.user_dictionary, self.jieba_version, self.variants, self.extra_words)

    @functools.cached_property
    def for_counting(self) -> "Analyzer":
        """Variants are chosen from the counts, so counting takes every character as it is."""
        return replace(self, variants="")

    @functools.cached_property
    def unfiltered(self) -> "Analyzer":
        """For text that this analyzer has already filtered."""
        punctuation = self.punctuation or self.mode == SEGMENTED
        return Analyzer(self.tokenizer, self.ngrams, self.word_ngrams, punctuation)

    def keys_of(self, names: Strings, *, as_words: bool = False) -> UInt64Array:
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
    def _characters(self) -> Characters:
        return characters_with(self.variants)

    def __getstate__(self) -> dict[str, Any]:
        """Without the cached tables, which are large."""
        return asdict(self)

    @functools.cached_property
    def _filters(self) -> Filters | None:
        drops_symbols = self.mode == SEGMENTED and not self.punctuation
        if not (self.stop_words or self.drop_numbers or drops_symbols or self.min_length > 1):
            return None
        keys, lengths = self._phrase_keys(Strings.of(self.stop_words), self.mode)
        if self.extra_words:
            keys = np.concatenate([keys, self.keys_of(Strings.of(self.stop_words), as_words=True)])
        longest = min(int(lengths.max(initial=0)), LONGEST_STOP_PHRASE)
        return Filters(np.unique(keys), longest, self.drop_numbers, drops_symbols, min(self.min_length, RECORD_LIMIT))

    def _phrase_keys(self, names: Strings, mode: int) -> tuple[UInt64Array, Int64Array]:
        keys, lengths = np.empty(len(names), np.uint64), np.empty(len(names), np.int64)
        for stretch in stretches(names):
            tokens = _tokens(TokenRules(self._characters, mode, self.punctuation, None), names, stretch)
            join_keys(tokens.documents, tokens.keys, keys[stretch.rows])
            lengths[stretch.rows] = np.diff(tokens.documents)
        return keys, lengths


def text_hashes(texts: Strings) -> UInt64Array:
    """Equal for texts that are the same: those with the same words, whatever their case, spacing and punctuation."""
    return np.concatenate([np.empty(0, np.uint64), *map(content_hashes, Analyzer().token_texts(texts))])


def _tokens(rules: TokenRules, texts: Strings, stretch: Stretch, spans: bool = False) -> Tokens:
    tokens = Tokens.of_size(stretch.documents, *stretch.room, spans)
    tokenise(rules, texts.data, texts.starts[stretch.rows], texts.ends[stretch.rows], tokens)
    return tokens
