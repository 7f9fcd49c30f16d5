import subprocess
import sys

import rjieba

from bayesmill import Classifier
from bayesmill.corpus.records.batch import Strings
from bayesmill.text import Analyzer


def words(analyzer, texts):
    return [line for run in analyzer.runs(Strings.of(texts)) for line in run.texts().tolist()]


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
