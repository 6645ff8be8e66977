import pytest

from tests.doc_runner import run_page


@pytest.mark.parametrize("page", ["docs/templates.md", "docs/replace-your-generator.md"])
def test_the_examples_run_as_shown(tmp_path, page):
    assert list(run_page(page, tmp_path).iterdir())
