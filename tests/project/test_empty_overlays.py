from pathlib import Path

import pytest

from tests.trees import skill, write_tree

OVERLAY, PAGE = ".skillgen/overlays/a.md", Path(".claude/skills/a/SKILL.md")


@pytest.fixture(autouse=True)
def project(here):
    write_tree(here, {"skillgen.yaml": "packs: [./p]\n", "p/a/SKILL.md": skill("a")})


def test_an_empty_overlay_passes_while_the_generated_skill_has_no_edit(cli):
    write_tree(".", {".skillgen/overlays/a/notes.md": "Mine.\n"})
    cli("emit")
    write_tree(".", {OVERLAY: ""})
    for command in ("check", "emit"):
        assert "this overlay is empty" in cli(command).stderr
    assert PAGE.with_name("notes.md").read_text() == "Mine.\n"


def test_an_emptied_overlay_never_takes_the_last_copy_of_an_edit_with_it(cli):
    write_tree(".", {OVERLAY: "## Ours\n\nKeep me.\n"})
    cli("emit")
    write_tree(".", {OVERLAY: ""})
    for command in ("check", "emit"):
        assert "a.md:1: the file is empty" in cli(command, code=2).stderr
    assert "Keep me." in PAGE.read_text()


def test_with_no_generated_skill_to_judge_by_it_is_an_error_unless_the_skill_is_excluded(cli):
    write_tree(".", {OVERLAY: "", "p/b/SKILL.md": skill("b")})
    assert "the file is empty" in cli("emit", code=2).stderr
    cli("emit", "--exclude", "a")
