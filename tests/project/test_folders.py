import os
from pathlib import Path

import pytest
import yaml

from tests.trees import frontmatter, read_tree, skill, write_tree

MANUAL = "disable-model-invocation: true\n"


@pytest.fixture
def emit(cli):
    def run(targets, more="", *flags, code=0, **files):
        write_tree("p", {"a/SKILL.md": skill("a", more=more), **files})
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
    emit("claude,codex,windsurf", "", "--global")
    folders = [".agents", ".codeium/windsurf", "cc"]
    assert read_tree(Path.home()) == {
        f"{folder}/skills/a/SKILL.md": skill("a").encode() for folder in folders
    }


def test_out_takes_one_target(emit):
    assert "--out takes one target" in emit("claude,codex", "", "--out", "x", code=2).stderr


@pytest.mark.parametrize(
    "existing", [{}, {"interface": {"name": "A"}, "policy": {"allow_implicit_invocation": True}}]
)
def test_a_manual_skill_gets_codexs_policy(emit, existing):
    emit("codex", MANUAL, **({"a/agents/openai.yaml": yaml.dump(existing)} if existing else {}))
    policy = yaml.safe_load(Path(".agents/skills/a/agents/openai.yaml").read_text())
    assert policy == existing | {"policy": {"allow_implicit_invocation": False}}


def test_strict_moves_harmless_fields_into_metadata_as_typed(emit):
    emit(
        "strict",
        "version: 1.10\nargument-hint: [file]\nuser-invocable: true\nmetadata: {flag: no}\nlicense: MIT\n",
    )
    metadata = {"flag": "no", "version": "1.10", "argument-hint": "[file]", "user-invocable": "true"}
    assert frontmatter("skills/a/SKILL.md") == {
        "name": "a",
        "description": "Does it.",
        "license": "MIT",
        "metadata": metadata,
    }


@pytest.mark.parametrize(
    "field", [MANUAL, "user-invocable: false\n", "disallowed-tools: Bash\n", "paths: [src]\n"]
)
def test_strict_refuses_to_drop_a_field_that_limits_a_skill(emit, field):
    assert f'p/a/SKILL.md:4: "{field.split(":")[0]}" limits the skill' in emit("strict", field, code=2).stderr


def test_the_specs_fields_get_the_types_that_its_loaders_insist_on(emit):
    emit("agents", "compatibility: [x, y]\nlicense: 2.0\nmetadata:\n")
    expected = {"name": "a", "description": "Does it.", "compatibility": "[x, y]", "license": "2.0"}
    assert frontmatter(".agents/skills/a/SKILL.md") == expected
