import pytest

from tests.doc_runner import run_page


@pytest.mark.parametrize("page", ["docs/authoring.md", "docs/lint.md"])
def test_the_commands_of_a_guide_do_what_it_shows(here, page):
    run_page(page, here)
