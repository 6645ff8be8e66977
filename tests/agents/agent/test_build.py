"""Whole turns on each real SDK. Only the model is scripted."""

import itertools
import sys

import pytest

import skillgen
from skillgen import SkillgenError
from skillgen_agents import AgentSpec, SkillTool, build_agent
from tests.agents.scripted.drivers import MODEL

PARENT = "Help the customer."
TONE = "Answer positive, neutral or negative, as {tone}."
INLINE = {"name": "sentiment-analyzer", "description": "Judge the tone of a message", "instructions": TONE}
FILE = {"name": "research-assistant", "path": "skills/research-assistant"}
BODY = "Cite {three} sources."
TEMPLATE = f"""\
---
description: |
  Research a topic: in depth.
  Not for small talk.
allowed-tools: [refund, Bash, Read]
model: haiku
---
{BODY}
"""


def researcher(sdk):
    """A phrase of the file skill's system prompt. Claude's loader sends the body as a message."""
    return '"research-assistant"' if sdk.backend == "claude" else BODY


def test_an_inline_skill_runs_on_the_parents_model_with_exactly_its_allowed_tools(sdk, project, script):
    spec = project.load({**INLINE, "allowed_tools": ["knowledge_base"]}, backend=sdk.backend)
    script.steps = {
        PARENT: [sdk.skill("sentiment-analyzer", "I love it"), "They are happy."],
        TONE: [sdk.function("knowledge_base", query="love"), "verdict: positive"],
    }

    assert sdk.run(spec, script, "What a private day") == "They are happy."

    parent, skill = script.sent_to(PARENT), script.sent_to(TONE)
    functions = {sdk.function_name("knowledge_base"), sdk.function_name("refund")}
    assert set(parent[0].tools) == {*functions, sdk.skill_name("sentiment-analyzer")}
    assert "Judge the tone of a message" in f"{parent[0].tools}{parent[0].text}"
    assert TONE not in parent[0].text
    assert skill[0].tools == {sdk.function_name("knowledge_base"): "Search the knowledge base."}
    assert "I love it" in skill[0].messages
    assert PARENT not in skill[0].text
    assert "private day" not in skill[0].text
    assert "article about love" in skill[1].results[0]
    assert "verdict: positive" in parent[1].results[0]
    assert {request.model for request in script.requests} == {MODEL}
    assert project.calls == ["search love"]


def test_a_skill_without_allowed_tools_holds_none(sdk, project, script):
    script.steps = {PARENT: [sdk.skill("sentiment-analyzer", "Hm"), "Done."], TONE: ["neutral"]}
    sdk.run(project.load(INLINE, backend=sdk.backend), script)
    assert [request.tools for request in script.sent_to(TONE)] == [{}]


def test_a_forbidden_tool_does_not_run_though_the_parent_may_call_it(sdk, project, script):
    spec = project.load({**INLINE, "allowed_tools": ["knowledge_base"]}, backend=sdk.backend)
    script.steps = {
        PARENT: [sdk.skill("sentiment-analyzer", "Hm"), sdk.function("refund", order="by-parent"), "Done."],
        TONE: [sdk.function("refund", order="by-skill"), "neutral"],
    }
    assert sdk.run(spec, script) == "Done."
    assert project.calls == ["refund by-parent"]
    assert "refund" in script.sent_to(TONE)[1].results[0]


