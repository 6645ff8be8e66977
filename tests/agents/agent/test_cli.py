"""`skillgen agent`, with each SDK's real provider clients talking to the loopback mock."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from skillgen.cli.main import main
from skillgen_agents import build_agent
from tests.agents.scripted.loopback import KEY

PARENT = "Help the customer."
INLINE = {
    "name": "tone",
    "description": "Judge the tone",
    "instructions": "Judge.",
    "allowed_tools": ["refund"],
}
SONNET = "claude-sonnet-4-5"
BEDROCK = "us.amazon.nova-pro-v1:0"
PROVIDERS = [
    ("google_adk", "gemini-2.5-flash", "GOOGLE_API_KEY"),
    ("google_adk", "gpt-5-mini", "OPENAI_API_KEY"),
    ("google_adk", f"anthropic/{SONNET}", "ANTHROPIC_API_KEY"),
    ("agent_framework", "gpt-5-mini", "OPENAI_API_KEY"),
    ("agent_framework", "azure/my-deployment", "AZURE_OPENAI_API_KEY"),
    ("agent_framework", SONNET, "ANTHROPIC_API_KEY"),
    ("agent_framework", "gemini-2.5-flash", "GEMINI_API_KEY"),
    ("strands", BEDROCK, "AWS_ACCESS_KEY_ID"),
    ("strands", "openai/meta/llama-4", "OPENAI_API_KEY"),
    ("strands", SONNET, "ANTHROPIC_API_KEY"),
    ("strands", "gemini-2.5-flash", "GEMINI_API_KEY"),
    ("claude", SONNET, "ANTHROPIC_API_KEY"),
]


def agent(*arguments):
    return CliRunner().invoke(main, ["agent", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture(autouse=True)
def no_keys(offline, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", offline)


@pytest.mark.parametrize(("backend", "model", "variable"), PROVIDERS)
def test_run_prints_the_providers_answer(project, script, monkeypatch, backend, model, variable):
    monkeypatch.setenv(variable, KEY)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", KEY)
    script.steps = {PARENT: ["Gladly."]}
    result = agent("run", project.agent(INLINE, backend=backend, model=model), "Where is my parcel?")
    assert (result.exit_code, result.stdout) == (0, "Gladly.\n"), result.stderr
    [request] = script.requests
    assert request.model == model.split("/", 1)[-1]
    assert "Where is my parcel?" in request.messages
    assert len(request.tools) == 3


@pytest.mark.parametrize(("backend", "model", "variable"), PROVIDERS)
def test_a_missing_key_names_the_variable_to_set(project, script, backend, model, variable):
    result = agent("run", project.agent(backend=backend, model=model), "Hello")
    assert (result.exit_code, result.stdout, script.requests) == (2, "", [])
    assert variable in result.stderr


def test_a_refused_key_is_an_error_and_not_an_answer(sdk, project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "expired")
    file = project.agent(backend=sdk.backend, model=SONNET)
    # A real process, because pytest would capture what the SDKs log.
    command = [
        sys.executable,
        "-c",
        "from skillgen.__main__ import run; run()",
        "agent",
        "run",
        file,
        "Hello",
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert "invalid api key" in done.stderr.lower()
    assert len(done.stderr.splitlines()) == 2, done.stderr


def test_a_bedrock_api_key_stands_in_for_aws_credentials(project, monkeypatch):
    # botocore sends such a key over HTTPS only, so the mock cannot take the turn.
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", KEY)
    built = build_agent(project.load(backend="strands", model=f"bedrock/{BEDROCK}"))
    assert built.model.get_config()["model_id"] == BEDROCK


def test_agent_framework_asks_for_a_model(project):
    assert 'add "model: ..."' in agent("run", project.agent(backend="agent_framework"), "Hello").stderr


def test_a_missing_provider_package_gives_the_install_command(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "agent_framework_anthropic", None)
    result = agent("run", project.agent(backend="agent_framework", model=SONNET), "Hello")
    assert "pip install agent-framework-anthropic" in result.stderr


@pytest.mark.parametrize(
    ("backend", "message"),
    [("strands", "bedrock, openai, anthropic, gemini"), ("google_adk", "cannot serve")],
)
def test_an_unknown_provider_is_refused(project, backend, message):
    result = agent("run", project.agent(backend=backend, model=SONNET), "Hello", "--model", "acme/large")
    assert result.exit_code == 2
    assert message in result.stderr


def test_what_a_function_prints_stays_out_of_the_answer(project, script, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    project.write("tools.py", "print('connecting')\ndef search(): ...\ndef refund(): ...\n")
    script.steps = {PARENT: ["Gladly."]}
    result = agent("run", project.agent(backend="strands", model="gpt-5-mini"), "Hello")
    assert result.stdout == "Gladly.\n"
    assert "connecting" in result.stderr


def test_check_lists_the_tools(project):
    result = agent("check", project.agent(INLINE, backend="strands"))
    assert (result.exit_code, result.stdout.splitlines()) == (
        0,
        [
            "support is valid: strands, default model",
            "  function knowledge_base",
            "  function refund",
            "  skill tone, with refund",
        ],
    )


def test_check_reports_in_json_and_warns_on_stderr(project):
    project.write(".claude/skills/notes/SKILL.md", "No frontmatter.")
    result = agent("check", project.agent(INLINE), "--json")
    report = json.loads(result.stdout)
    assert report["skills"] == {"tone": ["refund"]}
    assert [warning["cause"] for warning in report["warnings"]] == ["the skill has no description"]
    assert result.stderr.startswith("warning: ")


def test_check_exits_2_with_the_faults_line(project):
    file = project.agent(INLINE, backend="semantic_kernel")
    result = agent("check", file, "--json")
    assert result.exit_code == 2
    assert result.stderr.startswith(f"{file}:2: ")
    assert json.loads(result.stdout)["errors"][0]["line"] == 2
