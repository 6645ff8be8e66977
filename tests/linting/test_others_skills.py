"""Lint keeps looking at other people's skills, whatever else the project or the pack holds."""

from pathlib import Path

import pytest

import skillgen
from tests.sources.publishing import repo, saying, sealed
from tests.trees import skill, write_tree

__all__ = ["repo", "sealed"]


def hidden():
    return [it.path for it in skillgen.lint().findings if it.rule == "invisible-character"]


@pytest.mark.parametrize(
    "more",
    [{}, {".skillgen/skills/own/SKILL.md": skill("own")}, {".claude/skills/own/SKILL.md": skill("own")}],
)
def test_a_projects_third_party_skill_is_checked_once(cli, repo, more):
    repo.publish(saying("Be\u200b tidy."))
    write_tree(".", {"skillgen.yaml": f"packs: ['{repo.url}']\n", **more})
    cli("emit")
    assert hidden() == [".claude/skills/greet/SKILL.md"]
    assert skillgen.lint().skills == len(list(Path(".claude/skills").glob("*/SKILL.md")))


def test_the_projects_own_skill_is_named_only_at_its_source(cli):
    write_tree(".", {".skillgen/skills/own/SKILL.md": skill("own", "A\u200bB\n")})
    cli("emit")
    assert hidden() == [".skillgen/skills/own/SKILL.md"]


def test_a_pack_is_told_of_hidden_text_that_it_passes_on(repo):
    repo.publish(saying("## Steps\n\nBe\u200b tidy."))
    write_tree(".", {"pack.yaml": f"name: co\nextends: ['{repo.url}']\n"})
    assert hidden() == [f"{repo.url}/skills/greet/SKILL.md"]
    write_tree(".", {"overlays/greet.md": "---\nreplace: [Steps]\n---\n## Steps\n\nBe tidy.\n"})
    assert hidden() == []


def test_personal_skills_are_checked_though_none_is_the_users_own(cli, repo):
    repo.publish(saying("Be\u200b tidy."))
    cli("add", "--global", repo.url)
    said = cli("lint", "--global").stdout
    assert "[invisible-character]" in said
    assert said.splitlines()[-1].startswith("1 skill:")


def test_a_nul_byte_does_not_keep_a_page_from_being_checked(cli):
    write_tree(".", {"skills/a/SKILL.md": skill("a"), "skills/a/notes.md": "\0Be\u200b tidy.\n"})
    assert hidden() == ["skills/a/notes.md"]
    assert "[invisible-character]" in cli("bundle", "--format", "zip", "--out", "dist").stderr