@pytest.mark.parametrize("target", ["claude", "agents"])
def test_an_emitted_skill_runs_with_its_files_and_none_of_its_frontmatters_grants(
    sdk, project, script, target
):
    project.write("pack/skills/research-assistant/SKILL.md.jinja", TEMPLATE)
    project.write("pack/skills/research-assistant/references/sources.md", "Prefer primary sources.")
    project.write("pack/skills/research-assistant/style.rst", "Write short sentences.")
    project.write("pack/skills/research-assistant/scripts/count.py", "print('how many')")
    skillgen.emit(packs=[str(project.root / "pack")], targets=[target], out=str(project.root / "skills"))
    spec = project.load({**FILE, "allowed_tools": ["knowledge_base"]}, backend=sdk.backend)
    files = ["references/sources.md", "style.rst", "scripts/count.py", "../../tools.py"]
    reads = [sdk.read("research-assistant", file) for file in files]
    script.steps = {
        PARENT: [sdk.skill("research-assistant", "Study bees"), "Done."],
        researcher(sdk): [*reads, sdk.function("refund", order="1"), "Bees dance."],
    }

    assert sdk.run(spec, script) == "Done."

    parent, skill = script.sent_to(PARENT), script.sent_to(researcher(sdk))
    assert "Research a topic: in depth." in f"{parent[0].tools}{parent[0].text}"
    assert BODY not in parent[0].text
    assert BODY in skill[0].text
    assert set(skill[0].tools) == {sdk.function_name("knowledge_base"), *sdk.loader_tools}
    reference, stray, source, outside, _ = skill[-1].results
    assert "Prefer primary sources." in reference
    assert "Write short sentences." in stray
    assert "how many" in source
    assert "def search" not in outside
    assert "Bees dance." in parent[1].results[0]
    assert {request.model for request in script.requests} == {MODEL}
    assert project.calls == []


def test_a_hand_written_skill_that_native_loaders_refuse_still_runs(sdk, project, script):
    head = (
        f"name: Deep Research\ndescription: Use when: asked --- {'long ' * 300}\nallowed-tools:\n  - Read\n"
    )
    project.write("My Skill/SKILL.md", f"\ufeff---\n{head}---\n{BODY}\n".replace("\n", "\r\n"))
    project.write("My Skill/notes.md", "Check the dates.")
    project.write("My Skill/assets/logo.png", b"\x89PNG\xff\x00")
    tool = {**FILE, "path": "My Skill", "description": "Research --- thoroughly"}
    script.steps = {
        PARENT: [sdk.skill("research-assistant", "Study bees"), "Done."],
        researcher(sdk): [sdk.read("research-assistant", "notes.md"), "Bees dance."],
    }
    sdk.run(project.load(tool, backend=sdk.backend), script)
    first, second = script.sent_to(researcher(sdk))
    assert BODY in first.text
    assert "Check the dates." in second.results[0]


def test_a_skill_may_call_an_allowed_skill_and_no_other(sdk, project, script):
    triage = {"name": "triage", "description": "Sort", "instructions": "Sort the ticket."}
    escalate = {"name": "escalate", "description": "Escalate", "instructions": "Wake a manager."}
    spec = project.load(
        {**triage, "allowed_tools": ["sentiment-analyzer"]}, INLINE, escalate, backend=sdk.backend
    )
    script.steps = {
        PARENT: [sdk.skill("triage", "Ticket 7"), "Done."],
        "Sort the ticket.": [sdk.skill("sentiment-analyzer", "Grr"), sdk.skill("escalate", "Now"), "Urgent."],
        TONE: ["verdict: negative"],
    }
    assert sdk.run(spec, script) == "Done."
    assert "verdict: negative" in script.sent_to("Sort the ticket.")[-1].results[0]
    assert "Ticket 7" not in script.sent_to(TONE)[0].text
    assert script.sent_to("Wake a manager.") == []


def test_a_chain_of_skills_runs_to_its_end(sdk, project, script):
    chain = [
        {"name": f"step-{n}", "description": "A step", "instructions": f"Take step {n}."} for n in range(5)
    ]
    script.steps = {PARENT: [sdk.skill("step-0", "Go"), "Done."], "Take step 4.": ["Arrived."]}
    for skill, following in itertools.pairwise(chain):
        skill["allowed_tools"] = [following["name"]]
        script.steps[skill["instructions"]] = [sdk.skill(following["name"], "Go"), "Passed on."]
    sdk.run(project.load(*chain, backend=sdk.backend), script)
    assert "Arrived." in script.sent_to("Take step 3.")[-1].results[0]


def test_a_function_gets_the_types_that_it_declares(sdk, project, script):
    model = "from pydantic import BaseModel\nclass Order(BaseModel):\n    cents: int\n"
    functions = "def search(): ...\ndef refund(order: Order):\n    return f'paid {order.cents}'\n"
    project.write("tools.py", model + functions)
    script.steps = {PARENT: [sdk.function("refund", order={"cents": 450}), "Done."]}
    sdk.run(project.load(backend=sdk.backend), script)
    assert "paid 450" in script.sent_to(PARENT)[-1].results[0]


