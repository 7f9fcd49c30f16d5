import gzip
import os
import shutil
import threading
import zipfile

import pyarrow as pa
import pyarrow.dataset
import pytest

from bayesmill.corpus import ReadOptions, open_corpus
from bayesmill.errors import BayesmillError

DOCUMENTS = {"体育/1.txt": "进球\n了", "体育/2": "", "_other/deep/3.txt": "a\ttab\nand more"}
EXPECTED = [("_other", "a\ttab\nand more"), ("体育", "进球\n了"), ("体育", "")]
LITTER = {".DS_Store": "x", "体育/.1.txt.swp": "x", "体育/Thumbs.db": "x", "__MACOSX/体育/1.txt": "x", "README": "x"}
LITTER |= {"体育/Desktop.ini": "x", "体育/1.txt~": "x"}
LITTER |= {} if os.name == "nt" else {"体育/Icon\r": ""}  # a name that Windows refuses


@pytest.fixture
def tree(save, tmp_path):
    def write(files):
        for name, content in files.items():
            save(f"in/{name}", content)
        return tmp_path / "in"

    return write


def test_class_folders(tree, read):
    folder = tree(DOCUMENTS | LITTER)
    assert read(folder) == read(folder.parent) == EXPECTED
    assert (f"{folder.as_posix()}/体育/1.txt", "进球\n了") in read(folder, labelled=False)
    assert read(folder / "体育" / "*", format="folders") == read(folder / "体育", format="folders") == EXPECTED[1:]


def test_documents_may_be_marked_compressed_or_large(tree, read):
    folder = tree({"a/1": "\ufeffone", "a/2.gz": gzip.compress(b"two"), "b/3": "x" * 70_000})
    assert read(folder) == [("a", "one"), ("a", "two"), ("b", "x" * 70_000)]


def test_an_undecodable_document_is_named(tree, read):
    folder = tree({"a/1": "one", "b/2": "two\n中文".encode("gb18030")})
    with pytest.raises(BayesmillError, match=r"b/2, line 2: .*--encoding gb18030"):
        read(folder)
    assert read(folder, encoding="gb18030")[1] == ("b", "two\n中文")


def test_many_small_files_make_few_shards(tree):
    folder = tree({f"{number % 3}/{number}": "some words" for number in range(300)})
    assert len(open_corpus([str(folder)], ReadOptions(), labelled=True).shards) == 1


def test_small_files_of_records_read_together_as_they_do_apart(tree, read, batches):
    tsv = ["a\tone\n", "a\ttwo", "", "label\ttext\nb\tthree\n", "label\ttext\nb\tfour\n", "label\tcontent\nb\tfive\n"]
    others = ['a\t"six" seven\n', "a\teight\r\n", '{"label": 1, "text": "x"}', '{"label": 2, "content": "y"}']
    folder = tree({f"part-{number:02}": content for number, content in enumerate(tsv + others)})
    assert read(folder) == [record for path in sorted(folder.iterdir()) for record in read(path)]
    assert len(batches(folder)[0]) == 2
    with pytest.raises(BayesmillError, match="part-01, line 2: expected 2 fields"):
        read(tree({"part-01": "a\ttwo\nno tab\n"}))


@pytest.mark.parametrize("folder", ["", "dt=2024-01-01/", "2024/01/"])
def test_data_files_hold_records_wherever_they_lie(tree, read, folder):
    files = {f"{folder}part-0": "a\tone\n", f"{folder}part-r-00001.gz": gzip.compress(b"b\ttwo\n")}
    path = tree(files | {f"{folder}part-r-00002": "", "_SUCCESS": "", f"{folder}.part-0.crc": "x"})
    assert read(path) == read(path / "**") == [("a", "one"), ("b", "two")]


@pytest.mark.parametrize(
    "files",
    [
        {"monday/log.txt": "a\tone\nb\ttwo\n", "tuesday/log.txt": "a\tthree\n"},
        {"train.tsv": "a\tone\n", "sport/1.txt": "a goal"},
        {"train/a/1": "one", "train/b/2": "two", "test/a/3": "three"},
    ],
)
def test_an_ambiguous_folder_is_refused(tree, read, files):
    with pytest.raises(BayesmillError, match="--format folders"):
        read(tree(files))
    assert read(tree(files), format="folders")


def test_a_level_of_folders_can_be_chosen(tree, read):
    folder = tree({"a/2023/1": "one", "b/2024/2": "two"})
    assert read(folder, label_column="1") == [("a", "one"), ("b", "two")]


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_a_partition_can_be_the_label(tmp_path, read, kind):
    table = pa.table({"text": ["one", "two"], "label": ["01", "体/育"], "day": ["mon", "tue"]})
    pa.dataset.write_dataset(table, tmp_path, format=kind, partitioning=["label", "day"], partitioning_flavor="hive")
    assert sorted(read(tmp_path)) == [("01", "one"), ("体/育", "two")]
    assert sorted(read(tmp_path, label_column="day")) == [("mon", "one"), ("tue", "two")]


