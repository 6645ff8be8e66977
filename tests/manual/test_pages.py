import re
from itertools import pairwise

import pytest
from markdown_it import MarkdownIt

from tests.doc_runner import run_page
from tests.trees import ROOT

DOCS = sorted(ROOT.glob("docs/*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *DOCS, *sorted(ROOT.glob("adr/*.md"))]
WITH_EXAMPLES = [page for page in PAGES if "```console" in page.read_text(encoding="utf-8")]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_the_examples_run_as_shown(here, page):
    assert list(run_page(page, here).iterdir())


def parse(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def local_links(page):
    inline = [child for token in parse(page) for child in token.children or ()]
    links = [token.attrGet("href") or token.attrGet("src") for token in inline]
    return [link for link in links if link and not link.startswith("https:")]


def anchors(page):
    """As GitHub makes them from the headings."""
    pairs = pairwise(parse(page))
    headings = [text.content for opening, text in pairs if opening.type == "heading_open"]
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_to_its_heading(page):
    for link in local_links(page):
        path, _, anchor = link.partition("#")
        file = page.parent / path if path else page
        assert file.exists(), link
        if anchor:
            assert anchor in anchors(file), link


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in DOCS} <= set(local_links(ROOT / "README.md"))
