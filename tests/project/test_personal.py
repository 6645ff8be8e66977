import os
import shutil
from pathlib import Path

import pytest

from tests.sources.publishing import PACK, repo, saying, sealed
from tests.trees import read_tree, skill, write_tree

__all__ = ["repo", "sealed"]


def personal():
    return Path.home() / ".config/skillgen"


def user_skills():
    return Path.home() / ".claude/skills"


def test_every_step_has_a_global_form_that_ignores_the_current_project(cli, repo):
    write_tree(".", {"skillgen.yaml": "packs: [base]\n", ".skillgen/overlays/greet.md": "Private.\n"})
    project, page = read_tree("."), user_skills() / "greet/SKILL.md"
    repo.publish(PACK)
    assert "skillgen emit --global" in cli("add", "--global", repo.url, "--no-emit").stderr
    cli("emit", "--global")
    assert page.read_text() == skill("greet")

    page.write_text(page.read_text() + "\n## Mine\n\nA rule.\n")
    assert "skillgen adopt --global greet" in cli("emit", "--global", code=1).stderr
    cli("adopt", "--global")
    repo.publish(saying("Changed."))
    cli("update", "--global")
    cli("emit", "--global", "--locked")
    assert page.read_text() == skill("greet", "Changed.\n\n## Mine\n\nA rule.\n")
    assert cli("lint", "--global").stdout.splitlines()[-1].startswith("1 skill:")

    shutil.rmtree(personal() / ".skillgen/edits/greet")
    cli("remove", "--global", repo.url)
    cli("emit", "--global")
    assert not page.exists()
    assert read_tree(".") == project


def test_a_relative_path_is_saved_so_that_it_works_from_anywhere(cli, monkeypatch):
    write_tree("p", {"a/SKILL.md": skill("a")})
    cli("add", "--global", "./p")
    monkeypatch.chdir("p/a")
    cli("emit", "--global")
    assert list(read_tree(user_skills())) == ["a/SKILL.md"]


def test_init_and_new_skill_start_the_personal_project(cli):
    write_tree(".", {"go.mod": "module x\n"})
    (Path.home() / ".codex").mkdir()
    cli("init", "--global")
    cli("new", "skill", "mine", "--global")
    cli("emit", "--global")
    assert len(list((Path.home() / ".agents/skills").glob("*/SKILL.md"))) == 19
    assert os.listdir() == ["go.mod"]


def test_a_projects_packs_never_reach_the_users_folders(cli):
    write_tree(".", {"skillgen.yaml": "packs: [base]\n"})
    assert "skillgen init --global" in cli("emit", "--global", code=2).stderr
    assert not user_skills().exists()


def test_an_edit_adopted_in_the_home_folder_is_a_personal_one(cli, monkeypatch):
    monkeypatch.chdir(Path.home())
    cli("emit", "--global", "--pack", "base")
    page = user_skills() / "api-design/SKILL.md"
    page.write_text(page.read_text() + "- Mine.\n")
    cli("adopt")
    cli("emit", "--global", "--pack", "base")
    assert page.read_text().endswith("- Mine.\n")
    assert not Path(".skillgen").exists()


@pytest.mark.parametrize(
    "files", [{"skillgen.yaml": "packs: [go]\n"}, {".skillgen/skills/a/SKILL.md": skill("a")}]
)
def test_the_home_folder_is_not_the_project_of_a_folder_below_it(cli, monkeypatch, files):
    write_tree(Path.home(), files)
    monkeypatch.chdir(write_tree(Path.home() / "code/app", {"main.py": ""}))
    cli("emit", "--pack", "base")
    assert len(list(Path(".claude/skills").glob("*/SKILL.md"))) == 18
    assert not user_skills().exists()
    assert "--global does not read this" in cli("list", "--global", "--pack", "base").stderr


def test_the_search_for_a_project_stops_at_the_repositorys_root(cli, monkeypatch):
    write_tree(
        ".", {"skillgen.yaml": "packs: [base]\n", "other/.git/HEAD": "", "other/src/x": "", "src/x": ""}
    )
    monkeypatch.chdir("src")
    assert "18 skills" in cli("list").stdout
    monkeypatch.chdir("../other/src")
    assert "there is no skillgen.yaml" in cli("list", code=2).stderr