def test_a_partition_labels_plain_lines(tree, read):
    assert read(tree({"label=a/part-0": "one\n", "label=b/part-0": "two\n"})) == [("a", "one"), ("b", "two")]


def test_a_zip_reads_like_its_folder(tmp_path, read):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, content in (DOCUMENTS | LITTER).items():
            archive.writestr(f"corpus/{name}", content)
    assert read(tmp_path / "a.zip") == EXPECTED
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as archive:
        archive.writestr("train.csv", "label,text\na,one\n")
    assert read(tmp_path / "b.zip") == [("a", "one")]


def test_a_zip_made_on_chinese_windows(tmp_path, read):
    path = tmp_path / "a.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("@@@@/1.txt", "进球")
    path.write_bytes(path.read_bytes().replace(b"@@@@", "体育".encode("gbk")))
    assert read(path) == [("体育", "进球")]


@pytest.mark.parametrize(
    ("name", "message"), [("no.tsv", "no such file"), ("*.tsv", "no file matches"), ("", "no files")]
)
def test_missing_input(tmp_path, read, name, message):
    with pytest.raises(BayesmillError, match=message):
        read(tmp_path / name)


@pytest.mark.linux
@pytest.mark.parametrize("repeatable", [False, True])
def test_a_pipe_is_read_once_unless_it_is_kept(tmp_path, repeatable):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[gzip.compress(b"a\tone\n")], daemon=True).start()
    corpus = open_corpus([str(pipe)], ReadOptions(), labelled=True)
    assert corpus.size is None
    if repeatable:
        with corpus.repeatable() as kept:
            assert [batch.texts.tolist() for _ in range(2) for batch in kept.batches()] == [["one"], ["one"]]
    else:
        assert [batch.texts.tolist() for batch in corpus.batches()] == [["one"]]
        with pytest.raises(BayesmillError, match="only once"):
            list(corpus.batches())


@pytest.mark.parametrize("kind", ["tar", "gztar", "bztar", "xztar"])
def test_a_tar_archive_reads_like_its_folder(tree, read, tmp_path, kind):
    path = shutil.make_archive(tmp_path / "a", kind, tree(DOCUMENTS | LITTER))
    assert read(path) == read(path, format="folders") == EXPECTED


def test_a_tar_archive_that_is_cut_short_between_its_files_is_refused(tree, read, tmp_path):
    path = shutil.make_archive(tmp_path / "a", "tar", tree({"a/1": "one", "b/2": "two"}))
    os.truncate(path, (tmp_path / "a.tar").read_bytes().index(b"one") + 512)
    with pytest.raises(BayesmillError, match="cut short"):
        read(path)


@pytest.mark.parametrize(
    "files",
    [
        {"down.txt": "late,\tcold\n\nbad\n", "up.txt.gz": gzip.compress(b"fine\n")},
        {"reviews.down": "late,\tcold\nbad\n", "reviews.up": "fine"},
        {"down.csv": 'id,text,label\n1,"late,\tcold",x\n2,bad,x\n', "up.jsonl": '{"text": "fine"}'},
    ],
)
def test_a_file_for_each_class(tree, read, tmp_path, files):
    folder, expected = tree(files), [("down", "late,\tcold"), ("down", "bad"), ("up", "fine")]
    assert read(folder, format="files") == read(*sorted(folder.iterdir()), format="files") == expected
    assert read(shutil.make_archive(tmp_path / "a", "gztar", tmp_path, "in"), format="files") == expected


@pytest.mark.parametrize(
    "left", [".hive-staging_hive_1/-ext-10000/000000_0", "_impala_insert_staging/7/a.txt", "_tmp.-ext-1/000000_0"]
)
def test_what_a_running_query_has_staged_is_skipped(tree, read, left):
    folder = tree({"day=1/000000_0": "a\tone\n", left: "b\ttwo\n"})
    assert read(folder) == read(folder / "**") == read(folder / "*" / "*") == [("a", "one")]


@pytest.mark.parametrize(
    ("kind", "log", "data"),
    [
        ("Delta", "_delta_log/0.json", "day=1"),
        ("Hudi", ".hoodie/hoodie.properties", "day=1"),
        ("Iceberg", "metadata/v2.metadata.json", "data/day=1"),
    ],
)
def test_a_table_that_keeps_old_versions_is_refused_by_name(tree, read, tmp_path, kind, log, data):
    folder = tree({log: "{}", f"{data}/part-0": "a\tone\n"})
    archive = shutil.make_archive(tmp_path / "a", "zip", folder)
    for path in (folder, folder / data, folder / data / "part-*", folder / "**", archive):
        with pytest.raises(BayesmillError, match=f"a {kind} table"):
            read(path)
