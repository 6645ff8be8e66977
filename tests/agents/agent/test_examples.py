"""The examples in docs/agents.md."""

import re
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from skillgen.cli.main import main
from skillgen_agents import load_agent
from tests.agents.scripted.loopback import KEY

DOCS = Path(__file__).parents[3] / "docs"
PARENT = "Help the customer."


@pytest.fixture
def examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("GOOGLE_API_KEY", "OPENAI_API_KEY", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(variable, KEY)
    return shutil.copytree(DOCS / "examples/agents", tmp_path / "docs/examples/agents")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / "agents.md").read_text("utf-8"), re.DOTALL)


def test_each_example_uses_its_inline_skill_and_its_file_skill(sdk, script, examples):
    policy = '"refund-policy"'
    script.steps = {
        PARENT: [sdk.skill("sentiment-analyzer", "Thanks!"), sdk.skill("refund-policy", "1001"), "Yes."],
        "Answer positive": ["The tone is warm."],
        policy: [
            sdk.function("find_order", number="1001"),
            sdk.read("refund-policy", "references/periods.md"),
            "Refundable.",
        ],
    }
    assert sdk.run(load_agent(examples / f"{sdk.backend}.yaml"), script) == "Yes."
    order, periods = script.sent_to(policy)[-1].results
    tone, verdict = script.sent_to(PARENT)[-1].results
    assert "kettle" in order
    assert "30 days" in periods
    assert "The tone is warm." in tone
    assert "Refundable." in verdict


def test_each_example_runs_from_the_command_line_with_its_own_model(sdk, script, examples):
    script.steps = {PARENT: ["Yes."]}
    file = f"docs/examples/agents/{sdk.backend}.yaml"
    result = CliRunner().invoke(main, ["agent", "run", file, "Can I return order 1001?"])
    assert result.stdout == "Yes.\n", result.stderr
    assert script.requests[0].model == load_agent(file).model


def test_the_pages_python_runs(script, examples, capsys):
    script.steps = {PARENT: ["Yes."]}
    exec(blocks("python")[0], {})
    assert capsys.readouterr().out.strip() == "Yes."


def test_the_pages_yaml_is_the_example_and_its_claude_settings_load(project, examples):
    agent, settings = blocks("yaml")
    assert agent == (examples / "google_adk.yaml").read_text("utf-8")
    project.skill(".claude/skills/formatting", "preloaded-by: [builder]\n")
    spec = load_agent(
        project.write("agent.yaml", f"name: a\nbackend: claude\ninstructions: Help.\n{settings}")
    )
    assert list(spec.claude.subagents) == ["report-writer", "coder"]
