"""Consent's detector and its `--diff`, as the commands use them."""

import json

import pytest

from skillgen.commands.lint import lint
from tests.sources.publishing import PACK, SCRIPT, repo, saying, sealed, state
from tests.trees import skill, write_tree

__all__ = ["repo", "sealed"]


@pytest.mark.parametrize("command", [["add"], ["emit", "--pack"]])
def test_the_diff_is_shown_without_a_terminal_and_is_no_yes(cli, repo, command):
    repo.publish(PACK | SCRIPT)
    before = state()
    assert "echo hi" not in cli(*command, repo.url, code=2).output
    assert "+++ b/greet/run.sh\n@@ -0,0 +1,2 @@\n" in cli(*command, repo.url, "--diff", code=2).stdout
    assert json.loads(cli(*command, repo.url, "--diff", "--json", code=2).stdout)["errors"]
    assert state() == before
    assert "+echo hi" in cli(*command, repo.url, "--diff", "--yes").stdout


def test_a_mention_that_looks_like_a_package_is_asked_about_once_the_project_has_such_a_file(cli, repo):
    repo.publish(saying("See @private/notes."))
    cli("add", repo.url)
    write_tree(".", {"private/notes": "Ours."})
    assert "greet: attachment private/notes\n" in cli("emit", code=2).stderr


def test_lint_reads_nested_commands_with_the_same_detector(here):
    write_tree("p", {"a/SKILL.md": skill("a"), "a/commands/b.md": "One.\n!`id`\n"})
    [finding] = lint("p").findings
    assert (finding.rule, finding.path[-4:], finding.line) == ("inline-command", "b.md", 2)
