"""Step by step on a small tree: each program reads the other's files, under every flag that changes a result."""

import random
from pathlib import Path

import numpy as np
import pytest

from bayesmill.corpus.records.batch import Batch, Strings
from bayesmill.model.file import load_model

# Of every kind that word breaking tells apart, and those that lower-case to another length.
TRICKY = (
    "aZ\u00e9\u0130\u03a3\u023a\U00010400\ud55c\u3005 17\uff11\u0663 \u05d0\u05d1 \u30a2\u30fc __\u203f \u4e2d"
    "\u3042\U00020000\u0e01\u0e31 \u0301\u00ad\u200d\ufeff :\u00b7 ,; .\u2019 "
    "'\" -\n\u00a0\ufffd\U0001f600\u00b2\0"
)


def odd_texts():
    draw = random.Random(0)
    yield from ("".join(draw.choices(TRICKY, k=2000)) for _ in range(40))
    yield " ".join(f"{point:c} x{point:c}1" for point in range(0x21, 0xD800, 3))
    for size in (254, 255, 256, 600):
        yield f"{'x' * size} {'_' * size}y {'x' * size}.y {'x' * size}\U00010400z {'ก' * size}"
    yield from ("", "the of and", "one\r\ntwo\rthree")


@pytest.fixture
def tree(data, here, files):
    groups = sorted((data / "raw" / "20news" / "20news-bydate-train").iterdir())[::5]
    documents = {f"{g.name}/{path.name}": path.read_bytes() for g in groups for path in sorted(g.iterdir())[:40]}
    files.write_tree("tree", documents)
    return here / "tree"


def assert_same_vectors(ours, theirs):
    assert [key for key, _ in ours] == [key for key, _ in theirs]
    for (key, our_vector), (_, their_vector) in zip(ours, theirs, strict=True):
        assert our_vector == pytest.approx(their_vector, rel=1e-9), key


@pytest.mark.parametrize("version", ["0.13.0", "0.9"])
def test_each_reads_the_others_files(version, tree, files, real, bayesmill):
    def ours(line):
        return bayesmill(f"mahout {line} --mahout-version {version}")

    files.write_tree(tree, {f"odd/deeper/\U0001f600{number}": text for number, text in enumerate(odd_texts())})
    files.write_tree(tree, {"odd/latin-1": b"caf\xe9 cr\xe8me", "odd/_hidden": "seen only in sequential mode"})
    for method in ("sequential", "mapreduce"):
        real(version, f"seqdirectory -i tree -o their-seq -ow -prefix p -xm {method}")
        ours(f"seqdirectory -i tree -o our-seq -ow -prefix p -xm {method}")
        our_texts, their_texts = ({pair for pair in files.read(seq) if pair[1]} for seq in ("our-seq", "their-seq"))
        assert our_texts == their_texts  # 0.9 leaves empty files out

    real(version, "seq2sparse -i our-seq -o their-vectors -nv")
    ours("seq2sparse -i their-seq -o our-vectors -nv")
    their_tokens = dict(files.read("their-vectors/tokenized-documents"))
    for key, tokens in files.read("our-vectors/tokenized-documents"):
        assert tokens == their_tokens[key], key
    assert_same_vectors(files.read("our-vectors/tfidf-vectors"), files.read("their-vectors/tfidf-vectors"))

    real(version, "split -i our-vectors/tfidf-vectors -tr their-train -te their-test -rp 40 -seq -xm sequential")
    ours("split -i their-vectors/tfidf-vectors -tr our-train -te our-test -rp 40 -seq -xm sequential")
    vectors = dict(files.read("their-vectors/tfidf-vectors"))
    for who in ("our", "their"):
        assert dict(files.read(f"{who}-train") + files.read(f"{who}-test")) == vectors

    extract = "-el" if version == "0.9" else ""
    real(version, f"trainnb -i our-train -o their-model -li labels -a 0.3 -c {extract}")
    ours(f"trainnb -i our-train -o our-model -li labels -a 0.3 -c {extract}")  # over theirs, and its checksum file
    for classifier in ("", "-c"):
        real(version, f"testnb -i our-test -m our-model -l labels -o their-scores -ow {classifier}")
        ours(f"testnb -i our-test -m their-model -l labels -o our-scores -ow {classifier}")
        np.testing.assert_allclose(files.scores("our-scores"), files.scores("their-scores"), rtol=1e-7)


