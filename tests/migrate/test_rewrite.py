"""`adopt` and `update` move what an earlier `adopt` stored to `edits/`."""

import hashlib
import shutil
from itertools import count
from pathlib import Path

import pytest

from tests.edits.conftest import project
from tests.edits.test_interruption import finishes_within
from tests.migrate.conftest import OVERLAYS, copy_overlays
from tests.sources.publishing import emitted
from tests.test_stored_by_0_3 import change
from tests.trees import read_tree, write_tree

__all__ = ["project"]
CHECKLIST = "## Checklist\n\n- Tests pass.\n- Names are clear."


@pytest.mark.parametrize("command", ["adopt", "update"])
def test_only_what_a_file_cannot_hold_stays_in_the_overlay(adopted, cli, command):
    adopted("migrate", "scale")
    change(OVERLAYS / "scale.md", "replace:", "preloaded-by: [operator]\nreplace:")
    cli("emit")
    before = read_tree(".")
    cli(command, "--dry-run")
    assert read_tree(".") == before
    assert "the edits of migrate, scale have moved" in cli(command).stderr
    assert read_tree(OVERLAYS) == {
        "scale.md": b"---\n# We scale by hand.\npreloaded-by: [operator]\n---\n",
        "scale/sizes.txt": b"small\nlarge\n",
    }
    for name in ("migrate/SKILL.md", "migrate/hosts.txt", "scale/SKILL.md"):
        base, mine = (Path(".skillgen/edits", name.replace("/", f"/{it}/")) for it in ("base", "mine"))
        assert base.read_bytes() == before[f"kit/skills/{name}"]
        assert mine.read_bytes() == before[f".claude/skills/{name}"]
    cli("check")
    assert cli(command).stderr == ""


@pytest.mark.parametrize("folder", [".skillgen", "."], ids=["project", "published"])
def test_a_kill_at_any_write_loses_no_edit_and_doubles_none(adopted, cli, here, monkeypatch, folder):
    adopted("migrate")
    if folder == ".":
        OVERLAYS.rename("overlays")
        Path(".skillgen").rmdir()
        write_tree(".", {"pack.yaml": "name: ours\nextends: [./kit]\n", "skillgen.yaml": "packs: [.]\n"})
        cli("emit")
    before = read_tree(".claude")
    for survived in count():
        monkeypatch.chdir(shutil.copytree(here, here.with_name(f"run-{survived}")))
        if finishes_within(survived, monkeypatch):
            break
        # Half of a pair stops the run, until adopt has finished.
        halves = [it for it in read_tree(f"{folder}/edits/migrate") if ".skillgen" not in it]
        is_half = {it[5:] for it in halves if it[:4] == "base"} != {
            it[5:] for it in halves if it[:4] == "mine"
        }
        cli("emit", code=2 if is_half else 0)
        assert read_tree(".claude") == before
        cli("adopt")
        cli("check")
        assert read_tree(".claude") == before
        assert all(it.startswith(".base/") or "needs-base" in it for it in read_tree(f"{folder}/overlays"))
    assert survived > 8


def test_an_overlay_that_a_git_merge_brings_back_is_not_applied_twice(adopted, cli):
    adopted("migrate")
    cli("adopt")
    change(".claude/skills/migrate/SKILL.md", "Read the ticket", "Read the plan")
    cli("adopt")
    before = emitted("migrate")
    copy_overlays(["migrate"])
    change(OVERLAYS / "migrate.md", "Watch the log", "Watch the screen")
    for command in ("emit", "adopt", "check"):
        cli(command)
        assert emitted("migrate") == before.replace("Watch the log", "Watch the screen")


def test_an_overlay_that_git_ignores_does_not_move_to_where_git_would_track_it(project, cli):
    write_fingerprinted(project)
    write_tree(".", {".gitignore": "/.skillgen/overlays/\n"})
    project.commit()
    assert "git ignores this file, but not .skillgen/edits/review/" in cli("adopt", code=2).stderr
    assert not Path(".skillgen/edits").exists()
    write_tree(".", {".gitignore": "/.skillgen/\n"})
    cli("adopt")
    assert "CI is green" in project.read(project.mine)


def write_fingerprinted(project):
    """As release 0.1.0 adopted a changed line."""
    fingerprint = hashlib.sha256(CHECKLIST.encode()).hexdigest()[:12]
    head = f'---\nreplace: [Checklist]\nbased-on:\n  Checklist: "{fingerprint}"\n---\n'
    write_tree(".", {project.overlay: head + CHECKLIST.replace("Tests pass", "CI is green") + "\n"})
    project.cli("emit")


def test_todays_text_is_the_base_while_it_has_the_fingerprints(project):
    write_fingerprinted(project)
    project.cli("adopt")
    project.edit("clear", "exact", project.source)
    assert project.cli("emit").stderr == ""
    assert "- CI is green.\n- Names are exact.\n" in project.read()


@pytest.mark.parametrize("heading", ["## Checklist", "## Before merging"])
def test_git_has_the_base_once_upstream_has_moved_on(project, heading):
    project.commit()
    write_fingerprinted(project)
    project.commit()
    later = CHECKLIST.replace("clear", "exact").replace("## Checklist", heading)
    project.edit(CHECKLIST, later, project.source)
    project.cli("adopt")
    assert f"{heading}\n\n- CI is green.\n- Names are exact.\n" in project.read()


def test_with_no_base_anywhere_it_stays_an_overlay_and_warns(project):
    write_fingerprinted(project)
    project.edit("clear", "exact", project.source)
    for command in ("emit", "adopt"):
        assert 'review.md:3: "Checklist" of review has changed upstream' in project.cli(command).stderr
        assert "- CI is green.\n- Names are clear.\n" in project.read()
    assert not Path(".skillgen/edits").exists()
