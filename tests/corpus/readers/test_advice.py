"""Each message's advice is followed to the letter, and must give all the rows."""

import ast
import gzip
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas
import pytest

import bayesmill.corpus.readers
from bayesmill.errors import BayesmillError

ROWS = [("up", "the bread was warm"), ("down", "the soup came cold"), ("up", "very fine tea here")]
ROWS += [("down", "we waited an hour"), ("up", "kind and quick staff"), ("down", "far too much salt")]
CHINESE = [("好评", "汤很鲜，下次还来"), ("差评", "等了一个小时才上菜")]


def lines(template, before="", rows=ROWS):
    return before + "".join(template.format(*row, n=number) for number, row in enumerate(rows, 1))


def texts_of(label):
    return "".join(f"{text}\n" for own, text in ROWS if own == label)


def case(files, *advice, rows=ROWS, **options):
    return pytest.param(files, advice, rows, options, id=f"{next(iter(files))} {' '.join(advice)}")


def with_text(text, at=1):
    return [*ROWS[:at], ("down", text), *ROWS[at:]]


STRAY, BARE, BROKEN = with_text('"not at all'), with_text("late, cold, dear"), with_text("one\ntwo")
SWALLOWED = [("up", '"to begin'), *ROWS, ("down", 'to end"')]
ONE_TEXT = [("up", "to begin\n" + lines("{},{}\n") + "down,to end")]
DOUBLED, TOUCHING = with_text('a "great" meal'), with_text('"a ""great"" meal"')
TWO_WAYS = 'label,text\nup,"a\\"\ndown,b"\n'
PER_CLASS = {"in/up.txt": texts_of("up"), "in/down.txt": texts_of("down")}
PARTITIONED = {"in/label=up/part-0": "1\tthe bread was warm\n"}
NESTED = {"in/x/up/1": "the bread was warm", "in/y/down/2": "the soup came cold"}
CASES = [
    case({"a.tsv": lines("{}\t{}\t{n}\n")}, "--label-column N and --text-column N => 1 2"),
    case({"a.csv": lines("2024-01-0{n},{},{}\n")}, "--label-column N and --text-column N => 2 3"),
    case({"a.csv": lines("{n},{},{}\n")}, "--label-column N and --text-column N => 2 3", label_column="2"),
    case(
        {"a.txt": lines("{} {}\n")},
        "--delimiter with what follows the label, such as space => space",
        "--label-column 1",
    ),
    case({"a.tsv": lines("{1}\t{0}\n")}, "--text-column 1 --label-column 2"),
    case(
        {"a.tsv": "lost card\tgone\ntop up\tadd\n"}, "--label-column 1", rows=[("lost card", "gone"), ("top up", "add")]
    ),
    case({"a.tsv": lines("{},{}\n")}, "--delimiter ','"),
    case({"a.txt": lines("{1};{0}\n")}, "--delimiter ';'", "--text-column 1 --label-column 2"),
    case(
        {"a.txt": "__label__a,x\n__label__b,y\n"},
        "--delimiter with what does => ,",
        rows=[("__label__a", "x"), ("__label__b", "y")],
    ),
    case({"a.txt": "__label__a\tx\n"}, "--format tsv", rows=[("__label__a", "x")], text_column="2"),
    case({"a.csv": lines("{},{}\n", "v1,v2\n")}, "--text-column NAME --label-column NAME => v2 v1"),
    case({"a.csv": lines("{},{}\n", "label,sms body\n")}, "--text-column 'sms body'"),
    case({"a.csv": lines("{},{}\n", "v1,v2\n")}, "--header yes", label_column="1"),
    case({"a.csv": lines("{},{}\n", "so,fine\n")}, "--header no", rows=[("so", "fine"), *ROWS]),
    case({"a.csv": lines("{},{}\n", "March,\n")}, "--header no", rows=[("March", ""), *ROWS]),
    case({"a.csv": lines("{},{}\n", "label,text\n", STRAY)}, "--quoting loose", rows=STRAY),
    case(
        {"a.csv": lines("{},{}\n", rows=STRAY) + 'up,"x,\n""y"""\n'},
        "--quoting loose",
        rows=[*STRAY, ("up", 'x,\n"y"')],
    ),
    case({"a.csv": lines("{},{}\n", rows=BARE) + 'up,"x, y"\n'}, "--quoting loose", rows=[*BARE, ("up", "x, y")]),
    case(
        {"a.csv": "a,x,y,z\nb,x,y\nb,y,z,x\n"},
        "--label-column 1",
        "--quoting loose",
        rows=[("a", "x,y,z"), ("b", "x,y"), ("b", "y,z,x")],
    ),
    case({"a.csv": lines("{},{}\n", "label,text\n", SWALLOWED)}, "--quoting loose", rows=SWALLOWED),
    case({"a.csv": lines("{},{}\n", "label,text\n", SWALLOWED)}, "--quoting double", rows=ONE_TEXT, skip_bad_rows=True),
    case({"a.csv": TWO_WAYS}, "--quoting backslash", rows=[("up", 'a"\ndown,b')]),
    case({"a.csv": TWO_WAYS}, "--quoting double", rows=[("up", "a\\"), ("down", 'b"')]),
    case({"a.tsv": lines("{}\t{}\n", rows=TOUCHING)}, "--format csv", rows=DOUBLED),
    case({"a.tsv": lines("{}\t{}\n", rows=TOUCHING + STRAY)}, "--format tsv", rows=TOUCHING + STRAY),
    case({"a.txt": lines('"{}"\t"{}"\n', '"label"\t"text"\n')}, "--format csv"),
    case({"a.txt": lines('"{}"\t"{}"\n')}, "--format csv"),
    case({"a.txt": 'a\t"x\ny\nz\nw"\n'}, "--format csv", rows=[("a", "x\ny\nz\nw")]),
    case({"a.tsv": lines('{}\t"{}"\n', rows=BROKEN)}, "--format csv", rows=BROKEN),
    case({"a.tsv": lines("{}\t{}\n", rows=with_text("x\ry\tz"))}, "--format tsv", rows=with_text("x\ry\tz")),
    case({"a.tsv": lines("{}\t{}\n") + "\tno label\nno tab\n"}, "--skip-bad-rows"),
    case(
        {"a.jsonl": lines('{{"label": "{}", "text": "{}"}}\n') + '{"label": [1, null], "text": ""}\n{'},
        "--skip-bad-rows",
    ),
    case({"a.tsv": "7,one\n8,two\n"}, "--delimiter ','", rows=[("7", "one"), ("8", "two")], labelled=False),
    case(
        {"a.tsv": "well,one\nso,two\n"}, "--format lines", rows=[(None, "well,one"), (None, "so,two")], labelled=False
    ),
    case(
        {"a.csv": "1,a\n2,b\nc\n"}, "--format lines", rows=[(None, "1,a"), (None, "2,b"), (None, "c")], labelled=False
    ),
    case({"a.tsv": "the first long text\t1\n"}, "--id-column 1", rows=[("the first long text", "1")], labelled=False),
    case({"a.tsv": lines("{}\t{}\n", rows=CHINESE).encode("gbk")}, "--encoding gb18030", rows=CHINESE),
    case({"a.tsv": "a\tcafé au lait\n".encode("latin-1")}, "--encoding latin-1", rows=[("a", "café au lait")]),
    case({"a.tsv": b"a\tx\xffy\n"}, "--encoding-errors replace", rows=[("a", "x\ufffdy")]),
    case({"a.tsv.gz": gzip.compress(lines("{}\t{}\n").encode("utf-16"))}, "--encoding utf-16"),
    case({"a.tsv": lines("{}\t{}\n", rows=CHINESE).encode("utf-16-le")}, "--encoding utf-16-le", rows=CHINESE),
    case({"a.tsv": lines("{}\t{}\n").encode("utf-16-le")}, "--encoding utf-16-le", encoding="utf-16"),
    case({"a.tsv": "\ufeff" + lines("{}\t{}\n")}, "--encoding utf-8", encoding="gbk"),
    case(
        {"a.csv": "text\nso, so\nwell, no\n"},
        "--quoting loose",
        rows=[(None, "so, so"), (None, "well, no")],
        labelled=False,
    ),
    case(PER_CLASS, "--format files"),
    case({f"in/{label}.csv": "review\n" + texts_of(label) for label in ("up", "down")}, "--format files"),
    case({f"in/data/{label}.txt": texts_of(label) for label in ("up", "down")}, "--format files"),
    case({"up/1.txt": "the bread was warm"}, "--format folders", rows=ROWS[:1]),
    case(
        {"in/up/1.txt": "the bread was warm", "in/down/2.csv": "the soup came cold"}, "--format folders", rows=ROWS[:2]
    ),
    case(
        {"in/x/a.txt": lines("{}\t{}\n", rows=ROWS[:3]), "in/y/b.txt": lines("{}\t{}\n", rows=ROWS[3:])}, "--format tsv"
    ),
    case(NESTED, "--format folders", rows=ROWS[:2]),
    case(NESTED, "--label-column 1", rows=[("x", ROWS[0][1]), ("y", ROWS[1][1])]),
    case(PARTITIONED, "--label-column label", rows=[("up", "1 the bread was warm")]),
    case(PARTITIONED, "--label-column 1", rows=[("1", "the bread was warm")]),
    case({"a.tsv": "a|b\tx y\n\tz\n"}, "--label-separator '|'", rows=[("a|b", "x y"), ("", "z")]),
]


