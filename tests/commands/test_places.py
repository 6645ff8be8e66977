import os
from pathlib import Path

import pytest

from skillgen.project.config import personal_folder
from tests.trees import skill, write_tree

OWN_PLACES = "targets: [claude, {name: cursor, out: ai/skills}]\nindex: [docs/AI.md]\n"
RECORD = Path(".skillgen-places")


def configure(more=""):
    write_tree(".", {"skillgen.yaml": f"packs: [./p]\n{more}"})


@pytest.fixture(autouse=True)
def _emitted(cli):
    write_tree(".", {"p/a/SKILL.md": skill("a"), "docs/AI.md": "# Ours\n"})
    configure(OWN_PLACES)
    cli("emit")


@pytest.mark.parametrize("command", ["emit", "clean"])
def test_a_folder_and_an_index_file_that_leave_the_settings_are_pruned(cli, command):
    configure()
    assert "ai/skills/a/SKILL.md" in cli("check", code=1).stdout
    cli("emit", "--target", "claude")
    cli(command)
    assert not Path("ai/skills/a").exists()
    assert Path("docs/AI.md").read_text() == "# Ours\n"
    assert not RECORD.exists()


def test_an_edit_in_a_dropped_folder_is_kept_and_so_is_the_record(cli):
    configure()
    Path("ai/skills/a/SKILL.md").write_text(skill("a", "Mine.\n"))
    cli("emit", code=1)
    cli("clean")
    assert "Mine." in Path("ai/skills/a/SKILL.md").read_text()
    assert "cursor: ai/skills" in RECORD.read_text()


def test_the_record_is_read_through_crlf_and_a_git_conflict(cli):
    RECORD.write_bytes(b"<<<<<<< a: b\r\ncursor: ai/skills\r\n=======\r\nindex: docs/AI.md\r\n>>>>>>> c\r\n")
    configure()
    cli("emit")
    assert not Path("ai/skills/a").exists()
    assert Path("docs/AI.md").read_text() == "# Ours\n"


def test_a_folder_outside_the_project_is_never_pruned(cli):
    write_tree(
        "app", {"skillgen.yaml": "packs: []\n", RECORD.name: "cursor: ../ai/skills\nindex: ../docs/AI.md\n"}
    )
    os.chdir("app")
    cli("emit")
    assert Path("../ai/skills/a/SKILL.md").exists()
    assert "skillgen:start" in Path("../docs/AI.md").read_text()


def test_the_personal_index_leaves_a_file_that_is_dropped(cli):
    settings = Path(personal_folder(), "skillgen.yaml")
    write_tree(settings.parent, {settings.name: "packs: [base]\nindex: [~/.claude/CLAUDE.md]\n"})
    cli("emit", "--global")
    assert (Path.home() / ".claude/CLAUDE.md").exists()
    settings.write_text("packs: [base]\n")
    cli("emit", "--global")
    assert not (Path.home() / ".claude/CLAUDE.md").exists()
