import os

import pytest

import skillgen
from tests.sources.publishing import PACK, tar_of
from tests.trees import frontmatter, read_tree, skill, write_tree


def test_a_new_pack_lints_clean_and_emits_as_it_is(cli, here):
    cli("new", "pack", "Team Pack")
    assert cli("lint", "Team Pack").stdout == "1 skill: no findings\n"
    cli("emit", "--pack", "Team Pack", "--var", "team-pack.changelog_file=NEWS.md")
    assert "`NEWS.md`" in (here / ".claude/skills/changelog-entry/SKILL.md").read_text()


def test_a_new_pack_extends_paths_as_typed_from_the_current_folder(cli, here):
    write_tree(here, {"shared/pack.yaml": "name: shared\nextends: [base]\n"})
    cli("new", "pack", "packs/team", "--extends", "shared")
    assert "19 skills" in cli("emit", "--pack", "packs/team").stdout


def test_a_new_pack_extends_an_archive_as_typed_from_the_current_folder(cli, here):
    write_tree(here, {"dist/team.tgz": tar_of(PACK)})
    cli("new", "pack", "web", "--extends", "dist/team.tgz")
    assert "2 skills" in cli("emit", "--pack", "web").stdout


@pytest.mark.parametrize(
    ("source", "said"),
    [("pyton", 'did you mean "python"'), ("git+https://ann:weak@example.com/team", "would be published")],
)
def test_a_new_pack_takes_no_unknown_parent_and_no_login(cli, here, source, said):
    stderr = cli("new", "pack", "web", "--extends", source, code=2).stderr
    assert said in stderr
    assert "weak" not in stderr
    assert not list(here.iterdir())


def test_a_new_pack_keeps_the_readme_of_its_repository(cli, here):
    write_tree(here, {"README.md": "Mine.\n"})
    cli("new", "pack", ".")
    assert (here / "README.md").read_text() == "Mine.\n"
    assert (here / "pack.yaml").read_text().startswith("name: here\n")


@pytest.mark.parametrize("name", ["p/pack.yaml", "p/skills/a/SKILL.md", "p"])
def test_a_new_pack_overwrites_nothing(cli, here, name):
    write_tree(here, {name: "mine"})
    cli("new", "pack", "p", code=2)
    assert read_tree(here) == {name: b"mine"}


def test_a_folder_with_no_latin_name_needs_a_name(cli, here):
    assert "--name" in cli("new", "pack", "技能", code=2).stderr
    cli("new", "pack", "技能", "--name", "123")
    assert cli("lint", "技能").stdout == "1 skill: no findings\n"


def test_a_new_skill_goes_into_the_pack_that_the_user_is_in(cli, here, monkeypatch):
    cli("new", "pack", "p")
    monkeypatch.chdir(here / "p/skills/changelog-entry")
    cli("new", "skill", "release")
    assert (here / "p/skills/release/SKILL.md.jinja").exists()
    assert cli("lint", here / "p").stdout.endswith("2 skills: 2 warnings\n")
    assert "no findings" in cli("lint", here / "p", "--ignore", "placeholder").stdout


def test_outside_a_pack_a_new_skill_goes_into_the_project(cli, here, monkeypatch):
    write_tree(here, {"skillgen.yaml": "packs: []\n", "src/x.py": ""})
    monkeypatch.chdir(here / "src")
    description = "Deploys: ${{ x }} #1"
    cli("new", "skill", "deploy", "--description", description)
    cli("emit")
    assert frontmatter(here / ".claude/skills/deploy/SKILL.md")["description"].strip() == description


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["My Skill"], "not a valid skill id"),
        (["../x"], "not a valid"),
        (["a", "--pack", "no"], "not a pack"),
    ],
)
def test_a_bad_new_skill_creates_nothing(cli, here, args, said):
    assert said in cli("new", "skill", *args, code=2).stderr
    assert not list(here.iterdir())


def test_a_new_skill_never_replaces_one(cli, here):
    write_tree(here, files := {".skillgen/skills/a/SKILL.md": b"mine"})
    assert "exists already" in cli("new", "skill", "a", code=2).stderr
    assert read_tree(here) == files


def test_lint_checks_the_pack_that_new_skill_writes_to(here):
    write_tree(".", {".pack/pack.yaml": "name: ours\n", ".skillgen/skills/own/SKILL.md": skill("own")})
    path = skillgen.new_skill("fresh")
    assert path == os.path.join(".pack", "skills", "fresh", "SKILL.md.jinja")
    assert {finding.skill for finding in skillgen.lint().findings} == {"fresh"}


def test_a_new_skill_in_a_verbatim_pack_gives_agents_no_field_of_ours(cli, here):
    write_tree(here, {"pack.yaml": "name: ours\nlayout: verbatim\n"})
    cli("new", "skill", "cut-release", "--description", "Cuts: {{ a }} release.")
    cli("emit")
    page = here / ".claude/skills/cut-release/SKILL.md"
    assert frontmatter(page) == {"name": "cut-release", "description": "Cuts: {{ a }} release."}
    assert "\n# Cut Release\n" in page.read_text()


def test_a_trigger_list_that_was_written_first_is_kept_and_not_called_new(cli, here):
    write_tree(here, {"pack.yaml": "name: ours\n", "evals/a/triggers.json": "[]"})
    assert cli("new", "skill", "a").stdout == "created skills/a/SKILL.md.jinja\n"
    assert (here / "evals/a/triggers.json").read_text() == "[]"