def options_in(advice):
    """The words before `=>` are the message's. Those after it are the values that only the user knows."""
    said, _, values = advice.partition(" => ")
    flags = [flag.replace("-", "_") for flag in re.findall(r"--([a-z-]+)", said)]
    return dict(zip(flags, values.split() or shlex.split(said)[1::2] or [True], strict=True))


@pytest.mark.parametrize(("files", "advice", "rows", "options"), CASES)
def test_the_options_that_a_message_names_give_all_the_rows(save, read, tmp_path, files, advice, rows, options):
    for name, content in files.items():
        save(name, content)
    path = tmp_path / name.split("/")[0]
    for step in advice:
        with pytest.raises(BayesmillError) as stop:
            read(path, **options)
        assert step.partition(" => ")[0] in str(stop.value).partition(", or pass --skip-bad-rows to")[0] or (
            step == "--skip-bad-rows" and str(stop.value).count("--") == 1
        )
        options = options | options_in(step)
    assert sorted(read(path, **options), key=str) == sorted(rows, key=str)


def test_every_option_that_a_reader_names_is_followed_above():
    named = set()
    for module in Path(bayesmill.corpus.readers.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(module.read_text("utf-8"))):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                named |= set(re.findall(r"--(?:(?:format|quoting|header) (?!with)[a-z]+|[a-z][a-z-]+)", node.value))
    followed = " ".join(step for one in CASES for step in one.values[1]) + " --sheet"
    assert [option for option in named if option not in followed] == []


