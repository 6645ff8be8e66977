from pathlib import Path

import pytest
import yaml

MANUAL = "disable-model-invocation: true\n"


@pytest.mark.parametrize(
    "existing", [{}, {"interface": {"name": "A"}, "policy": {"allow_implicit_invocation": True}}]
)
def test_a_manual_skill_gets_codexs_policy(emit, existing):
    emit("codex", MANUAL, **({"a/agents/openai.yaml": yaml.dump(existing)} if existing else {}))
    policy = yaml.safe_load(Path(".agents/skills/a/agents/openai.yaml").read_text())
    assert policy == existing | {"policy": {"allow_implicit_invocation": False}}