def test_each_call_of_a_skill_starts_afresh(sdk, project, script):
    calls = [sdk.skill("sentiment-analyzer", task) for task in ("first message", "second message")]
    script.steps = {PARENT: [*calls, "Done."], TONE: ["positive", "negative"]}
    sdk.run(project.load(INLINE, backend=sdk.backend), script)
    assert "second message" in script.sent_to(TONE)[1].messages
    assert "first message" not in script.sent_to(TONE)[1].messages


def test_async_typed_and_failing_functions_work_as_tools(sdk, project, script):
    project.write("prices.py", "RATE = 3\n")
    project.write(
        "more.py",
        "from __future__ import annotations\nfrom typing import Literal\nfrom prices import RATE\n"
        "async def quote(count: int, unit: Literal['kg', 'lb'] = 'kg') -> dict:\n"
        "    return {'total': f'{count * RATE} per {unit}'}\n"
        "def broken() -> str:\n    raise OSError('the disk is gone')\n",
    )
    tools = [
        {"type": "function", "name": "get-quote", "function": "more.py:quote", "description": "Price it."},
        {"type": "function", "name": "broken", "function": "more.py:broken"},
    ]
    script.steps = {PARENT: [sdk.function("get-quote", count=2), sdk.function("broken"), "Done."]}
    assert sdk.run(project.load(backend=sdk.backend, tools=tools, name="user"), script) == "Done."
    last = script.sent_to(PARENT)[-1]
    assert last.tools[sdk.function_name("get-quote")] == "Price it."
    assert "6 per kg" in last.results[0]
    assert len(last.results) == 2


def test_an_agent_with_no_tools_is_offered_none(sdk, project, script):
    script.steps = {PARENT: ["Hello."]}
    assert sdk.run(project.load(backend=sdk.backend, tools=[], name="Support desk 2"), script) == "Hello."
    assert script.sent_to(PARENT)[0].tools == {}


def test_build_agent_returns_the_sdks_own_object(sdk, project, script):
    built = type(build_agent(project.load(INLINE, backend=sdk.backend), sdk.model(script)))
    assert (built.__module__.partition(".")[0], built.__name__) == {
        "google_adk": ("google", "LlmAgent"),
        "agent_framework": ("agent_framework", "Agent"),
        "strands": ("strands", "Agent"),
        "claude": ("claude_agent_sdk", "ClaudeAgentOptions"),
    }[sdk.backend]


def test_a_spec_made_in_python_is_validated_too():
    tool = SkillTool(**INLINE, allowed_tools=["refund"])
    with pytest.raises(SkillgenError, match="not another tool of this agent"):
        build_agent(AgentSpec(name="a", backend="strands", instructions="Help.", tools=[tool]))


def test_a_spec_made_in_python_gets_its_warnings(project, home):
    project.skill(".claude/skills/journal")
    project.skill(home / ".claude/skills/journal")
    with pytest.warns(UserWarning, match="shadowed") as caught:
        build_agent(AgentSpec(name="a", backend="claude", instructions="Help.", folder=str(project.root)))
    assert caught[0].filename == __file__


def test_a_path_in_place_of_a_spec_is_pointed_to_load_agent(project):
    with pytest.raises(TypeError, match="load_agent"):
        build_agent(project.agent())


def test_semantic_kernel_without_skills_loads_but_cannot_be_built(project):
    with pytest.warns(UserWarning, match="cannot build or run"):
        spec = project.load(backend="semantic_kernel")
    with pytest.raises(SkillgenError, match="agent_framework, claude, google_adk, strands"):
        build_agent(spec)


@pytest.mark.parametrize(
    ("backend", "module", "extra"),
    [
        ("google_adk", "google.adk", "adk"),
        ("agent_framework", "agent_framework", "agent-framework"),
        ("claude", "claude_agent_sdk", "claude"),
        ("strands", "strands", "strands"),
    ],
)
def test_a_missing_sdk_gives_the_install_command(project, monkeypatch, backend, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(SkillgenError) as caught:
        build_agent(project.load(INLINE, backend=backend))
    assert f'pip install ".[{extra}]"' in str(caught.value)