def test_mahout_reads_our_standard_model(tree, files, real, bayesmill):
    bayesmill("mahout seqdirectory -i tree -o seq")
    bayesmill("mahout seq2sparse -i seq -o vectors -seq")
    bayesmill("mahout split -i vectors/tfidf-vectors -mro split -rp 30")
    bayesmill("mahout trainnb -i split/training-r-00000 -o model -li labels")
    bayesmill("mahout testnb -i split/test-r-00000 -m model -l labels -o our-scores")
    real("0.13.0", "testnb -i split/test-r-00000 -m model -l labels -o their-scores")
    np.testing.assert_allclose(files.scores("our-scores"), files.scores("their-scores"), rtol=1e-9)


@pytest.mark.parametrize(
    ("terms", "weights"),
    [
        ("-ng 4 -ml 20 -s 3 -seq", "-n 2 -lnorm"),
        ("-ng 2", "-wt tf -n 1.5 -md 3 -x 20"),
        ("-s 1", "-xs 2.5 -n INF"),
        ("-a org.apache.lucene.analysis.core.WhitespaceAnalyzer", "-n 0 -x -1 -md 4"),
    ],
)
def test_flags_of_seq2sparse(terms, weights, tree, files, real, bayesmill):
    bayesmill("mahout seqdirectory -i tree -o seq")
    real("0.13.0", f"seq2sparse -i seq -o theirs {terms} {weights}")
    bayesmill(f"mahout seq2sparse -i seq -o ours {terms} {weights}")
    assert files.read("ours/dictionary.file-0") == files.read("theirs/dictionary.file-0")
    assert files.read("ours/df-count") == files.read("theirs/df-count")
    counts = "wordcount/ngrams" if "-ng" in terms else "wordcount"
    assert dict(files.read(f"ours/{counts}")) == pytest.approx(dict(files.read(f"theirs/{counts}")))
    kinds = ["tf-vectors"] if "-wt tf" in weights else ["tf-vectors", "tfidf-vectors"]
    for kind in kinds:
        assert_same_vectors(files.read(f"ours/{kind}"), files.read(f"theirs/{kind}"))

    # An imported model turns raw text into those same vectors.
    bayesmill(f"mahout trainnb -i theirs/{kinds[-1]} -o model -li labels")
    bayesmill(f"mahout testnb -i theirs/{kinds[-1]} -m model -l labels -o scores")
    tokenizer = "--tokenizer whitespace" if "Whitespace" in terms else ""
    bayesmill(
        f"import model -o imported --format mahout --label-index labels --dictionary theirs {weights} {tokenizer}"
    )
    text_of = dict(files.read("seq"))
    batch = Batch(Strings.of(text_of[key] for key, _ in files.read(f"theirs/{kinds[-1]}")))
    scores = np.vstack([scored.scores for scored in load_model("imported").score(batch)])
    np.testing.assert_allclose(scores, files.scores("scores"), rtol=1e-6)


def test_hadoop_and_we_read_each_others_compression(tree, files, real, bayesmill):
    kinds = ("NONE", "RECORD", "BLOCK")
    files.write_tree(tree, {"long/one": " ".join(map(str, range(60_000)))})  # several chunks of Snappy and LZ4
    for kind in kinds:
        compress = f"-Dmapred.output.compress=true -D mapred.output.compression.type={kind}"
        bayesmill(f"mahout seqdirectory {compress} -i tree -o {kind}")
    real(
        "0.13.0", f"{Path(__file__).with_name('Recompress.java')} copies {' '.join(k + '/part-m-00000' for k in kinds)}"
    )
    copies = list(Path("copies").glob("[a-z]*"))
    assert len(copies) == 12
    for copy in copies:
        is_equal = files.read(copy) == files.read("NONE") * len(kinds)
        assert is_equal, copy
