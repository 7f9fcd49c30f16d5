import gzip
import io
import json
import subprocess
import sys

import pytest

from bayesmill.corpus import ReadOptions, line_layout, open_corpus, read_keyed_lines
from bayesmill.corpus.readers.source import SHARD_BYTES
from bayesmill.corpus.records.batch import RECORD_LIMIT
from bayesmill.corpus.records.skipped import BAD_ROWS
from bayesmill.errors import BayesmillError

ROWS = [
    ("体育", "中国队赢了比赛"),
    ("财经", "stocks fell again today"),
    ("体育", "a late goal won it"),
    ("财经", "央行发布报告"),
]


def lines(template, before="", after="", rows=ROWS):
    return before + "".join(template.format(*row) for row in rows) + after


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.tsv", lines("{}\t{}\n"), {}),
        ("a.tsv", lines("{}\t{}\r\n", "\ufeff").rstrip(), {}),
        ("a.tsv", lines(" {}\u3000\t{}\n\n \t\n"), {}),
        ("a.txt", lines("{}\t{}\n", "LABEL\tText\n"), {}),
        ("a.txt", lines("{1}\t{0}\n", "正文\t类别\n"), {}),
        ("a.txt", lines("{1}\t{0}\n"), {"label_column": "2"}),
        ("a.txt", lines("{1}\t{0}\n"), {"text_column": "1"}),
        ("a.txt", lines('"{}"\t"{}"\n', '"label"\t"text"\n'), {"format": "csv"}),
        ("a.txt", lines("{}_!_{}\n"), {"delimiter": "_!_"}),
        ("a.txt", lines("{} {}\n"), {"delimiter": " "}),
        ("a.txt", lines("__label__{} {}\n"), {}),
        ("a.txt", lines("{1}\t__label__{0}\n"), {}),
        ("a.txt", lines("__label__{}\u00a0{}\n"), {}),
        ("a.txt", lines("\u3000__label__{}\u3000{}\n"), {}),
        ("a.txt", lines("{1}\u3000__label__{0}\u00a0\n"), {}),
        ("a.tsv", lines("{},{}\n", "label,text\n"), {}),
        ("a.tsv", lines("{}\t{}\r"), {}),
        ("a.tsv", lines("{}\t{}\r\r\n", "label\ttext\r\r\n"), {}),
        ("a.csv", lines("{},{}\r", "label,text\r"), {}),
        ("a.csv", lines("{},{}\r").rstrip() + "\n", {}),
        ("a.csv", lines('{},"{}"\r\r\n'), {}),
        ("a.csv", lines("{},{}\r").encode("utf-16"), {"encoding": "utf-16"}),
        ("a.txt", lines("__label__{} {}\r"), {}),
        ("a.jsonl", lines('{{"labels": ["{}"], "comment": "{}"}}\r'), {}),
        ("a.csv", lines("{1},{0}\n", "评论,Sentiment\n"), {}),
        ("a.csv", lines("{1},['{0}']\n", "text,intent\n"), {}),
        ("a.tsv", lines("{}\t{}\n", "0\t1\n"), {}),
        ("a.tsv", lines("{}\t{}\n", "label\ttext\t\n"), {}),
        ("a.csv", lines("{},{}\n", "label,text,\n"), {}),
        ("a.csv", lines("{},{},\r\n", "label,text\r\n"), {}),
        ("a.csv", lines("{};{}\r\n", "sep=;\r\n"), {}),
        ("a.csv", lines('{{"label": "{}", "text": "{}"}}\n'), {}),
        ("000000_0", lines("{}\x01{}\n"), {}),
        ("000000_0", lines("{}\x01{}\n"), {"delimiter": r"\x01"}),
        ("000000_0", lines("{}\x01{}\n"), {"delimiter": r"\001"}),
        ("a.csv", lines("{},{}\n"), {}),
        ("a.csv", lines("{};{}\r\n;\r\n", "\ufeffsep=;\r\nClass;Content\r\n"), {}),
        ("a.csv", lines("{},{},,\n", "Tickets of March,,,\n,,,\n label , text ,,\n"), {}),
        ("a.csv", lines("{},{}\n", "Exported on Monday, by the desk\n\nlabel,text\n"), {}),
        ("a.csv", lines("7,{1},{0}\n", ",review,category\n"), {}),
        ("a.csv", lines("{},{}\n", "v1,v2\n"), {"label_column": "v1", "text_column": "V2"}),
        ("a.csv", lines("{},{}\n", "v1,v2\n"), {"label_column": "1", "text_column": "2", "header": "yes"}),
        ("a.csv", lines("\ufefflabel,text\n{},{}\n"), {}),
        ("a.csv", lines("{}\t{}\n"), {}),
        ("no-extension", lines('{},"{}"\n', "label,text\n"), {}),
        ("no-extension", lines('{{"Label": "{}", "sentence": "{}"}}\n\n'), {}),
        ("no-extension", json.dumps([{"label": label, "text": text} for label, text in ROWS]), {}),
        ("a.json", "\ufeff" + json.dumps([{"标签": label, "内容": text} for label, text in ROWS], indent=1), {}),
        ("a.tsv", lines("{}\t{}\n").encode("gb18030"), {"encoding": "GBK"}),
        ("a.csv", lines("{},{}\n", "类别,正文\n").encode("gb18030"), {"encoding": "gb18030"}),
        ("a.txt", lines("{}\t{}\r\n", "label\ttext\r\n").encode("utf-16"), {"encoding": "utf-16"}),
    ],
)
def test_files_as_users_save_them_read_like_the_clean_one(save, read, name, content, options):
    assert read(save(name, content), **options) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", lines("{1}\t{0}\n"), "--text-column 1 --label-column 2"),
        ("a.tsv", "good film\tpos\nbad film\tneg\nfine cast\tpos\n", "--text-column 1 --label-column 2"),
        ("a.csv", "I loved this film a lot,pos\nwhat a waste of time,neg\n", "--text-column 1 --label-column 2"),
        ("a.tsv", "".join(f"{n}\t{n % 2}\tthe text of number {n}\n" for n in range(9)), "no header"),
        ("a.tsv", "I love it\tpos\nI hate it\tneg\n", "--text-column 1 --label-column 2"),
        ("a.tsv", "很好吃\t好评\n太难吃\t差评\n" * 5, "--text-column 1 --label-column 2"),
        ("a.tsv", "great\tpos\nawful\tneg\nsuperb\tpos\n", "--text-column 1 --label-column 2"),
        ("a.tsv", lines("{1}\t{0}\n") * 3, "--text-column 1 --label-column 2"),
        (
            "a.tsv",
            "买的衣服太小了，我想退掉可以吗\t售后与退换货问题\n订单为什么一直没有发货，我急着用\t物流配送进度查询\n",
            "-column 1",
        ),
        ("a.tsv", "1\ta\tthe first text\n2\tb\tthe next text\n3\ta\tthe last text\n", "no header"),
        ("a.tsv", "sport,a late goal won it\nmoney,stocks fell again\n", "--delimiter ',' .*--format files"),
        ("a.tsv", lines("{}\t{}\n", "news.label\tnews.text\n"), "the columns are news.label, news.text"),
        ("a.tsv", "label\ttext\n1\ta\tone\n2\tb\ttwo\n", "lacks a name for the column of row numbers"),
        ("a.txt", "__label__体育,进球了\n__label__财经,降息了\n", "line 1: no space follows"),
        ("a.json", '{"label": {"0": "a", "1": "b"}, "text": {"0": "x", "1": "y"}}', "orient='records'"),
        ("a.json", '{"data": [{"label": "a", "text": "x"}]}', "expected an array of objects"),
        ("a.csv", lines("{},{}\n", "v1,v2\n"), "the columns are v1, v2: pass --text-column NAME --label-column NAME"),
        ("a.tsv", "sentiment\ttweet\npos\tgood\nneg\tbad\n", "the columns are sentiment, tweet"),
        ("a.tsv", "kind\tnote\n" + "".join(f"c{n}\tone of many rare classes\n" for n in range(12)), "are kind, note"),
        ("a.tsv", lines("{}\t{}\n", "label\tsms\n"), "--text-column sms"),
        ("a.tsv", lines("{}\t{}\n", after="no tab\n"), "line 5: expected 2 fields.*--skip-bad-rows"),
        ("a.tsv", lines("{}\t{}\n", "label\ttext\n\n", " \tno label\n"), "line 7: the label is missing.*--skip-bad"),
        ("a.csv", 'label,text\na,"one\ntwo"\n,three\n', "line 4: the label is missing"),
        ("a.csv", 'label,text\na,"one\ntwo"\nb,three,four\n', "line 4: expected 2 fields"),
        ("a.csv", 'label,text\na,"one\nb,"two"\nc,three\n', "line 2: a quote opens"),
        ("a.csv", 'label,text\na,one\nb,"two\nc,three\n', "line 3: a quote opens"),
        ("a.csv", 'label,text\n"a\tb",one\n', "line 2: the label .* holds a tab"),
        ("a.csv", lines("{},{}\n") + lines("{},{}\r"), "line 5: .*CR alone"),
        ("a.tsv", lines("{}\t{}\n") + lines("{}\t{}\r"), "line 5: .*CR alone"),
        ("a.arff", "% notes\n@RELATION r\n@ATTRIBUTE t string\n@DATA\n'a, b',1\n", "seems to be Weka's ARFF"),
        ("a.xml", '<?xml version="1.0"?>\n<rows/>', "seems to be XML"),
        ("a.csv", lines("{},{}\n", "March tickets,\n"), "looks like a title"),
        ("a.txt", "just some\nplain lines\n", "found one column: pass --format files"),
        ("a.txt", "__label__a x\n__label__a __label__ y\n", "line 2: the label is missing"),
        ("a.jsonl", '{"label": [1], "text": "x"}\n{"label": [[1, 2]], "text": "y"}\n', "line 2: .* hold lists or"),
        ("a.tsv", "a\tx\n#N/A\ty\n", "line 2: the label is missing"),
        ("a.jsonl", '{"label": 1, "text": "x"}\n\n{"label": 1, "text": \n', "line 3: this is not valid JSON"),
        ("a.jsonl", '{"label": 1, "text": "x"}\n{"label": null, "text": "y"}\n', "line 2: the label is missing"),
        ("a.jsonl", '{"label": 1, "text": "x"}\n{"label": 2, "txt": "y"}\n', "line 2: the key 'text' is missing"),
        ("a.json", '[{"label": 1, "text": "x"},\n {"text": "y"}]', "record 2: the label is missing"),
        ("a.json", '[{"label": 1, "text": "x"},\n {"text"', "line 2, column 9"),
        ("a.tsv", lines("{}\t{}\n", "a\tb\n").encode("gb18030"), "line 2: .*--encoding gb18030.*--encoding-errors"),
        ("a.tsv", lines("{}\t{}\n").encode("utf-16"), "--encoding utf-16$"),
        ("a.tsv", "label\ttext\n".encode("utf-16-le"), "--encoding utf-16-le$"),
        ("a.tsv.gz", gzip.compress(lines("{}\t{}\n").encode())[:-9], "cut short or damaged"),
        ("a.parquet", b"PAR1\x15\x04 and no more", "cannot be read as Parquet"),
        ("a.xlsx", b"PK\x03\x04 and no more", "cannot be read as a zip file or workbook"),
    ],
)
def test_what_cannot_be_read_right_is_refused_with_its_cause(save, read, name, content, message):
    with pytest.raises(BayesmillError, match=f"{name}.*{message}"):
        read(save(name, content))


