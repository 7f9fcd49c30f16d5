"""Prediction: whole files, one text in a running program, and one text from the shell.

scikit-learn is HashingVectorizer with MultinomialNB. In Chinese, both it and fastText read rjieba's words.
"""

from pathlib import Path

from benchmarks.harness import Bench, Timing

METHODS = ("multinomial", "auto")


def run(bench: Bench) -> None:
    for part in english, chinese, fasttext, headline, start_up:
        part(bench)


def english(bench: Bench) -> None:
    _race(bench, "english", "20news", _sklearn(bench, "english", "20news"), 20)


def chinese(bench: Bench) -> None:
    _race(bench, "chinese", "sogou", _sklearn(bench, "chinese", "sogou"), 20)


def fasttext(bench: Bench) -> None:
    peer = _fasttext(bench, "predict", "sogou", bench.generated("chinese"), bench.scratch / "predictions.tsv")
    _race(bench, "chinese", "sogou", peer, 10)


def headline(bench: Bench) -> None:
    texts = bench.corpus("thucnews_titles", "test")
    limit = None
    if peer := _fasttext(bench, "classify", "thucnews_titles", texts):
        limit = round(float(peer.output), 1)
        bench.report.figure("one headline, rjieba + fastText", limit, " µs")
    for method in METHODS:
        ours = float(bench.probe("latency", _model(bench, "thucnews_titles", method), texts).output)
        bench.report.figure(f"one headline, `classify`, {method}", ours, " µs", at_most=limit)


def start_up(bench: Bench) -> None:
    ours = bench.ours("predict", _model(bench, "sogou", "auto"), "--text", "央行发布报告")
    bench.report.figure("`--help`", bench.ours("--help").seconds, " s")
    bench.report.figure("`predict --text`", ours.seconds, " s")
    if bare := bench.peer("one cached Numba function", "bare_numba"):
        name = f"`predict --text` against a script that calls {bare.name}"
        bench.report.figure(name, ours.seconds / bare.seconds, "x", at_most=1.5)


def _race(bench: Bench, language: str, corpus: str, peer: Timing | None, target: int) -> None:
    texts, output = bench.generated(language), bench.scratch / "predictions.tsv"
    for method in METHODS:
        ours = bench.ours("predict", _model(bench, corpus, method), texts, "-o", output)
        bench.main_race(f"predict {bench.size} MB of {language.title()}, {method}", ours, peer, target)


def _model(bench: Bench, corpus: str, method: str) -> Path:
    model = bench.scratch / f"{corpus}.{method}.model"
    if not model.exists():
        bench.ours("train", bench.corpus(corpus), "-o", model, "--method", method, repeats=1)
    return model


def _sklearn(bench: Bench, language: str, corpus: str) -> Timing | None:
    model = _peer_model(bench, corpus, "sklearn_nb", "train", language)
    arguments = model, bench.generated(language), bench.scratch / "predictions.tsv"
    return bench.peer("scikit-learn", "sklearn_nb", "predict", language, *arguments)


def _fasttext(bench: Bench, verb: str, corpus: str, *arguments: object) -> Timing | None:
    model = _peer_model(bench, corpus, "fasttext_classifier", "train")
    return bench.peer("fastText", "fasttext_classifier", verb, model, *arguments)


def _peer_model(bench: Bench, corpus: str, script: str, *arguments: str) -> Path | None:
    """A peer's model is kept between runs: fastText takes minutes to train one."""
    if not bench.peers:
        return None
    return bench.cached(
        f"{corpus}.{script}",
        lambda path: bench.peer(script, script, *arguments, bench.corpus(corpus), path),
    )
