from tests.doc_runner import run_page


def test_the_page_on_sources_runs_as_written(here):
    assert (run_page("docs/sources.md", here) / "skillgen.lock").exists()