@pytest.mark.parametrize(
    "rows",
    [
        [("a", "x\ry\0z\u2028w"), ("b", "more\tthan one\ttab"), ("a", "")],
        [("a", '"opens here'), ("b", 'and closes here"'), ("a", '"whole" and more')],
        [("1", "x"), ("01", "y"), ("NA", "z"), ("null", "w"), ("1.00", "v")],
        [("card arrival", "where is it"), ("lost card", "it is gone"), ("top up", "add money")],
        [(f"class{number}", f"word{number % 7}") for number in range(300)],
        [("doc1", "fine"), *((f"doc{number}", "a sentence of several words") for number in range(2, 20))],
        [("review", "a fine film"), ("news", "rain again"), ("review", "dull")],
    ],
)
def test_records_are_taken_as_they_are(save, read, rows):
    assert read(save("a.tsv", lines("{}\t{}\n", rows=rows))) == rows


@pytest.mark.parametrize("content", ["", "\ufeff", ",\n,\n"])
def test_an_empty_part_has_whatever_columns_are_asked_for(save, read, content):
    assert read(save("a.csv", content), text_column="body", label_column="3") == []
    assert read(save("a.csv", ""), text_column="body", id_column="key", labelled=False) == []


def test_naming_the_label_settles_a_doubt_about_the_order(save, read):
    path = save("a.tsv", "lost card\tgone\ntop up\tadd\n")
    with pytest.raises(BayesmillError, match="or --label-column 1, if it is the label"):
        read(path)
    assert read(path, label_column="1") == [("lost card", "gone"), ("top up", "add")]


