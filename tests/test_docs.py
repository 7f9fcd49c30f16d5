"""The manual's examples run, and its links lead somewhere. Pages that need set-up are tested with their packages."""

import re
from pathlib import Path

import pytest

from bayesmill import Classifier
from bayesmill.cli.app import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "README.zh-CN.md",
        "docs/first-classifier.md",
        "docs/input-formats.md",
        "docs/preparing-text.md",
        "docs/methods.md",
        "docs/auto.md",
        "docs/multi-label.md",
        "docs/labelling-loop.md",
        "docs/model-format.md",
    ],
)
def test_the_examples_run(follow, tmp_path, page):
    follow(page)
    assert list(tmp_path.glob("*.model"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readmes_list_every_page():
    for readme in ROOT.glob("README*.md"):
        assert all(f"(docs/{page.name})" in readme.read_text("utf-8") for page in ROOT.glob("docs/*.md"))


def test_the_reference_lists_every_command_and_method():
    page = (ROOT / "docs/reference.md").read_text("utf-8")
    assert all(f"| `{command}" in page for command in COMMANDS)
    assert all(f"{name}(" in page for name, value in vars(Classifier).items() if callable(value) and name[0] != "_")
