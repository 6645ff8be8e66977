import os

import pytest

import skillgen
from skillgen.sources.shapes import BUILT_IN
from tests.trees import read_tree, skill, write_tree

PACK = {
    "pack.yaml": "name: team\n",
    "skills/a/SKILL.md.jinja": "---\ndescription: Does it.\n---\nFor {{ target }}.\n",
    "skills/a/logo.bin": b"\x00\xff",
    "skills/broken/SKILL.md.jinja": "{{ nope }}\n",
}


def test_it_prints_what_emit_would_write_and_writes_nothing(cli):
    write_tree("p", PACK)
    shown = cli("show", "a", "--pack", "p", "--target", "codex").stdout_bytes
    assert os.listdir() == ["p"]
    cli("emit", "--pack", "p", "--target", "codex", "--skill", "a")
    assert shown == read_tree(".agents/skills")["a/SKILL.md"]
    assert b"For codex." in shown


def test_any_file_of_the_skill_can_be_shown(cli):
    write_tree("p", PACK)
    assert cli("show", "a", "--pack", "p", "--file", "logo.bin").stdout_bytes == b"\x00\xff"
    assert 'did you mean "logo.bin"' in cli("show", "a", "--pack", "p", "--file", "logo.bim", code=2).stderr
    assert list(skillgen.show("a", packs="p").files) == ["SKILL.md", "logo.bin"]


def test_a_mistyped_id_gets_a_suggestion(cli):
    assert 'did you mean "api-design"' in cli("show", "api-desing", "--pack", "base", code=2).stderr


def test_in_a_packs_folder_bare_commands_act_on_that_pack(cli, monkeypatch):
    write_tree(".", {"pack.yaml": "name: team\n", "skills/a/SKILL.md": skill("a")})
    monkeypatch.chdir("skills/a")
    assert "1 skill " in cli("list").stdout
    cli("check", code=1)
    cli("emit")
    cli("check")
    assert cli("show", "a").stdout == skill("a")
    assert list(read_tree("../../.claude/skills")) == ["a/SKILL.md"]


def test_a_project_around_the_pack_comes_first(cli, monkeypatch):
    write_tree(
        ".",
        {
            "skillgen.yaml": "packs: [base, ./p]\n",
            "p/pack.yaml": "name: p\n",
            "p/skills/a/SKILL.md": skill("a"),
        },
    )
    monkeypatch.chdir("p")
    assert "19 skills" in cli("list").stdout


def test_a_target_whose_folder_is_the_packs_own_skills_folder_can_be_shown(cli):
    write_tree(".", PACK)
    assert "For strict." in cli("show", "a", "--target", "strict").stdout


@pytest.mark.parametrize("start", [".", ".pack", ".pack/skills"])
def test_anywhere_in_a_packs_repository_bare_commands_act_on_it_and_write_at_its_root(
    cli, here, monkeypatch, start
):
    cli("new", "pack", ".", "--repo")
    monkeypatch.chdir(start)
    assert "1 skill " in cli("list").stdout
    assert not cli("emit").stderr
    cli("check")
    assert list(read_tree(here / ".claude/skills")) == ["changelog-entry/SKILL.md"]
    assert "/.claude/skills/" in (here / ".gitignore").read_text().splitlines()


def test_a_pack_that_overlays_its_own_skill_is_listed_once(cli):
    write_tree(
        ".", {"pack.yaml": "name: team\n", "skills/a/SKILL.md": skill("a"), "overlays/a.md": "More.\n"}
    )
    assert cli("list").stdout.count("team") == 1


@pytest.mark.parametrize("command", ["show", "explain"])
def test_a_skill_that_is_not_written_says_why(cli, command):
    only_codex = "---\nwhen: target == 'codex'\n---\nGo.\n"
    write_tree("p", PACK | {"skills/b/SKILL.md.jinja": only_codex})
    write_tree(".", {"skillgen.yaml": "packs:\n  - {source: ./p, exclude: [a]}\n"})
    assert 'skillgen.yaml:2: "a" is excluded' in cli(command, "a", code=2).stderr
    assert '"b" is not written for claude' in cli(command, "b", code=2).stderr


def test_explain_names_the_folder_of_the_built_in_packs_once(cli):
    said = cli("explain", "api-design", "--pack", "base").stdout
    assert "  BUILT-IN/base/skills/api-design/SKILL.md.jinja\n" in said
    assert said.count(BUILT_IN) == 1
