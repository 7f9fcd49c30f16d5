"""The manual's test vectors hold, and a scorer that follows the manual alone agrees with the kernels."""

import json
import math
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open

from bayesmill import Classifier
from bayesmill.corpus.records.batch import Strings
from bayesmill.methods.weights import Bend
from bayesmill.text import Analyzer

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/model-format.md").read_text("utf-8")
HASHES = {}
exec(re.search(r"```python\n(MASK.*?)```", PAGE, re.DOTALL)[1], HASHES)
with np.load(ROOT / "src/bayesmill/text/unicode_table.npz") as arrays:
    TABLE, FOLDS = arrays["table"].tolist(), "".join(map(chr, arrays["folds"]))
SPACE, WORD, CHARACTER, SYMBOL, MARK, CONTROL, IGNORED = range(7)


def entry(character):
    return TABLE[TABLE[ord(character) >> 7] + (ord(character) & 127)]


def scan(text, punctuation, variants):
    """Pairs of a token and its kind."""
    tokens, is_open = [], False
    for c in "".join(variants.get(c) or FOLDS[entry(c) >> 14 :][: entry(c) >> 11 & 7] or c for c in text):
        kind, order = entry(c) & 7, entry(c) >> 3 & 255
        if kind == MARK and is_open:
            token, at = tokens[-1][0], len(tokens[-1][0])
            while order and len(token) - at < 8 and entry(token[at - 1]) >> 3 & 255 > order:
                at -= 1
            tokens[-1][0] = token[:at] + c + token[at:]
        elif kind == WORD and is_open and tokens[-1][1] == WORD:
            tokens[-1][0] += c
        elif kind not in (MARK, IGNORED):
            is_open = kind in (WORD, CHARACTER) or (kind == SYMBOL and punctuation)
            tokens += [[c, kind]] * is_open
    return tokens


class Scorer:
    def __init__(self, path):
        with safe_open(path, "np") as file:
            header, self.arrays = json.loads(file.metadata()["bayesmill"]), {k: file.get_tensor(k) for k in file.keys()}  # noqa: SIM118
        self.analyzer, self.weights = header["analyzer"], header["weights"]
        self.rows = {key: row for row, key in enumerate(self.arrays["keys"].tolist())}
        self.variants = {chr(a): chr(b) for a, b in self.arrays["variants"].reshape(-1, 2)}

    def tokens(self, text):
        def read(text):
            return scan(text, self.analyzer["punctuation"], self.variants)

        rest, stops = read(text), [read(word) for word in self.analyzer["stop_words"]]
        while rest:
            (token, kind), stop = rest[0], max((len(own) for own in stops if rest[: len(own)] == own), default=0)
            is_number = self.analyzer["drop_numbers"] and re.search("[0-9]", token) and max(token) < "A"
            if not stop and not (kind == WORD and (is_number or len(token) < self.analyzer["min_length"])):
                yield token, kind
            rest = rest[stop or 1 :]

    def values(self, tokens):
        counts, places, weighting = Counter(), {}, self.weights["weighting"]
        for size in range(1, max(self.analyzer["ngrams"], self.weights["ngrams"]) + 1):
            for at in range(len(tokens) - size + 1):
                feature, kinds = zip(*tokens[at : at + size], strict=True)
                if size == 1 or self.analyzer["word_ngrams"] or set(kinds) == {CHARACTER}:
                    counts[feature] += 1
                    places.setdefault(feature, at)
        values = {f: (tf, 1, 1 + math.log(tf), math.sqrt(tf))[weighting["tf"]] for f, tf in counts.items()}
        values = {f: v * (1 + weighting["early"] * 64 / (32 + places[f])) for f, v in values.items()}
        return {f: v / (math.hypot(*values.values()) if weighting["unit_length"] else 1) for f, v in values.items()}

    def pieces(self, tokens, room):
        for word in dict.fromkeys(token for token, kind in tokens if kind == WORD):
            row = self.rows.get(HASHES["token_key"](word))
            is_rare = (0 if row is None else int(self.arrays["commonness"][row])) < self.weights["cut_below"]
            if is_rare and 2 <= len(word) <= min(24, room) and not re.fullmatch("[0-9]+", word):
                room -= len(word)
                yield from ((word, f" {word} "[at : at + n]) for n in (2, 3, 4) for at in range(len(word) + 3 - n))

    def probabilities(self, text):
        a, norm, tokens = self.arrays, self.weights["norm"], list(self.tokens(text))
        values, longest = self.values(tokens), self.analyzer["ngrams"]
        items = [(HASHES["feature_key"](f), v, len(f) <= longest) for f, v in values.items()]
        items += [(HASHES["piece_key"](p), values[word,], False) for word, p in self.pieces(tokens, len(text.encode()))]
        evidence, squares = np.zeros(len(a["bias"])), 0
        for row, v, is_counted in ((self.rows[key], *rest) for key, *rest in items if key in self.rows):
            x, cells = v * (float(a["importance"][row]) if len(a["importance"]) else 1), slice(*a["starts"][row:][:2])
            evidence += x * (a["floor"] + (a["base"][row] if len(a["base"]) else 0))
            evidence[a["classes"][cells]] += x * a["values"][cells].astype(float)
            squares += x * x * is_counted
        plain = [
            f for f in values if len(f) <= longest and not re.search(b"[0-9]", f[0].encode()[:8] + f[-1].encode()[:8])
        ]
        squares += norm["unknown"] * max(sum(values[f] ** 2 for f in plain) - squares, 0)
        evidence *= a["scale"] / {-1: 1, 2: math.sqrt(norm["floor"] + squares) or math.inf}[norm["p"]]
        mixed = evidence @ a["mixing"].reshape(len(evidence), -1) if len(a["mixing"]) else evidence
        scores = a["bias"] + mixed / (1 + self.weights["damping"] * (evidence.max() - evidence.mean()))
        knee, slope = self.weights["bend"]["knee"], self.weights["bend"]["slope"]
        if len(a["cutoffs"]):
            return 1 / (1 + np.exp(-np.where(scores > knee, knee + slope * (scores - knee), scores)))
        odds = min(scores.max() - np.logaddexp.reduce(np.delete(scores, scores.argmax())), 30 * math.log(10))
        scores[scores.argmax()] -= (1 - slope) * max(odds - knee, 0)
        return np.exp(scores - np.logaddexp.reduce(scores))


