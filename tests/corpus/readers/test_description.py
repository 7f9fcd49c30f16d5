"""What a corpus says that it read, and what it takes from a model."""

import pytest

from bayesmill.corpus import ColumnNames, ReadOptions, Strings, open_corpus
from bayesmill.errors import BayesmillError

TABLE = "title,body,topic\nRain,again today,weather\nGoal,in the last minute,sport\n"
COLUMNS = ["--text-column", "title", "--text-column", "body", "--label-column", "topic"]


@pytest.mark.parametrize("command", ["train", "update", "evaluate", "cv", "split", "words", "prepare"])
def test_every_command_says_once_what_it_read(cli, save, tmp_path, command):
    rows = "".join(f"Rain {n},again today,weather\nGoal {n},in the last minute,sport\n" for n in range(9))
    path, model = save("a.csv", TABLE + rows), tmp_path / "m"
    cli("train", path, "-o", model, "--updatable", *COLUMNS)
    arguments = {
        "train": [path, "-o", tmp_path / "n"],
        "update": [model, path, "-o", tmp_path / "n"],
        "evaluate": [model, path],
        "split": [path, "--train", tmp_path / "x.tsv", "--test", tmp_path / "y.tsv"],
        "prepare": [path, "-o", tmp_path / "x.tsv"],
    }.get(command, [path])
    said = cli(command, *arguments, *COLUMNS).stderr
    assert (
        said.count(f"Reading {path} as csv: labels from 'topic' (weather, sport), text from 'title' and 'body'.") == 1
    )


def test_a_stream_is_described_too(cli):
    assert (
        "Reading standard input as fasttext: labels a, b."
        in cli("words", "-", input="__label__a x\n__label__b y").stderr
    )


def described(path, **options):
    return open_corpus([str(path)], ReadOptions(**options), labelled=True).describe()


def test_the_first_file_with_records_stands_for_the_corpus(save):
    save("in/part-0", "")
    save("in/part-1", "label\tcontent\n")
    found = described(save("in/part-2", "Class\tText\na\tx\n").parent)
    assert (found.format, found.columns, found.is_table) == ("tsv", ColumnNames(("Text",), "Class"), True)
    assert not described(save("classes/a/1", "x").parent.parent).is_table


def test_a_models_columns_apply_where_a_file_has_them(save, read):
    opening = {"remembered": described(save("a.csv", TABLE), text_column="body", label_column="topic").columns}
    assert read(save("b.csv", "label,text,Body,topic\n1,x,y,a\n"), opening=opening) == [("a", "y")]
    assert read(save("b.csv", "label,text,Body,topic\n1,x,y,a\n"), opening=opening, text_column="2") == [("a", "x")]
    assert read(save("c.csv", "label,text\n1,x\n"), opening=opening) == [("1", "x")]
    assert read(save("d.csv", "title,body\nx,y\n"), opening=opening, labelled=False) == [(None, "y")]


def test_a_models_positions_apply_only_to_files_of_that_width(save, read):
    path = save("a.tsv", "7\tsome words\ta\n8\tmore words\tb\n")
    opening = {"remembered": described(path, text_column="2", label_column="3").columns}
    assert read(path, opening=opening) == [("a", "some words"), ("b", "more words")]
    assert [text for _, text in read(path, opening=opening, labelled=False)] == ["some words", "more words"]
    assert read(save("b.tsv", "a\tsome words\n"), opening=opening) == [("a", "some words")]
    with pytest.raises(BayesmillError, match="no header"):
        read(save("c.tsv", "7\t1\tsome words\ta\n"), opening=opening)
    assert read(path, opening={"remembered": described(path, label_column="1").columns})[0] == ("7", "some words\ta")


def test_a_model_trained_with_the_text_first_still_predicts_ids_and_texts(save, read):
    path = save("a.tsv", "what a fine film\tup\nthe plot is so thin\tdown\nI liked it all\tup\n")
    opening = {"remembered": described(path, label_column="2").columns}
    assert read(path, opening=opening)[0] == ("up", "what a fine film")
    assert read(path, opening=opening, labelled=False)[0] == (None, "what a fine film")
    assert read(save("b.tsv", "7\tso thin\n"), opening=opening, labelled=False) == [("7", "so thin")]


@pytest.mark.parametrize(
    ("name", "content", "options", "names"),
    [
        ("a.csv", "n,label,text\n1,a,x\n2,,y\nn,label,text\n3,b,z\n", {}, ["n", "label", "text"]),
        (
            "a.tsv",
            "1\ta\tx\n2\t\ty\n3\tb\tz\n",
            {"label_column": "2", "text_column": "3"},
            ["column 1", "label", "text"],
        ),
    ],
)
def test_whole_rows_lack_only_the_rows_that_were_dropped(save, batches, name, content, options, names):
    (batch,) = batches(save(name, content), opening={"whole_rows": True}, skip_bad_rows=True, **options)
    assert list(batch.table()) == names
    assert list(map(Strings.tolist, batch.table().values())) == [["1", "3"], ["a", "b"], ["x", "z"]]
