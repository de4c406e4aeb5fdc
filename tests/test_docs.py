"""The manual's links lead somewhere, and it leaves out no page and no command."""

import re

import pytest

from harness.cli import main
from tests.scaffolding import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def links(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_leads_to_every_page():
    assert {target for target, _ in links(PAGES[0])} >= set(PAGES[1:])


def test_the_manual_shows_every_command():
    shown = re.findall(r"eml-harness (\w+)", "".join(page.read_text() for page in PAGES[1:]))
    assert set(shown) >= set(main.list_commands(None))
