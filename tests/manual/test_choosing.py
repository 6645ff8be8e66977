from tests.doc_runner import run_page


def test_the_examples_run_as_shown(tmp_path):
    run_page("docs/choosing.md", tmp_path)
    assert (tmp_path / "app/.claude/skills/kit-review/SKILL.md").exists()
