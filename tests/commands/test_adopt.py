"""`adopt` reviews the powers before it stores an edit, and again after."""

from pathlib import Path

import skillgen
from tests.edits.conftest import Project
from tests.sources.publishing import emitted, granting, repo, saying, sealed
from tests.trees import write_tree

__all__ = ["repo", "sealed"]


def test_a_new_power_is_asked_about_once(repo, cli):
    repo.publish(saying("Do it."), "v1")
    repo.publish(granting("Bash"), "v2")
    cli("add", f"{repo.url}@v1")
    Project(cli).commit()
    edited = {".claude/skills/greet/SKILL.md": emitted() + "\n## Mine\n\nText.\n"}
    write_tree(".", {**edited, "skillgen.yaml": f"packs: ['{repo.url}@v2']\n"})
    asked = []
    done = skillgen.adopt(ask=lambda grants: not asked.extend(grants))
    assert [it.power for it in asked] == [it.power for it in done.accepted] == ["tool Bash"]
    assert "tool Bash" in Path("skillgen.lock").read_text()
