from tests.doc_runner import run_page


def test_the_publishing_page_runs_as_written(here):
    run_page("docs/publishing.md", here)
    assert (here / "team/dist/site/catalogue/release.html").is_file()
