from tests.doc_runner import run_page


def test_the_page_on_consent_runs_as_written(here):
    assert (run_page("docs/consent.md", here) / "skillgen.lock").exists()
