import os
from pathlib import Path

import pytest

from tests.packs import pack
from tests.trees import read_tree, skill, write_tree


@pytest.fixture
def emit(cli):
    write_tree("p", {"a/SKILL.md": skill("a")})

    def run(targets, *flags, code=0):
        return cli("emit", "--pack", "p", "--target", targets, *flags, code=code)

    return run


@pytest.mark.parametrize(
    ("targets", "folders"),
    [
        ("codex,gemini,copilot,cursor,opencode,agents", [".agents"]),
        ("claude,opencode", [".claude"]),
        ("claude,opencode,codex", [".agents", ".claude"]),
        ("windsurf,strict", [".windsurf", "skills"]),
    ],
)
def test_the_fewest_folders_cover_the_chosen_agents(emit, targets, folders):
    emit(targets)
    assert sorted(set(os.listdir()) - {"p"}) == folders


def test_global_writes_the_users_folders_without_the_projects_changes(emit, monkeypatch):
    write_tree(".skillgen", {"overlays/a.md": "private"})
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(Path.home() / "cc"))
    emit("claude,codex,windsurf", "--global")
    folders = [".agents", ".codeium/windsurf", "cc"]
    assert read_tree(Path.home()) == {
        f"{folder}/skills/a/SKILL.md": skill("a").encode() for folder in folders
    }


def test_out_takes_one_target(emit):
    assert "--out takes one target" in emit("claude,codex", "--out", "x", code=2).stderr


def seen(cli, targets, *flags, root="."):
    """What a template sees as `target` and `skill.folder`, by the folder that it is written to."""
    pack("p", {"a": "{{ target }} {{ skill.folder }}"})
    cli("emit", "--pack", "p", "--target", targets, *flags)
    files = {name: data for name, data in read_tree(root).items() if name.endswith("/a/SKILL.md")}
    return {name.split("/")[0]: data.decode().splitlines()[-1] for name, data in files.items()}


@pytest.mark.parametrize(
    ("targets", "expected"),
    [
        ("claude,codex", {".claude": "claude .claude/skills/a", ".agents": "codex .agents/skills/a"}),
        ("codex,gemini", {".agents": "agents .agents/skills/a"}),
        ("codex,codex", {".agents": "codex .agents/skills/a"}),
        ("claude,opencode", {".claude": "agents .claude/skills/a"}),
        (
            "claude,opencode,codex",
            {".claude": "agents .claude/skills/a", ".agents": "agents .agents/skills/a"},
        ),
    ],
)
def test_a_folder_is_written_for_its_one_agent_or_for_agents(cli, targets, expected):
    assert seen(cli, targets) == expected


def test_out_changes_neither_name(cli):
    assert seen(cli, "codex,gemini", "--out", "x") == {"x": "agents .agents/skills/a"}


def test_a_symlink_makes_agents_share_a_folder(cli):
    os.mkdir(".agents")
    os.symlink(".agents", ".claude")
    assert seen(cli, "claude,codex") == {".agents": "agents .agents/skills/a"}


def test_a_personal_folder_is_seen_from_home(cli, monkeypatch):
    assert seen(cli, "claude,codex,copilot", "--global", root=Path.home()) == {
        ".claude": "claude ~/.claude/skills/a",
        ".agents": "codex ~/.agents/skills/a",
        ".copilot": "copilot ~/.copilot/skills/a",
    }
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(Path.home() / "cc"))
    assert seen(cli, "claude", "--global", root=Path.home())["cc"] == "claude ~/cc/skills/a"
