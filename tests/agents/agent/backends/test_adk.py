import asyncio

from google.adk.runners import InMemoryRunner

from skillgen_agents import build_agent
from tests.agents.scripted.drivers import DRIVERS
from tests.agents.scripted.script import Call

TONE = {
    "name": "judge-tone",
    "description": "Tone",
    "instructions": "Judge.",
    "allowed_tools": ["knowledge_base"],
}
sdk = DRIVERS["google_adk"]


def test_a_skill_name_that_starts_with_a_digit_becomes_one_that_gemini_accepts(project, script):
    tool = {"name": "3d-print", "description": "Print", "instructions": "Slice it."}
    script.steps = {"Help": [sdk.skill("_3d-print", "A cube"), "Done."], "Slice it.": ["Sliced."]}
    sdk.run(project.load(tool, backend="google_adk"), script)
    assert "Sliced." in script.sent_to("Help")[1].results[0]


def test_braces_in_the_parents_instructions_stay_text(project, script):
    sdk.run(project.load(backend="google_adk", instructions="Greet {name}."), script)
    assert "Greet {name}." in script.requests[0].system


def test_skills_are_single_turn_sub_agents_on_the_parents_model(project, script):
    agent = build_agent(project.load(TONE, backend="google_adk"), sdk.model(script))
    [skill] = agent.sub_agents
    assert (skill.name, skill.mode, skill.model) == ("judge_tone", "single_turn", agent.model)
    assert (skill.disallow_transfer_to_parent, skill.disallow_transfer_to_peers) == (True, True)
    assert [tool.name for tool in skill.tools] == ["knowledge_base"]


def test_over_two_turns_the_parent_and_a_skill_see_only_the_task_and_its_answer(project, script):
    agent = build_agent(project.load(TONE, backend="google_adk"), sdk.model(script))
    script.steps = {
        "Help": [sdk.skill("judge-tone", "Grr"), "Sorry.", sdk.skill("judge-tone", "Yay"), "Glad."],
        "Judge.": [sdk.function("knowledge_base", query="growls"), "negative", "positive"],
    }
    asyncio.run(InMemoryRunner(agent).run_debug(["One private day", "Another"], quiet=True))
    parent, skill = script.sent_to("Help")[-1], script.sent_to("Judge.")[-1]
    assert set(parent.tools) == {"knowledge_base", "refund", "judge_tone"}
    assert ("negative" in parent.results[0], "positive" in parent.results[1]) == (True, True)
    assert "growls" not in parent.text
    assert [word for word in ("private", "Another", "Grr", "Yay") if word in skill.text] == ["Yay"]


def test_a_failed_model_call_in_a_skill_is_a_result_for_the_parent(project, script):
    def fail(request):
        raise ConnectionError("overloaded")

    script.steps = {"Help": [sdk.skill("judge-tone", "Hm"), "Try later."], "Judge.": [fail]}
    assert sdk.run(project.load(TONE, backend="google_adk"), script) == "Try later."
    assert "error" in script.sent_to("Help")[1].results[0].lower()


def test_a_skill_gives_way_to_a_function_or_parent_with_its_identifier(project, script):
    function = {"type": "function", "name": "judge_tone_", "function": "tools.py:search"}
    tools = [function, {**TONE, "type": "skill", "allowed_tools": []}]
    script.steps = {"Help": [sdk.skill("judge_tone__", "Hm"), "Done."], "Judge.": ["neutral"]}
    assert sdk.run(project.load(backend="google_adk", name="judge tone", tools=tools), script) == "Done."
    assert set(script.requests[0].tools) == {"judge_tone_", "judge_tone__"}
    assert "neutral" in script.requests[-1].results[0]


def test_parallel_calls_of_one_skill_each_get_their_own_task(project, script):
    calls = [sdk.skill("judge-tone", task) for task in ("Grr", "Yay")]
    script.steps = {"Help": [calls, "Done."], "Judge.": [lambda request: f"saw {request.messages}"] * 2}
    assert sdk.run(project.load(TONE, backend="google_adk"), script) == "Done."
    results = script.sent_to("Help")[-1].results
    assert [("Grr" in result, "Yay" in result) for result in results] == [(True, False), (False, True)]


def test_a_skill_cannot_hand_the_conversation_to_its_parent(project, script):
    transfer = Call("transfer_to_agent", {"agent_name": "support"})
    script.steps = {"Help": [sdk.skill("judge-tone", "Hm"), "Done."], "Judge.": [transfer, "neutral"]}
    assert sdk.run(project.load(TONE, backend="google_adk"), script) == "Done."
    assert "neutral" in script.sent_to("Help")[1].results[0]
