from pathlib import Path

from bayesmill.corpus.options import FORMAT_NAMES
from bayesmill.corpus.readers.layout.headers import LABEL_NAMES, TEXT_NAMES

DOCS = Path(__file__).parents[3] / "docs"


def test_every_format_and_usual_name_is_documented():
    page = (DOCS / "input-formats.md").read_text("utf-8")
    first_cells = "".join(line.split("|")[1] for line in page.splitlines() if line.startswith("|"))
    assert [name for name in FORMAT_NAMES if f"`{name}`" not in first_cells] == ["auto"]
    assert all(", ".join(names) in page for names in (LABEL_NAMES, TEXT_NAMES))
