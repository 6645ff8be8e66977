import json
from pathlib import Path

from tests.trees import skill, write_tree


def test_arguments_arrive_as_they_were_typed(windows):
    text = "$PATH ${PATH} %PATH% ~ *.yaml Zoë → 日本"
    template = "---\ndescription: Says it.\n---\n{{ text }}\n"
    write_tree("p", {"pack.yaml": "name: p\nvars:\n  text: {}\n", "skills/a/SKILL.md.jinja": template})
    assert text in windows("show", "a", "--pack", "p", "--var", f"text={text}").stdout


def test_a_pattern_is_not_matched_against_the_working_folder(windows):
    write_tree(".", {"p/api-one/SKILL.md": skill("api-one"), "api-notes.txt": ""})
    assert 'unknown skill "api-*"' in windows("list", "--pack", "p", "--skill", "api-*", code=2).stderr


def test_a_tilde_in_a_path_is_the_home_folder(windows):
    write_tree(Path.home(), {"p/a/SKILL.md": skill("a"), "app/README.md": ""})
    windows("emit", "--pack", "~\\p", "--out", "~/out")
    windows("init", "~\\app")
    assert (Path.home() / "out/a/SKILL.md").exists()
    assert (Path.home() / "app/skillgen.yaml").exists()


def test_faults_name_files_with_forward_slashes(windows):
    write_tree("p", {"é/a/SKILL.md": "---\nname: a\n"})
    done = windows("emit", "--pack", "p", "--json", code=2)
    assert done.stderr.startswith("p/é/a/SKILL.md:")
    assert json.loads(done.stdout)["errors"][0]["path"] == "p/é/a/SKILL.md"
    assert windows("lint", "p", code=1).stdout.startswith("p/é/a/SKILL.md:")


def test_a_git_in_the_working_folder_is_not_run(windows, repo):
    repo.publish({"skills/a/SKILL.md": skill("a")})
    write_tree(".", {"git.exe": "This came with the project, and is no program.\n"})
    assert "1 skill" in windows("emit", "--pack", f"git+file:///Z:{repo.folder}").stdout


def test_personal_skills_go_to_the_home_folder(windows):
    write_tree("p", {"a/SKILL.md": skill("a")})
    windows("add", "--global", ".\\p")
    windows("emit", "--global")
    assert (Path.home() / ".claude/skills/a/SKILL.md").exists()
    assert "\\" not in (Path.home() / "AppData/Local/skillgen/skillgen.yaml").read_text()


def test_a_file_on_another_drive_is_outside_the_project(windows):
    write_tree(".", {"skillgen.yaml": "packs: [./p]\nindex: [C:/AGENTS.md]\n", "p/a/SKILL.md": skill("a")})
    assert "leads out of the project" in windows("emit", code=2).stderr
