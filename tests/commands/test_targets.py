import json
import os
from pathlib import Path

import pytest

from tests.trees import read_tree, skill, write_tree

MANUAL = "disable-model-invocation: true\n"


@pytest.fixture(autouse=True)
def _pack(here):
    write_tree("p", {"a/SKILL.md": skill("a")})


def test_every_listed_target_is_written_where_the_list_says(cli):
    rows = json.loads(cli("targets", "--json").stdout)["targets"]
    assert len(rows) > 80
    for row in rows:
        for name in (row["name"], *row["other_names"]):
            assert cli("emit", "--pack", "p", "--target", name).stdout.startswith(f"{row['folder']}: 1 skill")
        if row["user_folder"]:
            cli("emit", "--pack", "p", "--target", row["name"], "--global")
            assert Path(row["user_folder"], "a/SKILL.md").exists()


@pytest.mark.parametrize(
    ("target", "variable", "folder"),
    [
        ("gemini", "GEMINI_CLI_HOME", ".agents/skills"),
        ("goose", "XDG_CONFIG_HOME", "goose/skills"),
        ("grok", "GROK_HOME", "skills"),
    ],
)
def test_an_agents_home_variable_moves_its_user_folder(cli, monkeypatch, tmp_path, target, variable, folder):
    monkeypatch.setenv(variable, str(tmp_path / "moved"))
    cli("emit", "--pack", "p", "--target", target, "--global")
    assert list(read_tree(tmp_path / "moved")) == [f"{folder}/a/SKILL.md"]


def test_a_target_may_name_its_own_folder(cli):
    source = "---\ndescription: Does it.\n---\n{{ target }} in {{ skill.folder }}\n"
    config = "packs: [./q]\ntargets: [codex, {name: cursor, out: .cursor/skills/}]\n"
    write_tree(
        ".", {"q/pack.yaml": "name: q\n", "q/skills/a/SKILL.md.jinja": source, "skillgen.yaml": config}
    )
    cli("emit")
    cli("check", "--target", "cursor")
    assert "cursor in .cursor/skills/a\n" in Path(".cursor/skills/a/SKILL.md").read_text()
    assert "codex in .agents/skills/a\n" in Path(".agents/skills/a/SKILL.md").read_text()


@pytest.mark.parametrize(
    ("entry", "message"),
    [("{name: cursor, ot: x}", 'did you mean "out"'), ("{name: cursor, out: .}", "names no folder")],
)
def test_a_bad_folder_entry_is_named(cli, entry, message):
    write_tree(".", {"skillgen.yaml": f"packs: [./p]\ntargets: [{entry}]\n"})
    assert message in cli("emit", code=2).stderr


def test_one_warning_names_the_agents_that_ignore_a_limit(cli):
    write_tree("p", {f"{name}/SKILL.md": skill(name, more=MANUAL) for name in "bc"})
    assert cli("emit", "--pack", "p", "--target", "claude,codex", "--dry-run").stderr == ""
    warnings = cli("emit", "--pack", "p", "--target", "codex,gemini").stderr
    assert warnings.count("warning") == 1
    assert '"disable-model-invocation" is ignored by gemini, so it does not limit b, c' in warnings


@pytest.mark.parametrize(
    ("targets", "code"), [("claude,codex,gemini", 0), ("codex,agents", 2), ("strict", 2)]
)
def test_a_long_description_is_refused_only_where_a_reader_refuses_it(cli, targets, code):
    write_tree("p", {"a/SKILL.md": skill("a", description="x" * 1100)})
    assert "1,100 characters" in cli("emit", "--pack", "p", "--target", targets, code=code).stderr
    assert (os.listdir() == ["p"]) == bool(code)


def test_a_description_that_the_agents_target_refuses_names_the_targets_that_take_it(cli):
    write_tree("p", {"a/SKILL.md": skill("a", description="Word. " * 200)})
    assert "such as codex" in cli("emit", "--pack", "p", "--target", "agents", code=2).stderr
    cli("emit", "--pack", "p", "--target", "codex")


@pytest.mark.parametrize("folder", ["~/.claude/skills", "a/../../skills", "/srv/skills", ".git/hooks"])
def test_a_projects_own_folder_stays_inside_it(cli, folder):
    write_tree(".", {"skillgen.yaml": f"packs: [./p]\ntargets: [{{name: claude, out: '{folder}'}}]\n"})
    assert 'skillgen.yaml:2: the "out" of claude leads out' in cli("check", code=2).stderr


def test_personal_skills_leave_the_folder_that_antigravity_does_not_read(cli):
    home = Path.home()
    write_tree("p", {"a/SKILL.md": skill("a")})
    cli("emit", "--pack", "p", "--out", home / ".gemini/antigravity/skills")
    cli("add", "./p", "--global", "--target", "antigravity")
    cli("emit", "--global")
    assert list(read_tree(home / ".gemini")) == ["config/skills/a/SKILL.md"]


def test_copilot_has_the_home_that_its_variable_gives(cli, monkeypatch):
    monkeypatch.setenv("COPILOT_HOME", str(Path.home() / "elsewhere"))
    cli("emit", "--global", "--pack", write_tree("p", {"a/SKILL.md": skill("a")}), "--target", "copilot")
    assert list(read_tree(Path.home() / "elsewhere")) == ["skills/a/SKILL.md"]


def test_cursor_obeys_paths_and_reads_claudes_folder(cli):
    files = {
        "p/a/SKILL.md": skill("a", more="paths: '*.py'\n"),
        "skillgen.yaml": "packs: [p]\ntargets: [cursor]",
    }
    write_tree(".", files)
    assert cli("emit").stderr == ""
    write_tree(".", {"skillgen.yaml": "packs: [p]\ntargets: [claude, cursor]"})
    cli("emit")
    assert (read_tree(".agents"), list(read_tree(".claude"))) == ({}, ["skills/a/SKILL.md"])
    write_tree(".", {"skillgen.yaml": "packs: [p]\ntargets: [claude, {name: cursor, out: .agents/skills}]"})
    cli("emit")
    assert list(read_tree(".agents")) == ["skills/a/SKILL.md"]
