"""The manual's examples run, and its links lead somewhere. Pages that need set-up are tested with their packages."""

import ast
import re
import shlex
from pathlib import Path

import pytest

from bayesmill import Classifier
from bayesmill.cli.app import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
TRANSLATIONS = {page.with_name(page.name.replace(".zh-CN", "")): page for page in PAGES if ".zh-CN" in page.name}


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/first-classifier.md",
        "docs/input-formats.md",
        "docs/preparing-text.md",
        "docs/methods.md",
        "docs/auto.md",
        "docs/multi-label.md",
        "docs/labelling-loop.md",
        "docs/model-format.md",
        *(page.relative_to(ROOT).as_posix() for page in TRANSLATIONS.values()),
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


def test_each_readme_lists_every_page_in_its_language():
    english, chinese = ((ROOT / name).read_text("utf-8") for name in ("README.md", "README.zh-CN.md"))
    for page in set(ROOT.glob("docs/*.md")) - set(TRANSLATIONS.values()):
        assert f"(docs/{page.name})" in english
        assert f"(docs/{TRANSLATIONS.get(page, page).name})" in chinese


def untranslated_parts(page):
    """What a page shares with its translation: code without its comments, options, and the shape of the rest."""
    text = re.split("## (?:Measured|实测)", page.read_text("utf-8"))[0]  # figures stand on one page only
    parsers = {"sh": lambda code: shlex.split(code, comments=True), "python": lambda code: ast.dump(ast.parse(code))}
    sections = re.sub(r"```.*?```", "", text, flags=re.DOTALL).split("\n#")
    return {
        "code": [parsers.get(kind, str)(code) for kind, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL)],
        "options": set(re.findall(r"--[a-z][a-z-]+", text)),
        "sections": len(sections),
        "tables": [rows for section in sections if (rows := section.count("\n|"))],
    }


@pytest.mark.parametrize("page", TRANSLATIONS, ids=lambda page: page.name)
def test_a_translation_is_in_step_with_its_page(page):
    translation = TRANSLATIONS[page]
    assert f"({translation.name})" in page.read_text("utf-8")
    assert f"({page.name})" in translation.read_text("utf-8")
    assert untranslated_parts(translation) == untranslated_parts(page)


def test_the_reference_lists_every_command_and_method():
    page = (ROOT / "docs/reference.md").read_text("utf-8")
    assert all(f"| `{command}" in page for command in COMMANDS)
    assert all(f"{name}(" in page for name, value in vars(Classifier).items() if callable(value) and name[0] != "_")
