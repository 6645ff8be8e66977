from pathlib import Path

import pytest
import yaml

from tests.trees import skill, write_tree

MANUAL = "disable-model-invocation: true\n"


@pytest.mark.parametrize(
    "existing", [{}, {"interface": {"name": "A"}, "policy": {"allow_implicit_invocation": True}}]
)
def test_a_manual_skill_gets_codexs_policy(emit, existing):
    emit("codex", MANUAL, **({"a/agents/openai.yaml": yaml.dump(existing)} if existing else {}))
    policy = yaml.safe_load(Path(".agents/skills/a/agents/openai.yaml").read_text())
    assert policy == existing | {"policy": {"allow_implicit_invocation": False}}


@pytest.mark.parametrize(
    ("target", "is_written"),
    [
        ("cursor", True),
        ("windsurf", False),
        ("{name: cursor, out: .cursor/skills}", False),
        ("{name: codex, out: tools/skills}", True),
    ],
)
def test_the_policy_is_written_only_where_codex_reads(cli, target, is_written):
    write_tree(
        ".", {"p/a/SKILL.md": skill("a", more=MANUAL), "skillgen.yaml": f"packs: [./p]\ntargets: [{target}]"}
    )
    cli("emit")
    assert bool(list(Path().rglob("openai.yaml"))) == is_written
