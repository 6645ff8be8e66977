"""`add`, `remove` and `update` write the skills."""

import fcntl
import json
import os
from pathlib import Path

import pytest

import skillgen
from tests.sources.publishing import PACK, SCRIPT, emitted, repo, saying, sealed
from tests.trees import read_tree, skill, write_tree

__all__ = ["repo", "sealed"]
KIT = {"kit/a/SKILL.md": skill("a"), "kit/b/SKILL.md": skill("b")}


def test_each_command_leaves_what_emit_would(cli, repo):
    write_tree(".", {"skillgen.yaml": "targets: [claude, codex]\nindex: [AGENTS.md]\n"})
    repo.publish(PACK | saying("Bye.", "part"))
    assert (
        ".agents/skills: 2 skills, 4 files created\nAGENTS.md: index updated" in cli("add", repo.url).stdout
    )
    cli("check", "--locked")
    repo.publish(saying("Newer."))
    assert ".claude/skills: 2 skills, 1 file updated" in cli("update").stdout
    cli("check", "--locked")
    assert ".claude/skills: 1 skill, 3 files deleted" in cli("remove", "--skill", "greet").stdout
    cli("check", "--locked")
    cli("remove", repo.url)
    assert read_tree(".claude") == read_tree(".agents") == {}


def test_no_emit_only_records_the_choice(cli, repo):
    repo.publish(saying("Old."))
    assert "run `skillgen emit`" in cli("add", repo.url, "--no-emit").stderr
    assert sorted(os.listdir()) == ["skillgen.lock", "skillgen.yaml"]
    cli("emit")
    repo.publish(saying("Newer."))
    cli("update", "--no-emit")
    assert skillgen.remove(repo.url, emit=False).emitted is None
    assert "Old." in emitted()


def test_one_question_is_asked_and_the_project_is_held_meanwhile(repo):
    repo.publish(PACK | SCRIPT)
    asked = []

    def ask(grants):
        asked.append(grants)
        descriptor = os.open(".", os.O_RDONLY)
        with pytest.raises(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        os.close(descriptor)
        return True

    changes = skillgen.add(repo.url, targets="codex", ask=ask)
    assert len(asked) == 1
    assert ".agents/skills/greet/run.sh" in [it.path for it in changes.emitted.changes]


@pytest.mark.parametrize("command", [("add", "go"), ("remove", "--skill", "b"), ("update",)])
def test_a_hand_edit_keeps_every_skill_as_it_is_but_the_choice_is_saved(cli, repo, command):
    write_tree(".", KIT)
    repo.publish(PACK)
    cli("add", "./kit", repo.url)
    repo.publish(saying("Newer."))
    write_tree(".claude/skills", {"a/SKILL.md": skill("a", "Mine.\n")})
    skills, choice = read_tree(".claude", manifest=True), read_tree(".")
    said = cli(*command).stderr
    assert "skillgen adopt a" in said
    assert "your choice is saved, but no skill is written" in said
    assert (read_tree(".claude", manifest=True), read_tree(".") != choice) == (skills, True)
    cli("adopt")
    cli("check")


def test_a_skill_that_somebody_wrote_meanwhile_is_not_overwritten(repo):
    repo.publish(PACK | SCRIPT)

    def ask(_):
        write_tree(".claude/skills", {"greet/SKILL.md": "Mine.\n"})
        return True

    assert skillgen.add(repo.url, ask=ask).emitted is None
    assert emitted() == "Mine.\n"


def test_remove_writes_no_power_that_nobody_accepted(cli, repo):
    write_tree(".", KIT)
    cli("add", "./kit")
    repo.publish(PACK | SCRIPT)
    Path("skillgen.yaml").write_text(f"packs: [./kit, '{repo.url}']\n")
    assert "script run.sh" in cli("remove", "./kit").stderr
    assert sorted(read_tree(".claude/skills")) == ["a/SKILL.md", "b/SKILL.md"]
    cli("emit", code=2)


def test_json_is_one_document_with_what_was_written(cli):
    write_tree(".", KIT)
    (folder,) = json.loads(cli("add", "./kit", "--json").stdout)["emitted"]["folders"]
    assert (folder["folder"], len(folder["changes"])) == (".claude/skills", 2)


def test_one_pack_can_be_removed_while_another_is_against_the_policy_too(cli, repo):
    write_tree(".", KIT | {"kit/a/run.sh": "#!/bin/sh\n"})
    repo.publish(PACK | SCRIPT)
    cli("add", "./kit", repo.url, "--yes")
    Path("skillgen.yaml").write_text(Path("skillgen.yaml").read_text() + "policy: {deny-powers: [script]}\n")
    assert "denies script run.sh" in cli("remove", "./kit").stderr
    assert "./kit" not in Path("skillgen.yaml").read_text()
    cli("remove", repo.url)
    assert not read_tree(".claude")


def test_add_moves_no_pin_from_under_a_hand_edit_that_could_not_be_merged_afterwards(cli, repo):
    repo.publish(saying("One.\n\nTwo.\n\nThree."), tag="v1")
    repo.publish(saying("One.\n\nTwo.\n\nTheirs."), tag="v2")
    cli("add", f"{repo.url}@v1")
    write_tree(".claude/skills", {"greet/SKILL.md": emitted().replace("One.", "Mine.")})
    before = read_tree(".")
    assert "run `skillgen adopt` first" in cli("add", f"{repo.url}@v2", code=1).stderr
    assert read_tree(".") == before
    cli("adopt")
    cli("add", f"{repo.url}@v2")
    assert emitted().endswith("Mine.\n\nTwo.\n\nTheirs.\n")
