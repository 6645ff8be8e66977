import re
import shlex
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from skillgen.authoring import repository as scaffolded
from tests.publish.repository import git
from tests.trees import ROOT, read_tree, skill, write_tree

WORKFLOW = ".github/workflows/skills.yml"


def hooks():
    """The arguments of each scaffolded hook, and of those that this project offers for the same jobs."""
    with open(".pre-commit-config.yaml") as file:
        own = yaml.safe_load(file)["repos"][0]["hooks"]
    offered = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    both = own + [it for it in offered if it["id"] in {hook["id"] for hook in own}]
    return [shlex.split(it["entry"])[1:] + it.get("args", []) for it in both]


def pytest_passes(*more):
    """As the workflow runs it."""
    command = re.search("run: (pytest.*)", Path(".github/workflows/skills.yml").read_text())[1].split()
    return subprocess.run([sys.executable, "-m", *command, *more], capture_output=True).returncode == 0


def test_a_new_repository_passes_its_own_checks_until_its_source_changes(cli, here):
    assert "SKILLGEN_SOURCE" in cli("new", "pack", ".", "--repo").stdout
    steps = yaml.safe_load((here / WORKFLOW).read_text())["jobs"]["check"]["steps"]
    commands = hooks() + [it["run"].split()[1:] for it in steps if it.get("run", "").startswith("skillgen")]
    assert [args[0] for args in commands] == ["lint", "bundle"] * 3
    for args in commands:
        assert not cli(*args).stderr
    assert pytest_passes()
    assert cli("new", "skill", "release").stdout.splitlines() == [
        "created .pack/skills/release/SKILL.md.jinja",
        "created .pack/evals/release/triggers.json",
    ]
    for args in commands[1::2]:
        assert "+++ b/skills/release/SKILL.md" in cli(*args, code=1).stdout
    assert not pytest_passes()


def test_the_workflow_stops_with_a_reason_until_it_knows_where_skillgen_is(cli, here):
    cli("new", "pack", ".", "--repo")
    workflow = yaml.safe_load((here / WORKFLOW).read_text())
    script = 'pip() { echo "$2"; }\n' + workflow["jobs"]["check"]["steps"][2]["run"]

    def install(env):
        return subprocess.run(["/bin/bash", "-c", script], env=env, capture_output=True, text=True)

    assert f"set it in {WORKFLOW}" in install(workflow["env"]).stderr
    assert install({"SKILLGEN_SOURCE": "git+URL"}).stdout == "skillgen-kit[testing] @ git+URL\n"


@pytest.mark.parametrize(
    ("origin", "source"),
    [
        (
            '{"url": "https://example.com/s", "vcs_info": {"vcs": "git", "commit_id": "1a"}}',
            "git+https://example.com/s@1a",
        ),
        ('{"url": "https://example.com/s.whl", "archive_info": {}}', "https://example.com/s.whl"),
        ('{"url": "https://example.com/s.whl?token=weak", "archive_info": {}}', ""),
        ('{"url": "file:///src/skillgen", "dir_info": {}}', ""),
        (None, ""),
    ],
)
def test_the_workflow_installs_skillgen_from_where_it_came_if_others_can(
    cli, here, monkeypatch, origin, source
):
    installed = SimpleNamespace(read_text=lambda name: origin)
    monkeypatch.setattr(scaffolded, "distribution", lambda name: installed)
    cli("new", "pack", ".", "--repo")
    assert yaml.safe_load((here / WORKFLOW).read_text())["env"] == {"SKILLGEN_SOURCE": source}


def test_an_existing_pack_and_the_authors_files_are_kept(cli, here):
    files = {
        ".pack/pack.yaml": "name: team\n",
        ".pack/skills/a/SKILL.md": skill("a"),
        "README.md": "Mine.\n",
        ".gitignore": "x\n",
    }
    before = read_tree(write_tree(here, files))
    cli("new", "pack", ".", "--repo")
    assert before.items() <= read_tree(here).items()
    assert list(read_tree("skills")) == list(read_tree("tests/snapshots/claude")) == ["a/SKILL.md"]


def test_built_files_are_counted_and_what_is_left_out_is_named(cli, here):
    files = {f"skills/a/{number}.md": "Notes.\n" for number in range(30)}
    files |= {
        "skills/a/SKILL.md": skill("a"),
        "skills/b/SKILL.md": skill("b", more="metadata: {internal: true}\n"),
    }
    write_tree("team/.pack", files | {"pack.yaml": "name: team\n"})
    result = cli("new", "pack", "team", "--repo")
    assert "built team/skills: 32 files\n" in result.stdout
    assert "/a/" not in result.stdout
    assert "skills/b/SKILL.md" in result.stderr
    assert "internal" in result.stderr


def test_no_snapshot_holds_what_git_ignores(cli, here):
    files = {"pack.yaml": "name: team\n", "skills/a/SKILL.md": skill("a"), "skills/a/notes.md": "Mine."}
    write_tree(".pack", files | {".gitignore": "notes.md\n"})
    git("init", "-q")
    cli("new", "pack", ".", "--repo")
    assert list(read_tree("tests/snapshots/claude")) == ["a/SKILL.md"]
    assert pytest_passes()


def test_a_path_to_extend_is_saved_as_seen_from_the_pack(cli, here):
    write_tree(here, {"shared/a/SKILL.md": skill("a")})
    cli("new", "pack", "team", "--repo", "--extends", "shared")
    assert list(read_tree("team/skills")) == ["a/SKILL.md", "changelog-entry/SKILL.md"]


@pytest.mark.parametrize(
    ("folder", "name", "said"),
    [
        ("team", "pack.yaml", "move the pack's files into .pack/"),
        ("team", "skills/a/SKILL.md", "run `skillgen import skills --out .pack`"),
        ("agent-skills", "README.md", "give another with --name"),
    ],
)
def test_a_folder_that_cannot_take_the_layout_is_left_as_it_is(cli, here, folder, name, said):
    write_tree(folder, {name: "mine"})
    assert said in cli("new", "pack", folder, "--repo", code=2).stderr
    assert read_tree(folder) == {name: b"mine"}


def test_a_skills_own_tests_are_not_the_repositorys(cli, here, monkeypatch):
    cli("new", "pack", "team", "--repo")
    monkeypatch.chdir("team")
    write_tree(".pack/skills/t", {"SKILL.md": skill("t"), "scripts/test_helper.py": "def test_x(): 1 / 0\n"})
    cli("bundle", ".pack", "--format", "plugin", "--out", ".")
    assert pytest_passes("--snapshot-update")
    assert pytest_passes()
