"""For any rows, in any order, in each text format: we read exactly what was written, or stop."""

import csv
import io
import json
import random

import pytest

from bayesmill.corpus.readers.text import json_array
from bayesmill.errors import BayesmillError

LABELS = ["up", "down", "体育", "0", "1", "a b"]
PIECES = [
    '"',
    '"',
    '""',
    ",",
    ",",
    ";",
    "|",
    "\t",
    "\n",
    "\n",
    "\r",
    "\\",
    " ",
    "up",
    "up,",
    "down\t",
    "体",
    "7",
    "'",
    "{",
]
PIECES += ["some plain words", "x" * 70]


def by_csv_module(rows, **dialect):
    written = io.StringIO()
    csv.writer(written, **dialect).writerows(rows)
    return written.getvalue()


def as_spark(rows):
    def cell(text):
        return '"' + text.replace('"', '\\"') + '"' if set(text) & set(',"\n\r') or not text else text

    return "".join(",".join(map(cell, row)) + "\n" for row in rows)


def joined(delimiter, end="\n"):
    return lambda rows: "".join(delimiter.join(row) + end for row in rows)


def as_objects(rows):
    return [{"label": label, "text": text} for label, text in rows]


# The file's name, its writer, what a text in that format cannot hold, and whether it can have a header.
FORMATS = {
    "tsv": ("a.tsv", joined("\t"), "\n\r", True),
    "tsv, crlf": ("a.txt", joined("\t", "\r\n"), "\n\r", True),
    "tsv, cr": ("a.tsv", joined("\t", "\r"), "\n\r", True),
    "hive": ("000000_0", joined("\x01"), "\n\r", False),
    "csv": ("a.csv", by_csv_module, "", True),
    "csv, all quoted": ("a.csv", lambda rows: by_csv_module(rows, quoting=csv.QUOTE_ALL), "", True),
    "csv, semicolons": ("a.csv", lambda rows: by_csv_module(rows, delimiter=";"), "", True),
    "csv, tabs": ("a.csv", lambda rows: by_csv_module(rows, delimiter="\t"), "", True),
    "csv, cr cr lf": ("a.csv", lambda rows: by_csv_module(rows, lineterminator="\r\r\n"), "", True),
    "csv, spark": ("a.csv", as_spark, "\\", True),
    "fasttext": (
        "a.txt",
        lambda rows: "".join(f"__label__{a.replace(' ', '_')} {b}\n" for a, b in rows),
        "\n\r",
        False,
    ),
    "jsonl": ("a.jsonl", lambda rows: "".join(json.dumps(row) + "\n" for row in as_objects(rows)), "", False),
    "json": ("a.json", lambda rows: json.dumps(as_objects(rows), indent=len(rows) % 2 or None), "", False),
}


@pytest.mark.parametrize("format_", FORMATS)
def test_any_rows_in_any_order(save, read, format_):
    name, write, forbidden, may_have_header = FORMATS[format_]
    draw, pieces = random.Random(format_), [piece for piece in PIECES if not set(piece) & set(forbidden)]
    labels, read_rightly, trials = LABELS[:-1] if format_ == "fasttext" else LABELS, 0, 250
    for trial in range(trials):
        rows = [
            (draw.choice(labels), "".join(draw.choices(pieces, k=draw.randrange(7)))) for _ in range(draw.randint(1, 9))
        ]
        rows += [(draw.choice(labels), "an ordinary text of some words")] * draw.choice([0, 5, 300])
        draw.shuffle(rows)
        header = [("label", "text")] * (may_have_header and trial % 2)
        try:
            found = read(save(name, content := write(header + rows)))
        except BayesmillError:
            continue
        assert found == rows, content
        read_rightly += 1
    assert read_rightly > 0.7 * trials  # stopping is not the way out


@pytest.mark.parametrize("place", [0, 150, 20_000])
def test_quotes_in_tsv_mean_the_same_wherever_they_are(save, read, place):
    plain = [("a", "some plain words " * 20), ("b", "more")] * 10_000
    quotes = [("a", '"opens'), *plain[:50], ("b", 'closes"'), ("a", '"one quotation"'), ("b", '"one""another"')]
    rows = [*plain[:place], *quotes, *plain[place:]]
    assert read(save("a.tsv", joined("\t")(rows))) == rows
    rows.insert(place, ("a", '"a ""great"" film"'))
    with pytest.raises(BayesmillError, match=f"line {place + 1}: a field is quoted"):
        read(save("a.tsv", joined("\t")(rows)), skip_bad_rows=True)


def test_two_stray_quotes_stop_the_run_but_verse_does_not(save, read):
    verse = "\n".join(f"line {number % 2},and its echo" for number in range(8))
    assert read(save("a.csv", f'label,text\na,"{verse}"\n')) == [("a", verse)]
    rows = "".join(f"k{number},some words\n" for number in range(50))
    for labelled in (True, False):
        with pytest.raises(BayesmillError, match="line 2: a quoted field runs on over 51 lines"):
            read(save("a.csv", f'label,text\na,"opens\n{rows}b,closes"\n'), labelled=labelled)


def test_a_json_array_reads_alike_wherever_it_is_cut(save, read, monkeypatch):
    rows = [("1", '体\n"'), ("2.5", ""), ("true", "x" * 90)] * 3
    path = save("a.json", json.dumps([{"label": json.loads(a), "text": b} for a, b in rows], indent=40) + " \n")
    for size in range(1, 200, 7):
        monkeypatch.setattr(json_array, "BATCH_BYTES", size)
        assert read(path) == rows
