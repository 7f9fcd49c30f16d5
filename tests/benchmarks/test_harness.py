"""The benchmarks' own machinery: if it misleads, so does every published figure."""

import sys
from xml.etree import ElementTree

import pytest

from benchmarks.harness import Bench, Timing, charts
from benchmarks.harness.generator import SCRIPTS, Splicer, generate
from benchmarks.harness.tokenised import tokenised


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "source.tsv"
    path.write_text("cat\t" + "purr meow " * 20 + "\ndog\t" + "woof bark " * 30 + "\n")
    return path


def spliced(source, size, classes=None, seed=0):
    output = source.with_name("spliced.tsv")
    generate(Splicer(source, SCRIPTS["english"], classes), output, size, seed)
    return [line.split("\t") for line in output.read_text().splitlines()]


def test_documents_are_spliced_within_a_class(source):
    real = {"class0": set(), "class1": set()}
    for label, text in spliced(source, 50_000):
        real[label] |= {word for word in text.split() if len(word) == 4}
    assert real == {"class0": {"purr", "meow"}, "class1": {"woof", "bark"}}


def test_the_vocabulary_keeps_growing(source):
    small, large = (
        len({word for _, text in spliced(source, size) for word in text.split()}) for size in (100_000, 1_000_000)
    )
    assert 4 * small < large < 10 * small


def test_the_seed_decides_the_text(source):
    assert spliced(source, 5000) == spliced(source, 5000) != spliced(source, 5000, seed=1)


@pytest.mark.parametrize("classes", [1, 7])
def test_any_number_of_classes(source, classes):
    assert len({label for label, _ in spliced(source, 50_000, classes)}) == classes


def test_peak_memory_is_the_commands_own(tmp_path):
    bench = Bench(tmp_path, tmp_path, tmp_path, repeats=1)
    idle = bench.time("idle", [sys.executable, "-c", "print(1)"])
    busy = bench.time("busy", [sys.executable, "-c", "b'x' * 100_000_000"])
    assert idle.output == "1\n"
    assert idle.peak_mb < 40 < 100 < busy.peak_mb


def test_a_failed_command_is_never_a_timing(tmp_path):
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        Bench(tmp_path, tmp_path, tmp_path).time("broken", [sys.executable, "-c", "1 / 0"])


def test_a_missed_target_is_marked(tmp_path, capsys):
    report = Bench(tmp_path, tmp_path, tmp_path).report
    report.race("job", Timing("ours", 2, 2, 10, ""), Timing("peer", 6, 6, 20, ""), target=4)
    report.flush()
    row = "| job | 2.00 | 10 | peer | 6.00 | 20 | 3.00x | ≥ 4x: **missed** |"
    assert row in capsys.readouterr().out


def test_a_command_is_stopped_at_its_limit(tmp_path):
    bench = Bench(tmp_path, tmp_path, tmp_path, repeats=1)
    assert bench.time("slow", [sys.executable, "-c", "import time; time.sleep(600)"], limit=0.1).stopped
    assert not bench.time("quick", [sys.executable, "-c", ""], limit=600).stopped


def test_a_run_that_compiled_is_not_the_timing(tmp_path):
    script = f"import os, sys; os.path.exists(p := {str(tmp_path / 'cached')!r}) or sys.stderr.write('Compiling')"
    timing = Bench(tmp_path, tmp_path, tmp_path, repeats=1).time(
        "", [sys.executable, "-c", f"{script}; os.makedirs(p, exist_ok=True)"]
    )
    assert not timing.compiled


def test_tokenised_text_holds_nothing_that_vowpal_wabbit_reserves(source, tmp_path):
    (test := tmp_path / "test.tsv").write_text("dog\tA|b:2 央行\nfox\t\n", "utf-8")
    lines = tokenised(Bench(tmp_path, tmp_path / "cache", tmp_path), test, source).read_text("utf-8").splitlines()
    assert sorted(lines) == ["2 | a ｜ b ： 2 央 行", "3 | "]


def test_the_charts_are_to_scale():
    def attributes(svg, tag, name):
        return [float(element.get(name)) for element in ElementTree.fromstring(svg).iterfind(f"{{*}}{tag}")]

    _, short, long = attributes(charts.bars("<&>", {"peer": [("a", 2), ("b", 8)]}, []), "rect", "width")
    assert long == pytest.approx(4 * short, abs=3)
    svg = charts.scatter("", [charts.Point("", 10**step, 70 + 5 * step, False) for step in range(3)], [])
    for name, sign in ("cx", 1), ("cy", -1):
        first, second, third = attributes(svg, "circle", name)
        assert sign * (second - first) == pytest.approx(abs(third - second), abs=2)


def test_the_peer_learns_from_class_means_what_it_would_from_documents(source):
    from sklearn.naive_bayes import MultinomialNB

    from benchmarks.peers.sklearn_nb import Classifier

    labels, texts = map(list, zip(*spliced(source, 20_000, classes=3), strict=True))
    peer = Classifier("english:10")
    peer.fit(texts, labels)
    plain = MultinomialNB().fit(peer.words.transform(texts), labels)
    assert peer.bayes.feature_log_prob_ == pytest.approx(plain.feature_log_prob_)
    assert peer.bayes.class_log_prior_ == pytest.approx(plain.class_log_prior_)
