import json
import os
import pickle
import random
import re
import stat
import sys
import unicodedata
from collections import Counter

import numpy as np
import pytest

from bayesmill import Classifier
from bayesmill.api import models, training
from bayesmill.corpus.records.batch import Strings
from bayesmill.text.characters import digit_table

TEXTS = ["win a prize now", "win a prize in 2024", "win now, in 2024", "see you at home", "see you in 2024", "you see"]
LABELS = ["spam"] * 3 + ["ham"] * 3
SECRETS = ["hunter2xyzzy", "13800138000", "11010519491231002X", "0207 153 9153", "415-555-2671", "٠٥٠١٢٣٤٥٦٧"]


def fitted(**options):
    return Classifier(**options).fit(TEXTS + [f"win {secret}" for secret in SECRETS], LABELS + ["spam"] * len(SECRETS))


def knows(classifier, feature):
    model = classifier.model_
    return model.analyzer.keys_of(Strings.of([feature]))[0] in model.weights.keys


def write_corpus(path):
    path.write_text("".join(f"{label}\t{text}\n" for label, text in zip(LABELS, TEXTS, strict=True)))
    return path


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.mark.parametrize("tokenizer", ["unicode", "whitespace", "jieba"])
def test_no_saved_form_holds_a_secret(tmp_path, tokenizer):
    classifier = fitted(tokenizer=tokenizer)
    classifier.save(tmp_path / "plain")
    fitted(tokenizer=tokenizer, updatable=True).save(tmp_path / "updatable")
    models.compact(str(tmp_path / "updatable"), str(tmp_path / "compact"), 1)
    for data in pickle.dumps(classifier), (tmp_path / "plain").read_bytes(), (tmp_path / "compact").read_bytes():
        assert b"\nwin\n" in data
        assert not [word for word in [*SECRETS, "xyzzy", "\n9153", "2671\n"] if word.lower().encode() in data.lower()]


def test_a_rare_word_keeps_its_weight_and_explain_names_it():
    classifier = fitted()
    assert classifier.classify("hunter2xyzzy").probability > classifier.classify("").probability
    assert "hunter2xyzzy" in [entry.feature for entry in classifier.explain("Hunter2xyzzy").contributions]


def test_a_rare_number_leaves_no_hash():
    classifier, keeping = fitted(), fitted(keep_rare=True)
    for number in "13800138000", "win 13800138000", "11010519491231002X", "153 9153", "- 2671", "٠٥٠١٢٣٤٥٦٧":
        assert knows(keeping, number)
        assert not knows(classifier, number)
    assert knows(classifier, "2024")


@pytest.mark.parametrize("options", [{"keep_rare": True}, {"method": "multinomial"}, {"method": "complement"}])
def test_keep_rare_and_the_textbook_methods_name_everything(options):
    names = fitted(**options).model_.weights.names.tolist()
    assert all(names)
    assert {"hunter2xyzzy", "13800138000"} <= {*names}


@pytest.mark.parametrize("seed", range(5))
def test_names_and_keys_follow_the_rule(seed):
    draw = random.Random(seed)
    words = ["".join(draw.choices("ab12３٤中", k=draw.randint(1, 7))) for _ in range(150)]
    documents = [draw.choices(words, k=6) for _ in range(60)]
    classifier = Classifier(tokenizer="whitespace", ngrams=1).fit(map(" ".join, documents), ["x", "y"] * 30)
    frequency = Counter(word for document in documents for word in set(document))
    assert set(classifier.model_.weights.names.tolist()) - {""} == {w for w, n in frequency.items() if n >= 3}
    for word, documents_with_it in frequency.items():
        assert knows(classifier, word) == (documents_with_it >= 3 or sum(map(str.isdecimal, word)) < 4)


def test_the_digits_are_those_of_unicode():
    decimal = {code for code in range(0x110000) if chr(code).isdecimal()}
    ours = set(np.flatnonzero(digit_table()).tolist())
    assert all(unicodedata.category(chr(code)) == "Cn" for code in ours - decimal)
    assert decimal <= ours if sys.version_info < (3, 14) else {code for code in decimal if code < 0x10000} <= ours


def test_a_feature_gets_its_name_with_its_third_document():
    classifier = fitted().partial_fit(["13800138000 hunter2xyzzy"], ["spam"])
    assert not {"13800138000", "hunter2xyzzy"} & {*classifier.model_.weights.names.tolist()}
    classifier.partial_fit(["hunter2xyzzy 13800138000"], ["spam"])
    assert {"13800138000", "hunter2xyzzy"} <= {*classifier.model_.weights.names.tolist()}