def test_the_test_vectors():
    page, analyzer = re.sub(r"\\u(\w{4})", lambda code: chr(int(code[1], 16)), PAGE), Analyzer(punctuation=True)
    features = re.findall(r"^\| `(.*)` \| `(.*)` \| `(\w{16})` \|", page, re.MULTILINE)
    pieces = re.findall(r'^\| `"(.*)"` \| `(\w{16})` \|', page, re.MULTILINE)
    assert (len(features), len(pieces)) == (7, 3)
    for text, tokens, key in features:
        assert [token for token, _ in scan(text, True, {})] == tokens.split()
        assert HASHES["feature_key"](tokens.split()) == analyzer.keys_of(Strings.of([text]))[0] == int(key, 16)
    assert all(HASHES["piece_key"](piece) == int(key, 16) for piece, key in pieces)


@pytest.mark.parametrize(
    ("options", "multi_label"),
    [
        ({}, False),
        ({}, True),
        ({"method": "bernoulli", "stop_words": ("en", "zh"), "drop_numbers": True, "min_length": 2}, False),
        ({"method": "complement", "weighting": "tfidf"}, False),
    ],
    ids=["auto", "multi-label", "bernoulli", "complement"],
)
def test_a_scorer_written_from_the_page(corpus, tmp_path, options, multi_label):
    english, chinese = corpus("banking77", "test"), corpus("waimai", "test")
    texts, labels = (a[::6] + b[::30] for a, b in zip(english, chinese, strict=True))
    labels = [[label, "even"] if len(label) % 2 == 0 else [label] for label in labels] if multi_label else labels
    classifier = Classifier(**options).fit(texts, labels)
    if not options and not multi_label:
        object.__setattr__(classifier.model_.weights, "bend", Bend(0.5, 0.4))  # as with many classes
    classifier.save(tmp_path / "m")
    assert options or classifier.model_.weights.cut_below
    unseen = [*english[0][1::60], *chinese[0][1::120], "", "ＣＡＲＤ\u00ads 12 a1 😀 飯菜難吃 o\u0302\u0323", "ǖ"]
    found = list(map(Scorer(tmp_path / "m").probabilities, unseen))
    np.testing.assert_allclose(found, classifier.predict_proba(unseen), atol=1e-9)