def test_a_workbooks_advice(workbook, read):
    path = workbook(one=ROWS[:2], two=ROWS)
    with pytest.raises(BayesmillError, match="--sheet picks one of one, two"):
        read(path)
    assert read(path, sheet="two") == ROWS
    with pytest.raises(BayesmillError, match="pass --format files"):
        read(path := workbook(only=[[text] for _, text in ROWS]))
    assert read(path, format="files") == [("in", text) for _, text in ROWS]


def code_in_message(read, *paths):
    with pytest.raises(BayesmillError) as stop:
        read(*paths)
    return re.search("`(.*)`", str(stop.value))[1]


def test_labels_in_a_file_of_their_own_are_joined_as_the_message_says(save, read, tmp_path):
    files = save("my data/sentences.txt", lines("{1}\n")), save("my data/y.txt", lines("{}\n"))
    command = code_in_message(read, *files)
    assert command == code_in_message(read, tmp_path / "my data")
    subprocess.run([sys.executable, "-c", command], cwd=tmp_path, check=True)
    assert read(tmp_path / "both.tsv") == ROWS


@pytest.mark.parametrize("indent", [None, 2])
def test_nested_json_is_converted_as_the_message_says(save, read, tmp_path, monkeypatch, indent):
    groups = [{"intent": label, "examples": texts_of(label).splitlines()} for label in ("up", "down")]
    path = save("a.json", json.dumps({"version": 2, "groups": groups}, indent=indent))
    monkeypatch.chdir(tmp_path)
    exec(code_in_message(read, path), {"pandas": pandas, "json": json, "FILE": path})
    assert sorted(read("rows.csv", text_column="examples")) == sorted(ROWS)


def test_xml_is_converted_as_the_message_says(save, read, tmp_path, monkeypatch):
    path = save("a.xml", lines("<r><label>{}</label><text>{}</text></r>", '<?xml version="1.0"?>\n<all>') + "</all>")
    monkeypatch.chdir(tmp_path)
    exec(code_in_message(read, path), {"pandas": pandas, "FILE": path})
    assert read("rows.csv") == ROWS