def test_a_tab_separated_file_saved_by_a_spreadsheet(save, read):
    path = save("a.txt", 'a\t"one\ntwo"\r\nb\t"say ""hi"""\r\na\tplain\r\n')
    assert read(path, format="csv") == [("a", "one\ntwo"), ("b", 'say "hi"'), ("a", "plain")]
    late = save("b.txt", "a\tplain words\n" * 30_000 + 'b\t"one\ntwo"\n')
    with pytest.raises(BayesmillError, match=r"line 30002: .*--format csv"):
        read(late)
    assert read(late, format="csv")[-1] == ("b", "one\ntwo")


def test_json_values_are_read_as_they_are_written(save, read):
    values = [1, "01", 2.0, True, "2024-01-01"]
    path = save("a.jsonl", "".join(json.dumps({"label": value, "text": None}) + "\n" for value in values))
    assert read(path) == [(label, "") for label in ("1", "01", "2", "true", "2024-01-01")]


def test_text_columns_are_joined(save, read):
    path = save("a.csv", "key,title,body,label\nk1,Rain,again today,weather\n")
    assert read(path, text_column=("title", "body")) == [("weather", "Rain again today")]
    assert read(path, text_column="body", id_column="key", labelled=False) == [("k1", "again today")]


@pytest.mark.parametrize("content", ['label,text\na,x\n,y\nb,"z\nb,1,2\nc,w\n', "a\tx\n\ty\nz\n \t1\nc\tw\n"])
def test_bad_rows_are_skipped_and_counted_on_request(save, read, batches, content):
    path = save("input", content)
    assert read(path, skip_bad_rows=True) == [("a", "x"), ("c", "w")]
    assert sum(batch.skipped.get(BAD_ROWS, 0) for batch in batches(path, skip_bad_rows=True)) == 3


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.txt", "one, two\n\ntext\na\ttab\n", [(None, "one, two"), (None, ""), (None, "text"), (None, "a\ttab")]),
        ("a.txt", "content\nmore\n", [(None, "content"), (None, "more")]),
        ("a.txt", "7\tone\n8\t\n", [("7", "one"), ("8", "")]),
        ("a.txt", "__label__a one\ntwo\n", [(None, "one"), (None, "two")]),
        ("a.csv", 'text\none\n\n""\n', [(None, "one"), (None, ""), (None, "")]),
        ("a.csv", "label,ID,text\n,007,one\nb,8,\n", [("007", "one"), ("8", "")]),
        ("a.tsv", "the plot is thin, but I liked it.\n", [(None, "the plot is thin, but I liked it.")]),
        ("a.txt", "ann\tfine\nbob\tdull\ncyd\tfine\n", [("ann", "fine"), ("bob", "dull"), ("cyd", "fine")]),
        ("a.txt", "", []),
        ("a.csv", 'text\nfine; cheap\n"so, so"\n', [(None, "fine; cheap"), (None, "so, so")]),
    ],
)
def test_records_to_predict(save, read, name, content, expected):
    assert read(save(name, content), labelled=False) == expected


