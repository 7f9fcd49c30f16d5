import pickle
import random

import numpy as np
import pytest

from bayesmill.corpus.records.batch import Strings
from bayesmill.text import Analyzer
from bayesmill.text.characters import characters, entry_of, fold_span
from bayesmill.text.variants import FIRST_HAN, LAST_HAN, as_typed, of_codes, script_pairs

VARIANTS = "發发髮发國国們们經经濟济㑳㑇龜龟"


def read(analyzer, texts):
    return [text for part in analyzer.token_texts(Strings.of(texts)) for text in part.views()]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"punctuation": True, "stop_words": ("我们", "國")},
        {"tokenizer": "whitespace"},
        {"tokenizer": "jieba", "user_dictionary": ("发国", "經·國")},
    ],
)
def test_reading_variants_is_reading_the_converted_text(options):
    draw, table = random.Random(0), str.maketrans(VARIANTS[::2], VARIANTS[1::2])
    pieces = [*VARIANTS, "我們", "經濟", "中國", "發展", "經·國", *"Ab1Ａ，。 é\u0301\uf900𠮷の"]
    texts = ["".join(draw.choices(pieces, k=draw.randrange(40))) for _ in range(300)]
    converted = {
        name: tuple(word.translate(table) for word in value) if isinstance(value, tuple) else value
        for name, value in options.items()
    }
    expected = read(Analyzer(**converted), [text.translate(table) for text in texts])
    assert read(Analyzer(**options, variants=VARIANTS), texts) == expected


def test_the_usual_table_folds_none_of_the_characters():
    assert not any(fold_span(entry_of(characters(), code))[1] for code in range(FIRST_HAN, LAST_HAN + 1))


def test_the_pairs_have_both_scripts_and_regional_forms():
    pairs = {of_codes(pair) for pair in script_pairs()}
    assert {"发發", "发髮", "里裏", "里裡", "里里", "着著", "为為", "为爲", "和和"} <= pairs
    assert not {"發发", "发发"} & pairs


@pytest.mark.parametrize("codes", [[0x767C], [0x767C, 0x41], [0xD800, 0x767C], [0x767C, 0xFFFF]])
def test_only_pairs_of_han_characters_are_taken(codes):
    with pytest.raises(ValueError, match="pairs"):
        of_codes(np.array(codes, np.uint16))


def test_a_name_takes_the_forms_that_were_typed():
    assert as_typed("发发", "髮，發", VARIANTS) == "髮發"
    assert as_typed("a国经", "Ａ国 經", VARIANTS) == "a国經"
    assert as_typed("门", "", VARIANTS) == "门"


def test_a_pickle_leaves_the_table_behind():
    analyzer = Analyzer(variants=VARIANTS)
    assert read(analyzer, ["發"]) == read(pickle.loads(pickle.dumps(analyzer)), ["发"])
    assert len(pickle.dumps(analyzer)) < 1000
