import subprocess
import sys
from pathlib import Path

import pytest
import rjieba

from bayesmill import Classifier
from bayesmill.corpus.records.batch import Strings
from bayesmill.text import Analyzer


def words(analyzer, texts):
    return [line for run in analyzer.token_texts(Strings.of(texts)) for line in run.tolist()]


def test_punctuation_is_dropped_unless_asked_for():
    assert words(Analyzer("jieba"), ["我爱北京，GDP增长！"]) == ["我 爱 北京 gdp 增长"]
    assert words(Analyzer("jieba", punctuation=True), ["我爱北京，GDP增长！"]) == ["我 爱 北京 , gdp 增长 !"]


def test_worker_processes_cut_as_rjieba_does():
    texts = [f"第{number}届世界杯足球赛在南京市长江大桥旁边举行" for number in range(5000)]
    assert words(Analyzer("jieba"), texts) == [" ".join(rjieba.cut(text)) for text in texts]


def test_word_lists_travel_in_the_model(tmp_path):
    dictionary, stop_words = tmp_path / "words.txt", tmp_path / "stop.txt"
    dictionary.write_bytes("\ufeff朴素贝叶斯磨坊 100 n\r\n\r\n".encode())
    stop_words.write_text("很好\n", encoding="utf-8")
    classifier = Classifier(
        method="multinomial", tokenizer="jieba", user_dictionary=dictionary, stop_words=(stop_words, "zh")
    )
    classifier.fit(["朴素贝叶斯磨坊的速度", "我们的足球"], ["软件", "体育"]).save(tmp_path / "model")
    dictionary.unlink()
    stop_words.unlink()
    explanation = Classifier.load(tmp_path / "model").explain("我们的朴素贝叶斯磨坊")
    assert [(entry.feature, entry.spans) for entry in explanation.contributions] == [("朴素贝叶斯磨坊", [(3, 10)])]


def test_a_script_without_a_main_guard_runs_once(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from bayesmill import Classifier\nprint('started')\n"
        "Classifier(method='multinomial', tokenizer='jieba').fit(['足球' * 60000, '股票' * 60000], [1, 2])\n",
        encoding="utf-8",
    )
    result = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert (result.stdout, result.stderr) == ("started\n", "")


def test_full_width_text_is_cut_as_the_usual_width_is():
    assert words(Analyzer("jieba"), ["ＮＢＡ球员涨１２．５％", "NBA球员涨12.5%"]) == ["nba 球员 涨 12.5%"] * 2


def test_a_model_of_format_1_cuts_as_it_was_trained_to():
    model = Classifier.load(Path(__file__).parents[1] / "model/released/1-multinomial-jieba.safetensors").model_
    assert words(model.analyzer, ["ＮＢＡ球员"]) == ["n b a 球员"]


@pytest.mark.parametrize(
    ("entry", "text", "expected"),
    [
        ("Blue Sky保险 2000", "购买Blue Sky保险", "购买 blue_sky保险"),
        ("new york", "去new york了", "去 new_york 了"),
        ("new york\t5\tns", "去new york了", "去 new_york 了"),
        ("Phone 15 Pro 3 nz", "买Phone 15 Pro", "买 phone_15_pro"),
        ("玛丽·居里 nr", "玛丽·居里获奖", "玛丽·居里 获奖"),
        ("a/b", "做ａ／ｂ测试，data/b，a/bc", "做 a/b 测试 data b a bc"),
        ("《磨坊》", "读《磨坊》", "读 《磨坊》"),
        ("Ｑ磨坊", "去Q磨坊", "去 q磨坊"),
        ("贝叶斯磨坊 nz 1024 n 1", "贝叶斯磨坊", "贝叶斯磨坊"),
        ("贝叶斯磨坊 userword", "贝叶斯磨坊", "贝叶斯磨坊"),
    ],
)
def test_every_entry_of_a_user_dictionary_is_one_word(entry, text, expected):
    analyzer = Analyzer("jieba", user_dictionary=(entry,))
    assert words(analyzer, [text]) == [expected]


@pytest.mark.linux
def test_forked_children_have_workers_of_their_own():
    script = """
import os, rjieba
from bayesmill.corpus.records.batch import Strings
from bayesmill.text import Analyzer

def cuts_rightly(text):
    return Analyzer("jieba").segment(Strings.of([text] * 30_000)).tolist() == [" ".join(rjieba.cut(text))] * 30_000

assert cuts_rightly("世界杯足球赛")
children = []
for text in "南京市长江大桥", "央行下调贷款利率":
    if not (child := os.fork()):
        raise SystemExit(not all(cuts_rightly(text) for _ in range(3)))
    children.append(child)
assert cuts_rightly("我爱北京天安门")
assert [os.waitpid(child, 0)[1] for child in children] == [0, 0]
assert cuts_rightly("世界杯足球赛")
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, "")
