"""The manual's links lead somewhere, and it names every command."""

import re
from pathlib import Path

import click
import pytest

from backstory._cli import backstory

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def links_in(page):
    """Return the file and the anchor of each relative link."""
    targets = re.findall(r"\]\(([^)]+)\)", re.sub(r"`[^`]*`", "", prose_of(page)))
    parts = [target.partition("#") for target in targets if "://" not in target]
    return [((page.parent / name).resolve() if name else page, anchor) for name, _, anchor in parts]


def anchors_in(page):
    """Return the anchors that GitHub gives to a page's headings."""
    headings = re.findall(r"(?m)^#+ (.+)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    links = links_in(page)
    assert [file for file, _ in links if not file.exists()] == []
    assert [(file.name, anchor) for file, anchor in links if anchor and anchor not in anchors_in(file)] == []


def test_the_readme_leads_to_every_page():
    readme, *docs = PAGES
    assert {page.resolve() for page in docs} - {file for file, _ in links_in(readme)} == set()


def test_the_table_of_commands_has_each_command_and_no_other():
    listed = re.findall(r"(?m)(?:^\| |, )`backstory (\w+)", prose_of(ROOT / "docs/commands.md"))
    assert set(listed) == set(backstory.list_commands(click.Context(backstory)))