@pytest.mark.parametrize(("name", "row"), [("a.tsv", "{}\t{}\n"), ("a.csv", '{},"\n{}"\n'), ("a.tsv.gz", "{}\t{}\n")])
def test_a_large_file_is_read_in_pieces_and_errors_give_the_line(save, batches, name, row):
    content = lines(row, rows=[("a", "word " * 200)] * 9_000).encode()
    pack = (lambda data: gzip.compress(data, 1)) if name.endswith(".gz") else bytes
    found = batches(path := save(name, pack(content)))
    assert sum(map(len, found)) == 9_000
    assert max(len(batch.texts.data) for batch in found) < 1.1 * SHARD_BYTES
    assert sum(batch.source_bytes for batch in found) == path.stat().st_size
    line = content.count(b"\n") + 1
    with pytest.raises(BayesmillError, match=f"line {line}: the bytes ff"):
        batches(save(name, pack(content + b"\xff\n")))


def test_a_long_record_is_read_and_one_past_the_limit_refused(save, batches):
    path = save("a.tsv", b"a\tshort\nb\t" + b"x" * 50_000_000 + b"\na\tlast")
    assert [size for b in batches(path) for size in b.texts.ends - b.texts.starts] == [5, 50_000_000, 4]
    with path.open("r+b") as file:
        file.truncate(50_000_020 + RECORD_LIMIT)
    with pytest.raises(BayesmillError, match=r"line 3: .*128 MiB"):
        batches(path)


