from tests.agents.scripted.drivers import DRIVERS
from tests.agents.scripted.script import Call

sdk = DRIVERS["strands"]


def test_parallel_calls_of_one_skill_all_get_answers(project, script):
    project.write(
        "slow.py", "import asyncio\nasync def pause() -> str:\n    return await asyncio.sleep(0.05, 'ok')\n"
    )
    tools = [
        {"type": "function", "name": "pause", "function": "slow.py:pause"},
        {
            "type": "skill",
            "name": "tone",
            "description": "Tone",
            "instructions": "Judge.",
            "allowed_tools": ["pause"],
        },
    ]
    script.steps = {
        "Help": [[sdk.skill("tone", "one"), sdk.skill("tone", "two")], "Done."],
        "Judge.": [lambda request: "judged" if request.results else Call("pause")] * 4,
    }
    sdk.run(project.load(backend="strands", tools=tools), script)
    assert script.sent_to("Help")[1].results == ["judged", "judged"]


def test_the_native_loader_serves_the_skill_and_a_binary_file_is_explained(project, script):
    project.skill("notes")
    project.write("notes/logo.png", b"\x89PNG")
    script.steps = {
        "Help": [sdk.skill("notes", "Go"), "Done."],
        "The body of notes.": [
            Call("skills", {"skill_name": "notes"}),
            sdk.read("notes", "logo.png"),
            "Read.",
        ],
    }
    sdk.run(project.load({"name": "notes", "path": "notes"}, backend="strands"), script)
    body, logo = script.sent_to("The body of notes.")[-1].results
    assert "The body of notes." in body
    assert "not UTF-8 text" in logo
