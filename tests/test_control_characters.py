"""What a pack or a user typed stays text, on its own line, in the files that are the user's."""

from pathlib import Path

import pytest
from pathspec import GitIgnoreSpec

from skillgen.errors import Report
from skillgen.project.config import Project
from skillgen.project.formatters import plan_ignores
from skillgen.writer.apply import carry_out
from tests.trees import skill, write_tree


@pytest.mark.parametrize("escape", [r"\0", r"\e", r"\r", r"\x7f", r"\x9b", r"\u202e", r"\L"])
def test_no_control_character_reaches_the_index(cli, escape):
    files = {
        "p/a/SKILL.md": skill("a", description=f'"Splits on {escape} bytes. Use when asked."'),
        "skillgen.yaml": f'packs: [./p, go]\nindex: [AGENTS.md]\nvars: {{test_command: "a{escape}b"}}',
    }
    write_tree(".", files)
    cli("emit")
    cli("check")
    text = Path("AGENTS.md").read_bytes().decode()
    assert "Splits on" in text
    assert text.replace("\n", "").isprintable()


@pytest.mark.parametrize("setting", ["index: [%s]", "targets: [{name: claude, out: %s}]"])
@pytest.mark.parametrize("path", [r'"a\0b"', r'"a\nindex: README.md"', '"a "'])
def test_a_place_that_no_line_can_hold_is_refused(cli, setting, path):
    write_tree(".", {"skillgen.yaml": f"packs: [base]\n{setting % path}"})
    assert cli("emit", code=2).stderr.startswith("skillgen.yaml:2: ")


@pytest.mark.parametrize("folder", ["#skills", "!skills", "app/[id]/skills"])
def test_a_folder_is_ignored_whatever_its_name(here, folder):
    write_tree(".", {".prettierrc": "{}"})
    carry_out([plan_ignores(Project(""), [folder], Report())])
    ignored = GitIgnoreSpec.from_lines(Path(".prettierignore").read_text().splitlines())
    assert ignored.match_file(f"{folder}/a/SKILL.md")
    assert not plan_ignores(Project(""), [folder], Report()).changes


def test_an_argument_that_is_not_utf_8_is_refused_and_nothing_is_written(cli):
    assert "is not UTF-8" in cli("new", "skill", "a", "--description", "a\udcff", code=2).stderr
    assert not Path(".skillgen").exists()
