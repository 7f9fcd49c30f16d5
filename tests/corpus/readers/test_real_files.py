"""Whole commands, on files as their publishers saved them and on one corpus saved in every format."""

import bz2
import csv
import gzip
import json
import re
import zipfile
from dataclasses import replace

import openpyxl
import polars
import pyarrow as pa
import pyarrow.orc
import pytest

from bayesmill.api.training import train
from bayesmill.corpus import ReadOptions
from bayesmill.errors import BayesmillError
from bayesmill.model.file import save_model
from bayesmill.model.schema import Schema
from bayesmill.training_options import TrainOptions


@pytest.mark.parametrize(
    ("name", "options", "documents", "labels"),
    [
        ("files/ChnSentiCorp_htl_all.csv", [], 7766, 2),
        ("files/waimai_10k.csv", [], 11987, 2),
        ("files/banking77_test.csv", [], 3080, 77),
        ("files/iflytek_test.json", [], 1749, 98),
        ("files/SMSSpamCollection", ["--text-column sms_message"], 5574, 2),
        ("files/thucnews_test.txt", ["--text-column 1 --label-column 2"], 10000, 10),
        ("nbcorpus", [], 518, 2),
        ("sogou", ["--encoding gb18030", "--encoding-errors replace"], 17910, 9),
        ("20news/20news-bydate-train", ["--encoding latin-1"], 11314, 20),
        ("20news", ["--format folders", "--encoding-errors replace"], 18846, 20),
    ],
)
def test_raw_files_train_with_the_options_that_their_errors_name(data, tmp_path, name, options, documents, labels):
    def attempt():
        plain = TrainOptions(method="multinomial", ngrams=1)
        return train([str(data / "raw" / name)], str(tmp_path / "model"), plain, ReadOptions(**given))

    given = {}
    for advice in options:
        with pytest.raises(BayesmillError, match=advice):
            attempt()
        given |= {flag.replace("-", "_"): value for flag, value in re.findall(r"--(\S+) (\S+)", advice)}
    model = attempt()
    assert (model.class_documents.sum(), len(model.labels)) == (documents, labels)


def save_in_every_format(rows, folder):
    frame = polars.DataFrame(rows, ["label", "text"], orient="row")
    lines = "".join(f"{label}\t{text}\n" for label, text in rows)
    (folder / "a.tsv").write_bytes(lines.encode())
    (folder / "header.tsv").write_bytes(("\ufefflabel\ttext\n" + lines).replace("\n", "\r\n").encode())
    (folder / "a.tsv.gz").write_bytes(gzip.compress(lines.encode()))
    (folder / "a.tsv.bz2").write_bytes(bz2.compress(lines.encode()))
    (folder / "a.tsv.zst").write_bytes(pa.compress(lines.encode(), "zstd", asbytes=True))
    (folder / "000000_0").write_bytes("".join(f"{label}\x01{text}\n" for label, text in rows).encode())
    (folder / "fasttext.txt").write_bytes("".join(f"__label__{label} {text}\n" for label, text in rows).encode())
    with (folder / "tabs.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, "excel-tab").writerows(rows)
    frame.write_csv(folder / "a.csv")
    frame.write_csv(folder / "bare.csv", include_header=False, separator=";")
    frame.write_ndjson(folder / "a.jsonl")
    frame.write_json(folder / "a.json")
    frame.write_parquet(folder / "a.parquet")
    frame.write_parquet(folder / "partitioned", partition_by="label")
    pa.orc.write_table(pa.Table.from_pylist(frame.to_dicts()), folder / "a.orc")
    book = openpyxl.Workbook()
    for row in [("类别", "正文"), *rows]:
        book.active.append(row)
    book.save(folder / "a.xlsx")
    with zipfile.ZipFile(folder / "a.zip", "w") as archive:
        for number, (label, text) in enumerate(rows):
            archive.writestr(f"{label}/{number}.txt", text)
        archive.extractall(folder / "classes")


@pytest.mark.parametrize("method", ["auto", "multinomial"])
def test_every_format_gives_the_same_model(corpus, tmp_path, method):
    texts, labels = corpus("chnsenticorp_hotel", "test")
    (folder := tmp_path / "formats").mkdir()
    save_in_every_format(list(zip(labels, texts, strict=True))[::4], folder)
    models = {}
    for path in folder.iterdir():
        model = train([str(path)], str(tmp_path / "model"), TrainOptions(method=method))
        save_model(replace(model, schema=Schema()), tmp_path / "model")  # the columns' names differ
        models[path.name] = (tmp_path / "model").read_bytes()
    assert len(models) == 18
    assert [name for name, model in models.items() if model != models["a.tsv"]] == []


def test_a_half_labelled_sheet_comes_back_with_predictions(cli, tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ["单号", "内容", "类别"],
        [1, "申请退款", "售后"],
        [2, "无法登录", "账号"],
        [3, "登录失败"],
        [4, "退款"],
    ]:
        book.active.append(row)
    book.save(sheet := tmp_path / "tickets.xlsx")
    assert "row 4: the label is missing" in cli("train", sheet, "-o", tmp_path / "m", status=2).stderr
    assert "Skipped 2 bad rows" in cli("train", sheet, "-o", tmp_path / "m", "--skip-bad-rows").stderr
    cli("predict", tmp_path / "m", sheet, "-o", tmp_path / "out.xlsx")
    header, *rows = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert header == ("单号", "内容", "类别", "predicted_label", "probability", "known_share")
    assert [row[:4] for row in rows[2:]] == [(3, "登录失败", None, "账号"), (4, "退款", None, "售后")]
    lines = json.dumps({"id": "k", "text": "退款"})
    assert cli("predict", tmp_path / "m", "-", input=lines).stdout.startswith("k\t售后\t")
