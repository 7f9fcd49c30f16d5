import random
from dataclasses import replace

import pytest

from bayesmill import Classifier
from bayesmill.corpus.records.batch import Strings
from bayesmill.features import Norm
from bayesmill.features.pieces import piece_names
from bayesmill.model.pipeline import Pipeline


def features(text, ngrams):
    words = text.split()
    return {" ".join(words[at : at + n]) for n in range(1, ngrams + 1) for at in range(len(words) - n + 1)}


@pytest.mark.parametrize("ngrams", [1, 2, 3])
def test_the_share_is_that_of_the_distinct_features(ngrams):
    draw = random.Random(ngrams)

    def texts(count, words):
        return [" ".join(f"w{draw.randrange(words)}" for _ in range(draw.randrange(12))) for _ in range(count)]

    known, new = texts(60, 15), texts(200, 25)
    classifier = Classifier(method="multinomial", ngrams=ngrams).fit(known, ["a", "b"] * 30)
    vocabulary = set().union(*(features(text, ngrams) for text in known))
    expected = [len(own & vocabulary) / max(len(own), 1) for own in (features(text, ngrams) for text in new)]
    assert classifier.known_share(new).tolist() == pytest.approx(expected)
    assert [classifier.model_.best(text)[2] for text in new] == pytest.approx(expected)
    assert classifier.known_share([]).shape == (0,)


def test_unknown_features_lengthen_a_text():
    model = Classifier(method="multinomial", ngrams=2).fit(["a b c d e", "f"], [1, 2]).model_
    weights = replace(model.weights, norm=Norm(2.0, 64.0, unknown=8.0), ngrams=3)
    texts = Strings.of(["a b c d e", "a a x b c", "x", ""])
    _, out = next(Pipeline.of(model.analyzer, weights).score_texts(texts))
    assert (out.factors**-2).tolist() == pytest.approx([64 + 9, 64 + 7 + 8 * 4, 64 + 8, 64])


def test_punctuation_is_no_ground_beside_unknown_words():
    classifier = Classifier(method="multinomial", punctuation=True).fit(["good, 😀!", "bad, 😡!"], ["up", "down"])
    assert classifier.known_share(["Привет, мир!", "😀", "good, мир", ""]).tolist() == pytest.approx([0, 1, 2 / 3, 0])


def test_an_unknown_word_counts_by_its_longest_pieces():
    draw = random.Random(0)
    labels = ["ovich", "stein"] * 300
    words = ["".join(draw.choices("bdgklmaeu", k=5)) + ending for ending in labels]
    classifier = Classifier().fit(words, labels)
    assert classifier.model_.weights.cut_below
    longest = [name for name in piece_names("xxxxovich")[5::3] if "x" not in name]
    assert longest == ["-ovic-", "-vich-", "-ich"]
    assert classifier.known_share(["xxxxovich", "xxxxxx", words[0]]).tolist() == [3 / 8, 0, 1]
    assert classifier.predict(["xxxxovich", "xxxxxx"], min_probability=0.01).tolist() == ["ovich", None]