def test_lines_fed_by_hadoop_lose_their_header_and_are_placed_by_offset(save, read):
    path = save("a.tsv", "\ufefftext\tnote\none\tx\r\ntwo\ty\n")
    layout = line_layout(open_corpus([str(path)], ReadOptions(), labelled=False).sources[0])
    (batch,) = read_keyed_lines(io.BytesIO(b"0\ttext\tnote\n13\tone\tx\r\n20\ttwo\ty\n"), layout, str(path))
    expected = [(f"{path}:13", "one"), (f"{path}:20", "two")]
    assert list(zip(batch.ids.tolist(), batch.texts.tolist(), strict=True)) == expected
    assert read(path, labelled=False, located=True) == expected
    with pytest.raises(BayesmillError, match="f, the line at byte 27: expected 2 fields"):
        list(read_keyed_lines(io.BytesIO(b"27\tthree\n"), layout, "f"))


def test_lines_fed_by_hadoop_are_held_to_the_same_rules(save):
    def layout(content):
        return line_layout(open_corpus([str(save("a.tsv", content))], ReadOptions(), labelled=True).sources[0])

    assert layout("a\tone\rb\ttwo\r") is None  # so a task reads it whole
    with pytest.raises(BayesmillError, match="no header"):
        layout("a\tone\t0\nb\ttwo\t1\n")
    (batch,) = read_keyed_lines(io.BytesIO(b"70\t1.0\tone\r\r\n"), layout("a\tone\n"), "f")
    assert (batch.labels.tolist(), batch.texts.tolist()) == (["1"], ["one"])
    with pytest.raises(BayesmillError, match="byte 90: a field is quoted"):
        list(read_keyed_lines(io.BytesIO(b'90\ta\t"a ""great"" film"\n'), layout("a\tone\n"), "f"))


@pytest.mark.parametrize(("delimiter", "other"), [("\t", "\x01"), ("\x01", "\t")])
def test_the_first_of_two_delimiters_ends_the_label(save, read, delimiter, other):
    path = save("data", f"a{delimiter}one{other}two\nb{delimiter}three{other}four\n")
    assert read(path) == [("a", f"one{other}two"), ("b", f"three{other}four")]


def test_reading_and_writing_tsv_imports_nothing_heavy(save, tmp_path):
    script = """
import sys
from bayesmill.corpus import ReadOptions, open_corpus, open_writer
with open_writer(sys.argv[2]) as writer:
    for batch in open_corpus(sys.argv[1:2], ReadOptions(), labelled=True).batches():
        writer.write(batch, {"label": batch.labels, "text": batch.texts})
print(*{"pyarrow", "numpy.ma", "python_calamine", "statistics"} & sys.modules.keys())
"""
    command = [sys.executable, "-c", script, save("a.tsv", lines("{}\t{}\n")), tmp_path / "out.tsv"]
    subprocess.run(command, check=True)  # this run may have to compile
    assert subprocess.check_output(command).split() == []
