"""`suggest`, `audit` and `compare`, and training on their sheets."""

import json
from pathlib import Path

import pandas as pd
import pytest

from bayesmill import Classifier
from bayesmill.demo import REVIEWS, TEST

FORMATS = {
    "tsv": (lambda path: pd.read_csv(path, sep="\t"), lambda frame, path: frame.to_csv(path, sep="\t", index=False)),
    "csv": (pd.read_csv, lambda frame, path: frame.to_csv(path, index=False)),
    "xlsx": (
        lambda path: pd.read_excel(path, engine="openpyxl"),
        lambda frame, path: frame.to_excel(path, index=False),
    ),
    "parquet": (pd.read_parquet, pd.DataFrame.to_parquet),
    "jsonl": (
        lambda path: pd.read_json(path, lines=True),
        lambda f, path: f.to_json(path, orient="records", lines=True),
    ),
}


@pytest.fixture
def table(sample):
    return pd.read_csv(sample, sep="\t", names=["kind", "body"])


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_filled_sheet_trains_the_model_of_its_filled_rows(bayesmill, table, suffix):
    (read, write), sheet, columns = FORMATS[suffix], f"sheet.{suffix}", "--text-column body --label-column kind"
    table[::10].to_csv("first.csv", index=False)
    Path("pool.txt").write_text("\n".join(table.body), "utf-8")
    bayesmill(f"train first.csv {columns} -o old.model")
    bayesmill(f"suggest old.model pool.txt --exclude first.csv --top 30 -o {sheet}")
    rows = read(sheet)
    assert list(rows) == ["id", "label", "suggested_label", "probability", "text"]
    assert rows.text.tolist() == table.body[rows.id - 1].tolist()
    assert not set(rows.text) & set(table.body[::10])
    assert "Passed over 30 unfilled rows" in bayesmill(f"train first.csv {sheet} {columns} -o same.model").err
    assert Path("same.model").read_bytes() == Path("old.model").read_bytes()

    filled = table.loc[rows.id[10:] - 1]
    write(rows.assign(label=[None] * 9 + [" "] + filled.kind.tolist()), sheet)
    pd.concat([table[::10], filled]).to_csv("all.csv", index=False)
    assert "Passed over 10 unfilled rows" in bayesmill(f"train first.csv {sheet} {columns} -o new.model").err
    bayesmill(f"train all.csv {columns} -o expected.model")
    assert Path("new.model").read_bytes() == Path("expected.model").read_bytes()

    bayesmill(f"suggest new.model all.csv --text-column body --exclude first.csv --exclude {sheet} -o none.{suffix}")
    assert not len(read(f"none.{suffix}"))


def test_guesses_are_never_learnt(bayesmill):
    Path("sheet.csv").write_text("suggested_label,text\na,one\nb,two\n")
    assert "guesses" in bayesmill("train sheet.csv --label-column suggested_label -o m.model", 2).err
    assert "no column for the label" in bayesmill("train sheet.csv --text-column text -o m.model", 2).err


def test_in_a_multi_label_sheet_a_blank_is_unfilled_and_an_empty_list_is_an_answer(bayesmill):
    Path("sheet.csv").write_text("label,suggested_label,text\na|b,a,one\n,b,two\n[],a,three\nb,a,four\n")
    said = bayesmill("train sheet.csv --label-separator '|' --method multinomial -o m.model").err
    assert "Passed over 1 unfilled row " in said
    model = Classifier.load("m.model").model_
    assert (model.documents, model.class_documents.tolist()) == (3, [1, 2])


@pytest.mark.parametrize("suffix", FORMATS)
def test_multi_label_sheets_are_written_in_every_format(bayesmill, suffix):
    bayesmill(f"train {REVIEWS} -o m.model")
    bayesmill(f"suggest m.model {REVIEWS} --top 20 -o next.{suffix}")
    assert "20 unfilled" in bayesmill(f"evaluate m.model {REVIEWS} next.{suffix}").err
    bayesmill(f"audit {REVIEWS} --top 9 -o suspects.{suffix}")
    assert json.loads(bayesmill(f"evaluate m.model suspects.{suffix} --json").out)["documents"] == 9


def test_audit_names_rows_by_their_ids_or_numbers(bayesmill, table):
    row = table.index[table.body.str.contains("球队")][-1]
    table.loc[row, "kind"] = "美食"
    table.columns = "label", "text"
    table[:9].to_csv("a.tsv", sep="\t", index=False, header=False)
    table[9:].to_csv("b.csv", index=False)
    named = table.assign(id=[f"n{number}" for number in table.index])
    named.to_parquet("named.parquet")
    named.to_csv("bare.csv", index=False, header=False)
    for inputs, expected in (
        ("a.tsv b.csv", row + 1),
        ("named.parquet", f"n{row}"),
        ("bare.csv --label-column 1 --text-column 2 --id-column 3", f"n{row}"),
    ):
        assert "of the 250 rows" in bayesmill(f"audit {inputs} --top 3 -o out.csv").err
        found = pd.read_csv("out.csv").set_index("id").loc[expected]
        assert (found.label, found.suggested_label, found.text) == ("美食", "体育", table.text[row])


def test_a_corpus_with_no_suspect_gives_an_empty_sheet(bayesmill):
    Path("clean.tsv").write_text("".join(f"{word}\t{word} {row}\n" for row in range(20) for word in ("up", "down")))
    assert "About 0 of the 40" in bayesmill("audit clean.tsv -o out.csv").err
    assert pd.read_csv("out.csv").empty


def test_audit_counts_the_rows_with_no_label(bayesmill):
    Path("a.tsv").write_text("".join(f"{word}\t{word} {row}\n" for row in range(20) for word in ("up", "down", "[]")))
    said = bayesmill("audit a.tsv -o out.csv").err
    assert "Skipped 20 rows with no label" in said
    assert "of the 40 rows" in said


def test_no_sheet_replaces_an_input(bayesmill, model, table):
    table.set_axis(["label", "text"], axis=1).to_csv("done.csv", index=False)
    before = Path("done.csv").read_bytes()
    for line in "audit done.csv", f"suggest {model} done.csv", f"suggest {model} {TEST} --exclude done.csv":
        bayesmill(f"{line} -o done.csv", 2)
    assert Path("done.csv").read_bytes() == before


def test_compare_gives_a_verdict(bayesmill, model, table, sample):
    Classifier().fit(table.body[::25], table.kind[::25]).save("old.model")
    found = json.loads(bayesmill(f"compare old.model {model} {TEST} --json").out)
    assert found["new"] == json.loads(bayesmill(f"evaluate {model} {TEST} --json").out)["accuracy"]
    assert found["new"] - found["old"] == pytest.approx((found["fixed"] - found["broken"]) / 100)
    assert "is better" in bayesmill(f"compare old.model {model} {TEST}").out
    assert "is worse" in bayesmill(f"compare {model} old.model {TEST}").out
    same = bayesmill(f"compare {model} {model} {sample}")
    assert "do not show either" in same.out
    assert "The new model was trained on about 100%" in same.err
