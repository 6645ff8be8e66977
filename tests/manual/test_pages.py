import re

import pytest

from tests.doc_runner import run_page
from tests.trees import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/commands.md",
        "docs/overlays.md",
        "docs/packs.md",
        "docs/targets.md",
        "docs/index.md",
    ],
)
def test_the_examples_run_as_shown(tmp_path, page):
    assert list(run_page(page, tmp_path).iterdir())


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"))
        for link in re.findall(r"\]\((?!https:|#)([^)#]+)", prose):
            assert (page.parent / link).exists(), (page, link)
    assert all(f"(docs/{page.name})" in PAGES[0].read_text(encoding="utf-8") for page in PAGES[1:])
