"""Overlays that have only fingerprints gain a base."""

import hashlib
from pathlib import Path

import pytest

from tests.sources.publishing import emitted, repo, saying, sealed
from tests.trees import write_tree

__all__ = ["repo", "sealed"]
CHECKLIST = "## Checklist\n\n- Tests pass.\n- Names are clear."


def mark(text):
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def write_old_overlay(project):
    head = f'---\nreplace: [Checklist]\nbased-on:\n  Checklist: "{mark(CHECKLIST)}"\n---\n'
    write_tree(".", {project.overlay: head + CHECKLIST.replace("Tests pass", "CI is green") + "\n"})
    project.cli("emit")


def test_adopt_gives_it_todays_text_while_that_matches(project):
    write_old_overlay(project)
    typed = project.read(project.overlay)
    assert "review: its overlay now merges with upstream" in project.adopt().stdout
    assert project.read(project.overlay) == typed
    project.edit("clear", "exact", project.source)
    assert project.cli("emit").stderr == ""
    assert "- CI is green.\n- Names are exact.\n" in project.read()


@pytest.mark.parametrize("heading", ["## Checklist", "## Before merging"])
def test_git_has_the_text_once_upstream_has_moved_on(project, heading):
    project.commit()
    write_old_overlay(project)
    project.commit()
    project.edit(
        CHECKLIST, CHECKLIST.replace("clear", "exact").replace("## Checklist", heading), project.source
    )
    project.adopt()
    assert f"{heading}\n\n- CI is green.\n- Names are exact.\n" in project.read()


@pytest.mark.parametrize(
    ("flag", "text"),
    [("--mine", "CI is green.\n- Names are clear"), ("--upstream", "pass.\n- Names are exact")],
)
def test_with_no_base_it_goes_on_working_but_check_fails_until_it_is_settled(project, flag, text):
    write_old_overlay(project)
    project.edit("clear", "exact", project.source)
    assert '"Checklist" of review has changed upstream' in project.cli("emit").stderr
    project.cli("check", code=1)
    project.cli("settle", flag)
    project.cli("check")
    assert text in project.read()


@pytest.mark.parametrize(("heading", "has_base"), [("## Steps", False), ("## What to do", True)])
def test_update_gives_an_append_a_base_only_when_its_heading_goes(repo, cli, heading, has_base):
    body = "## Steps\n\nSay hello to them.\n\n## End\n\nLeave."
    repo.publish(saying(body))
    cli("add", repo.url)
    write_tree(".", {".skillgen/overlays/greet.md": "## Steps\n\nMine.\n"})
    repo.publish(saying(body.replace("## Steps", heading).replace("Leave", "Go")))
    cli("update")
    cli("emit")
    assert emitted().endswith(f"{heading}\n\nSay hello to them.\n\nMine.\n\n## End\n\nGo.\n")
    assert Path(".skillgen/overlays/.base").exists() == has_base


def test_adopt_takes_an_append_back_from_a_dead_heading_and_leaves_a_new_section_alone(project):
    project.commit()
    write_tree(".", {project.overlay: "## Checklist\n\n- Mine.\n\n## Ours\n\nText.\n"})
    project.adopt()
    project.commit()
    assert not Path(".skillgen/overlays/.base").exists()
    project.edit("## Checklist", "## Before merging", project.source)
    project.adopt()
    assert "clear.\n- Mine.\n" in project.read()
    assert "## Checklist" not in project.read()
    assert project.read().endswith("Be kind.\n\n## Ours\n\nText.\n")
