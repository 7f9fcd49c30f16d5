import pickle

import openpyxl
import pytest

from bayesmill.corpus import ReadOptions, open_corpus


@pytest.fixture
def save(tmp_path):
    """save("a/b.tsv", text or bytes) gives the new file's path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def batches():
    def read(*paths, labelled=True, located=False, opening=None, **options):
        shards = open_corpus(list(map(str, paths)), ReadOptions(**options), labelled=labelled, **opening or {}).shards
        return [batch for shard in pickle.loads(pickle.dumps(shards)) for batch in shard.batches(located)]

    return read


@pytest.fixture(scope="session")
def read(batches):
    """The (label, text) of each record; or (id, text), with labelled=False. Several labels are joined by |."""

    def records(*paths, labelled=True, **options):
        found = []
        for batch in batches(*paths, labelled=labelled, **options):
            ids = [None] * len(batch) if batch.ids is None else batch.ids.tolist()
            found += zip(map("|".join, batch.labels.lists()) if labelled else ids, batch.texts.tolist(), strict=True)
        return found

    return records


@pytest.fixture
def workbook(tmp_path):
    def write(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "in.xlsx")
        return tmp_path / "in.xlsx"

    return write