def test_texts_of_nothing_but_rare_numbers_give_the_prior():
    assert Classifier().fit(["1234", "5678", "9012"], ["a", "b", "b"]).classify("1234").label == "b"


def test_inspect_passes_over_unnamed_features(tmp_path, cli):
    facts = fitted().inspect(top=100)
    assert 0 < facts["unnamed_features"] < facts["features"]
    assert {"see", "you"} <= {*facts["telling_features"]["ham"]}
    assert all(map(all, facts["telling_features"].values()))
    Classifier().fit(["one", "two"], ["a", "b"]).save(tmp_path / "tiny")
    assert "--keep-rare" in cli("inspect", tmp_path / "tiny").stderr


def test_words_from_a_vectors_file_keep_their_names_but_a_rare_lender_does_not(tmp_path):
    rows = ["win 1 0 0", "jackpot 0.9 0.1 0", "home 0 1 0", "house 0.1 0.9 0", "see 0 0 1", "you 0 0.1 1"]
    (tmp_path / "vectors.txt").write_text("\n".join(rows))
    classifier = Classifier(vectors=str(tmp_path / "vectors.txt")).fit(TEXTS, LABELS)
    names = classifier.model_.weights.names.tolist()
    assert {"jackpot", "house"} <= {*names}
    assert "home" not in names
    lenders = {entry.feature: entry.borrowed_from for entry in classifier.explain("jackpot house").contributions}
    assert lenders == {"jackpot": "win", "house": None}


def test_unlabelled_texts_keep_their_secrets_too(tmp_path):
    texts = [*TEXTS, "win hunter2xyzzy now pin4711 prize"]
    lines = [f"{text} {ending}" for text in texts for ending in "abcde"] + ["win onceonly now"] * 50
    (tmp_path / "raw.txt").write_text("\n".join(lines))
    keeping, hiding = (
        Classifier(unlabelled=(str(tmp_path / "raw.txt"),), keep_rare=keep, jobs=1).fit(TEXTS, LABELS)
        for keep in (True, False)
    )
    assert {"hunter2xyzzy", "pin4711"} <= {*keeping.model_.weights.names.tolist()}
    assert knows(hiding, "hunter2xyzzy")
    assert "hunter2xyzzy" not in hiding.model_.weights.names.tolist()
    assert not knows(hiding, "pin4711")
    assert not knows(keeping, "onceonly")


def test_sms_spam_leaks_no_phone_number(tmp_path, cli, data, corpus):
    texts, _ = corpus("sms_spam", "train")
    frequency = Counter(number for text in texts for number in set(re.findall(r"\d{7,}", text)))
    leaked = {}
    for flags in (), ("--keep-rare",):
        cli("train", data / "corpora/sms_spam/train.tsv", "-o", tmp_path / "model", *flags)
        found = set(re.findall(rb"\d{7,}", (tmp_path / "model").read_bytes()))
        leaked[flags] = [number for number, n in frequency.items() if n < 3 and number.encode() in found]
    assert not leaked[()]
    assert len(leaked["--keep-rare",]) > 150
    assert json.loads(cli("inspect", tmp_path / "model", "--json").stdout)["settings"]["keep_rare"]


@pytest.mark.linux
@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_a_new_updatable_file_is_for_its_owner_alone(tmp_path, cli, usual_umask):
    texts, first = write_corpus(tmp_path / "train.tsv"), tmp_path / "trained"
    assert "holds training texts" in cli("train", texts, "-o", first, "--updatable").stderr
    training.update(str(first), [str(texts)], str(tmp_path / "updated"))
    training.merge([str(first), str(first)], str(tmp_path / "merged"))
    fitted(updatable=True).save(tmp_path / "saved")
    assert {mode_of(tmp_path / name) for name in ("trained", "updated", "merged", "saved")} == {0o600}

    assert "holds" not in cli("train", texts, "-o", tmp_path / "plain").stderr
    models.compact(str(first), str(tmp_path / "compact"), 1)
    assert mode_of(tmp_path / "plain") == mode_of(tmp_path / "compact") == 0o644

    first.chmod(0o640)
    training.update(str(first), [str(texts)], str(first))
    assert mode_of(first) == 0o640
