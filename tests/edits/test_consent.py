"""Adopting is no way round the consent that a remote pack's powers need."""

from pathlib import Path

from tests.edits.conftest import Project
from tests.sources.publishing import SCRIPT, emitted, granting, repo, saying, sealed
from tests.trees import read_tree, write_tree

__all__ = ["repo", "sealed"]


def test_a_new_power_needs_consent_before_anything_is_written(repo, cli, here):
    repo.publish(saying("Do it."), "v1")
    repo.publish(granting("Bash"), "v2")
    write_tree(here, {"skillgen.yaml": f"packs: ['{repo.url}@v1']\n"})
    cli("emit")
    Project(cli).commit()
    edited = {".claude/skills/greet/SKILL.md": emitted() + "\n## Mine\n\nText.\n"}
    write_tree(here, {**edited, "skillgen.yaml": f"packs: ['{repo.url}@v2']\n"})
    before = read_tree(here, manifest=True)
    assert "greet: tool Bash" in cli("adopt", code=2).stderr
    assert read_tree(here, manifest=True) == before
    cli("adopt", "--yes")
    assert "allowed-tools: Bash" in emitted()
    assert "tool Bash" in Path("skillgen.lock").read_text()
    cli("check", "--locked")


def test_an_edited_script_stays_the_users_own_in_a_checkout_with_crlf(repo, cli, here):
    repo.publish(saying("Do it.") | SCRIPT)
    cli("add", repo.url, "--yes")
    cli("emit")
    write_tree(here, {".claude/skills/greet/run.sh": "#!/bin/sh\necho ours\n"})
    cli("adopt")
    write_tree(here, {".skillgen/edits/greet/mine/run.sh": b"#!/bin/sh\r\necho ours\r\n"})
    assert "up to date" in cli("check", "--locked").stdout


def test_an_edited_file_that_upstream_makes_executable_needs_consent(repo, cli, here):
    repo.publish(saying("Do it.") | {"skills/greet/tool.txt": "one\n"})
    cli("add", repo.url)
    cli("emit")
    write_tree(here, {".claude/skills/greet/tool.txt": "one\nours\n"})
    cli("adopt")
    (repo.folder / "skills/greet/tool.txt").chmod(0o755)
    repo.publish({})
    assert "script tool.txt" in cli("update", code=2).stderr


def test_a_power_that_the_edit_adds_is_the_users_and_one_beside_it_stays_upstreams(repo, cli):
    repo.publish(saying("Run !`date`."))
    cli("add", repo.url, "--yes")
    cli("emit")
    write_tree(".", {".claude/skills/greet/SKILL.md": emitted() + "\nRun !`whoami`.\n"})
    cli("adopt")
    cli("check", "--locked")
    lock = Path("skillgen.lock").read_text()
    assert "command date" in lock
    assert "whoami" not in lock


def test_a_remote_packs_edit_needs_consent_like_its_skills(repo, cli):
    page = saying("Do it.")["skills/greet/SKILL.md"]
    edits = {"edits/greet/base/SKILL.md": page, "edits/greet/mine/SKILL.md": page + "\nRun !`whoami`.\n"}
    repo.publish({"pack.yaml": "name: up\n", "skills/greet/SKILL.md": page, **edits})
    assert "whoami" in cli("add", repo.url, code=2).stderr
