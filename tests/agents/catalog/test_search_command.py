import json
import os
import subprocess
import sys

from tests.trees import skill, write_tree


def test_with_no_folder_it_searches_the_projects_emitted_skills_from_any_subfolder(cli, pack, here):
    cli("emit", "--pack", pack, "--target", "claude", "--target", "codex")
    os.chdir(write_tree(here / "src/deep", {"file": ""}))
    result = cli("search", "wobbly chair")
    assert (result.stdout, result.stderr) == ("repairs  Mend furniture. Not for cars.\n", "")


def test_it_takes_folders_and_packs_together(cli, skills, pack):
    lines = cli("search", "furniture forms", skills, "--pack", pack).stdout.splitlines()
    assert sorted(line.split()[0] for line in lines) == ["pdf-forms", "repairs"]
    assert (
        len(cli("search", "furniture forms", skills, "--pack", pack, "--limit", 1).stdout.splitlines()) == 1
    )


def test_a_name_in_both_a_folder_and_a_pack_is_refused(cli, skills):
    assert '"deploy" is also given by a pack' in cli("search", "pdf", skills, "--pack", skills, code=2).stderr


def test_json_has_each_results_metadata(cli, skills):
    [found] = json.loads(cli("search", "pdf", skills, "--json").stdout)["skills"]
    assert found == {
        "name": "pdf-forms",
        "description": "Fill in PDF forms.",
        "triggers": [],
        "source": "folder",
        "path": str(skills / "pdf-forms"),
    }


def test_no_match_is_said_on_stderr(cli, skills):
    result = cli("search", "zeppelin", skills)
    assert (result.stdout, result.stderr) == ("", "No skill matches.\n")


def test_a_broken_skill_is_a_warning_and_hides_no_other(cli, skills):
    write_tree(skills, {"open/SKILL.md": "---\nname: open\n"})
    result = cli("search", "pdf", skills)
    assert result.stdout.startswith("pdf-forms")
    assert "SKILL.md:1: left out: the frontmatter is never closed" in result.stderr


def test_a_project_with_no_skills_points_to_emit_and_does_not_borrow_the_users(cli, here):
    home = write_tree(here.parent / "home", {".claude/skills/mine/SKILL.md": skill("mine"), "code/file": ""})
    os.chdir(home / "code")
    assert "skillgen emit" in cli("search", "mine", code=2).stderr


def test_an_unquoted_query_is_explained(cli):
    assert 'skillgen search "fill a form"' in cli("search", "fill", "a", "form", code=2).stderr


def test_a_description_cannot_command_the_terminal(cli, here):
    write_tree(here, {"loud/SKILL.md": skill("loud", description='"Clears \\e]0;x\\a it"')})
    assert "\x1b" not in cli("search", "loud", here).stdout


def test_importing_the_commands_loads_neither_the_catalogue_nor_an_sdk():
    code = "import sys, skillgen_agents.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"mcp", "sqlite3", "yaml", "attrs", "skillgen_agents.catalog"}.isdisjoint(loaded.split())
