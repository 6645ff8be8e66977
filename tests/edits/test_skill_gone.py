"""An update in which upstream has removed or renamed a skill that the project edited."""

import shutil
from pathlib import Path

import pytest

from tests.sources.publishing import emitted, repo, saying, sealed
from tests.trees import read_tree, write_tree

__all__ = ["repo", "sealed"]
STEPS = "One.\n\nTwo.\n\nThree."


@pytest.fixture
def updated(repo, cli):
    """What `update` said, once `greet` had gone and `part` had become `leave`."""
    repo.publish(saying(STEPS) | saying(STEPS, "part") | saying(STEPS, "stay"))
    cli("add", repo.url)
    cli("emit")
    write_tree(".claude/skills", {f"{it}/SKILL.md": emitted(it) + "\nOurs.\n" for it in ("greet", "part")})
    cli("adopt")
    repo.git("rm", "-r", "skills/greet", "skills/part")
    commit = repo.publish(saying(STEPS.replace("One", "First"), "leave"))
    said = cli("update", code=1).stderr
    assert commit in Path("skillgen.lock").read_text()
    return said


def test_update_names_each_such_skill_as_a_conflict(updated):
    assert "greet: you changed this skill, and upstream removed or renamed it" in updated
    assert "edits conflict with upstream in greet, part; the pins have moved" in updated


@pytest.mark.parametrize("command", [["adopt"], ["settle", "--mine"]])
def test_the_project_can_keep_it_as_its_own(updated, cli, command):
    edited = emitted()
    cli(*command)
    cli("check", "--locked")
    assert emitted() == Path(".skillgen/skills/greet/SKILL.md").read_text() == edited


def test_taking_upstreams_side_removes_it_and_saves_the_edit(updated, cli):
    said = cli("settle", "--upstream").stdout
    assert "greet: no longer edited" in said
    cli("check", "--locked")
    assert sorted(read_tree(".claude/skills")) == ["leave/SKILL.md", "stay/SKILL.md"]
    assert "Ours." in Path(said.partition("is saved as ")[2].splitlines()[0]).read_text()


def test_an_edit_that_was_not_adopted_is_saved_before_the_skill_goes(updated, cli):
    write_tree(".claude/skills", {"greet/SKILL.md": emitted() + "\nLate.\n"})
    said = cli("settle", "--upstream").stderr
    saved = read_tree(said.partition("saved what was overwritten in ")[2].splitlines()[0])
    assert any(text.endswith(b"Late.\n") for text in saved.values())


def test_settling_one_leaves_the_other_whose_edit_can_follow_the_new_id(updated, cli):
    cli("settle", "--upstream", "greet")
    assert emitted("part").endswith("Ours.\n")
    Path(".skillgen/edits/part").rename(".skillgen/edits/leave")
    cli("emit")
    assert emitted("leave").startswith("---\nname: leave\n")
    assert emitted("leave").endswith("First.\n\nTwo.\n\nThree.\n\nOurs.\n")


@pytest.mark.parametrize("is_there", [True, False])
def test_the_pins_stay_until_the_generated_skill_has_every_edit(repo, cli, is_there):
    first = repo.publish(saying(STEPS) | saying(STEPS, "stay"))
    cli("add", repo.url)
    cli("emit")
    stale = read_tree(".claude/skills")
    manifest = Path(".claude/skills/.skillgen-manifest.json").read_bytes()
    write_tree(".claude/skills", {"greet/SKILL.md": emitted() + "\nA teammate's.\n"})
    cli("adopt")
    shutil.rmtree(".claude")
    if is_there:
        write_tree(".claude/skills", stale | {".skillgen-manifest.json": manifest})
    repo.git("rm", "-r", "skills/greet")
    repo.publish({})
    assert "run `skillgen emit`" in cli("update", code=1).stderr
    assert first in Path("skillgen.lock").read_text()
    cli("emit")
    cli("update", code=1)
    cli("settle", "--mine")
    assert emitted().endswith("A teammate's.\n")


def test_a_pick_that_the_user_removed_is_not_blamed_on_upstream(repo, cli):
    repo.publish(saying(STEPS) | saying(STEPS, "stay"))
    cli("add", repo.url, "--skill", "greet", "--skill", "stay")
    cli("emit")
    write_tree(".claude/skills", {"greet/SKILL.md": emitted() + "\nOurs.\n"})
    cli("adopt")
    cli("remove", "--skill", "greet")
    repo.publish(saying("Other.", "stay"))
    assert "upstream removed" not in cli("update").stderr
